import { BufferedOutput, type ByteSink } from "./buffers.ts";
import type { ColumnBuffer } from "./column-buffer.ts";
import { writeColumnChunk } from "./column-chunk.ts";
import { INITIAL_CAPACITY, type IntegerColumn } from "./column.ts";
import { CODECS, type Compression } from "./compression.ts";
import { type Arena, copyChunk, type DetachedRowGroup, type ReadBytes, readWords, storeRelative } from "./detached.ts";
import { FooterWriter, MAGIC } from "./footer.ts";
import { HashColumn } from "./hash-column.ts";
import { schemaElement } from "./schema.ts";
import { TextColumn } from "./text-column.ts";
import type { Format } from "./thrift.ts";

export interface TableWriterOptions {
  compression: Compression;
  createdBy: string;
  sink: ByteSink;
  /** Adds a required string column of this name before the others. `close` takes its value of 64 characters. */
  hashColumn?: string;
}

/** The values that are known only when the file is closed. */
export interface TableCloseOptions {
  /** The value of `hashColumn`, or one for each source file. */
  hash?: string | readonly string[];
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
  #detached: { arena: Arena; relative: readonly ColumnBuffer[]; rowGroups: DetachedRowGroup[] } | null = null;

  constructor(columns: readonly ColumnBuffer[], options: TableWriterOptions) {
    this.columns = columns;
    this.#options = options;
    this.#hashColumn = options.hashColumn === undefined ? undefined : new HashColumn(options.hashColumn);
    this.#output = new BufferedOutput(options.sink);
    this.#output.write(MAGIC);
  }

  /** The number of committed rows, in the file and in the buffers. */
  get totalRows(): number {
    return this.#footer.rows + this.rows;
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
    if (this.rows > 0 && this.#detached) this.#encodeDetached();
    else if (this.rows > 0) this.#writeRowGroup(this.rows, (column) => this.#encode(this.#output, column, this.rows));
    this.rows = 0;
    for (const column of this.columns) if (column instanceof TextColumn) column.reset();
  }

  /** Gives back the memory of the buffers, which must be empty. */
  shrink(): void {
    this.#capacity = INITIAL_CAPACITY;
    for (const column of this.columns) column.resize(INITIAL_CAPACITY);
  }

  /**
   * Sends row groups to an arena in place of the file, until `reattach` is called. The `relative` columns count from 1,
   * and are not encoded until `append` is told what to add to them.
   */
  detach(arena: Arena, relative: readonly IntegerColumn[]): void {
    this.#detached = { arena, relative, rowGroups: [] };
  }

  /** Returns the row groups that went to the arena. */
  reattach(): DetachedRowGroup[] {
    const { rowGroups } = this.#detached!;
    this.#detached = null;
    return rowGroups;
  }

  /**
   * Writes a row group that any writer of the same columns has encoded. The buffers must be empty. `bases` has what to
   * add to each relative column, from left to right. Returns the row group as it now lies in this file.
   */
  append({ rows, columns }: DetachedRowGroup, read: ReadBytes, bases: readonly number[]): DetachedRowGroup {
    let relative = 0;
    const chunks = this.#writeRowGroup(rows, (column, index) => {
      const detached = columns[index]!;
      if (typeof detached !== "number") return copyChunk(detached, read, this.#output);
      this.reserve(rows - 1);
      storeRelative(column as IntegerColumn, readWords(read, detached, rows), bases[relative++]!);
      return this.#encode(this.#output, column, rows);
    });
    this.#output.drain();
    return { rows, columns: chunks };
  }

  /** Says that later rows come from the next source file, and so have the next hash. */
  endSourceFile(): void {
    this.#hashColumn?.endFile(this.#footer.rows + this.rows);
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
    for (const column of this.columns) column.resize(this.#capacity);
  }

  /** Returns the chunks that `write` made, which are all but that of the hash. */
  #writeRowGroup(
    rows: number,
    write: (column: ColumnBuffer, index: number) => Format.ColumnChunk,
  ): Format.ColumnChunk[] {
    const output = this.#output;
    const start = output.position;
    const hashChunks = this.#hashColumn ? [this.#hashColumn.writeChunk(output, rows)] : [];
    const chunks = this.columns.map(write);
    this.#footer.addRowGroup([...hashChunks, ...chunks], rows, start, output.position);
    return chunks;
  }

  #encodeDetached(): void {
    const [{ arena, relative, rowGroups }, { rows }] = [this.#detached!, this];
    const columns = this.columns.map((column) =>
      relative.includes(column)
        ? arena.addRelative(column as IntegerColumn, rows)
        : this.#encode(arena.output, column, rows),
    );
    rowGroups.push({ rows, columns });
  }

  #encode(output: BufferedOutput, column: ColumnBuffer, rows: number): Format.ColumnChunk {
    return writeColumnChunk(output, CODECS[this.#options.compression], column, rows);
  }
}
