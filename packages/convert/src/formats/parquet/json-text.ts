import { isUtf8 } from "node:buffer";
import { Byte, ByteBuffer } from "../../bytes.ts";

/**
 * Bytes that are not text are written as a string of this escape and their hexadecimal digits. It is half a surrogate
 * pair, which no column takes, so the record is bad if anything loads that value, and only then.
 */
export const BYTES_MARK = String.raw`\udc00`;

/** From this length, a call into Node is faster than a loop. */
const LONG_BYTES = 64;
const ESCAPES = Array.from({ length: 0x80 }, (_, byte) => JSON.stringify(String.fromCharCode(byte)).slice(1, -1));
const IS_PLAIN = Uint8Array.from({ length: 0x100 }, (_, byte) => Number(ESCAPES[byte]?.length === 1));

/** JSON that is being written. Each method makes its own room. */
export class JsonText extends ByteBuffer {
  length = 0;
  readonly #checkLength: ((length: number) => void) | undefined;

  /** `checkLength` is called before the text grows past its buffer, and may throw. */
  constructor(size?: number, checkLength?: (length: number) => void) {
    super(size);
    this.#checkLength = checkLength;
  }

  static of(text: string): JsonText {
    const json = new JsonText(0);
    json.utf8(text);
    return json;
  }

  byte(byte: number): void {
    this.#makeRoom(1);
    this.bytes[this.length++] = byte;
  }

  ascii(text: string): void {
    this.#makeRoom(text.length);
    const { bytes, length } = this;
    for (let at = 0; at < text.length; at++) bytes[length + at] = text.charCodeAt(at);
    this.length += text.length;
  }

  utf8(text: string): void {
    this.#makeRoom(Buffer.byteLength(text));
    this.length += this.bytes.write(text, this.length);
  }

  /** Writes a safe integer that is not negative, with leading zeros up to `minDigits`. */
  digits(value: number, minDigits: number): void {
    if (value > 0x7fffffff) {
      const high = Math.floor(value / 1e9);
      this.digits(high, minDigits - 9);
      return this.digits(value - high * 1e9, 9);
    }
    let count = 1;
    for (let power = 10; power <= value; power *= 10) count++;
    this.#makeRoom((count = Math.max(count, minDigits)));
    const { bytes, length } = this;
    for (let at = length + count - 1, rest = value | 0; at >= length; at--, rest = (rest / 10) | 0)
      bytes[at] = Byte.Zero + (rest % 10);
    this.length += count;
  }

  /** It copies whole words, for which both buffers have spare bytes. */
  copy(source: ByteBuffer, start: number, end: number): void {
    this.#makeRoom(end - start);
    const { view } = this;
    const from = source.view;
    if (end - start >= LONG_BYTES) source.bytes.copy(this.bytes, this.length, start, end);
    else
      for (let at = start, to = this.length; at < end; at += 4, to += 4)
        view.setInt32(to, from.getInt32(at, true), true);
    this.length += end - start;
  }

  /** Writes bytes as a string. */
  string(source: Buffer, start: number, end: number): void {
    this.#makeRoom(end - start + 2);
    const first = this.length;
    let { bytes } = this;
    let to = first;
    let isAscii = true;
    bytes[to++] = Byte.Quote;
    for (let at = start; at < end; at++) {
      const byte = source[at]!;
      if (IS_PLAIN[byte] === 1) bytes[to++] = byte;
      else if (byte >= 0x80) {
        bytes[to++] = byte;
        isAscii = false;
      } else {
        this.length = to;
        this.ascii(ESCAPES[byte]!);
        this.#makeRoom(end - at);
        ({ bytes, length: to } = this);
      }
    }
    bytes[to++] = Byte.Quote;
    this.length = to;
    if (isAscii || isUtf8(source.subarray(start, end))) return;
    this.length = first;
    this.opaque(source, start, end);
  }

  opaque(source: Buffer, start: number, end: number): void {
    this.#makeRoom(2 * (end - start));
    this.ascii(`"${BYTES_MARK}${source.toString("hex", start, end)}"`);
  }

  #makeRoom(size: number): void {
    if (this.length + size + 4 < this.bytes.length) return;
    this.#checkLength?.(this.length + size);
    this.reserve(this.length + size, this.length);
  }
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
