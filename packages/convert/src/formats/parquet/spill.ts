// A row needs a page of every column at once. Pages that would not fit in memory together are cut into small ones,
// which wait in scratch.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, rmSync, writeFileSync, ftruncateSync } from "node:fs";
import { join } from "node:path";
import { ByteBuffer } from "../../bytes.ts";
import { endOf, fixedValues, plainByteArrays, startOf } from "./encodings.ts";
import type { Page } from "./pages.ts";

/** A small page starts with four numbers: its entries, its values, their width, and the bytes that they take. */
const HEADER_BYTES = 16;
const LONG_BYTES = 64;

export class PageSpill {
  readonly #path: string;
  readonly #pageBytes: number;
  readonly #countBytes: (bytes: number) => void;
  readonly #values = new ByteBuffer();
  #file: number | null = null;
  /** The bytes that have been written. */
  size = 0;

  /** A small page has about `pageBytes`, or one longer value. `countBytes` is told each size, and may throw. */
  constructor(folder: string, pageBytes: number, countBytes: (bytes: number) => void) {
    this.#path = join(folder, `pages-${randomUUID()}`);
    this.#pageBytes = pageBytes;
    this.#countBytes = countBytes;
  }

  /** An entry has a value if its definition level is `defined`. */
  write({ entries, definitions, repetitions, values, indexes }: Page, defined: number): void {
    const file = (this.#file ??= openSync(this.#path, "ax+", 0o600));
    const out = this.#values;
    const gap = values.ends ? 4 : 0;
    for (let at = 0, next = 0; at < entries; ) {
      const [first, firstValue] = [at, next];
      let length = 0;
      for (; at < entries && 2 * (at - first) + length < this.#pageBytes; at++) {
        if (definitions[at] !== defined) continue;
        const index = indexes ? indexes[next]! : next;
        const start = startOf(values, index);
        const size = endOf(values, index) - start;
        if (size > this.#pageBytes && at > first) break;
        out.reserve(length + gap + size, length);
        if (gap > 0) out.view.setUint32(length, size, true);
        length += gap;
        if (size >= LONG_BYTES) values.bytes.copy(out.bytes, length, start, start + size);
        else for (let byte = 0; byte < size; byte++) out.bytes[length + byte] = values.bytes[start + byte]!;
        length += size;
        next++;
      }
      const header = new Uint8Array(Int32Array.of(at - first, next - firstValue, values.width, length).buffer);
      const levels = [definitions.subarray(first, at), repetitions.subarray(first, at)];
      const bytes = Buffer.concat([header, ...levels, out.bytes.subarray(0, length)]);
      this.#countBytes(bytes.length);
      writeFileSync(file, bytes);
      this.size += bytes.length;
    }
  }

  /** Yields the pages that were written between two values of `size`. */
  *read(start: number, end: number): Generator<Page> {
    for (let at = start; at < end; ) {
      const header = new Int32Array(HEADER_BYTES / 4);
      at += readSync(this.#file!, header, 0, HEADER_BYTES, at);
      const [entries, count, width, length] = [...header] as [number, number, number, number];
      const bytes = Buffer.allocUnsafeSlow(2 * entries + length);
      at += readSync(this.#file!, bytes, 0, bytes.length, at);
      const plain = bytes.subarray(2 * entries);
      const values = width > 0 ? fixedValues(plain, count, width) : plainByteArrays(plain, count);
      yield { entries, definitions: bytes, repetitions: bytes.subarray(entries), values, indexes: null, size: 0 };
    }
  }

  clear(): void {
    if (this.#file !== null) ftruncateSync(this.#file);
    this.size = 0;
  }

  close(): void {
    if (this.#file === null) return;
    closeSync(this.#file);
    rmSync(this.#path);
  }
}
