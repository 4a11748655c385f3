// What prune, retract --erase and verify do to the Delta tables, on folders.
import fs from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Publisher } from "#publish";
import { csv, freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { Player } from "../../publish/test/story-player.js";
import { changes, logKey, MERGE, ORDERS, publishedLake } from "./published-lake.js";
import { folderTableErasureSuite, tableErasureSuite } from "./table-erasure-suite.js";

const inFolder = (settings) => Lake.at(freshFolder(), settings);
const newLake = (settings) => publishedLake(inFolder, settings);
const dataFiles = (lake) => lake.keys(`${ORDERS}/part-`);
const FOREIGN = Buffer.from('{"commitInfo":{"engineInfo":"Spark"}}\n{"add":{"path":"theirs.parquet"}}\n');

async function edit(lake, key, ...replacements) {
  let text = (await lake.output.get(key)).toString();
  for (const [before, after] of replacements) {
    expect(text).toMatch(before);
    text = text.replace(before, after);
  }
  await lake.output.replace(key, Buffer.from(text));
}

describe("retract --erase", () => {
  tableErasureSuite(inFolder);
  folderTableErasureSuite(inFolder);
});

describe("prune", () => {
  it("deletes orphans at once, and files and checkpoints after keep.tables, from every table", async () => {
    const lake = await newLake({ contract: MERGE });
    await lake.add({ "a.csv": changes("a,1,U", "b,1,D") });
    await lake.add({ "b.csv": changes("a,2,U", "b,2,U") });
    const orphan = `${ORDERS}/part-0000000001-${crypto.randomUUID()}.parquet`;
    for (const key of [orphan, orphan.replace("0001-", "0099-")]) await lake.output.create(key, Buffer.from("rows"));
    await lake.advanceTo(20);
    expect(await lake.prune({ delete: true })).toMatchObject([{ what: "orphan", url: lake.output.url(orphan) }]);

    lake.expireTables();
    const listed = await lake.prune();
    expect(listed.map(({ what, url }) => `${what} ${/(orders|deletes)\//.exec(url)[1]}`)).toEqual([
      "table_file orders",
      "checkpoint orders",
      "table_file deletes",
    ]);
    expect(await lake.prune({ delete: true })).toEqual(listed.map((one) => ({ ...one, deleted: true })));
    expect([await lake.prune(), await lake.verifyTables(), await lake.rows()]).toEqual([[], [], ["a", "b"]]);
    expect(await dataFiles(lake)).toHaveLength(2);
  });

  it("goes on past a table that fails, and then names it", async () => {
    const lake = await newLake();
    await lake.retract(await lake.add({ "a.csv": "id,qty\na,1\nb,bad\n" }));
    await lake.publish();
    await lake.output.create(logKey(2), FOREIGN);
    lake.expireTables();
    lake.settings.keep.auditMs = 0;
    await expect(lake.prune({ delete: true })).rejects.toThrow(/^The table orders was not cleaned up. Version 2/);
    expect([await lake.keys("shop/loads/part-"), await lake.keys("_audit/")]).toEqual([[], []]);
  });

  it("is not needed for a table's old files, which a publisher deletes once a day", async () => {
    const lake = await newLake({ contract: MERGE, keep: { tablesMs: -60_000 } });
    await lake.add({ "a.csv": changes("a,1,U") });
    await lake.add({ "b.csv": changes("a,2,U") });
    expect(await dataFiles(lake)).toHaveLength(2);
    await lake.load({ "c.csv": changes("a,3,U") });
    const { now } = Date;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 86_400_000);
    onTestFinished(() => clock.mockRestore());
    await lake.publish();
    expect([(await dataFiles(lake)).length, await lake.rows(["qty"])]).toEqual([1, ["3"]]);
  });
});

describe("verify", () => {
  /** Its table has a file in each of the versions 0 and 1, and a checkpoint at 10. */
  async function lakeWithHistory() {
    const lake = await newLake();
    await lake.add({ "a.csv": csv("a") });
    await lake.add({ "b.csv": csv("b", "c") });
    await lake.advanceTo(11);
    return lake;
  }
  const overwrite = (lake, key) => lake.output.replace(key, Buffer.alloc(fs.statSync(lake.output.url(key)).size));
  const CHECKPOINT = logKey(10, "checkpoint.parquet");
  async function editWithoutCheckpoint(lake, ...replacements) {
    for (const key of [CHECKPOINT, `${ORDERS}/_delta_log/_last`]) await lake.remove(key);
    await edit(lake, logKey(1), ...replacements);
  }

  it.for([
    ["a lost file", "missing table_file", 13, async (lake) => lake.remove((await dataFiles(lake))[0])],
    ["other bytes", "damaged table_file", 13, async (lake) => overwrite(lake, (await dataFiles(lake))[0])],
    ["a wrong bound", "wrong_statistics table_file", 13, (lake) => editWithoutCheckpoint(lake, ['\\"c\\"', '\\"b\\"'])],
    ["another load's rows", "wrong_rows delta_table", 13, (lake) => editWithoutCheckpoint(lake, ['"2:2"', '"1:2"'])],
    ["a damaged checkpoint", "damaged checkpoint", 12, (lake) => overwrite(lake, CHECKPOINT)],
    ["a lost checkpoint", "damaged checkpoint", 12, (lake) => lake.remove(CHECKPOINT)],
    ["a foreign commit", "foreign_commit log", 14, (lake) => lake.output.create(logKey(12), FOREIGN)],
    ["a lost first commit", "damaged log", 13, (lake) => lake.remove(logKey(0))],
    ["a cut commit", "damaged log", 13, (lake) => edit(lake, logKey(1), [/\n[^\n]+\n$/, "\n"])],
    ["a lost table", "missing delta_table", 1, (lake) => lake.remove(`${ORDERS}/`)],
  ])("finds and repairs %s", async ([, problem, versions, damage]) => {
    const lake = await lakeWithHistory();
    await damage(lake);
    expect(await lake.verifyTables()).toEqual([`damaged orders: ${String(problem)}`]);
    expect(await lake.verifyTables({ repair: true })).toEqual([`repaired orders: ${String(problem)}`]);
    expect([await lake.rows(), (await lake.versions()).length]).toEqual([["a", "b", "c"], versions]);
    await lake.add({ "d.csv": csv("d") });
    expect([await lake.verifyTables(), await lake.rows()]).toEqual([[], ["a", "b", "c", "d"]]);
  });

  it("repairs a load, and then the table whose file is a link to it", async () => {
    const lake = await newLake();
    const load = await lake.add({ "a.csv": csv("a") });
    fs.truncateSync(lake.output.url(`shop/v1/${load}/orders.parquet`), 9);
    const repaired = [{ load }, { load: null, table: "orders" }].map((subject) => ({ ...subject, status: "repaired" }));
    expect([await lake.repair(), await lake.rows()]).toMatchObject([repaired, ["a"]]);
  });

  it("finds the rows of a merge that a fresh one would not have, unless --since spares it the reading", async () => {
    const lake = await newLake({ contract: MERGE });
    await lake.add({ "a.csv": changes("a,1,U", "b,1,D") });
    await lake.add({ "b.csv": changes("a,2,U") });
    expect(await lake.verifyTables()).toEqual([]);
    await edit(lake, logKey(1), [/\{"remove".*\n/, ""], ['"actions":3', '"actions":2']);
    expect(await lake.verifyTables({ since: 1 })).toEqual([]);
    expect(await lake.verifyTables({ repair: true })).toEqual(["repaired orders: wrong_rows delta_table"]);
    expect(await lake.rows(["id", "qty"])).toEqual(["a,2"]);
  });

  it("allows for the rows that fixed rejects have superseded, and for partitions", async () => {
    const columns = { id: "string", qty: "int32" };
    const lake = await newLake({ contract: { max_bad: 1, tables: { orders: { columns, partition_by: ["qty"] } } } });
    const player = new Player(lake);
    await player.act({ deliver: { "a.csv": "id,qty\na,1\nb,bad\n" } });
    for (const qty of [2, 3])
      await player.act({ fix: { of: "a.csv", as: `${qty}.csv`, replace: ["b,bad", `b,${qty}`] } });
    await lake.publish();
    expect([await lake.rows(["id", "qty"]), await lake.verifyTables()]).toEqual([["a,1", "b,3"], []]);
    await edit(lake, logKey(0), ['{"qty":"3"}', '{"qty":"4"}']);
    expect(await lake.verifyTables()).toEqual(["damaged orders: wrong_statistics table_file"]);
  });

  it("reads no old file with --since, but still misses one, and leaves tables alone under publish: false", async () => {
    const lake = await lakeWithHistory();
    const [first, second] = await dataFiles(lake);
    await Promise.all([overwrite(lake, first), lake.remove(second)]);
    expect(await lake.verifyTables({ since: Date.now() + 1000 })).toEqual(["damaged orders: missing table_file"]);
    lake.settings.publish = false;
    expect(await lake.verifyTables()).toEqual([]);
  });

  it("waits for a table that lags, and reports one that stays behind", async () => {
    const lake = await newLake();
    const load = await lake.add({ "a.csv": csv("a") });
    await lake.load({ "b.csv": csv("b") });
    await lake.retract(load);
    expect(await lake.verifyTables()).toEqual(
      ["orders", "loads"].map((table) => `damaged ${table}: out_of_date delta_table`),
    );
    const { promise: waiting, resolve: onWait } = Promise.withResolvers();
    const publishing = waiting.then(() => lake.publish());
    expect(await lake.verifyTables({ patienceMs: 60_000, onWait })).toEqual([]);
    await publishing;
  });

  it("is not undone by a paused publisher, or by a repair that was cut off", async () => {
    for (let write = 1; ; write++) {
      const lake = await newLake();
      await lake.add({ "a.csv": csv("a") });
      await lake.load({ "b.csv": csv("b") });
      const publisher = await lake.pausedPublisher(({ key }) => key === logKey(1));
      await lake.output.create(logKey(2), FOREIGN);
      const { dataset, died } = await lake.dyingAtWrite(write);
      await lake.repair(dataset).catch((error) => expect(error.message).toBe("died"));
      if (write % 2 === 0) await publisher.wake();
      await lake.repair();
      await publisher.wake();
      expect([await lake.rows(), await lake.verifyTables()]).toEqual([["a", "b"], []]);
      if (!died()) return expect(write).toBeGreaterThan(5);
    }
  });

  it("rebuilds a table although a live publisher wins every race", async () => {
    const lake = await lakeWithHistory();
    await lake.remove((await dataFiles(lake))[0]);
    const live = new Publisher(await lake.open());
    const added = [];
    async function overtake({ method, key, args, send }) {
      if (method === "create" && key.startsWith(`${ORDERS}/_delta_log`) && !args[1].includes("OPTIMIZE")) {
        added.push(`x${added.length}`);
        await lake.load({ [`${added.at(-1)}.csv`]: csv(added.at(-1)) });
        await live.publish({ emit: () => {} });
      }
      return send();
    }
    const results = await lake.repair(await lake.open({}, (store) => intercepted(store, overtake)));
    expect(results.at(-1)).toMatchObject({ table: "orders", status: "repaired" });
    expect(await lake.rows()).toEqual(["a", "b", "c", "x0", "x1"]);
  });
});
