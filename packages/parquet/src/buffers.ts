const INITIAL_BYTES = 4096;
const MAX_RETAINED_BYTES = 2 ** 23;

/** A growable buffer. */
export class ByteWriter {
  bytes = new Uint8Array(INITIAL_BYTES);
  view = new DataView(this.bytes.buffer);
  length = 0;

  /** Empties the buffer. Its memory is reused, unless a huge value has made it very large. */
  clear(): void {
    this.length = 0;
    if (this.bytes.length > MAX_RETAINED_BYTES) this.#reallocate(INITIAL_BYTES);
  }

  reserve(count: number): void {
    const size = this.length + count;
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
