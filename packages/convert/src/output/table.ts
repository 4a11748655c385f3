import { join } from "node:path";
import {
  type Column,
  EXTRA_COLUMN,
  formatScaled,
  HASH_COLUMN,
  outputColumns,
  RECORD_COLUMN,
  type Table,
  testedFields,
} from "#contract";
import {
  type ColumnBuffer,
  createColumn,
  type IntegerColumn,
  type TableWriter,
  TextColumn,
  type Int128Column,
} from "#parquet";
import { growWords } from "../checks/key-log.ts";
import type { ConversionRequest, WrittenTable } from "../conversion.ts";
import { ParquetFile, type WriteOptions } from "./parquet-file.ts";

type TableOptions = WriteOptions & Pick<ConversionRequest, "contract" | "scratch" | "discardsRows">;

/**
 * One table's column buffers and its Parquet file. The rows of the current record lie after the committed rows, so a
 * record that turns out to be bad is rolled back by moving `nextRow` back.
 */
export class OutputTable {
  readonly spec: Table;
  readonly parent: OutputTable | null;
  readonly file: ParquetFile;
  readonly writer: TableWriter;
  readonly recordNumber: IntegerColumn;
  readonly position: IntegerColumn | null;
  readonly inherited: { readonly to: ColumnBuffer; readonly from: ColumnBuffer }[];
  /** The `_extra` column, which a table that is not nested has under `unknown_fields: keep`. */
  readonly extra: TextColumn | null;
  /** The number of buffered columns. */
  readonly width: number;
  /** The index in the buffers after the last row of the current record. */
  nextRow = 0;
  /** Counts every row that was ever started, so that a column can tell whether it has been filled in the latest one. */
  rowSerial = 0;
  readonly #buffers: Map<string, ColumnBuffer>;
  /** The fields that only choose a variant. They are not written, so only the latest row's values are kept. */
  readonly #tested: readonly ColumnBuffer[];
  /** For each row of the current record, the index of its parent's row. */
  #parentRows = new Int32Array(0);
  readonly #totals: Map<Column, bigint>;
  readonly #discardsRows: boolean;
  #discardedRows = 0;

  constructor(spec: Table, parent: OutputTable | null, request: TableOptions) {
    // The hash has no buffer. It is the same in all of a file's rows, and the writer fills it in at the end.
    const columns = outputColumns(request.contract, spec).filter(({ name }) => name !== HASH_COLUMN);
    const buffers = columns.map(({ name, type, optional }) => createColumn(name, type, optional));
    this.spec = spec;
    this.parent = parent;
    this.width = buffers.length;
    this.#tested = testedFields(spec).map(({ name, type }) =>
      createColumn(name, { kind: type as "int64" | "string" }, true),
    );
    this.#buffers = new Map([...buffers, ...this.#tested].map((buffer) => [buffer.name, buffer]));
    this.recordNumber = this.buffer(RECORD_COLUMN) as IntegerColumn;
    this.position = spec.nested?.position ? (this.buffer(spec.nested.position) as IntegerColumn) : null;
    this.inherited = (spec.nested?.inherit ?? []).map((name) => ({
      to: this.buffer(name),
      from: parent!.buffer(name),
    }));
    this.extra = (this.#buffers.get(EXTRA_COLUMN) ?? null) as TextColumn | null;
    this.#totals = new Map(spec.columns.filter((column) => column.total).map((column) => [column, 0n]));
    this.file = new ParquetFile(join(request.scratch, `${spec.name}.parquet`), buffers, request, HASH_COLUMN);
    this.writer = this.file.writer;
    this.#discardsRows = request.discardsRows ?? false;
  }

  /** The number of committed rows. */
  get rows(): number {
    return this.#discardedRows + this.writer.totalRows;
  }

  /** The columns that a segment numbers from 1. */
  get numberColumns(): IntegerColumn[] {
    return [this.recordNumber];
  }

  buffer(name: string): ColumnBuffer {
    return this.#buffers.get(name)!;
  }

  addRow(record: number): number {
    const row = this.nextRow++;
    this.rowSerial++;
    this.writer.reserve(row);
    this.recordNumber.set(row, record);
    this.extra?.setNull(row);
    for (const buffer of this.#tested) {
      if (row >= buffer.nulls.length) buffer.resize(2 * row + 1);
      if (buffer instanceof TextColumn) buffer.reset();
    }
    return row;
  }

  /** Adds rows whose every column the caller fills. Returns the index of the first. */
  addRows(count: number): number {
    const first = this.nextRow;
    this.nextRow += count;
    this.writer.reserve(this.nextRow - 1);
    this.extra?.nulls.fill(1, first, this.nextRow);
    return first;
  }

  /** Adds a row that belongs to the parent's latest row. */
  addElement(record: number, position: number): void {
    const row = this.addRow(record);
    this.position?.set(row, position);
    this.#reserveParentRows();
    this.#parentRows[row - this.writer.rows] = this.parent!.nextRow - 1;
  }

  /** After `addRows`, says which of the record's rows of the parent each belongs to. They are listed in `words`. */
  setParentRows(words: Int32Array, from: number): void {
    this.#reserveParentRows();
    for (let row = 0; row < this.nextRow - this.writer.rows; row++)
      this.#parentRows[row] = this.parent!.writer.rows + words[from + row]!;
  }

  /** The current record's first row that lies in this row of an outer table, or in a later one. */
  firstRowIn(outer: OutputTable, outerRow: number): number {
    const parentRow = this.parent === outer ? outerRow : this.parent!.firstRowIn(outer, outerRow);
    const first = this.writer.rows;
    let [low, high] = [first, this.nextRow];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#parentRows[middle - first]! < parentRow) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Must wait for the end of the record, because a parent's fields may come after its array. */
  copyInherited(): void {
    const first = this.writer.rows;
    for (const { to, from } of this.inherited) {
      for (let row = first; row < this.nextRow; row++) to.copy(row, from as never, this.#parentRows[row - first]!);
    }
  }

  commit(): void {
    this.writer.rows = this.nextRow;
  }

  rollBack(): void {
    this.nextRow = this.writer.rows;
  }

  flush(): void {
    for (const [column, total] of this.#totals) {
      const buffer = this.buffer(column.name) as IntegerColumn | Int128Column;
      this.#totals.set(column, total + buffer.sum(this.writer.rows));
    }
    if (this.#discardsRows) {
      this.#discardedRows += this.writer.rows;
      this.writer.rows = 0;
    }
    this.writer.flush();
    this.#parentRows = new Int32Array(0);
    this.nextRow = 0;
  }

  /** Returns the totals of the rows that have been flushed, and starts them again from zero. */
  takeTotals(): bigint[] {
    const totals = [...this.#totals.values()];
    this.addTotals(totals.map((total) => -total));
    return totals;
  }

  addTotals(totals: readonly bigint[]): void {
    for (const [index, [column, total]] of [...this.#totals].entries())
      this.#totals.set(column, total + totals[index]!);
  }

  /** Completes the file with the hash of each source file, and checks that it holds `expectedRows`. */
  finish(hashes: readonly string[], expectedRows: number): WrittenTable {
    this.flush();
    const totals = [...this.#totals].map(([column, total]) => [column.name, formatScaled(total, column.scale)]);
    const file = this.file.finish(expectedRows - this.#discardedRows, { hash: hashes });
    return { ...file, rows: expectedRows, totals: Object.fromEntries(totals) };
  }

  #reserveParentRows(): void {
    const rows = this.nextRow - this.writer.rows;
    if (rows > this.#parentRows.length) this.#parentRows = growWords(this.#parentRows, 2 * rows);
  }
}
