import { gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { batchContract } from "../../load/test/batch-suite.js";
import { csv, freshFolder, Lake, sha256, statuses } from "../../load/test/lake.js";
import { deletionSuite } from "./deletion-suite.js";
import { erasureSuite, folderErasureSuite } from "./erasure-suite.js";
import { withBadRecord, operatedLake, LENIENT } from "./operated-lake.js";

const inFolder = (settings) => Lake.at(freshFolder(), settings);
const newLake = (settings) => operatedLake(inFolder, settings);
const problemsOf = ({ problems }) => problems.map(({ code, what }) => `${code} ${what}`);

async function contents(lake) {
  const keys = [...(await lake.keys("shop/")), ...(await lake.keys("_audit/"))];
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await lake.output.get(key)])));
}

/** Cuts `command` off before each of its writes in turn, on a new lake each time. */
async function atEveryWrite(settings, command, afterwards) {
  for (let write = 1; ; write++) {
    const lake = await newLake();
    const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });
    await settings(lake);
    const { dataset, died } = await lake.dyingAtWrite(write);
    await command(lake, load, dataset).catch((error) => expect(error.message).toBe("died"));
    if (!died()) return write - 1;
    await afterwards(lake, load, write);
  }
}

describe("prune and erase", () => {
  deletionSuite(inFolder);
  erasureSuite(inFolder);
  folderErasureSuite(inFolder);

  it("keeps what is younger than keep, as a new duplicate of an old load is", async () => {
    const lake = await newLake();
    await lake.load({ "a.csv": withBadRecord("a") });
    lake.expireAll();
    await lake.load({ "b.csv": withBadRecord("b") });
    await lake.load({ "copy.csv": withBadRecord("a") });
    expect((await lake.prune({ delete: true })).map(({ what }) => what)).toEqual(["audit", "original"]);
    expect((await lake.keys("", lake.archive)).map((key) => key.split("-0-")[1])).toEqual(
      expect.arrayContaining(["b.csv.gz", "copy.csv.gz"]),
    );
    expect(statuses(await lake.verify())).toEqual(["ok", "ok"]);
  });

  it("leaves nothing that looks lost when it is cut off, and finishes on the next run", async () => {
    const prune = (lake, _load, dataset) => lake.prune({ delete: true }, dataset);
    const erase = (lake, load, dataset) => lake.erase(load, dataset);
    const again = (command, left) => async (lake, load) => {
      expect((await lake.verify()).flatMap(problemsOf)).toEqual([]);
      await command(lake, load);
      expect(await lake.storedData()).toEqual(left);
    };
    expect(await atEveryWrite((lake) => lake.expireAll(), prune, again(prune, ["shop"]))).toBe(4);
    expect(await atEveryWrite(() => {}, erase, again(erase, []))).toBe(8);
  });
});

describe("verify", () => {
  it("archives files that only their first bytes show to be compressed, and restores their loads", async () => {
    const lake = await newLake({ contract: { format: "csv" } });
    const files = { a: gzipSync(csv("a")), b: zstdCompressSync(csv("b")), "c.gz": gzipSync(gzipSync(csv("c"))) };
    const loads = (await lake.load(files)).map(({ load }) => load);
    expect(statuses(await lake.load({ plain: csv("a") }))).toEqual(["duplicate"]);
    expect(await lake.keys("", lake.input)).toEqual([]);
    const before = await contents(lake);
    for (const load of loads) await lake.output.replace(`shop/v1/${load}/orders.parquet`, Buffer.from("damaged"));
    await lake.repair();
    expect(await contents(lake)).toEqual(before);
  });

  it("names each kind of damage, and restores the very bytes from the archive", async () => {
    const lake = await newLake();
    const files = {
      "a.csv": withBadRecord("a"),
      "b.csv.gz": gzipSync(csv("b")),
      "c.csv.zst": zstdCompressSync(csv("c")),
    };
    const [a, b, c] = (await lake.load(files)).map(({ load }) => load);
    const before = await contents(lake);
    expect(statuses(await lake.verify())).toEqual(["ok", "ok", "ok"]);

    const table = Buffer.from(before[`shop/v1/${a}/orders.parquet`]);
    table[20] ^= 1;
    await lake.output.replace(`shop/v1/${a}/orders.parquet`, table);
    await lake.remove("_audit/");
    await lake.remove(`shop/v1/${b}/`);
    const manifest = await lake.json(`shop/v1/${c}/manifest.json`);
    await lake.output.replace(`shop/v1/${c}/manifest.json`, Buffer.from(JSON.stringify({ ...manifest, counts: {} })));
    await lake.remove(`shop/v1/${c}/orders`);
    expect(Object.fromEntries((await lake.verify()).map((result) => [result.load, problemsOf(result)]))).toEqual({
      [a]: ["damaged table", "missing audit"],
      [b]: ["missing table", "missing manifest", "missing success"],
      [c]: ["missing table", "damaged manifest"],
    });
    expect(statuses(await lake.repair())).toEqual(["repaired", "repaired", "repaired"]);
    expect([await contents(lake), await lake.keys("_headrace/shop/claims/")]).toEqual([before, []]);
  });

  it("restores a manifest with no source, and never takes other bytes for a source that has gone", async () => {
    const lake = await newLake({ archive: { delete: true } });
    const [{ load }] = await lake.load({ "a.csv": csv("a") });
    const before = await contents(lake);
    await lake.output.replace(`shop/v1/${load}/manifest.json`, Buffer.from("{"));
    await lake.remove(`shop/v1/${load}/_SUCCESS`);
    expect([statuses(await lake.repair()), await contents(lake)]).toEqual([["repaired"], before]);

    await lake.remove(`shop/v1/${load}/orders`);
    await lake.deliver({ "a.csv": csv("z") });
    expect(await lake.repair()).toMatchObject([{ status: "damaged", error: { code: "gone" } }]);
  });

  it("replaces a whole batch when the same rows come out as other bytes", async () => {
    const lake = await newLake({ contract: batchContract() });
    const [{ load }] = await lake.load({ "mon/orders.csv": csv("a"), "mon/items.csv": csv("a", "a") });
    const before = await lake.json(`shop/v1/${load}/manifest.json`);
    await lake.remove(`shop/v1/${load}/items`);
    expect(statuses(await lake.repair({ ...(await lake.open()), compression: "none" }))).toEqual(["repaired"]);
    const after = await lake.json(`shop/v1/${load}/manifest.json`);
    expect(after.tables.orders.sha256).not.toBe(before.tables.orders.sha256);
    expect([statuses(await lake.verify()), await lake.ids("items")]).toEqual([["ok"], ["a", "a"]]);
  });

  it("refuses a rebuild that gives other counts than were committed", async () => {
    const lake = await newLake();
    await lake.load({ "a.csv": withBadRecord("a") });
    const [{ object }] = await lake.receipts();
    const receipt = await lake.json(object);
    receipt.manifest.counts.loaded++;
    await lake.output.replace(object, Buffer.from(JSON.stringify(receipt)));
    await lake.remove("shop/");
    expect(await lake.repair()).toMatchObject([{ status: "damaged", error: { code: "rebuild_differs" } }]);
    expect(await lake.keys("shop/")).toEqual([]);
  });

  it("rebuilds a load whose release listed fewer unknown fields", async () => {
    const lake = await newLake();
    await lake.load({ "a.csv": "id,qty,first,second\na,1,x,y\n" });
    const [{ object }] = await lake.receipts();
    const receipt = await lake.json(object);
    receipt.manifest.unknown_fields.pop();
    await lake.output.replace(object, Buffer.from(JSON.stringify(receipt)));
    await lake.remove("shop/");
    expect([statuses(await lake.repair()), statuses(await lake.verify())]).toEqual([["repaired"], ["ok"]]);
  });

  it("reports a stray table, a lost original and a load with no receipt, and deletes none", async () => {
    const lake = await newLake();
    const [a, b] = await lake.load({ "a.csv": csv("a"), "b.csv": csv("b") });
    await lake.output.create(`shop/v1/${a.load}/orders (1).parquet`, Buffer.from("x"));
    await lake.remove("shop/", lake.archive);
    await lake.remove((await lake.receipts()).find(({ load }) => load === b.load).object);
    expect((await lake.repair()).map(problemsOf)).toEqual([
      ["stray table", "missing original"],
      ["no_receipt load"],
      [],
    ]);
  });
});

describe("reload and retract", () => {
  it("puts a new load in the old one's place, once, and keeps that one whole", async () => {
    const lake = await newLake({ archive: null });
    const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });
    expect(await lake.reload(load)).toMatchObject({ status: "unchanged", load });
    lake.contract = LENIENT;
    const second = await lake.reload(load.slice(0, 4));
    expect(second).toMatchObject({ status: "reloaded", supersedes: load, revision: 1, counts: { loaded: 2 } });
    expect(await lake.reload(load)).toMatchObject({ status: "unchanged", load: second.load });

    lake.contract = {
      revision: 2,
      tables: { orders: { columns: { id: "string", qty: { type: "int32", optional: true } } } },
    };
    expect(await lake.reload(second.load)).toMatchObject({ status: "refused", problems: [{ column: "qty" }] });
    await lake.remove("shop/");
    expect(await lake.run()).toMatchObject([{ status: "loaded", load: second.load }]);
    expect([await lake.current(), await lake.ids()]).toEqual([[second.load], ["a", "a2"]]);
    expect(await lake.verify()).toMatchObject([{ status: "ok", load: second.load }]);
  });

  it("has one load current wherever a reload is cut off, and is finished by a rerun or a repair", async () => {
    const revise = (lake) => (lake.contract = LENIENT);
    const reload = (lake, load, dataset) => lake.reload(load, dataset);
    const writes = await atEveryWrite(revise, reload, async (lake, load, write) => {
      expect([(await lake.current()).length, await lake.discover()]).toEqual([1, []]);
      await (write % 2 === 1 ? reload(lake, load) : lake.repair());
      const [result] = await lake.verify();
      expect([result.status, result.load === load, await lake.current()]).toEqual(["ok", false, [result.load]]);
      expect(await lake.keys("_headrace/shop/claims/")).toEqual([]);
    });
    expect(writes).toBe(6);
  });

  it("withdraws a load in every version, also when it comes again, until that is undone", async () => {
    const lake = await newLake({ archive: null });
    const [a, b] = await lake.load({ "a.csv": csv("a"), "b.csv": csv("b") });
    expect(statuses([await lake.retract(a.load), await lake.retract(a.load)])).toEqual(["retracted", "unchanged"]);
    lake.contract = { version: 2 };
    await lake.load({ "again.csv": csv("a") });
    expect([await lake.current(1), await lake.current(2)]).toEqual([[b.load], [b.load]]);
    expect(statuses([await lake.undo(a.load), await lake.undo(a.load)])).toEqual(["restored", "unchanged"]);
    expect(await lake.current(2)).toEqual([a.load, b.load]);
  });

  it("changes nothing for a name that fits no load, or two", async () => {
    const lake = await newLake({ archive: null });
    const seen = new Map();
    const startOf = (id) => sha256(csv(id)).slice(0, 4);
    let id = 0;
    while (!seen.has(startOf(++id))) seen.set(startOf(id), id);
    await lake.load({ "a.csv": csv(id), "b.csv": csv(seen.get(startOf(id))) });
    await expect(lake.erase(startOf(id))).rejects.toThrow("More than one load");
    await expect(lake.erase("0".repeat(12))).rejects.toThrow("No load is named");
    await expect(lake.erase("")).rejects.toThrow("No load is named");
    expect(await lake.current()).toHaveLength(2);
  });
});
