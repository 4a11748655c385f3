/** Text is read and written in whole words, so every buffer needs this many spare bytes after its content. */
export const PADDING = 16;
/** The size of the length that comes before each text. */
export const LENGTH_BYTES = 4;

/** A text longer than this shares the last entry if it is the same, as an inherited value is for many rows. */
const MAX_UNSHARED_BYTES = 64;
const INITIAL_BYTES = 512;
/** Only huge values make a buffer larger than this, and it is then not kept for the next row group. */
const MAX_RETAINED_BYTES = 2 ** 25;

/** Three views of the same block of memory. */
export interface MemoryViews {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly view: DataView;
}

/** A list of UTF-8 texts in Parquet's PLAIN encoding. The id of an entry is its position in `bytes`. */
export class TextEntries {
  size = 0;
  /** Each entry is followed by `PADDING` readable bytes. Adding an entry may replace this array and `view`. */
  bytes = new Uint8Array(INITIAL_BYTES);
  view = new DataView(this.bytes.buffer);
  #lastLongId = -1;

  start(id: number): number {
    return id + LENGTH_BYTES;
  }

  end(id: number): number {
    return id + LENGTH_BYTES + this.view.getInt32(id, true);
  }

  /** Adds a text, and returns its id. `source` must have `PADDING` readable bytes after `end`. */
  append(source: DataView, start: number, end: number): number {
    const length = end - start;
    if (length > MAX_UNSHARED_BYTES)
      return this.#appendLong(new Uint8Array(source.buffer, source.byteOffset + start, length));
    this.#reserve(LENGTH_BYTES + length);
    const id = this.size;
    this.size = copyShortText(source, start, length, this.view, id);
    return id;
  }

  /** Adds the texts of the rows from `first` to `end`, and sets their `ids`. From word `from`, each row has a start and an end. */
  appendCells(
    { words, view }: MemoryViews,
    from: number,
    nulls: Uint8Array,
    ids: Int32Array,
    first: number,
    end: number,
  ): void {
    for (let row = first, at = from; row < end; ) {
      this.#reserve((end - row) * (LENGTH_BYTES + MAX_UNSHARED_BYTES));
      const target = this.view;
      let { size } = this;
      for (; row < end; row++, at += 2) {
        if (nulls[row] === 1) continue;
        const start = words[at]!;
        const length = (words[at + 1]! - start) | 0;
        if (length > MAX_UNSHARED_BYTES) break;
        ids[row] = size;
        size = copyShortText(view, start, length, target, size);
      }
      this.size = size;
      if (row === end) return;

      const [start, textEnd] = [words[at]!, words[at + 1]!];
      const id = this.append(view, start, textEnd);
      for (; row < end && words[at] === start && words[at + 1] === textEnd; at += 2) ids[row++] = id;
    }
  }

  clear(): void {
    this.size = 0;
    this.#lastLongId = -1;
    if (this.bytes.length > MAX_RETAINED_BYTES) this.#reallocate(INITIAL_BYTES);
  }

  #appendLong(text: Uint8Array): number {
    const last = this.#lastLongId;
    const isAsLong = last >= 0 && this.view.getInt32(last, true) === text.length;
    if (isAsLong && Buffer.compare(text, this.bytes.subarray(this.start(last), this.end(last))) === 0) return last;
    this.#reserve(LENGTH_BYTES + text.length);
    const id = (this.#lastLongId = this.size);
    this.view.setInt32(id, text.length, true);
    this.bytes.set(text, id + LENGTH_BYTES);
    this.size += LENGTH_BYTES + text.length;
    return id;
  }

  #reserve(bytes: number): void {
    const needed = this.size + bytes + PADDING;
    if (needed > this.bytes.length) this.#reallocate(Math.max(needed, 2 * this.bytes.length));
  }

  #reallocate(capacity: number): void {
    if (capacity >= 2 ** 31) throw new RangeError("A row group cannot hold 1 GB of text in one column");
    const used = this.bytes.subarray(0, this.size);
    this.bytes = new Uint8Array(capacity);
    this.bytes.set(used);
    this.view = new DataView(this.bytes.buffer);
  }
}

/** Writes an entry at `to`, and returns where it ends. It may overwrite `PADDING` bytes after that. */
function copyShortText(source: DataView, start: number, length: number, target: DataView, to: number): number {
  target.setInt32(to, length, true);
  // V8's optimised code moves these through a register, without allocating a BigInt. Most texts fit in 16 bytes, and
  // always copying 16 avoids a loop whose end the CPU would mispredict.
  target.setBigInt64(to + 4, source.getBigInt64(start, true), true);
  target.setBigInt64(to + 12, source.getBigInt64(start + 8, true), true);
  for (let at = 16; at < length; at += 8) target.setBigInt64(to + 4 + at, source.getBigInt64(start + at, true), true);
  return (to + LENGTH_BYTES + length) | 0;
}
