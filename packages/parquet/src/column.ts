// The column buffers for numbers, and the base class that they share with text. An integer is held as 32-bit words in
// two's complement, least significant first, so that the hot path never needs a BigInt. Hot code writes out `2 ** 32`,
// because V8 does not fold an imported constant.

export type ValueType =
  | { kind: "string" | "json" | "int32" | "int64" | "double" | "boolean" | "date" | "timestamp" }
  | { kind: "decimal"; precision: number; scale: number };

/** The capacity starts small, because most files are small and some tables have thousands of columns. */
export const INITIAL_CAPACITY = 64;

/**
 * One column of the row group that is being filled, indexed by row.
 *
 * Only `TableWriter.rows` says which slots are committed. A slot may still hold data from a rolled-back record or the
 * previous row group, so every row must be written by `set`, `setBig`, `setNull`, `copy` or `storeBatch`.
 */
export abstract class BaseColumn {
  readonly name: string;
  readonly type: ValueType;
  readonly optional: boolean;
  /** Holds 1 for each row that is null. */
  nulls = new Uint8Array(INITIAL_CAPACITY);

  constructor(name: string, type: ValueType, optional: boolean) {
    this.name = name;
    this.type = type;
    this.optional = optional;
  }

  setNull(row: number): void {
    this.nulls[row] = 1;
  }

  isNull(row: number): boolean {
    return this.nulls[row] === 1;
  }

  /** Replaces the arrays with ones for this many rows, so any reference to the old arrays becomes stale. */
  resize(capacity: number): void {
    this.nulls = copyInto(this.nulls, new Uint8Array(capacity));
  }

  abstract bufferedBytes(rows: number): number;
}

export function copyInto<T extends Uint8Array | Int32Array | Float64Array>(old: T, resized: T): T {
  resized.set(old.subarray(0, resized.length));
  return resized;
}

/** Holds integers, dates as days, timestamps as microseconds, booleans, and unscaled decimals of up to 18 digits. */
export class IntegerColumn extends BaseColumn {
  /** Each row has two words, the low one first, even for a 32-bit type. A boolean is 0 or 1. */
  words = new Int32Array(2 * INITIAL_CAPACITY);

  /** `value` must be a safe integer. */
  set(row: number, value: number): void {
    const low = value | 0;
    this.words[2 * row] = low;
    this.words[2 * row + 1] = low === value ? low >> 31 : Math.floor(value / 2 ** 32);
    this.nulls[row] = 0;
  }

  setBig(row: number, value: bigint): void {
    storeBigInt(this.words, 2, row, value);
    this.nulls[row] = 0;
  }

  copy(row: number, from: IntegerColumn, fromRow: number): void {
    this.words[2 * row] = from.words[2 * fromRow]!;
    this.words[2 * row + 1] = from.words[2 * fromRow + 1]!;
    this.nulls[row] = from.nulls[fromRow]!;
  }

  sum(end: number, start = 0): bigint {
    return sumWords(this.words.subarray(2 * start), 2, this.nulls.subarray(start), end - start);
  }

  override resize(capacity: number): void {
    super.resize(capacity);
    this.words = copyInto(this.words, new Int32Array(2 * capacity));
  }

  bufferedBytes(rows: number): number {
    return 9 * rows;
  }
}

/** Holds unscaled decimals of 19 to 38 digits. */
export class Int128Column extends BaseColumn {
  /** Each row has four words. */
  words = new Int32Array(4 * INITIAL_CAPACITY);

  /** `value` must be a safe integer. */
  set(row: number, value: number): void {
    const { words } = this;
    const high = Math.floor(value / 2 ** 32);
    words[4 * row] = value;
    words[4 * row + 1] = high;
    words[4 * row + 2] = high >> 31;
    words[4 * row + 3] = high >> 31;
    this.nulls[row] = 0;
  }

  setBig(row: number, value: bigint): void {
    storeBigInt(this.words, 4, row, value);
    this.nulls[row] = 0;
  }

  copy(row: number, from: Int128Column, fromRow: number): void {
    for (let wordIndex = 0; wordIndex < 4; wordIndex++)
      this.words[4 * row + wordIndex] = from.words[4 * fromRow + wordIndex]!;
    this.nulls[row] = from.nulls[fromRow]!;
  }

  sum(end: number, start = 0): bigint {
    return sumWords(this.words.subarray(4 * start), 4, this.nulls.subarray(start), end - start);
  }

  override resize(capacity: number): void {
    super.resize(capacity);
    this.words = copyInto(this.words, new Int32Array(4 * capacity));
  }

  bufferedBytes(rows: number): number {
    return 17 * rows;
  }
}

export class DoubleColumn extends BaseColumn {
  values = new Float64Array(INITIAL_CAPACITY);
  /** A view of the same memory as `values`. */
  words = new Int32Array(this.values.buffer);

  set(row: number, value: number): void {
    this.values[row] = value;
    this.nulls[row] = 0;
  }

  copy(row: number, from: DoubleColumn, fromRow: number): void {
    this.values[row] = from.values[fromRow]!;
    this.nulls[row] = from.nulls[fromRow]!;
  }

  override resize(capacity: number): void {
    super.resize(capacity);
    this.values = copyInto(this.values, new Float64Array(capacity));
    this.words = new Int32Array(this.values.buffer);
  }

  bufferedBytes(rows: number): number {
    return 9 * rows;
  }
}

/** A double can hold the sum of this many words exactly. */
const ROWS_PER_SUM = 2 ** 20;

/** Returns the exact sum of the rows that are not null. */
function sumWords(words: Int32Array, wordsPerRow: number, nulls: Uint8Array, rows: number): bigint {
  let total = 0n;
  for (let from = 0; from < rows; from += ROWS_PER_SUM) {
    const to = Math.min(rows, from + ROWS_PER_SUM);
    for (let wordIndex = 0; wordIndex < wordsPerRow; wordIndex++) {
      const signed = wordIndex === wordsPerRow - 1;
      let sum = 0;
      for (let row = from; row < to; row++) {
        const word = words[row * wordsPerRow + wordIndex]!;
        if (nulls[row] === 0) sum += signed ? word : word >>> 0;
      }
      total += BigInt(sum) << BigInt(32 * wordIndex);
    }
  }
  return total;
}

function storeBigInt(words: Int32Array, wordsPerRow: number, row: number, value: bigint): void {
  for (let wordIndex = 0; wordIndex < wordsPerRow; wordIndex++, value >>= 32n) {
    words[row * wordsPerRow + wordIndex] = Number(BigInt.asIntN(32, value));
  }
}
