import { createHash } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, writeSync } from "node:fs";
import { type TableCloseOptions, type ColumnBuffer, readFooterRowCount, TableWriter } from "#parquet";
import type { ConversionRequest, WrittenFile } from "../conversion.ts";
import { collectAll, MANY_COLUMNS, noteGarbage } from "../garbage.ts";

export type WriteOptions = Pick<ConversionRequest, "compression" | "writer">;

/** A Parquet file in scratch. Writes are synchronous, because a conversion's thread has nothing else to do. */
export class ParquetFile {
  readonly writer: TableWriter;
  readonly path: string;
  #descriptor: number | null = null;

  constructor(path: string, columns: ColumnBuffer[], options: WriteOptions, hashColumn?: string) {
    this.path = path;
    this.writer = new TableWriter(columns, {
      compression: options.compression,
      createdBy: options.writer,
      hashColumn,
      sink: {
        append: (bytes) => {
          appendFileSync(this.#open(), bytes);
          noteGarbage(2 * bytes.length);
        },
        overwrite: (position, bytes) => writeSync(this.#open(), bytes, 0, bytes.length, position),
      },
    });
  }

  /** Completes the file, and reads it back to check that it holds `rows` rows and to take its checksum. */
  finish(rows: number, options: TableCloseOptions): WrittenFile {
    const { bytes } = this.writer.close(options);
    const found = readFooterRowCount((position, length) => this.#read(position, Buffer.allocUnsafe(length)), bytes);
    if (found !== rows) throw new Error(`${this.path} holds ${found} rows where ${rows} were counted`);
    const hash = createHash("sha256");
    const chunk = Buffer.allocUnsafe(Math.min(bytes, 1 << 20));
    for (let at = 0; at < bytes; at += chunk.length) hash.update(this.#read(at, chunk.subarray(0, bytes - at)));
    return { path: this.path, rows, bytes, sha256: hash.digest("hex") };
  }

  close(): void {
    if (this.#descriptor !== null) closeSync(this.#descriptor);
    this.#descriptor = null;
  }

  #open(): number {
    return (this.#descriptor ??= openSync(this.path, "w+"));
  }

  #read(position: number, into: Buffer): Buffer {
    if (readSync(this.#open(), into, 0, into.length, position) === into.length) return into;
    throw new Error(`${this.path} is cut short`);
  }
}

/** A table or the audit. */
interface RowBuffer {
  readonly file: ParquetFile;
  flush(): void;
}

/** Decides when row groups are written, so that the buffers of a file's tables and its audit share one memory bound. */
export class RowGroupBudget {
  readonly #outputs: readonly RowBuffer[];
  readonly #maxBytes: number;
  /** An estimate of the bytes that the buffers have gained since they were last measured. */
  #growth = 0;

  constructor(outputs: readonly RowBuffer[], maxBytes: number) {
    this.#outputs = outputs;
    this.#maxBytes = maxBytes;
  }

  grow(bytes: number): void {
    this.#growth += bytes;
  }

  flush(): void {
    this.#growth = 0;
    for (const output of this.#outputs) output.flush();
  }

  /** Writes out a huge record at once, and gives back all the memory that it took. */
  flushAndFree(): void {
    collectAll();
    this.flush();
    for (const { file } of this.#outputs) file.writer.shrink();
    collectAll();
  }

  /** Also writes out the fullest buffers until the rest fit the bound, so it may be called only between records. */
  growAndFlush(bytes: number): void {
    this.#growth += bytes;
    if (this.#growth < this.#maxBytes / 16) return;
    this.#growth = 0;
    const measured = this.#outputs.map((output) => ({ output, size: output.file.writer.bufferedBytes }));
    let total = measured.reduce((sum, { size }) => sum + size, 0);
    for (const { output, size } of measured.sort((a, b) => b.size - a.size)) {
      if (total <= this.#maxBytes) break;
      output.flush();
      if (output.file.writer.columns.length > MANY_COLUMNS) collectAll();
      total -= size;
    }
  }
}
