import type { Table } from "#contract";
import { Field } from "./field.ts";
import type { Findings } from "./findings.ts";
import type { OutputTable } from "./output/table.ts";
import type { Recorder } from "./recorder.ts";
import { RecordError } from "./errors.ts";
import { Origin } from "./values/converter.ts";
import { HALF_A_PAIR, holdsHalfAPair } from "./values/text.ts";

const TWO_PLACES = new RecordError(
  "duplicate_field",
  "Two of the column's places, in from and aliases, hold a value.",
  "column.aliases",
);
const NO_PLAIN_VALUE = new RecordError(
  "wrong_type",
  "The record has another shape than the column's path expects. Name the new place in aliases.",
  "column.aliases",
);
const NO_ARRAY = new RecordError(
  "missing_value",
  "The array is missing or null. If it may be, set optional on the table.",
  "table.optional",
);

function notAnArray({ name, nested }: Table): RecordError {
  const subject = nested!.each.keys.length > 0 ? `The field ${nested!.each.text}` : `An element of ${nested!.parent}`;
  return new RecordError(
    "wrong_type",
    `${subject} is not an array, so the table ${name} cannot take rows from it.`,
    "table.each",
  );
}

/** The fields of one table, and what becomes of those that a row leaves unfilled. */
export class Row {
  readonly table: OutputTable;
  /** Those that are read from the record, not from the file's name. */
  readonly fields: readonly Field[];
  /** The others, with their values. */
  readonly captured: readonly { readonly field: Field; readonly text: string }[];
  readonly children: readonly Row[];
  /** Like a field's, for the array that this table's rows come from. They hold the parent's `serial`. */
  filledIn = 0;
  blockedIn = 0;
  private readonly findings: Findings;

  /** `semicolons` says that they separate the file's cells, which puts the dots in its numbers in doubt. */
  constructor(table: OutputTable, recorder: Recorder, captures: Readonly<Record<string, string>>, semicolons: boolean) {
    const fields = table.spec.columns.map((column) => new Field(column, table, recorder, semicolons));
    this.table = table;
    this.findings = recorder.findings;
    this.fields = fields.filter((field) => field.column.fromPath === null);
    this.captured = fields
      .filter((field) => field.column.fromPath !== null)
      .map((field) => ({ field, text: captures[field.column.fromPath!] ?? "" }));
    this.children = recorder.tables
      .filter((child) => child.parent === table)
      .map((child) => new Row(child, recorder, captures, semicolons));
  }

  /** The table whose row holds this one's array. */
  get owner(): OutputTable {
    return this.table.parent!;
  }

  /** Completes the table's latest row. */
  finish(): void {
    const { serial } = this.table;
    for (const field of this.fields) if (field.filledIn !== serial) this.unfilled(field);
    for (const child of this.children) if (child.filledIn !== serial) this.childless(child);
    for (const { field, text } of this.captured) field.read(text, Origin.Cell);
  }

  /** Stores what the contract does not read of the latest row. */
  keepExtra(json: string): void {
    const { table } = this;
    if (holdsHalfAPair(json)) this.findings.report(table, table.extra!.name, HALF_A_PAIR, json);
    else table.extra!.set(table.next - 1, table.extra!.internString(json));
  }

  /** Reports a fault of the array that this table's rows come from. */
  report(fault: RecordError, value: string | null): void {
    const field = this.table.spec.nested!.each.text;
    this.findings.report(this.table, field, fault, value, field);
  }

  private unfilled(field: Field): void {
    const { serial } = this.table;
    if (field.blockedIn === serial && field.emptyIn !== serial) field.report(NO_PLAIN_VALUE, null);
    else field.missing(field.emptyIn === serial ? field.emptyText : null);
  }

  private childless(child: Row): void {
    if (child.blockedIn === this.table.serial) child.report(notAnArray(child.table.spec), null);
    else if (!child.table.spec.optional) child.report(NO_ARRAY, null);
  }
}

/** Gives a field what one of its places holds. Of several places, the one with a plain value is used. */
export function offer(field: Field, text: string, origin: Origin): void {
  const { serial } = field.owner;
  if (field.column.places.length > 1) {
    if (origin === Origin.JsonSource && field.column.type !== "json") {
      field.blockedIn = serial;
      return;
    }
    if (!field.holdsValue(text, origin)) return field.noteEmpty(text);
    if (field.filledIn === serial) return field.report(TWO_PLACES, text);
  }
  field.filledIn = serial;
  field.read(text, origin);
}
