// Adds the keys of rows that are already loaded to the logs of a file of fixed rejects.
import { type OutputColumn, RECORD_COLUMN } from "#contract";
import { type ColumnBuffer, createColumn, DoubleColumn, IntegerColumn, TextColumn } from "#parquet";
import type { LoadedRows } from "../conversion.ts";
import type { StoredValue } from "../input/stored-parquet.ts";
import { KeyEncoder } from "./key-log.ts";
import type { LoggedColumns } from "./keys.ts";

/** Stands for the original number of a row that someone added to an earlier fix. It comes after every real one. */
export const UNNUMBERED = 2 ** 52;

/** A text column keeps every text that it is given, until it is reset. */
const ROWS_PER_RESET = 4096;

/**
 * Logs each row that still counts under its original number, negated to tell it from a record of the file. `columns`
 * are those of the table under the contract that judges the file.
 */
export async function logLoadedKeys(
  { table, columns: names, isKey, log }: LoggedColumns,
  columns: readonly OutputColumn[],
  { tables, originals, without }: LoadedRows,
): Promise<void> {
  if (!Object.hasOwn(tables, table)) return;
  const buffers = names.map((name) => {
    const { type, optional } = columns.find((column) => column.name === name)!;
    return createColumn(name, type, optional);
  });
  const encoder = new KeyEncoder(buffers, isKey);
  const number = new IntegerColumn(RECORD_COLUMN, { kind: "int64" }, false);
  const leftOut = new Set(without);
  const { readInSlices } = await import("../input/stored-parquet.ts");
  const file = await tables[table]!.openRanges!();
  for await (const [records, ...values] of readInSlices(file, [RECORD_COLUMN, ...names])) {
    for (let row = 0; row < records!.length; row++) {
      if (row % ROWS_PER_RESET === 0) for (const buffer of buffers) if (buffer instanceof TextColumn) buffer.reset();
      const record = Number(records![row]);
      if (leftOut.has(record) || !buffers.every((buffer, at) => store(buffer, values[at]![row]!))) continue;
      number.set(0, -(originals ? originals[record - 1] || UNNUMBERED : record));
      encoder.encode(0, number);
      log.add(encoder.take());
    }
  }
}

/** Puts the value in row 0. Returns false for a null in a required column, which no record of the file can equal. */
function store(buffer: ColumnBuffer, value: StoredValue): boolean {
  if (value === null) buffer.setNull(0);
  else if (buffer instanceof TextColumn) buffer.set(0, buffer.internString(value as string));
  else if (buffer instanceof DoubleColumn || typeof value !== "bigint") buffer.set(0, Number(value));
  else buffer.setBig(0, value);
  return value !== null || buffer.optional;
}
