// What the publisher refuses, what it finishes later, and tables that are too large for stories.js to spell out.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Publisher, Workspace } from "#publish";
import { LoadError } from "#runner";
import { StoreError } from "#store";
import { dyingAt, freshFolder, intercepted, Lake, sha256 } from "../../load/test/lake.js";
import { readRows, readVersions, toWords } from "./log-reader.js";
import { changes, csv, mergeContract, range } from "./stories.js";
import { Player, publish, rootOf } from "./story-player.js";

async function start(contract) {
  const lake = await Lake.at(freshFolder(), { contract });
  const player = new Player(lake);
  const versions = (table) => readVersions(lake.output, rootOf(table));
  return {
    lake,
    player,
    versions,
    step: async (step) => publish(await player.act(step)),
    rows: async (table, columns) =>
      toWords(await readRows(lake.output, rootOf(table), (await versions(table)).at(-1)), columns),
  };
}

const partitionedBy = (partition_by, qty = "int32") => ({
  tables: { orders: { partition_by, columns: { id: "string", qty } } },
});
const refusal = (code, message) => ({ failure: { kind: "refused", code, message: expect.stringMatching(message) } });

test("refuses a load with too many partitions, until a revision has fewer", async () => {
  const { step, versions, rows } = await start(partitionedBy(["qty"]));
  await step({ deliver: { "a.csv": csv("a,1") } });
  const deliver = {
    "b.csv": csv(
      range(2001)
        .map((n) => `b,${n}`)
        .join(" "),
    ),
  };
  await expect(step({ deliver })).rejects.toMatchObject(refusal("too_many_partitions", /over 2000 partitions/));
  expect(await versions("orders")).toHaveLength(1);
  await step({ contract: { revision: 1, ...partitionedBy(["id"]) } });
  expect(await rows("orders", ["id"])).toHaveLength(2002);
});

test.for([
  ["9999-12-31T23:59:59Z", "Europe/Berlin", "9999-12-31"],
  ["0001-01-01T00:00:00Z", "America/New_York", "0001-01-01"],
])("keeps %s, which stands for no time, within the calendar in %s", async ([time, timezone, day]) => {
  const { step, rows } = await start(partitionedBy(["day(qty)", "month(qty)"], { type: "timestamp", timezone }));
  await step({ deliver: { "a.csv": csv(`a,${time}`) } });
  expect(await rows("orders", ["qty_day", "qty_month"])).toEqual([`${day},${day.slice(0, 8)}01`]);
});

test.for([
  ["is missing", undefined, () => undefined],
  ["is cut short", undefined, (bytes) => bytes.subarray(0, -9)],
  ["has a changed byte, if it must be rewritten", ["qty"], (bytes) => bytes.fill(bytes[20] ^ 1, 20, 21)],
])("leaves the table as it was if a load's file %s", async ([, partitionBy, damage]) => {
  const { lake, player, step, versions, rows } = await start(partitionedBy(partitionBy));
  await step({ deliver: { "a.csv": csv("a,1") } });
  const dataset = await player.act({ deliver: { "b.csv": csv("b,2"), "c.csv": csv("c,3") } });
  const path = lake.output.url(`shop/v1/${sha256(csv("b,2"))}/orders.parquet`);
  const [bytes, damaged] = [readFileSync(path), damage(readFileSync(path))];
  rmSync(path);
  if (damaged) writeFileSync(path, damaged);
  const before = await lake.keys("shop/tables/");
  await expect(publish(dataset)).rejects.toMatchObject(refusal("damaged", /orders\.parquet.*verify --repair/));
  expect(await lake.keys("shop/tables/")).toEqual(before);
  expect(await versions("loads")).toHaveLength(1);

  writeFileSync(path, bytes);
  await publish(dataset);
  expect(await rows("orders", ["id", "qty"])).toEqual(["a,1", "b,2", "c,3"]);
});

test("keeps a partition value that starts with a byte order mark apart from the one without", async () => {
  const { step, rows } = await start(partitionedBy(["id"]));
  const lines = ["a", "b", "\ufeffa"].map((id, index) => JSON.stringify({ id, qty: index + 1 }));
  await step({ deliver: { "a.ndjson": lines.join("\n") } });
  expect(await rows("orders", ["id", "qty"])).toEqual(["a,1", "b,2", "\ufeffa,3"]);
});

test("splits rows that are too wide for DuckDB's usual memory", async () => {
  const { step } = await start(partitionedBy(["qty"]));
  const lines = range(5000).map((n) => `${n}${"x".repeat(20_000)},${n % 3}`);
  expect((await step({ deliver: { "a.csv": ["id,qty", ...lines, ""].join("\n") } }))[0].rows).toBe(5000);
});

test("adds small loads as they are if there is too little memory to join them", async () => {
  const { player, rows } = await start();
  const dataset = await player.act({ deliver: Object.fromEntries(range(5).map((n) => [`${n}.csv`, csv(`a,${n}`)])) });
  const failure = new LoadError({ kind: "infrastructure", code: "out_of_memory", message: "Too wide." });
  const query = vi.spyOn(Workspace.prototype, "query").mockRejectedValue(failure);
  await new Publisher(dataset).publish({ emit() {} }).finally(() => query.mockRestore());
  expect(await rows("orders", ["qty"])).toEqual(["0", "1", "2", "3", "4"]);
});

describe("a later pass", () => {
  const files = (...numbers) => Object.fromEntries(numbers.map((n) => [`${n}.csv`, csv(`a,${n}`)]));
  const versionsKey = (number) => `_headrace/shop/publications/versions/${String(number).padStart(10, "0")}.json`;

  test("compacts after a compaction has failed, though nothing is new", async () => {
    const { lake, player, step, versions } = await start();
    await step({ deliver: files(1, 2, 3, 4) });
    await player.act({ deliver: files(5) });
    const fail = ({ method, key, send }) =>
      method === "create" && key.includes("orders/part-") ? Promise.reject(new StoreError("transient", "No.")) : send();
    const publisher = new Publisher(await lake.open({}, (store) => intercepted(store, fail)));
    async function countFailures() {
      const events = [];
      await publisher.publish({ emit: ({ event }) => events.push(event) });
      return events.filter((event) => event === "compaction_failed").length;
    }
    // A process that keeps failing waits between its tries.
    expect([await countFailures(), await countFailures()]).toEqual([1, 0]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000 });
    onTestFinished(() => vi.useRealTimers());
    expect(await countFailures()).toBe(1);

    expect((await publish(await lake.open()))[0]).toMatchObject({ rows: 5, changed: false });
    expect((await versions("orders")).at(-1).files).toHaveLength(1);
    expect((await lake.json(versionsKey(2))).tables.orders).toBe(2);
  });

  test("records the versions that belong together, after a crash and after a table is built again", async () => {
    const { lake, player, step } = await start();
    await step({ deliver: files(1) });
    await player.act({ deliver: files(2) });
    await expect(publish(await dyingAt(lake, ({ key }) => key === versionsKey(2)))).rejects.toThrow("died");
    await step({});
    expect((await lake.json(versionsKey(2))).tables).toEqual({ orders: 1, loads: 1 });
    await step({ removeTable: "orders" });
    expect((await lake.json(versionsKey(2))).tables).toEqual({ orders: 0, loads: 1 });
  });
});

test("builds a table again if the records have been restored to before its publication", async () => {
  const { lake, step, rows } = await start();
  const [records, backup] = [lake.output.url("_headrace"), freshFolder()];
  await step({ deliver: { "a.csv": csv("a,1") } });
  cpSync(records, backup, { recursive: true });
  await step({ deliver: { "b.csv": csv("b,2") } });
  await lake.remove("b.csv", lake.input);
  rmSync(records, { recursive: true });
  cpSync(backup, records, { recursive: true });
  await step({ deliver: { "c.csv": csv("c,3") } });
  expect(await rows("orders", ["id"])).toEqual(["a", "c"]);
});

test("a merge ranks a grown file's records by their stages, without reading the other loads again", async () => {
  const { lake, player, step, rows } = await start(mergeContract({ order_by: "arrival" }));
  const other = changes("a,1,q");
  await step({ deliver: { "a.ndjson": changes("a,1,p b,1,p"), "b.ndjson": other } });
  await player.act({ deliver: { "a.ndjson": changes("a,1,p b,1,p c,1,r") } });
  await publish(await dyingAt(lake, ({ key }) => key.includes(sha256(other))));
  expect(await rows("customers", ["id", "name"])).toEqual(["a,q", "b,p", "c,r"]);
  await step({ deliver: { "b.ndjson": changes("a,1,s") } });
  await step({ deliver: { "b.ndjson": other } });
  expect(await rows("tags", ["id", "tag"])).toEqual(["a,q1", "a,q2", "b,p1", "b,p2", "c,r1", "c,r2"]);
});

// The other pass finds the tables right as they are, so it takes no number that the paused one could lose.
test("a paused publisher does not add a load that has been retracted meanwhile", async () => {
  const { lake, player, step, versions } = await start();
  await step({ deliver: { "a.csv": csv("a,1") } });
  await player.act({ deliver: { "b.csv": csv("b,2") } });
  let meanwhile;
  async function pause({ method, key, send }) {
    if (method === "create" && key.includes("publications/log/")) await (meanwhile ??= step({ retract: "b.csv" }));
    return send();
  }
  await publish(await lake.open({}, (store) => intercepted(store, pause)));
  expect(new Set((await versions("orders")).map(({ files }) => files.length))).toEqual(new Set([1]));
});

// A row's load is known only by its position in a file, so each query must keep the order across vectors and files.
describe("knows the load of each row in files of thousands", () => {
  test("when it compacts and retracts", async () => {
    const { step, rows } = await start();
    const files = range(5).map((file) => range(2500 + file).map((n) => `r${n},${file}`));
    const deliver = Object.fromEntries(files.map((own, file) => [`${file}.csv`, csv(own.join(" "))]));
    await step({ deliver });
    await step({ retract: ["1.csv", "3.csv"] });
    expect(await rows("orders", ["id", "qty"])).toEqual([...files[0], ...files[2], ...files[4]].sort());
  });

  test("when it merges and retracts", async () => {
    const { step, rows } = await start(mergeContract({ tags: { partition_by: ["tag"] } }));
    const recordOf = (file, n) => ({
      id: `k${(n * 7 + file * 2311) % 5003}`,
      at: (n + file) % 3,
      name: n % 11 ? `v${file % 2}` : "",
    });
    const files = range(4).map((file) => range(3000).map((n) => recordOf(file, n)));
    const textOf = (records) => changes(records.map((record) => Object.values(record).join()).join(" "));
    const deliver = (...numbers) => Object.fromEntries(numbers.map((n) => [`${n}.ndjson`, textOf(files[n])]));
    async function expectWinnersOf(...numbers) {
      const ranked = numbers.flatMap((n) => files[n]).sort((a, b) => a.at - b.at);
      const winners = [...new Map(ranked.map((record) => [record.id, record])).values()].filter(({ name }) => name);
      const tags = winners.flatMap(({ id, name }) => [`${id},${name}1`, `${id},${name}2`]);
      expect(await rows("customers", ["id", "at", "name"])).toEqual(toWords(winners, ["id", "at", "name"]));
      expect(await rows("tags", ["id", "tag"])).toEqual(tags.sort());
    }
    await step({ deliver: deliver(0, 1, 2) });
    await step({ deliver: deliver(3) });
    await expectWinnersOf(0, 1, 2, 3);
    await step({ retract: "1.ndjson" });
    await expectWinnersOf(0, 2, 3);
  });
});
