// The trials that convert one large file on every core, and are measured by the clock.

import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { assertSameRows, selectTable } from "./check-output.js";
import { runDuckdb, runHeadrace } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";

const GOAL = 1.1;

function tableHashes({ folder }) {
  const manifest = JSON.parse(readFileSync(join(folder, globSync("**/manifest.json", { cwd: folder })[0]), "utf8"));
  return Object.values(manifest.tables).map(({ sha256 }) => sha256);
}

/** DuckDB is spared the record numbers, which it can only give on one thread. */
export async function compareOnAllCores(workload, { runs, scaled }) {
  const input = await makeInput(workload, scaled(workload.records));
  const [ours, alone, duckdb] = await measureInTurns(runs, [
    () => runHeadrace(workload, input),
    () => runHeadrace({ ...workload, name: "one-thread" }, input, ["--concurrency", "1"]),
    () => runDuckdb(workload, { ...input, isNumbered: false }, availableParallelism()),
  ]);
  assert.deepEqual(tableHashes(ours), tableHashes(alone), "The bytes differ with the number of threads");
  for (const table of Object.keys(workload.contract.tables)) {
    const rows = `SELECT * EXCLUDE (source_record_number) ${selectTable(ours, table)}`;
    await assertSameRows(`${workload.name}, ${table}`, rows, selectTable(duckdb, table));
  }
  printRow({
    Workload: workload.name,
    "Elapsed s": seconds(ours.wall),
    "DuckDB elapsed s": seconds(duckdb.wall),
    Speed: ratio(duckdb.wall / ours.wall),
    Goal: markGoal(ratio(GOAL), duckdb.wall / ours.wall >= GOAL),
    "Peak MB": megabytes(ours.memory),
    "One thread: elapsed s": seconds(alone.wall),
    "CPU s": seconds(alone.cpu),
    "its peak MB": megabytes(alone.memory),
  });
}
