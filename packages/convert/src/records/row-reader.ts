import { type Column, hasDeletes, type Table, testedFields, type Variant } from "#contract";
import { RecordError } from "../errors.ts";
import type { OutputTable } from "../output/table.ts";
import { Origin } from "../values/converter.ts";
import { hasLoneSurrogate, LONE_SURROGATE } from "../values/text.ts";
import { ColumnReader } from "./column-reader.ts";
import type { Recorder } from "./recorder.ts";
import { isSelector, RowVariants } from "./variants.ts";

const NO_ARRAY = new RecordError(
  "missing_value",
  "The array is missing or null. If it may be, set optional on the table.",
  "table.optional",
);

/** Fits the contract to one file's own schema. */
export interface SchemaAdapter {
  /** Returns the column with that file's places and notation. */
  column(column: Column, table: Table): Column;
  /** Returns the table with that file's place for its array. */
  table(table: Table): Table;
}

interface Placement {
  /** A copy of a nested table, if its array is where a variant of its parent says. */
  readonly spec?: Table;
  /** Set for the reader of a variant. It shares whatever does not move with the table's own reader. */
  readonly moves?: { readonly own: RowReader; readonly variant: Variant };
}

/** Holds the readers of one table's columns and nested tables, and completes those that a row leaves unfilled. */
export class RowReader {
  readonly table: OutputTable;
  readonly spec: Table;
  /** The columns that are read from the record. */
  readonly columns: readonly ColumnReader[];
  /** The columns that are read from the file's name, with their values. */
  readonly captured: readonly { readonly reader: ColumnReader; readonly text: string }[];
  /** The fields that are read only to choose a variant. */
  readonly tested: readonly ColumnReader[] = [];
  readonly children: readonly RowReader[];
  /** Null unless the table has variants, or a column on which those of a nested table depend. */
  readonly variants: RowVariants<RowReader> | null = null;
  /** For a nested table, the owner's `rowSerial` when its array was last found, and when something else was found. */
  filledInRow = 0;
  blockedInRow = 0;
  readonly #recorder: Recorder;

  constructor(
    table: OutputTable,
    recorder: Recorder,
    captures: Readonly<Record<string, string>>,
    usesSemicolons = false,
    adapt?: SchemaAdapter,
    { spec = table.spec, moves }: Placement = {},
  ) {
    const readColumn = (column: Column): ColumnReader =>
      new ColumnReader(column, table, recorder, usesSemicolons, adapt?.column(column, table.spec));
    const readTable = (nested: OutputTable, where?: Placement): RowReader =>
      new RowReader(nested, recorder, captures, usesSemicolons, adapt, where);
    this.table = table;
    this.spec = adapt?.table(spec) ?? spec;
    this.#recorder = recorder;
    if (moves) {
      const { own, variant } = moves;
      this.captured = own.captured;
      this.columns = own.columns.map((reader) => {
        const moved = variant.columns.find(({ name }) => name === reader.column.name);
        return moved ? Object.assign(readColumn(moved), { isAliased: reader.isAliased }) : reader;
      });
      this.children = own.children.map((child) => {
        const moved = variant.tables.find(({ name }) => name === child.spec.name);
        return moved ? readTable(child.table, { spec: moved }) : child;
      });
      return;
    }
    const readers = table.spec.columns.map(readColumn);
    this.columns = readers.filter(({ column }) => column.fromPath === null);
    this.captured = readers
      .filter(({ column }) => column.fromPath !== null)
      .map((reader) => ({ reader, text: captures[reader.column.fromPath!] ?? "" }));
    this.children = recorder.tables.filter((child) => child.parent === table).map((child) => readTable(child));
    const others = table.spec.variants.map((variant) => readTable(table, { moves: { own: this, variant } }));
    this.tested = testedFields(table.spec).map(readColumn);
    const selectors = [...readers, ...this.tested].filter((reader) => isSelector(reader, recorder.tables));
    if (others.length + selectors.length > 0)
      this.variants = new RowVariants(table, [this, ...others], selectors, captures);
  }

  /** The table whose rows hold this nested table's array. */
  get owner(): OutputTable {
    return this.table.parent!;
  }

  /** Completes the table's latest row. */
  finish(): void {
    const { rowSerial } = this.table;
    for (const reader of this.columns) if (reader.filledInRow !== rowSerial) reader.finishUnfilled();
    for (const child of this.children) if (child.filledInRow !== rowSerial) child.#finishWithoutArray();
    for (const { reader, text } of this.captured) reader.read(text, Origin.Cell);
  }

  /** Stores the fields of the latest row that the contract does not read, in `_extra`. */
  storeExtra(json: string): void {
    const { table } = this;
    if (hasLoneSurrogate(json)) this.#recorder.verdict.report(table, table.extra!.name, LONE_SURROGATE, json);
    else table.extra!.set(table.nextRow - 1, table.extra!.internString(json));
  }

  /** Reports an error in this nested table's array, which is then not also reported as missing. */
  report(error: RecordError, value: string | null, unlessDelete = false): void {
    const field = this.spec.nested!.each.text;
    this.filledInRow = this.owner.rowSerial;
    this.#recorder.verdict.report(this.table, field, error, value, field, unlessDelete);
  }

  #finishWithoutArray(): void {
    const { name, nested, optional } = this.spec;
    if (this.blockedInRow === this.owner.rowSerial) {
      const subject =
        nested!.each.keys.length > 0 ? `The field ${nested!.each.text}` : `An element of ${nested!.parent}`;
      const message = `${subject} is not an array, so the table ${name} cannot take rows from it.`;
      this.report(new RecordError("wrong_type", message, "table.each"), null);
    } else if (!optional) this.report(NO_ARRAY, null, hasDeletes(this.#recorder.contract));
  }
}
