import { hash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { keyHash, Ledger, archiveKeysOf, rankOf, readKeyHistory, sourceOf } from "#ledger";
import { openStore } from "#store";
import { intercepted } from "../../load/test/lake.js";
import { IdSet } from "../src/state/id-set.ts";

async function newLedger() {
  const folder = mkdtempSync(join(tmpdir(), "headrace-ledger-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = await openStore(folder);
  return { store, ledger: new Ledger(store, "shop") };
}

const fileOf = (id, more) => ({ key: "a.csv", id, size: 1, modifiedAt: 1000, order: 4e15, ...more });

it("gives the ids that stored receipts hold", () => {
  expect(keyHash("a.csv")).toBe("78e022251f3ad8bb2a5e25fbd1edec34");
  expect(sourceOf("shop", "a.csv", [fileOf("v1")]).id).toBe("333d4edf6a3f9adf5a9d36e9948c2347");
});

it("fits the largest receipt in a file's name, and reads it all back from a listing", async () => {
  const { ledger } = await newLedger();
  const big = 999_999_999_999;
  const key = `${"ü".repeat(500)}.csv`;
  const source = sourceOf("shop", key, [fileOf("v1", { key, size: 5e12, modifiedAt: -1e12 })]);
  const counts = { read: big, quarantined: big };
  const load = "f".repeat(64);
  const manifest = { dataset: "shop", version: 3, revision: 99999, load, counts, completed_at: "2026-03-14T00:00:00Z" };
  const order = "e".repeat(32);
  const receipt = {
    outcome: "duplicate",
    source,
    rank: 9999,
    checked: true,
    order,
    originals: archiveKeysOf(source, manifest),
    manifest,
  };
  await ledger.receipts.create(receipt);

  const [entry] = (await readKeyHistory(ledger, 3, keyHash(key))).receipts;
  expect(entry).toMatchObject({ version: 3, time: -1e12, rank: 9999, sourceId: source.id, load, order, ...counts });
  expect(entry).toMatchObject({ outcome: "duplicate", revision: 99999, bytes: 5e12, loadedAt: Date.UTC(2026, 2, 14) });
  expect(await ledger.receipts.read(entry)).toEqual({ format: 1, ...receipt });
  expect(receipt.originals[0]).toMatch(/^shop\/2026\/03\/[\w-]{1,200}\.csv\.gz$/);
});

it("ranks the versions of one second in the store's order, however loads, listings and archiving interleave", async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom("upload", "list", "load", "archive"), fc.nat()), { size: "large" });
  const property = fc.property(steps, (actions) => {
    const [listed, jobs, history] = [[], [], []];
    let uploads = 0;
    const receiptOf = (id) => history.find((entry) => entry.id === id);
    for (const [action, pick] of actions) {
      if (action === "upload") listed.push(String(uploads++));
      if (action === "list") jobs.push(...listed.map((id, at) => fileOf(id, { follows: listed.slice(0, at) })));
      if (action === "archive" && receiptOf(listed[pick % listed.length])) listed.splice(pick % listed.length, 1);
      const file = action === "load" && jobs[pick % jobs.length];
      if (!file || receiptOf(file.id)) continue;
      const source = sourceOf("shop", "a.csv", [file]);
      history.push({ id: file.id, sourceId: source.id, time: 1000, rank: rankOf("shop", source, history) });
    }
    expect(history.map(({ rank }) => rank)).toEqual(history.map(({ id }) => Number(id)));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it("numbers decisions that are made at once, and undoes any but an erasure", async () => {
  const { ledger, store } = await newLedger();
  const ignoring = ["a", "b", "c"].map((id) =>
    new Ledger(store, "shop").decisions.add({ kind: "ignore", sources: [id] }),
  );
  const made = await Promise.all(ignoring);
  expect(new Set(made.map(({ number }) => number))).toEqual(new Set([1, 2, 3]));
  const erasure = await ledger.decisions.add({ kind: "erase", loads: ["x"], sources: [] });
  for (const { number } of [made[1], erasure]) await ledger.decisions.add({ kind: "undo", decision: number });
  const decisions = await ledger.readDecisions();
  expect(["a", "b", "c"].filter((id) => decisions.isIgnored(id))).toEqual(["a", "c"]);
  expect(decisions.withdrawalOf({ load: "x", sourceId: "a" })).toBe("erased");
});

it("misses no decision that was made while they were being listed", async () => {
  const { ledger, store } = await newLedger();
  for (const id of ["a", "b", "c"]) await ledger.decisions.add({ kind: "ignore", sources: [id] });
  // A folder's entries come in no order, so a listing may have passed the place of one, and still find the next.
  let isFirst = true;
  async function missSecond({ method, send }) {
    if (method !== "list" || !isFirst) return send();
    isFirst = false;
    return (await send()).toSpliced(1, 1);
  }
  const { decisions } = new Ledger(intercepted(store, missSecond), "shop");
  expect((await decisions.list()).map(({ number }) => number)).toEqual([1, 2, 3]);
});

it.each([
  ['{"format":2}', "newer_format"],
  ["{", "damaged_record"],
])("refuses the record %s", async (text, code) => {
  const { ledger, store } = await newLedger();
  await store.create("_headrace/shop/decisions/0000000001.json", Buffer.from(text));
  await expect(ledger.readDecisions()).rejects.toMatchObject({ code });
});

it("an IdSet remembers exactly the ids that it was given, as it grows", () => {
  const ids = Array.from({ length: 10_000 }, (_, index) => hash("sha256", `${index}`).slice(0, 32));
  // Ids that differ only at their ends fall on one slot.
  ids.push(...["1", "2", "3", "4"].map((last) => last.padStart(32, "f")));
  const set = new IdSet();
  const added = ids.filter((_, index) => index % 2 === 0);
  for (const id of [...added, ...added]) set.add(id);
  expect(ids.filter((id) => set.has(id))).toEqual(added);
});
