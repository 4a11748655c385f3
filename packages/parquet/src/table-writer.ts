import { BufferedOutput, type ByteSink } from "./buffers.ts";
import type { ColumnBuffer } from "./column-buffer.ts";
import { writeColumnChunk } from "./column-chunk.ts";
import { INITIAL_CAPACITY } from "./column.ts";
import { CODECS, type Compression } from "./compression.ts";
import { FooterWriter, MAGIC } from "./footer.ts";
import { HashColumn } from "./hash-column.ts";
import { schemaElement } from "./schema.ts";
import { TextColumn } from "./text-column.ts";

export interface TableWriterOptions {
  compression: Compression;
  createdBy: string;
  sink: ByteSink;
  /** Adds a required string column of this name before the others. `close` takes its value of 64 characters. */
  hashColumn?: string;
}

/** The values that are known only when the file is closed. */
export interface TableCloseOptions {
  /** The value of `hashColumn`. */
  hash?: string;
  metadata?: Record<string, string>;
}

/**
 * Writes column buffers to one Parquet file. The same calls always produce the same bytes.
 *
 * To add a row, call `reserve(rows)`, fill that slot in every column, and increment `rows`. To roll a record back, do
 * not increment it: no slot at or after `rows` reaches the file.
 */
export class TableWriter {
  /** The number of committed rows in the buffers. */
  rows = 0;
  readonly columns: readonly ColumnBuffer[];
  readonly #options: TableWriterOptions;
  readonly #output: BufferedOutput;
  readonly #footer = new FooterWriter();
  readonly #hashColumn: HashColumn | undefined;
  #capacity = INITIAL_CAPACITY;

  constructor(columns: readonly ColumnBuffer[], options: TableWriterOptions) {
    this.columns = columns;
    this.#options = options;
    this.#hashColumn = options.hashColumn === undefined ? undefined : new HashColumn(options.hashColumn);
    this.#output = new BufferedOutput(options.sink);
    this.#output.write(MAGIC);
  }

  /** Makes the slots up to `row` writable in every column, which may replace the columns' arrays. */
  reserve(row: number): void {
    if (row >= this.#capacity) this.#grow(row);
  }

  /** The memory that the committed rows use, plus the text of rolled-back rows. */
  get bufferedBytes(): number {
    let bytes = 0;
    for (const column of this.columns) bytes += column.bufferedBytes(this.rows);
    return bytes;
  }

  /** Writes the committed rows, if any, as a row group, and empties the buffers. */
  flush(): void {
    if (this.rows > 0) this.#writeRowGroup();
    this.rows = 0;
    for (const column of this.columns) if (column instanceof TextColumn) column.reset();
  }

  /** Completes the file, and returns its totals. */
  close({ hash, metadata = {} }: TableCloseOptions = {}): { rows: number; bytes: number } {
    this.flush();
    const hashColumn = this.#hashColumn;
    hashColumn?.fillPages(this.#output, hash);
    this.#footer.write(this.#output, {
      columns: (hashColumn ? [hashColumn, ...this.columns] : this.columns).map(schemaElement),
      createdBy: this.#options.createdBy,
      metadata,
      patchRowGroup: (rowGroup) => hashColumn?.fillBounds(rowGroup),
    });
    this.#output.drain();
    return { rows: this.#footer.rows, bytes: this.#output.position };
  }

  #grow(row: number): void {
    this.#capacity = Math.max(row + 1, 2 * this.#capacity);
    for (const column of this.columns) column.grow(this.#capacity);
  }

  #writeRowGroup(): void {
    const output = this.#output;
    const start = output.position;
    const codec = CODECS[this.#options.compression];
    const chunks = this.#hashColumn ? [this.#hashColumn.writeChunk(output, this.rows)] : [];
    for (const column of this.columns) chunks.push(writeColumnChunk(output, codec, column, this.rows));
    this.#footer.addRowGroup(chunks, this.rows, start, output.position);
  }
}
