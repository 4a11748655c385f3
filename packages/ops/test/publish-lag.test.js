import fs from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { promote } from "#ops/promote";
import { status } from "#ops/status";
import { Publisher } from "#publish";
import { failureOf } from "#runner";
import { StoreError } from "#store";
import { csv, freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { Workspace } from "../../publish/src/workspace.ts";
import { operatedLake } from "./operated-lake.js";

afterEach(() => vi.restoreAllMocks());

async function publishedLake(settings) {
  const lake = await operatedLake((all) => Lake.at(freshFolder(), all), { publish: true, ...settings });
  fs.mkdirSync(lake.input.location);
  return Object.assign(lake, {
    publish: async (contract) => new Publisher(await lake.open(contract)).publish({ emit() {} }),
    /** The status after `minutes` more, with the message of its `publish_lag`. */
    async status({ minutes = 16, contract, wrap } = {}) {
      const datasets = [await lake.open(contract, wrap)];
      const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + minutes * 60_000);
      const [report] = await status({ datasets, queues: null }).finally(() => clock.mockRestore());
      if (report.error) throw report.error;
      return { ...report, lag: report.troubles.find(({ code }) => code === "publish_lag")?.message };
    },
    tableKeys: async () => [...(await lake.keys("shop/tables/")), ...(await lake.keys("shop/loads/"))],
  });
}

const UP_TO_DATE = { lag: undefined, unpublished_since: null, publish_error: null };

/** Refuses what a monitor's policy does: every object that holds cell values. */
const asMonitor = (store) =>
  intercepted(store, ({ method, key, send }) => {
    const isDenied = ["get", "read"].includes(method) && /^shop\/|\/cache\/tables|\/publications\//.test(key);
    return isDenied ? Promise.reject(new StoreError("denied", "Access denied.")) : send();
  });

test("the tables lag from the first change that they lack, until a pass", async () => {
  const lake = await publishedLake();
  expect(await lake.status()).toMatchObject({ ...UP_TO_DATE, tables: [] });
  async function expectLagAfter(change, contract) {
    const before = Date.now();
    await change();
    const early = await lake.status({ minutes: 14, contract, wrap: asMonitor });
    expect(early.lag).toBeUndefined();
    expect(Date.parse(early.unpublished_since)).toBeGreaterThanOrEqual(before);
    expect((await lake.status({ contract, wrap: asMonitor })).lag).toMatch(/behind the current loads for 16m/);
    await lake.publish(contract);
    expect(await lake.status({ contract, wrap: asMonitor })).toMatchObject(UP_TO_DATE);
  }
  let results;
  await expectLagAfter(async () => (results = await lake.load({ "a.csv": csv("a", "b"), "b.csv": csv("c") })));
  expect((await lake.status()).tables).toEqual([
    { table: "orders", path: lake.output.url("shop/tables/orders"), version: 0, rows: 3, files: 2 },
    { table: "loads", path: lake.output.url("shop/loads"), version: 0, rows: 2, files: 1 },
  ]);

  const others = await lake.load({ "copy.csv": csv("a", "b"), "bad.csv": "other\n1\n" });
  expect(others.map((result) => result.status)).toEqual(["quarantined", "duplicate"]);
  expect(await lake.status()).toMatchObject(UP_TO_DATE);
  await lake.publish();

  await expectLagAfter(() => lake.retract(results[1].load));
  await expectLagAfter(() => lake.undo(results[1].load));
  await expectLagAfter(() => lake.open({ revision: 1 }), { revision: 1 });
  const next = { version: 2 };
  await lake.deliver({ "c.csv": csv("d") });
  await lake.run({ contract: next });
  await lake.publish(next);
  await expectLagAfter(async () => promote([await lake.open(next)]), next);
});

test("a merge lags after a duplicate, which can change the record that wins", async () => {
  const tables = { orders: { key: ["id"], columns: { id: "string", qty: "int32" } } };
  const lake = await publishedLake({ contract: { delivery: "merge", order_by: "arrival", tables } });
  await lake.load({ "1.csv": "id,qty\na,1\n", "2.csv": "id,qty\na,2\n" });
  await lake.publish();
  expect(await lake.load({ "3.csv": "id,qty\na,1\n" })).toMatchObject([{ status: "duplicate" }]);
  expect((await lake.status()).lag).toMatch(/behind the current loads/);
  expect(await lake.publish()).toContainEqual(expect.objectContaining({ table: "orders", changed: true }));
  expect(await lake.status()).toMatchObject(UP_TO_DATE);
});

test("a pass restores its record, a deleted table lags, and `publish: false` never does", async () => {
  const lake = await publishedLake();
  await lake.load({ "a.csv": csv("a") });
  await lake.publish();
  await lake.remove("_headrace/shop/cache/progress");
  await lake.publish();
  expect(await lake.status()).toMatchObject(UP_TO_DATE);
  await lake.remove("shop/tables/");
  expect((await lake.status()).lag).toBeDefined();
  lake.settings.publish = false;
  expect(await lake.status()).toMatchObject({ ...UP_TO_DATE, tables: [] });
});

test("a foreign commit stops publishing, changes nothing, and is a trouble at once", async () => {
  const lake = await publishedLake();
  await lake.load({ "a.csv": csv("a") });
  await lake.publish();
  const commit = `shop/tables/orders/_delta_log/${"1".padStart(20, "0")}.json`;
  await lake.output.create(commit, Buffer.from('{"commitInfo":{"engineInfo":"Apache-Spark"}}\n'));
  const blocked = { lag: expect.stringMatching(/Version 1 of .*orders was not written by Headrace.*verify --repair/) };
  expect(await lake.status({ minutes: 0 })).toMatchObject({ ...blocked, publish_error: { code: "foreign_commit" } });

  const before = await lake.tableKeys();
  await lake.load({ "b.csv": csv("b") });
  await expect(lake.publish()).rejects.toMatchObject({ failure: { code: "foreign_commit" } });
  expect(await lake.tableKeys()).toEqual(before);
  expect(await lake.status({ minutes: 0, wrap: asMonitor })).toMatchObject(blocked);

  await lake.remove(commit);
  await lake.publish();
  expect(await lake.status()).toMatchObject(UP_TO_DATE);
});

// Every write to /dev/full fails as it does on a full disk.
test.runIf(fs.existsSync("/dev/full")).each([
  ["Headrace's writer", {}],
  ["DuckDB", { partition_by: ["qty"] }],
])("a full scratch disk under %s says so, and leaves the tables as they were", async (_, options) => {
  const tables = { orders: { columns: { id: "string", qty: "int32" }, ...options } };
  const lake = await publishedLake({ contract: { tables } });
  await lake.load({ "a.csv": csv("a") });
  await lake.publish();
  const before = await lake.tableKeys();

  await lake.load({ "b.csv": csv("b") });
  const folder = freshFolder();
  const full = vi.spyOn(Workspace.prototype, "newPath").mockImplementation(() => {
    const path = `${folder}/${full.mock.calls.length}.parquet`;
    fs.symlinkSync("/dev/full", path);
    return path;
  });
  expect(await lake.publish().catch(failureOf)).toMatchObject({ code: "scratch_full" });
  expect(await lake.tableKeys()).toEqual(before);
  expect((await lake.status()).lag).toContain("The scratch disk is full.");

  full.mockRestore();
  expect(await lake.publish()).toMatchObject([{ rows: 2 }, { rows: 2 }]);
  expect(await lake.status()).toMatchObject(UP_TO_DATE);
});
