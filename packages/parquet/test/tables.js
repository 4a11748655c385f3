import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createColumn, DoubleColumn, readFooterRowCount, TableWriter, TextColumn } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { scratchFolder } from "../../../test/support/scratch.js";
import { format, openReader, readStruct } from "../src/thrift.ts";

/** Opens a table that is written to memory. `finish` closes it and saves it as a file. */
export function openTable(columns, options = {}) {
  const pieces = [];
  const sink = {
    append: (bytes) => pieces.push(Buffer.from(bytes)),
    overwrite(position, bytes) {
      const whole = Buffer.concat(pieces.splice(0));
      whole.set(bytes, position);
      pieces.push(whole);
    },
  };
  const table = new TableWriter(columns, { compression: "zstd", createdBy: "test", sink, ...options });
  return {
    table,
    /** Fills the next slot without committing it. */
    stage(...values) {
      table.reserve(table.rows);
      columns.forEach((column, index) => setValue(column, table.rows, values[index]));
    },
    add(...values) {
      this.stage(...values);
      table.rows++;
    },
    finish(closeOptions) {
      const totals = table.close(closeOptions);
      const bytes = Buffer.concat(pieces);
      const path = join(scratchFolder(), "table.parquet");
      writeFileSync(path, bytes);
      return { path, bytes, totals };
    },
  };
}

/** Writes a file with one optional column, `v`. */
export function writeValues(type, values, options) {
  const file = openTable([createColumn("v", type, true)], options);
  for (const value of values) file.add(value);
  return file.finish();
}

/** Takes null, a string, a double, or an integer as a number or a BigInt. */
export function setValue(column, row, value) {
  if (value === null) column.setNull(row);
  else if (column instanceof TextColumn) column.set(row, internBytes(column, value));
  else if (column instanceof DoubleColumn || Number.isSafeInteger(Number(value))) column.set(row, Number(value));
  else column.setBig(row, value);
}

let noise = 0;

/** Interns a text as a scanner would, from the middle of a buffer whose other bytes differ on each call. */
function internBytes(column, text) {
  const buffer = Buffer.allocUnsafe(3 + Buffer.byteLength(text) + 16).fill(noise++ & 255);
  const length = buffer.write(text, 3);
  return column.intern(new DataView(buffer.buffer, buffer.byteOffset, buffer.length), 3, 3 + length);
}

export const rowsInFooter = (bytes) =>
  readFooterRowCount((at, length) => bytes.subarray(at, at + length), bytes.length);

export const readFirstPageHeader = (bytes) => readStruct(openReader(bytes.subarray(4)), new format.PageHeader());

export const readChunkMetadata = (path) =>
  query(`SELECT * FROM parquet_metadata('${path}') ORDER BY row_group_id, column_id`);

export async function readColumn(path, expression = "v") {
  return (await query(`SELECT ${expression} AS value FROM '${path}'`)).map((row) => row.value);
}
