// What readers see after real loads, on any store.
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { readVersionGap } from "#ledger";
import { backfill } from "#ops/backfill";
import { withRejects } from "#ops/rejects";
import { csv, intercepted, loader, statuses } from "../../load/test/lake.js";
import { sqlRows } from "./query-support.js";

export async function select(dataset, sql = "SELECT id FROM orders ORDER BY id") {
  return (await sqlRows(dataset, sql)).map((row) => row.join(" "));
}

async function backfilled(dataset, more) {
  const results = [];
  const options = { signal: new AbortController().signal, emit() {}, onResult: (it) => results.push(it), ...more };
  expect(await backfill([dataset], { concurrency: 1, ...options })).toEqual([]);
  return statuses(results);
}

export function currentSuite(newLake) {
  it("replaces a file's rows, also when it goes back to earlier content or the newest is retracted", async () => {
    const lake = await newLake({ contract: { delivery: "replace" } });
    const dataset = await lake.open();
    const seen = [];
    for (const content of [csv("first"), csv("second"), csv(), csv("first")]) {
      await lake.deliver({ "a.csv": content });
      await lake.run({ dataset });
      seen.push(...(await select(dataset)));
    }
    expect(seen).toEqual(["first", "second", "second", "first"]);
    const loads = await select(dataset, "SELECT load FROM loads");
    await dataset.ledger.decisions.add({ kind: "retract", loads, sources: [] });
    expect(await select(dataset)).toEqual(["second"]);
  });

  it.each([
    ["date", { format: "ddMMyyyy" }, ["01022026", "31012026"]],
    ["int32", {}, ["10", "9", "-11"]],
    ["double", {}, ["-0.5", "-2"]],
    ["string", {}, ["a-name-longer-than-a-receipt-holds-2", "a-name-longer-than-a-receipt-holds-1"]],
  ])("orders snapshots by a %s from their names, though the older ones came later", async (type, options, values) => {
    const tables = { orders: { columns: { id: "string", at: { type, from_path: "at", ...options } } } };
    const lake = await newLake({ contract: { path: "{at}.csv", delivery: "snapshot", order_by: "at", tables } });
    for (const value of values) await lake.deliver({ [`${value}.csv`]: csv(value) });
    await lake.run();
    expect(await select(await lake.open())).toEqual([values[0]]);
  });

  it("backfills the archive once, keeping each source's key, time and place", async () => {
    const lake = await newLake({ archive: true, contract: { delivery: "replace" } });
    for (const files of [{ "a.csv": csv("old"), "b.csv.gz": gzipSync(csv("b")) }, { "a.csv": csv("a") }]) {
      await lake.deliver(files);
      await lake.run();
    }
    const archived = await lake.keys("", lake.archive);
    const sources = "SELECT id, source, modified_at FROM orders JOIN loads USING (source_file_sha256) ORDER BY id";
    const before = await select(await lake.open(), sources);

    const next = await lake.open({ version: 2 });
    expect(await readVersionGap(next.ledger, next.contract)).toMatchObject({ current_version: 1, version_gap: 2 });
    expect(await backfilled(next)).toEqual(["loaded", "loaded", "loaded"]);
    expect(await readVersionGap(next.ledger, next.contract)).toMatchObject({ current_version: 2, version_gap: 0 });
    expect(await select(next, sources)).toEqual(before);
    expect(await backfilled(next)).toEqual([]);
    expect(await lake.keys("", lake.archive)).toEqual(archived);
  });

  it("leaves a backfill that died, or was refused, for a run or a replay to finish", async () => {
    const lake = await newLake({ archive: true });
    await lake.deliver({ "a.csv": csv("a"), "b.csv": csv("long") });
    await lake.run();
    const strict = { version: 2, tables: { orders: { columns: { id: { type: "string", max_length: 1 } } } } };
    const dies = ({ method, key }) => method === "create" && key.includes("/receipts/");
    const dying = await lake.open(strict, (store) =>
      intercepted(store, (request) => (dies(request) ? Promise.reject(new Error("died")) : request.send())),
    );
    expect(new Set(await backfilled(dying))).toEqual(new Set(["failed", "quarantined"]));
    expect(statuses(await lake.run({ contract: strict }))).toEqual(["loaded"]);

    const dataset = await lake.open(strict);
    const [entry] = await Array.fromAsync(dataset.ledger.quarantine.list(2));
    const { source } = await dataset.ledger.quarantine.read(entry);
    const job = { id: `${source.id}-v2`, dataset: "shop", version: 2, revision: 0, source };
    expect(await withRejects([dataset], job.id, {}, (rejects) => Array.fromAsync(rejects.records()))).toHaveLength(1);
    expect((await loader.load(dataset, job, { maxBad: { count: 1 } })).status).toBe("loaded");
    expect(await select(dataset)).toEqual(["a"]);
  });

  it("backfills every delivery of a batch, of which the last is current", async () => {
    const table = (name) => ({ file: `{batch}/${name}.csv`, columns: { id: "string" } });
    const lake = await newLake({ archive: true, contract: { tables: { orders: table("o"), items: table("i") } } });
    for (const id of ["old", "new"]) {
      await lake.deliver({ "x/o.csv": csv(id), "x/i.csv": csv(`${id} item`) });
      await lake.run();
    }
    const next = await lake.open({ version: 2 });
    expect(await backfilled(next, { concurrency: 2 })).toEqual(["loaded", "loaded"]);
    const sql = "SELECT id, key, version FROM items JOIN loads USING (source_file_sha256)";
    expect(await select(next, sql)).toEqual(["new item x/i.csv 2"]);
  });
}
