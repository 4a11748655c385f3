import { Byte } from "../kernel/codes.ts";

export { Byte };

const BOM = Buffer.from("\uFEFF");
/** Spare bytes after a buffer's content. A scanner may look ahead into them, and a text column copies whole words. */
const PADDING = 32;

/** A growable buffer of UTF-8 text. `view` is the same memory, in the form that a text column takes. */
export class ByteBuffer {
  bytes: Buffer;
  view: DataView;

  constructor(size: number = 256) {
    this.bytes = Buffer.alloc(size + PADDING);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
  }

  /** Makes room for `size` bytes of content, keeping the first `keep` bytes. */
  reserve(size: number, keep: number = 0): void {
    if (size + PADDING <= this.bytes.length) return;
    const old = this.bytes;
    this.bytes = Buffer.alloc(Math.max(size + PADDING, 2 * old.length));
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
    old.copy(this.bytes, 0, 0, keep);
  }

  /** Replaces the content with `text` and a zero byte, which stops every scanner. Returns its length in bytes. */
  setText(text: string): number {
    this.reserve(Buffer.byteLength(text));
    const length = this.bytes.write(text);
    this.bytes[length] = 0;
    return length;
  }

  text(start: number, end: number): string {
    return this.bytes.toString("utf8", start, end);
  }
}

export function isDigit(byte: number): boolean {
  return byte >= Byte.Zero && byte <= Byte.Nine;
}

export function isBlank(byte: number): boolean {
  return byte === Byte.Space || byte === Byte.Tab;
}

/** Removes the spaces and tabs around a text. */
export function trimBlanks(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isBlank(text.charCodeAt(start))) start++;
  while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

export function isLineEnd(byte: number): boolean {
  return byte === Byte.Lf || byte === Byte.Cr;
}

export function startsWith(bytes: Uint8Array, at: number, prefix: Uint8Array): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix[i]) return false;
  return true;
}

/** Like `startsWith`, but in any ASCII letter case. `word` must hold only lower-case letters and digits. */
export function startsWithWord(bytes: Uint8Array, at: number, word: Uint8Array): boolean {
  for (let i = 0; i < word.length; i++) {
    const wanted = word[i]!;
    if ((wanted >= Byte.A ? bytes[at + i]! | Byte.Lower : bytes[at + i]) !== wanted) return false;
  }
  return true;
}

/** Skips a byte-order mark at `at`, if there is one. Concatenated exports have one at the start of each part. */
export function afterBom(bytes: Uint8Array, at: number): number {
  return startsWith(bytes, at, BOM) ? at + BOM.length : at;
}

/** Returns the position of the next CR or LF. The caller must know that there is one. */
export function findLineEnd(bytes: Uint8Array, from: number): number {
  let at = from;
  while (!isLineEnd(bytes[at]!)) at++;
  return at;
}

/** Returns the position after the LF, CR or CRLF at `at`. */
export function afterLineEnd(bytes: Uint8Array, at: number): number {
  return bytes[at] === Byte.Cr && bytes[at + 1] === Byte.Lf ? at + 2 : at + 1;
}

/** Whether the byte at `at` is the last byte of a line end, so that a CRLF counts once. */
export function endsLine(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === Byte.Lf || (bytes[at] === Byte.Cr && bytes[at + 1] !== Byte.Lf);
}
