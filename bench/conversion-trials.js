// The trials that convert one large file, and are measured in CPU time and peak memory.

import { assertRowCount, assertSameRows, selectTable } from "./check-output.js";
import { HAS_PYARROW, runDuckdb, runHeadrace, runParquetjs, runPyarrow } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

const MAX_MEMORY_BYTES = 256e6;
const MAX_COST_RATIO = 2.5;
const PARQUETJS_RECORDS = 200_000;

export async function compareWithDuckdb(workload, { runs, scaled }) {
  const input = await makeInput(workload, scaled(workload.records));
  const [ours, duckdb, arrow] = await measureInTurns(runs, [
    () => runHeadrace(workload, input),
    () => runDuckdb(workload, input),
    ...(workload.pyarrow && HAS_PYARROW ? [() => runPyarrow(input)] : []),
  ]);
  for (const table of Object.keys(workload.contract.tables)) {
    await assertSameRows(`${workload.name}, ${table}`, selectTable(ours, table), selectTable(duckdb, table));
  }
  if (arrow) await assertSameRows(`${workload.name}, pyarrow`, selectTable(ours, "taps"), selectTable(arrow, "taps"));
  printRow({
    Workload: workload.name,
    "Input MB": megabytes(input.bytes),
    "CPU s": seconds(ours.cpu),
    "DuckDB CPU s": seconds(duckdb.cpu),
    Speed: ratio(duckdb.cpu / ours.cpu),
    Goal: markGoal(ratio(workload.goal), duckdb.cpu / ours.cpu >= workload.goal),
    "Peak MB": markGoal(megabytes(ours.memory), ours.memory <= MAX_MEMORY_BYTES),
    "DuckDB peak MB": megabytes(duckdb.memory),
    "Output MB": markGoal(megabytes(ours.bytes), ours.bytes <= duckdb.bytes),
    "DuckDB output MB": megabytes(duckdb.bytes),
    "pyarrow CPU s": arrow ? seconds(arrow.cpu) : "",
  });
}

export async function compareWithCleanInput(workload, { runs, scaled }) {
  const records = scaled(TAPS.records);
  const { baseline = TAPS, maxCost = MAX_COST_RATIO } = workload;
  const [input, baselineInput] = [await makeInput(workload, records), await makeInput(baseline, records)];
  const [ours, clean] = await measureInTurns(runs, [
    () => runHeadrace(workload, input),
    () => runHeadrace(baseline, baselineInput),
  ]);
  const reference = TAPS.sql({ path: (await makeInput(TAPS, records)).path, sha256: input.sha256 }).tables.taps;
  const fromClean = (query) => `WITH clean AS NOT MATERIALIZED (${reference}) ${query}`;
  await assertSameRows(workload.name, selectTable(ours, "taps"), fromClean(workload.expected));
  if (workload.audited) {
    const expected = fromClean(`FROM (${workload.audited}) AS audit(record, value)`);
    await assertSameRows(
      `${workload.name}, audit`,
      `SELECT record, value FROM '${ours.folder}/_audit/**/*.parquet'`,
      expected,
    );
  }
  printRow({
    Workload: workload.name,
    "CPU s": seconds(ours.cpu),
    "Clean CPU s": seconds(clean.cpu),
    Cost: ratio(ours.cpu / clean.cpu),
    Goal: markGoal(`at most ${ratio(maxCost)}`, ours.cpu / clean.cpu <= maxCost),
    "Peak MB": megabytes(ours.memory),
  });
}

export async function measureMemoryGrowth({ runs, scaled }) {
  const records = scaled(TAPS.records / 10);
  const inputs = [await makeInput(TAPS, records), await makeInput(TAPS, 10 * records)];
  const [small, large] = await measureInTurns(
    runs,
    inputs.map((input) => () => runHeadrace(TAPS, input)),
  );
  await assertRowCount("memory", selectTable(large, "taps"), 10 * records);
  printRow({
    Taps: records.toLocaleString("en"),
    "Peak MB": markGoal(megabytes(small.memory), small.memory <= MAX_MEMORY_BYTES),
    "At ten times the size": megabytes(large.memory),
    Growth: ratio(large.memory / small.memory),
    Goal: markGoal("at most 1.20×", large.memory / small.memory <= 1.2),
  });
}

/** parquetjs is too slow for the full input. On this smaller one, start-up inflates Headrace's time. */
export async function compareWithParquetjs({ runs, scaled }) {
  const records = scaled(PARQUETJS_RECORDS);
  const input = await makeInput(TAPS, records);
  const [ours, theirs] = await measureInTurns(runs, [() => runHeadrace(TAPS, input), () => runParquetjs(input)]);
  // parquetjs does not mark its timestamps as UTC.
  const expected = `SELECT * REPLACE (tapped_at::TIMESTAMPTZ AS tapped_at) ${selectTable(theirs, "taps")}`;
  await assertSameRows("parquetjs", selectTable(ours, "taps"), expected);
  printRow({
    Taps: records.toLocaleString("en"),
    "CPU s": seconds(ours.cpu),
    "csv-parse and parquetjs CPU s": seconds(theirs.cpu),
    Speed: ratio(theirs.cpu / ours.cpu),
  });
}
