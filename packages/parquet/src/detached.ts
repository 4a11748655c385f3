// A row group can be encoded apart from its file, on any thread, and be appended to the file later.
import { BufferedOutput } from "./buffers.ts";
import type { IntegerColumn } from "./column.ts";
import { type Format, int64 } from "./thrift.ts";

/** Plain data that says where a row group's columns are, in an arena or in another file. */
export interface DetachedRowGroup {
  readonly rows: number;
  /** For each column, its encoded chunk, or the position of its relative numbers. */
  readonly columns: readonly (Format.ColumnChunk | number)[];
}

/** Returns some bytes of an arena or a file. They need only be valid until the next call. */
export type ReadBytes = (start: number, end: number) => Uint8Array;

/** For bytes that come from or go to shared memory, `set` and `copy` are several times slower than this memcpy. */
export function copyShared(bytes: Uint8Array, target: Buffer, at: number): void {
  if (bytes.length > 0) target.fill(bytes, at, at + bytes.length);
}

/** Memory of a fixed size that is filled from its start. What does not fit is dropped, and `isFull` then says so. */
export class Arena {
  readonly output: BufferedOutput;
  readonly #size: number;

  /** `memory` must start at a multiple of four bytes. */
  constructor(memory: Buffer) {
    let used = 0;
    this.#size = memory.length;
    this.output = new BufferedOutput({
      append(bytes) {
        if (used + bytes.length <= memory.length) copyShared(bytes, memory, used);
        used += bytes.length;
      },
      overwrite: (position, bytes) => memory.set(bytes, position),
    });
  }

  get isFull(): boolean {
    return this.output.position > this.#size;
  }

  /** Returns the position from which `readWords` gets them back. */
  addWords(words: Int32Array): number {
    this.output.write(new Uint8Array(-this.output.position & 3));
    const { position } = this.output;
    this.output.write(new Uint8Array(words.buffer, words.byteOffset, words.byteLength));
    return position;
  }

  /** Stores numbers from 1 that fit in a word, with 0 for a null. It destroys the column's values. */
  addRelative({ words, nulls }: IntegerColumn, rows: number): number {
    for (let row = 0; row < rows; row++) words[row] = nulls[row] === 1 ? 0 : words[2 * row]!;
    return this.addWords(words.subarray(0, rows));
  }
}

export function readWords(read: ReadBytes, position: number, count: number): Int32Array {
  const { buffer, byteOffset } = read(position, position + 4 * count);
  return new Int32Array(buffer, byteOffset, count);
}

/** Fills a column with numbers that `addRelative` stored, each raised by `base`. */
export function storeRelative(column: IntegerColumn, numbers: Int32Array, base: number): void {
  for (let row = 0; row < numbers.length; row++) {
    if (numbers[row] === 0) column.setNull(row);
    else column.set(row, base + numbers[row]!);
  }
}

/** Copies a chunk's pages to the output, and changes its metadata to say where they now are. */
export function copyChunk(chunk: Format.ColumnChunk, read: ReadBytes, output: BufferedOutput): Format.ColumnChunk {
  const metadata = chunk.meta_data!;
  const { dictionary_page_offset: dictionary, data_page_offset: data, statistics } = metadata;
  const start = Number(dictionary ?? data);
  metadata.data_page_offset = int64(output.position + Number(data) - start);
  if (dictionary !== undefined) metadata.dictionary_page_offset = int64(output.position);
  // A Buffer that crosses between threads arrives as a Uint8Array, which Thrift does not take.
  for (const bound of ["min_value", "max_value"] as const) statistics![bound] &&= Buffer.from(statistics![bound]);
  output.write(read(start, start + Number(metadata.total_compressed_size)));
  return chunk;
}
