import fs from "node:fs";
import { expect, it } from "vitest";
import { backfill } from "#ops/backfill";
import { ListingCache } from "#ops/console";
import { withRejects } from "#ops/rejects";
import { show } from "#ops/show";
import { query } from "../../../test/support/duckdb.js";
import { csv, freshFolder, Lake } from "../../load/test/lake.js";
import { contextOf, rejectedRecords } from "./ledger-view-suite.js";
import { LENIENT, operatedLake, withBadRecord } from "./operated-lake.js";

const quiet = { signal: new AbortController().signal, emit() {} };
const newLake = (contract) =>
  operatedLake((all) => Lake.at(freshFolder(), all), { contract: { max_bad: 1, ...contract } });

async function listLoads(lake, q) {
  const context = await contextOf(lake);
  const { items } = await new ListingCache(() => context, quiet).loads({ q, offset: 0, limit: 25 });
  return items;
}

/**
 * Describes the deliveries of these keys, which it numbers from 1. It also checks that the list of loads says the same as
 * each key's history.
 */
async function describeDeliveries(lake, ...keys) {
  const [context, rows] = [await contextOf(lake), await listLoads(lake)];
  const deliveries = (await Array.fromAsync(keys, (key) => show(context, key))).flatMap((found) => found.deliveries);
  const numberOf = (ref) => deliveries.findIndex(({ id }) => id === ref.id) + 1;
  return deliveries.map(({ id, status, load, current, replaced_by, current_delivery, duplicate_of }) => {
    const row = rows.find((each) => each.id === id);
    expect(row).toMatchObject({ status, load, current, replaced_by, current_delivery, duplicate_of });
    const parts = [
      duplicate_of ? `duplicate of ${numberOf(duplicate_of)}` : status,
      current && "current",
      replaced_by && `replaced by ${deliveries.findLastIndex((other) => other.load === replaced_by) + 1}`,
      current_delivery && `see ${numberOf(current_delivery)}`,
    ];
    return parts.filter(Boolean).join(", ");
  });
}

it("follows a correction, a return to the first content, a reload and a retraction", async () => {
  const lake = await newLake({ delivery: "replace" });
  const state = () => describeDeliveries(lake, "a.csv");
  const [{ load }] = await lake.load({ "a.csv": withBadRecord("a") });
  await lake.load({ "a.csv": csv("b") });
  expect(await state()).toEqual(["loaded, replaced by 2, see 2", "loaded, current"]);

  await lake.load({ "a.csv": withBadRecord("a") });
  const afterReturn = ["loaded, current, see 3", "loaded, replaced by 3, see 3", "duplicate of 1, current"];
  expect(await state()).toEqual(afterReturn);
  expect(await listLoads(lake, load)).toMatchObject([
    { read: 2, loaded: 1 },
    { read: 2, loaded: 1 },
  ]);

  lake.contract = { ...lake.contract, ...LENIENT };
  const reload = await lake.reload(load);
  expect(await state()).toEqual(afterReturn);
  expect((await listLoads(lake, load))[0]).toMatchObject({ load: reload.load, loaded: 2, quarantined: 0 });

  await lake.retract(load);
  expect(await state()).toEqual(["retracted", "loaded, current", "duplicate of 1"]);
});

it("names a replacement or a twin under another key", async () => {
  const snapshots = await newLake({ delivery: "snapshot", order_by: "arrival" });
  await snapshots.load({ "mon.csv": csv("a"), "tue.csv": csv("b") });
  expect(await describeDeliveries(snapshots, "mon.csv", "tue.csv")).toEqual([
    "loaded, replaced by 2, see 2",
    "loaded, current",
  ]);

  const growing = await newLake();
  await growing.load({ "a.csv": csv("a"), "copy.csv": csv("a") });
  expect(await describeDeliveries(growing, "a.csv", "copy.csv")).toEqual([
    "loaded, current",
    "duplicate of 1, current",
  ]);
  await growing.load({ "a.csv": csv("a", "b") });
  expect(await describeDeliveries(growing, "a.csv", "copy.csv")).toEqual([
    "loaded, replaced by 2, see 2",
    "loaded, current",
    "duplicate of 1, replaced by 2, see 2",
  ]);
});

it("calls fixed rejects current only while their load is", async () => {
  const lake = await newLake({ delivery: "replace" });
  await lake.load({ "a.csv": withBadRecord("a") });
  const chunks = await withRejects([await lake.open()], "a.csv", {}, (rejects) => Array.fromAsync(rejects.file()));
  await lake.load({ "fixed.csv": Buffer.concat(chunks).toString().replace(",secret", ",2") });
  expect(await describeDeliveries(lake, "fixed.csv")).toEqual(["loaded, current"]);
  await lake.load({ "a.csv": csv("b") });
  expect(await describeDeliveries(lake, "fixed.csv")).toEqual(["loaded"]);
});

it("keeps an earlier version's loads, which are current until the new one has them all", async () => {
  const lake = await newLake();
  await lake.load({ "a.csv": "id,qty\na,1\nb,secret\n" });
  lake.contract = {
    version: 2,
    max_bad: 1,
    tables: { orders: { columns: { id: "string", qty: { type: "string", enum: ["secret", "2"] } } } },
  };
  expect(await describeDeliveries(lake, "a.csv")).toEqual(["loaded, current"]);
  await lake.load({ "b.csv": "id,qty\nc,2\n" });
  expect(await listLoads(lake, ".csv")).toMatchObject([
    { key: "b.csv", version: 2, current: false, current_version: 1 },
    { key: "a.csv", version: 1, current: true },
  ]);

  await backfill([await lake.open()], { concurrency: 1, onResult() {}, ...quiet });
  expect(await describeDeliveries(lake, "a.csv", "b.csv")).toEqual([
    "loaded, see 2",
    "loaded, current",
    "loaded, current",
  ]);
  const { datasets } = await contextOf(lake);
  const rejects = await Array.fromAsync(await listLoads(lake, "a.csv"), ({ id }) => rejectedRecords(datasets, id));
  expect(rejects).toEqual([["a,1"], ["b,secret"]]);
});

it("sees a decision or a revision that leaves the index as it was", async () => {
  const lake = await newLake({ delivery: "append" });
  await lake.load({ "a.csv": csv("a") });
  const [{ load }] = await lake.load({ "a.csv": csv("b") });
  await lake.updateIndex();
  const context = await contextOf(lake);
  const areCurrent = async () => (await show(context, "a.csv")).deliveries.map(({ current }) => current);
  expect(await areCurrent()).toEqual([true, true]);
  await lake.open({ revision: 1, delivery: "replace" });
  expect(await areCurrent()).toEqual([false, true]);
  await lake.retract(load);
  expect(await areCurrent()).toEqual([true, false]);
});

it("offers a Parquet file's rejects as CSV", async () => {
  const lake = await newLake({ format: "parquet" });
  const path = `${lake.root}/a.parquet`;
  await query(`COPY (SELECT 'a' AS id, 'secret' AS qty UNION ALL SELECT 'b', '1') TO '${path}'`);
  await lake.load({ "a.parquet": fs.readFileSync(path) });
  const files = await withRejects([await lake.open()], "a.parquet", {}, async (rejects) => rejects.files);
  expect(files).toMatchObject([{ table: "orders", format: "csv" }]);
});
