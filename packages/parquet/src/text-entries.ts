/** Text is read and written in whole words, so every buffer needs this many spare bytes after its content. */
export const PADDING = 16;
/** The size of the length that comes before each text. */
export const LENGTH_BYTES = 4;

/** A text longer than this shares the last entry if it is the same, as an inherited value is for many rows. */
export const MAX_UNSHARED_BYTES = 256;
const INITIAL_BYTES = 512;
/** Only huge values make a buffer larger than this, and it is then not kept for the next row group. */
const MAX_RETAINED_BYTES = 2 ** 25;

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
    const { size: id, view } = this;
    view.setInt32(id, length, true);
    // V8's optimised code moves these through a register, without allocating a BigInt. Most texts fit in 16 bytes, and
    // always copying 16 avoids a loop whose end the CPU would mispredict.
    view.setBigInt64(id + 4, source.getBigInt64(start, true), true);
    view.setBigInt64(id + 12, source.getBigInt64(start + 8, true), true);
    for (let at = 16; at < length; at += 8) view.setBigInt64(id + 4 + at, source.getBigInt64(start + at, true), true);
    this.size += LENGTH_BYTES + length;
    return id;
  }

  /** Like `append` for a long text. It is encoded in place, since a copy of a huge one would take much memory. */
  appendString(text: string): number {
    const length = Buffer.byteLength(text);
    this.#reserve(LENGTH_BYTES + length);
    const encoded = Buffer.from(this.bytes.buffer, this.size + LENGTH_BYTES, length);
    encoded.write(text);
    return this.#appendLong(encoded);
  }

  /** Adds entries that are already encoded, none of them longer than `MAX_UNSHARED_BYTES`. */
  appendEncoded(entries: Uint8Array): void {
    this.#reserve(entries.length);
    this.bytes.set(entries, this.size);
    this.size += entries.length;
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
    if (capacity >= 2 ** 31) throw new RangeError("A row group holds too much text in one column");
    const used = this.bytes.subarray(0, this.size);
    this.bytes = new Uint8Array(capacity);
    this.bytes.set(used);
    this.view = new DataView(this.bytes.buffer);
  }
}
