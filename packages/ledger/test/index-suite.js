// The index against a full listing: with every write of a fold failing, with two processes folding at once, and with a
// reader that is paused at each of its requests. Nothing here depends on timing.
import { createHash, hash } from "node:crypto";
import { expect, it } from "vitest";
import { entryOf, keyHash, Ledger, receiptRow, sourceOf } from "#ledger";
import { StoreError } from "#store";
import { contractOf, intercepted } from "../../load/test/lake.js";

const isWrite = ({ method }) => ["create", "replace", "delete"].includes(method);

export function receiptFor(key, { version = 1, id = "v1" } = {}) {
  const source = sourceOf("shop", key, [{ key, id, size: 9, modifiedAt: 1000, order: 2e6 }]);
  const counts = { read: 3, loaded: 2, repaired: 0, quarantined: 0, duplicates: 0, filtered: 1, skipped: 0 };
  const load = hash("sha256", key + id);
  const manifest = { version, revision: 0, load, counts, captures: {}, completed_at: "2026-03-14T00:00:00Z" };
  return { outcome: "loaded", source, rank: 0, checked: true, order: null, originals: [], manifest };
}

/** Too long for a log entry to hold, so that every fold writes a segment. */
const longKey = (number) => createHash("shake256", { outputLength: 5000 }).update(`${number}`).digest("base64url");

/** A dataset's output, with the operations that its processes perform. Each uses a new `Ledger`, as a new process does. */
export class Output {
  sent = 0;

  static async in(store) {
    const output = Object.assign(new Output(), { store });
    await output.open().contracts.register(contractOf());
    return output;
  }

  open(around) {
    return new Ledger(around ? intercepted(this.store, around) : this.store, "shop");
  }

  /** What a worker leaves. The first release leaves no note. */
  async load(count = 1, { hasNote = true } = {}) {
    const ledger = this.open();
    for (let done = 0; done < count; done++) {
      const receipt = receiptFor(longKey(this.sent++));
      await ledger.receipts.create(receipt);
      if (hasNote) await ledger.index.inbox.add([receiptRow(receipt)]);
    }
  }

  async listed() {
    return (await Array.fromAsync(this.open().receipts.list(1))).sort(byKey);
  }

  async indexed(ledger = this.open()) {
    const records = (await ledger.index.read()).version(1);
    return Array.from(records.receipts.rows(), records.entry).sort(byKey);
  }

  async expectRight(label) {
    expect(await this.indexed(), label).toEqual(await this.listed());
  }

  async objects(folder) {
    return Array.fromAsync(this.store.listVersions(`_headrace/shop/index/${folder}`, { includeDeleted: true }));
  }

  /** After one more fold, a reader needs no listing of the receipts, and nothing is left behind. */
  async expectSettled(label, maxSegments = 1) {
    await this.load();
    await this.open().index.update();
    const asked = [];
    const ledger = this.open(({ key, send }) => asked.push(key) && send());
    expect(await this.indexed(ledger), label).toEqual(await this.listed());
    expect(
      asked.filter((key) => !key.includes("/index/")),
      label,
    ).toEqual([]);
    expect(await this.objects("inbox/"), label).toEqual([]);
    expect((await this.objects("segments/")).length, label).toBeLessThanOrEqual(maxSegments);
  }
}

function byKey(a, b) {
  return a.keyHash.localeCompare(b.keyHash);
}

export function indexSuite(newStore, { thorough }) {
  /** Two notes to fold, into an index that exists or into none. */
  async function withBacklog(hasIndex) {
    const output = await Output.in(await newStore());
    await output.load(1, { hasNote: false });
    if (hasIndex) await output.open().index.update();
    await output.load(2);
    return output;
  }
  const starts = thorough ? [true, false] : [true];
  const faults = thorough ? ["dropped", "reply lost", "applied late"] : ["reply lost"];

  it.each(starts.flatMap((hasIndex) => faults.map((fault) => [fault, hasIndex])))(
    "agrees with a listing when any write of a fold is %s (index: %s)",
    async (fault, hasIndex) => {
      for (let at = 0; ; at++) {
        const output = await withBacklog(hasIndex);
        let [writes, late] = [0, undefined];
        const ledger = output.open(async (request) => {
          if (!isWrite(request) || writes++ !== at) return request.send();
          if (fault === "reply lost") await request.send();
          if (fault === "applied late") late = request.send;
          throw new StoreError("transient", "A fault.");
        });
        const errors = [];
        const snapshot = await ledger.index.update({ onWriteError: (error) => errors.push(error) });
        expect(snapshot.version(1).receipts.size).toBe(3);
        if (errors.length === 0) return expect(at).toBe(hasIndex ? 5 : 4);
        await output.expectRight(`write ${at}`);
        await output.expectSettled(`write ${at}`);
        await late?.();
        await output.expectRight(`write ${at}, late`);
      }
    },
  );

  it.each(starts.flatMap((hasIndex) => ["update", "read"].map((method) => [method, hasIndex])))(
    "agrees with a listing when one %s pauses at any request while another process folds (index: %s)",
    async (method, hasIndex) => {
      for (let at = 0; ; at++) {
        const output = await withBacklog(hasIndex);
        const before = await output.listed();
        let requests = 0;
        const paused = output.open(async ({ send }) => {
          for (let rounds = requests++ === at ? 2 : 0; rounds > 0; rounds--) {
            await output.load();
            await output.open().index.update();
          }
          return send();
        });
        const records = (await paused.index[method]()).version(1);
        expect(
          before.filter(({ sourceId }) => !records.hasSource(sourceId)),
          `request ${at}`,
        ).toEqual([]);
        await output.expectRight(`request ${at}`);
        await output.expectSettled(`request ${at}`);
        if (requests <= at) return expect(at).toBeGreaterThanOrEqual(5);
      }
    },
  );

  it.each(["", "log/", "segments/"])("loses nothing when index/%s is deleted or damaged", async (folder) => {
    for (const harm of ["delete", "damage"]) {
      const output = await withBacklog(true);
      const longLived = output.open();
      await longLived.index.update();
      await output.load();
      for (const object of await output.objects(folder)) {
        await output.store.delete(object);
        if (harm === "damage") await output.store.create(object.key, Buffer.alloc(object.size, "x"));
      }
      await output.expectRight(harm);
      expect(await output.indexed(longLived), harm).toEqual(await output.listed());
      // A segment of a deleted log stays until the new log has reached its number.
      await output.expectSettled(harm, 2);
    }
  });

  it("learns the key and counts of a receipt that left no note", async () => {
    const output = await withBacklog(false);
    const records = (await output.open().index.update()).version(1);
    const receipt = receiptFor(longKey(0));
    const [entry] = records.key(keyHash(longKey(0))).receipts;
    expect(entry).toEqual(entryOf(receipt));
    expect([records.details(entry).key, records.counts(entry)]).toEqual([longKey(0), receipt.manifest.counts]);
  });
}
