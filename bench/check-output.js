import assert from "node:assert/strict";
import { query } from "../test/support/duckdb.js";

/** Returns the SQL that reads one table from a program's output folder. */
export const selectTable = ({ folder }, table) => `FROM read_parquet('${folder}/**/${table}.parquet')`;

/** Throws unless two queries give the same columns, types and rows. The record number column also checks row order. */
export async function assertSameRows(label, actual, expected) {
  assert.deepEqual(await readSummary(actual), await readSummary(expected), `${label}: the outputs differ`);
}

export async function assertRowCount(label, rows, expected) {
  assert.equal(Number((await readSummary(rows)).count), expected, `${label}: the output has the wrong number of rows`);
}

async function readSummary(rows) {
  const columns = (await query(`DESCRIBE ${rows}`)).map((column) => `${column.column_name} ${column.column_type}`);
  const [totals] = await query(`SELECT count(*) AS count, sum(hash(line)) AS digest FROM (${rows}) AS line`);
  return { columns, ...totals };
}
