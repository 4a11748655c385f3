import { DoubleColumn, Int128Column, IntegerColumn, type ValueType } from "./column.ts";
import { TextColumn } from "./text-column.ts";
import { MAX_UNSHARED_BYTES } from "./text-entries.ts";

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
  /**
   * A faster way to gather a batch's texts, for memory that belongs to WebAssembly. It takes as many rows as it likes,
   * but no text that is longer than `maxLength`. It returns their ids, counted from `firstId`, and their entries.
   */
  packTexts?(
    valuesAt: number,
    nullsAt: number,
    rows: number,
    firstId: number,
    maxLength: number,
  ): [Int32Array, Uint8Array];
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

  if (column instanceof TextColumn) storeTexts(column, first, rows, memory, valuesAt, nullsAt);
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

function storeTexts(
  { ids, nulls, entries }: TextColumn,
  first: number,
  rows: number,
  memory: MemoryViews,
  valuesAt: number,
  nullsAt: number,
): void {
  const { words, view } = memory;
  const from = valuesAt / 4;
  for (let row = 0; row < rows; ) {
    const start = words[from + 2 * row]!;
    const end = words[from + 2 * row + 1]!;
    if (nulls[first + row] === 1) row++;
    else if (end - start > MAX_UNSHARED_BYTES) {
      // The rows of an inherited column point at the same bytes, which need not be compared again.
      const id = entries.append(view, start, end);
      while (row < rows && words[from + 2 * row] === start && words[from + 2 * row + 1] === end)
        ids[first + row++] = id;
    } else if (memory.packTexts && rows - row >= NATIVE_COPY_ROWS) {
      const flags = nullsAt < 0 ? -1 : nullsAt + row;
      const [packedIds, packed] = memory.packTexts(
        valuesAt + 8 * row,
        flags,
        rows - row,
        entries.size,
        MAX_UNSHARED_BYTES,
      );
      ids.set(packedIds, first + row);
      entries.appendEncoded(packed);
      row += packedIds.length;
    } else ids[first + row++] = entries.append(view, start, end);
  }
}
