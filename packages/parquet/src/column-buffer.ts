import { DoubleColumn, Int128Column, IntegerColumn, type ValueType } from "./column.ts";
import { TextColumn } from "./text-column.ts";
import type { MemoryViews } from "./text-entries.ts";

export type { MemoryViews };
export type ColumnBuffer = IntegerColumn | Int128Column | DoubleColumn | TextColumn;

export function createColumn(name: string, type: ValueType, optional: boolean): ColumnBuffer {
  if (type.kind === "string" || type.kind === "json") return new TextColumn(name, type, optional);
  if (type.kind === "double") return new DoubleColumn(name, type, optional);
  if (type.kind === "decimal" && type.precision > 18) return new Int128Column(name, type, optional);
  return new IntegerColumn(name, type, optional);
}

/** For fewer rows than this, a loop is faster than a native copy. */
const NATIVE_COPY_ROWS = 48;

/**
 * Copies a batch from `memory` into `rows` reserved rows, starting at row `first`. The byte offset `valuesAt` has two
 * words per row: an integer, the bits of a double, or the start and end of a text. The offset `nullsAt` has one byte
 * per row, which is 1 for a null. Pass -1 if the batch has no nulls.
 */
export function storeBatch(
  column: ColumnBuffer,
  first: number,
  rows: number,
  memory: MemoryViews,
  valuesAt: number,
  nullsAt: number,
): void {
  const { bytes, words } = memory;
  const from = valuesAt / 4;
  if (rows < NATIVE_COPY_ROWS) {
    for (let row = 0; row < rows; row++) column.nulls[first + row] = nullsAt < 0 ? 0 : bytes[nullsAt + row]!;
  } else if (nullsAt < 0) column.nulls.fill(0, first, first + rows);
  else column.nulls.set(bytes.subarray(nullsAt, nullsAt + rows), first);

  if (column instanceof TextColumn)
    column.entries.appendCells(memory, from, column.nulls, column.ids, first, first + rows);
  else if (column instanceof IntegerColumn || column instanceof DoubleColumn) {
    if (rows < NATIVE_COPY_ROWS) {
      for (let word = 0; word < 2 * rows; word++) column.words[2 * first + word] = words[from + word]!;
    } else column.words.set(words.subarray(from, from + 2 * rows), 2 * first);
  } else {
    for (let row = 0, at = 4 * first; row < rows; row++, at += 4) {
      const high = words[from + 2 * row + 1]!;
      column.words[at] = words[from + 2 * row]!;
      column.words[at + 1] = high;
      column.words[at + 2] = column.words[at + 3] = high >> 31;
    }
  }
}

/** Like `storeBatch`, for texts that have no nulls. */
export function storeAdjacentTexts(
  column: TextColumn,
  first: number,
  rows: number,
  memory: MemoryViews,
  valuesAt: number,
): void {
  storeBatch(column, first, rows, memory, valuesAt, -1);
}
