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

/** Encodes the values of some columns as entries, one for each row. The log fills in their hashes. */
export class KeyEncoder {
  #words = new Int32Array(64);
  #length = 0;
  readonly #columns: readonly ColumnBuffer[];
  readonly #allowsNulls: boolean;

  /** A row whose values are all null has no entry. Unless `allowsNulls`, neither has a row with any null. */
  constructor(columns: readonly ColumnBuffer[], allowsNulls: boolean) {
    this.#columns = columns;
    this.#allowsNulls = allowsNulls;
  }

  encode(row: number, recordNumbers: IntegerColumn): void {
    const columns = this.#columns;
    const entry = this.#length;
    let end = entry + KeyWord.Values;
    let nulls = 0;
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i]!;
      const isNull = column.optional && column.isNull(row);
      if (isNull && (!this.#allowsNulls || ++nulls === columns.length)) return;
      this.#reserve(end, 5);
      if (column.optional && this.#allowsNulls) this.#words[end++] = isNull ? 0 : 1;
      if (!isNull) end = this.#putValue(column, row, end);
    }
    const words = this.#words;
    words[entry + KeyWord.Length] = end - entry;
    words[entry + KeyWord.RecordLow] = recordNumbers.words[2 * row]!;
    words[entry + KeyWord.RecordHigh] = recordNumbers.words[2 * row + 1]!;
    this.#length = end;
  }

  get bytes(): number {
    return 4 * this.#length;
  }

  /** Returns the entries so far, which are valid until the next is encoded, and forgets them. */
  take(): Int32Array {
    const entries = this.#words.subarray(0, this.#length);
    this.#length = 0;
    return entries;
  }

  #putValue(column: ColumnBuffer, row: number, from: number): number {
    if (column instanceof TextColumn) return this.#putText(column, row, from);
    const words = this.#words;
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
    const words = this.#words;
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
    if (used + more > this.#words.length) this.#words = growWords(this.#words, 2 * (used + more));
  }
}

export function recordNumber(words: Int32Array, entry: number): number {
  return words[entry + KeyWord.RecordHigh]! * 2 ** 32 + (words[entry + KeyWord.RecordLow]! >>> 0);
}

/** Scrambles a word by its position and the seed. No word waits for the one before, so several are done at once. */
function scramble(word: number, position: number): number {
  const product = Math.imul(word ^ Math.imul(HASH_SEED, 2 * position + 1), 0x9e3779b1);
  const mixed = Math.imul(product ^ (product >>> 15), 0x85ebca77);
  return mixed ^ (mixed >>> 13);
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
  readonly #isPerRecord: boolean;
  readonly #partitions = Array.from({ length: PARTITIONS }, () => new Partition());
  #descriptor: number | null = null;
  #fileBytes = 0;
  #readBuffer = new Int32Array(0);

  /** With `isPerRecord`, the record's number is part of the key, so only the rows of one record can share it. */
  constructor(path: string, memoryBytes: number, isPerRecord: boolean) {
    this.#path = path;
    this.#isPerRecord = isPerRecord;
    this.#blockWords = Math.ceil(memoryBytes / 4 / PARTITIONS);
  }

  /** Copies the entries, and raises their records' numbers by `recordsBefore`. */
  add(entries: Int32Array, recordsBefore = 0): void {
    for (let entry = 0; entry < entries.length; entry += entries[entry + KeyWord.Length]!)
      this.#addEntry(entries, entry, recordNumber(entries, entry) + recordsBefore);
  }

  wordsIn(index: number): number {
    const { spilled, length } = this.#partitions[index]!;
    return spilled.reduce((sum, block) => sum + block.length, length);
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

  #addEntry(entries: Int32Array, entry: number, record: number): void {
    const given = entries[entry + KeyWord.Length]!;
    const length = this.#isPerRecord ? given + 2 : given;
    let hash = this.#isPerRecord ? scramble(record, 0) : 0;
    for (let i = KeyWord.Values; i < given; i++) hash = (hash + scramble(entries[entry + i]!, i)) | 0;
    const partition = this.#partitions[hash >>> 24]!;
    if (partition.length + length > partition.words.length) this.#makeRoom(partition, length);
    const { words, length: at } = partition;
    words[at + KeyWord.Length] = length;
    words[at + KeyWord.Hash] = hash;
    words[at + KeyWord.RecordLow] = record;
    words[at + KeyWord.RecordHigh] = Math.floor(record / 2 ** 32);
    for (let i = KeyWord.Values; i < given; i++) words[at + i] = entries[entry + i]!;
    if (this.#isPerRecord) words.copyWithin(at + given, at + KeyWord.RecordLow, at + KeyWord.Values);
    partition.length = at + length;
    if (length > this.#blockWords) {
      this.#spill(partition);
      partition.words = new Int32Array(0);
    }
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
