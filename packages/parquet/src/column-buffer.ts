import { DoubleColumn, Int128Column, IntegerColumn, type ValueType } from "./column.ts";
import { TextColumn } from "./text-column.ts";

export type ColumnBuffer = IntegerColumn | Int128Column | DoubleColumn | TextColumn;

export function createColumn(name: string, type: ValueType, optional: boolean): ColumnBuffer {
  if (type.kind === "string" || type.kind === "json") return new TextColumn(name, type, optional);
  if (type.kind === "double") return new DoubleColumn(name, type, optional);
  if (type.kind === "decimal" && type.precision > 18) return new Int128Column(name, type, optional);
  return new IntegerColumn(name, type, optional);
}

/** Three views of the same block of memory. */
export interface MemoryViews {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly view: DataView;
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

  if (column instanceof TextColumn) storeTexts(column, first, first + rows, memory, from);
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

/** Consecutive rows that point at the same text, as those of an inherited column do, share one entry. */
function storeTexts(column: TextColumn, first: number, end: number, { words, view }: MemoryViews, from: number): void {
  const { ids, nulls, entries } = column;
  let lastStart = -1;
  let id = 0;
  for (let row = first, at = from; row < end; row++, at += 2) {
    const start = words[at]!;
    if (start !== lastStart && nulls[row] === 0) {
      const textEnd = words[at + 1]!;
      id = column.deduplicated ? column.intern(view, start, textEnd) : entries.append(view, start, textEnd);
      lastStart = start;
    }
    ids[row] = id;
  }
}

/** Like `storeBatch`, for non-null texts that lie end to end. It copies them at once, without deduplication. */
export function storeAdjacentTexts(
  column: TextColumn,
  first: number,
  rows: number,
  { bytes, words }: MemoryViews,
  valuesAt: number,
): void {
  const { ids, entries } = column;
  const from = valuesAt / 4;
  const [start, end] = [words[from]!, words[from + 2 * rows - 1]!];
  const { count, size } = entries;
  entries.reserve(rows, end - start);
  entries.bytes.set(bytes.subarray(start, end), size);
  const { offsets } = entries;
  for (let row = 0; row < rows; row++) {
    ids[first + row] = count + row;
    offsets[count + row + 1] = words[from + 2 * row + 1]! + (size - start);
  }
  entries.count += rows;
  column.deduplicated = false;
  column.nulls.fill(0, first, first + rows);
}
