// Runs the benchmark that docs/performance.md describes. A missed goal is only marked, but wrong output fails the run.

import { rmSync } from "node:fs";
import { arch, availableParallelism, cpus } from "node:os";
import { Argument, InvalidArgumentError, program } from "commander";
import { removeProductionVariables } from "../infra/servers/index.js";
import { query } from "../test/support/duckdb.js";
import { measureChecks } from "./check-trials.js";
import { WORK_FOLDER } from "./contenders.js";
import {
  compareWithCleanInput,
  compareWithDuckdb,
  compareWithParquetjs,
  measureMemoryGrowth,
} from "./conversion-trials.js";
import { measureHelp, measureSmallFiles, measureWorkerScaling } from "./elapsed-time-trials.js";
import { measureInit } from "./init-trial.js";
import { compareOnAllCores } from "./parallel-trials.js";
import { compareFixedWidthWithCsv } from "./fixed-width-trial.js";
import { measureLimits } from "./limits-trial.js";
import { measureParquetInput } from "./parquet-trial.js";
import { measureCompaction, measureMerge, measurePublishingShare } from "./table-trials.js";
import { DUCKDB_WORKLOADS, ORDERS, TAP_VARIANTS, TAPS } from "./workloads.js";
import { compareWithOpenpyxl } from "./xlsx-trial.js";
import { compareZipWithGzip } from "./zip-trial.js";

const TRIALS = {
  ...Object.fromEntries(
    DUCKDB_WORKLOADS.map((workload) => [workload.name, (options) => compareWithDuckdb(workload, options)]),
  ),
  "taps-cores": (options) => compareOnAllCores(TAPS, options),
  "orders-cores": (options) => compareOnAllCores(ORDERS, options),
  ...Object.fromEntries(
    TAP_VARIANTS.map((workload) => [workload.name, (options) => compareWithCleanInput(workload, options)]),
  ),
  checks: measureChecks,
  "taps-parquet": measureParquetInput,
  "taps-fixed": compareFixedWidthWithCsv,
  "taps-zip": compareZipWithGzip,
  init: measureInit,
  memory: measureMemoryGrowth,
  limits: measureLimits,
  parquetjs: compareWithParquetjs,
  xlsx: compareWithOpenpyxl,
  workers: measureWorkerScaling,
  "small-files": measureSmallFiles,
  help: measureHelp,
  publishing: measurePublishingShare,
  compaction: measureCompaction,
  merge: measureMerge,
  "merge-large": (options) => measureMerge(options, 100_000_000),
};

function parsePositive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

program
  .name("npm run bench --")
  .addArgument(new Argument("[trials...]", "what to measure; by default, everything").choices(Object.keys(TRIALS)))
  .option("--scale <factor>", "multiplies the numbers of records and files", parsePositive, 1)
  .option("--runs <count>", "how many runs each median is taken from", parsePositive, 3)
  .parse();
const { scale, runs } = program.opts();
const scaled = (count) => Math.max(1, Math.round(scale * count));

removeProductionVariables();
process.env.AWS_EC2_METADATA_DISABLED = "true";
const [{ version }] = await query("SELECT version() AS version");
const machine = `${availableParallelism()} × ${cpus()[0].model} (${arch()})`;
console.log(`${machine}, Node ${process.version}, DuckDB ${version}; scale ${scale}, median of ${runs}`);
try {
  for (const name of program.args.length > 0 ? program.args : Object.keys(TRIALS)) await TRIALS[name]({ runs, scaled });
} finally {
  rmSync(WORK_FOLDER, { recursive: true, force: true });
}
