// Converts a workbook of a million rows, against openpyxl only reading it, and against one of a tenth the size.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { assertSameRows, selectTable } from "./check-output.js";
import { runHeadrace } from "./contenders.js";
import { measure, measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { INVOICES, makeInvoices } from "./xlsx-input.js";

const ROWS = 1_000_000;
const MAX_MEMORY_BYTES = 512e6;
const MAX_GROWTH = 1.2;

function installOpenpyxl() {
  const prefix = join(import.meta.dirname, "../.cache/openpyxl");
  const python = join(prefix, "bin/python");
  if (existsSync(python)) return python;
  console.error("Installing openpyxl from conda-forge into .cache/openpyxl");
  execFileSync("micromamba", [
    "create",
    "--yes",
    "--prefix",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    "openpyxl",
  ]);
  return python;
}

export async function compareWithOpenpyxl({ runs, scaled }) {
  const [python, rows] = [installOpenpyxl(), scaled(ROWS)];
  const [input, tenth] = [await makeInvoices(rows), await makeInvoices(scaled(ROWS / 10))];
  const [small, ours, theirs] = await measureInTurns(runs, [
    () => runHeadrace(INVOICES, tenth),
    () => runHeadrace(INVOICES, input),
    () => measure(python, join(import.meta.dirname, "peers/openpyxl_rows.py"), input.path),
  ]);
  assert.equal(Number(theirs.stdout), rows, "xlsx: openpyxl read the wrong number of rows");
  const loaded = `SELECT * EXCLUDE source_file_sha256 ${selectTable(ours, "invoices")}`;
  await assertSameRows("xlsx", loaded, INVOICES.sql(rows));
  const growth = ours.memory / small.memory;
  printRow({
    "Workbook rows": rows.toLocaleString("en"),
    "Input MB": megabytes(input.bytes),
    "CPU s": seconds(ours.cpu),
    "openpyxl CPU s": seconds(theirs.cpu),
    Speed: markGoal(ratio(theirs.cpu / ours.cpu), ours.cpu < theirs.cpu),
    "Peak MB": markGoal(megabytes(ours.memory), ours.memory <= MAX_MEMORY_BYTES),
    "openpyxl peak MB": megabytes(theirs.memory),
    "Peak MB at a tenth": megabytes(small.memory),
    Growth: markGoal(ratio(growth), growth <= MAX_GROWTH),
  });
}
