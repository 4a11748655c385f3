/** Text is read and written in whole words, so every buffer needs this many spare bytes after its content. */
export const PADDING = 16;

/** From this length on, a native copy is faster than a loop despite the cost of the call. */
const NATIVE_COPY_BYTES = 192;

/** Both buffers need `PADDING` spare bytes after the range, and those of the target are overwritten. */
export function copyWords(source: DataView, start: number, length: number, target: DataView, to: number): void {
  // V8's optimised code moves these through a register, without allocating a BigInt.
  target.setBigInt64(to, source.getBigInt64(start, true), true);
  target.setBigInt64(to + 8, source.getBigInt64(start + 8, true), true);
  // Most texts fit in 16 bytes. Always copying 16 avoids a loop whose end the CPU would mispredict.
  if (length > 16) copyRest(source, start + 16, length - 16, target, to + 16);
}

function copyRest(source: DataView, start: number, length: number, target: DataView, to: number): void {
  if (length < NATIVE_COPY_BYTES) {
    for (let at = 0; at < length; at += 8) target.setBigInt64(to + at, source.getBigInt64(start + at, true), true);
    return;
  }
  const bytes = new Uint8Array(source.buffer, source.byteOffset + start, length);
  new Uint8Array(target.buffer, target.byteOffset + to, length).set(bytes);
}

const INITIAL_BYTES = 4096;
const MAX_RETAINED_BYTES = 2 ** 23;

/** A growable buffer. An encoder may call `reserve`, write to `bytes` or `view`, and advance `length` itself. */
export class ByteWriter {
  bytes = new Uint8Array(INITIAL_BYTES);
  view = new DataView(this.bytes.buffer);
  length = 0;

  /** Empties the buffer. Its memory is reused, unless a huge value has made it very large. */
  clear(): void {
    this.length = 0;
    if (this.bytes.length > MAX_RETAINED_BYTES) this.#reallocate(INITIAL_BYTES);
  }

  /** Makes room for `count` more bytes, plus the padding. */
  reserve(count: number): void {
    const size = this.length + count + PADDING;
    if (size > this.bytes.length) this.#reallocate(Math.max(size, 2 * this.bytes.length));
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  /** Writes the low `size` bytes of a 32-bit word, least significant first. */
  littleEndian(value: number, size: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, value, true);
    this.length += size;
  }

  /** Writes a non-negative safe integer as ULEB128. */
  varint(value: number): void {
    this.reserve(8);
    for (; value >= 128; value = Math.floor(value / 128)) this.bytes[this.length++] = (value & 127) | 128;
    this.bytes[this.length++] = value;
  }

  /** Writes a signed integer of up to 52 bits in zigzag encoding, which puts the sign in the lowest bit. */
  zigzag(value: number): void {
    this.varint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  write(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** `source` must have `PADDING` readable bytes after `end`. */
  copy(source: DataView, start: number, end: number): void {
    this.reserve(end - start);
    copyWords(source, start, end - start, this.view, this.length);
    this.length += end - start;
  }

  /** Returns a view of the content, which is valid until the next write. */
  written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  #reallocate(size: number): void {
    const written = this.written();
    this.bytes = new Uint8Array(size);
    this.bytes.set(written);
    this.view = new DataView(this.bytes.buffer);
  }
}

/** Receives a file's bytes. A method must be finished with `bytes` when it returns, because they are reused. */
export interface ByteSink {
  append(bytes: Uint8Array): void;
  overwrite(position: number, bytes: Uint8Array): void;
}

const OUTPUT_BUFFER_BYTES = 2 ** 16;

/** Tracks the position in a file, and buffers headers and small pages so that the sink gets fewer calls. */
export class BufferedOutput {
  readonly pending = new ByteWriter();
  readonly #sink: ByteSink;
  #appended = 0;

  constructor(sink: ByteSink) {
    this.#sink = sink;
  }

  get position(): number {
    return this.#appended + this.pending.length;
  }

  write(bytes: Uint8Array): void {
    if (this.pending.length + bytes.length > OUTPUT_BUFFER_BYTES) this.drain();
    if (bytes.length > OUTPUT_BUFFER_BYTES) this.#append(bytes);
    else this.pending.write(bytes);
  }

  /** Replaces earlier bytes, which must all have been passed to the same `write`. */
  overwrite(position: number, bytes: Uint8Array): void {
    if (position < this.#appended) this.#sink.overwrite(position, bytes);
    else this.pending.bytes.set(bytes, position - this.#appended);
  }

  drain(): void {
    if (this.pending.length > 0) this.#append(this.pending.written());
    this.pending.clear();
  }

  #append(bytes: Uint8Array): void {
    this.#sink.append(bytes);
    this.#appended += bytes.length;
  }
}

/**
 * Temporary memory for one step of encoding. Encoding is synchronous, so all the tables of a thread can share it, and a
 * worker that loads many files allocates it only once.
 */
export class ScratchArray {
  #words = new Int32Array(0);

  /** Returns at least `count` words, with arbitrary content. */
  take(count: number): Int32Array {
    if (count > this.#words.length) this.#words = new Int32Array(Math.ceil(1.25 * count));
    return this.#words;
  }

  zeroed(count: number): Int32Array {
    return this.take(count).fill(0, 0, count);
  }
}
