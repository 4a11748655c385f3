/**
 * Logs every key of a table with its record's number, in bounded memory. A key is logged as an entry of 32-bit words:
 * its length in words, its hash, its record's number in two words, and then the converted values. Text is prefixed with
 * its length, so two different keys never have the same words.
 */
import { randomInt } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { type ColumnBuffer, DoubleColumn, IntegerColumn, TextColumn } from "#parquet";

/** The position of each word within an entry. */
export const enum KeyWord {
  Length,
  Hash,
  RecordLow,
  RecordHigh,
  Values,
}

/** Entries are partitioned by the top byte of their hash. Equal keys share a partition, so each is searched alone. */
export const PARTITIONS = 256;

/** No result depends on the hash. A random seed stops a crafted file from making its keys collide. */
const HASH_SEED = randomInt(2 ** 31);
const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);

/** Encodes the values of some columns as an entry in `words`, one row at a time. */
export class KeyEncoder {
  words = new Int32Array(64);
  readonly #columns: readonly ColumnBuffer[];
  readonly #allowsNulls: boolean;
  readonly #isPerRecord: boolean;

  /**
   * A row whose values are all null has no entry. Unless `allowsNulls`, neither has a row with any null. With
   * `isPerRecord`, the record's number is part of the key, so only the rows of one record can share it.
   */
  constructor(columns: readonly ColumnBuffer[], allowsNulls: boolean, isPerRecord = false) {
    this.#isPerRecord = isPerRecord;
    this.#columns = columns;
    this.#allowsNulls = allowsNulls;
  }

  /** Returns whether the row has an entry. */
  encode(row: number, recordNumbers: IntegerColumn): boolean {
    const columns = this.#columns;
    let length: number = KeyWord.Values;
    let nulls = 0;
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i]!;
      const isNull = column.optional && column.isNull(row);
      if (isNull && (!this.#allowsNulls || ++nulls === columns.length)) return false;
      this.#reserve(length, 5);
      if (column.optional && this.#allowsNulls) this.words[length++] = isNull ? 0 : 1;
      if (!isNull) length = this.#putValue(column, row, length);
    }
    if (this.#isPerRecord) {
      this.#reserve(length, 2);
      length = this.#putValue(recordNumbers, row, length);
    }
    const { words } = this;
    let hash = HASH_SEED;
    for (let i = KeyWord.Values; i < length; i++) {
      hash = Math.imul(hash ^ words[i]!, 0x9e3779b1);
      hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca77);
      hash ^= hash >>> 13;
    }
    words[KeyWord.Length] = length;
    words[KeyWord.Hash] = hash;
    words[KeyWord.RecordLow] = recordNumbers.words[2 * row]!;
    words[KeyWord.RecordHigh] = recordNumbers.words[2 * row + 1]!;
    return true;
  }

  #putValue(column: ColumnBuffer, row: number, from: number): number {
    if (column instanceof TextColumn) return this.#putText(column, row, from);
    const { words } = this;
    let at = from;
    if (column instanceof DoubleColumn) {
      // Adding zero turns -0 into 0, which it equals.
      double[0] = column.values[row]! + 0;
      words[at++] = doubleWords[0]!;
      words[at++] = doubleWords[1]!;
    } else {
      const width = column instanceof IntegerColumn ? 2 : 4;
      for (let i = 0; i < width; i++) words[at++] = column.words[row * width + i]!;
    }
    return at;
  }

  #putText(column: TextColumn, row: number, from: number): number {
    const id = column.ids[row]!;
    const { entries } = column;
    const end = entries.end(id);
    let byte = entries.start(id);
    this.#reserve(from, 2 + ((end - byte) >> 2));
    const { words } = this;
    const { view } = entries;
    let at = from;
    words[at++] = end - byte;
    for (; byte + 4 <= end; byte += 4) words[at++] = view.getInt32(byte, true);
    if (byte === end) return at;
    let last = 0;
    while (byte < end) last = (last << 8) | view.getUint8(byte++);
    words[at] = last;
    return at + 1;
  }

  #reserve(used: number, more: number): void {
    if (used + more > this.words.length) this.words = growWords(this.words, 2 * (used + more));
  }
}

export function growWords(words: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const grown = new Int32Array(length);
  grown.set(words);
  return grown;
}

/** Holds entries in the order that they came. Those that outgrew `words` have spilled to the log's file, in blocks. */
class Partition {
  words = new Int32Array(0);
  length = 0;
  readonly spilled: { readonly position: number; readonly length: number }[] = [];
}

export class KeyLog {
  readonly #path: string;
  readonly #blockWords: number;
  readonly #partitions = Array.from({ length: PARTITIONS }, () => new Partition());
  #descriptor: number | null = null;
  #fileBytes = 0;
  #readBuffer = new Int32Array(0);

  constructor(path: string, memoryBytes: number) {
    this.#path = path;
    this.#blockWords = Math.ceil(memoryBytes / 4 / PARTITIONS);
  }

  /** Copies the entry at the start of `entry`. */
  add(entry: Int32Array): void {
    const length = entry[KeyWord.Length]!;
    const partition = this.#partitions[entry[KeyWord.Hash]! >>> 24]!;
    if (partition.length + length > partition.words.length) this.#makeRoom(partition, length);
    const { words, length: at } = partition;
    for (let i = 0; i < length; i++) words[at + i] = entry[i]!;
    partition.length = at + length;
    if (length > this.#blockWords) {
      this.#spill(partition);
      partition.words = new Int32Array(0);
    }
  }

  /** Yields the entries of one partition in order, a block at a time. A block is valid only until the next is read. */
  *readBlocks(index: number): Generator<Int32Array> {
    const partition = this.#partitions[index]!;
    for (const { position, length } of partition.spilled) {
      if (length > this.#readBuffer.length) this.#readBuffer = new Int32Array(Math.max(length, this.#blockWords));
      if (readSync(this.#descriptor!, this.#readBuffer, 0, 4 * length, position) !== 4 * length)
        throw new Error(`${this.#path} is cut short`);
      yield this.#readBuffer.subarray(0, length);
    }
    if (partition.length > 0) yield partition.words.subarray(0, partition.length);
  }

  close(): void {
    for (const partition of this.#partitions) partition.words = new Int32Array(0);
    if (this.#descriptor === null) return;
    closeSync(this.#descriptor);
    rmSync(this.#path);
    this.#descriptor = null;
  }

  #makeRoom(partition: Partition, more: number): void {
    if (partition.length + more > this.#blockWords) this.#spill(partition);
    const needed = partition.length + more;
    if (needed <= partition.words.length) return;
    const used = partition.words.subarray(0, partition.length);
    partition.words = growWords(used, Math.max(needed, Math.min(8 * needed, this.#blockWords)));
  }

  #spill(partition: Partition): void {
    if (partition.length === 0) return;
    this.#descriptor ??= openSync(this.#path, "w+");
    appendFileSync(this.#descriptor, new Uint8Array(partition.words.buffer, 0, 4 * partition.length));
    partition.spilled.push({ position: this.#fileBytes, length: partition.length });
    this.#fileBytes += 4 * partition.length;
    partition.length = 0;
  }
}
