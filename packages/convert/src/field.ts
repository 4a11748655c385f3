import type { Column } from "#contract";
import { type ColumnBuffer, DoubleColumn, TextColumn } from "#parquet";
import { Repair } from "../kernel/codes.ts";
import { isBlank } from "./byte.ts";
import { Remark } from "./output/audit.ts";
import type { OutputTable } from "./output/table.ts";
import type { Recorder } from "./recorder.ts";
import { RecordError } from "./errors.ts";
import { type Converter, Origin, type Value } from "./values/converter.ts";
import { converterFor, Rules } from "./values/rules.ts";

const MISSING = new RecordError(
  "missing_value",
  "No value. If it may be missing, set optional on the column.",
  "column.optional",
);
const EMPTY = new RecordError(
  "bad_value",
  'The value is empty. If that means missing, add "" to the column\'s nulls.',
  "column.nulls",
);

/** What `judge` gives for a value whose record is filtered out. */
export const DROPPED = Symbol("dropped");

/** A repair's code is the option that asks for it. */
const REPAIRS: Record<Repair, [code: string, message: string]> = {
  [Repair.Trim]: ["trim", "Spaces around the value were dropped."],
  [Repair.Case]: ["case", "The letter case was changed."],
  [Repair.Thousands]: ["thousands", "Thousands separators were dropped."],
  [Repair.Round]: ["round", "The value was rounded."],
};

/** One column's way from text to its buffer, for every format: trim, missing, drop, convert, check, store. */
export class Field {
  readonly column: Column;
  readonly owner: OutputTable;
  readonly buffer: ColumnBuffer;
  readonly converter: Converter;
  readonly rules: Rules;
  /** Whether a dot before three digits could be a thousands separator. */
  readonly dotsInDoubt: boolean;
  /** The owner's `serial` when one of this field's places last held a value, an empty one, and the wrong kind of thing. */
  filledIn = 0;
  emptyIn = 0;
  blockedIn = 0;
  /** How that empty value was spelt. */
  emptyText: string | null = null;
  private readonly recorder: Recorder;
  private readonly remarks: (Remark | undefined)[] = [];

  constructor(column: Column, owner: OutputTable, recorder: Recorder, semicolons: boolean) {
    this.column = column;
    this.owner = owner;
    this.recorder = recorder;
    this.buffer = owner.buffer(column.name);
    this.dotsInDoubt = semicolons && column.decimalMark === null && column.fromPath === null && column.format === null;
    this.converter = converterFor(column, this.dotsInDoubt);
    this.rules = new Rules(column, this.converter);
  }

  /** Reads a value into the owner's latest row, or tells the recorder why not. */
  read(asItCame: string, origin: Origin): void {
    const text = this.trim(asItCame, origin);
    const repairs: Repair[] = [];
    if (this.meansMissing(text, origin)) this.missing(text);
    else {
      const value = this.judge(text, origin, repairs);
      if (value === DROPPED) this.recorder.findings.drop(this.owner, this.column.name, asItCame);
      else if (value instanceof RecordError) this.report(value, asItCame);
      else this.store(value);
    }
    if (text !== asItCame) repairs.push(Repair.Trim);
    for (const repair of repairs) this.recorder.repair(this.remark(repair), asItCame);
  }

  /** What becomes of a value that is trimmed and not missing. Adds to `repairs` those that it took. */
  judge(text: string, origin: Origin, repairs: Repair[]): Value | RecordError | typeof DROPPED {
    if (this.column.drop.includes(text)) return DROPPED;
    const value = this.converter.takes(origin) ? this.converter.convert(text, origin, repairs) : this.wrongType(origin);
    if (value instanceof RecordError) return text === "" ? EMPTY : value;
    return this.rules.dropped.has(value) ? DROPPED : (this.rules.check(value) ?? value);
  }

  /** There is no value: nothing at all, or a text that means none. */
  missing(text: string | null): void {
    const { column, owner } = this;
    if (column.drop.includes(text ?? "")) this.recorder.findings.drop(owner, column.name, text ?? "");
    else if (column.optional) this.buffer.setNull(owner.next - 1);
    else this.report(MISSING, text);
  }

  /** One of its places holds no value, though another may. */
  noteEmpty(text: string | null): void {
    this.emptyIn = this.owner.serial;
    this.emptyText = text && this.trim(text, Origin.Cell);
  }

  report(fault: RecordError, value: string | null): void {
    this.recorder.findings.report(this.owner, this.column.name, fault, value, this.column.places[0]?.text);
  }

  /** Whether `read` would find a value here. */
  holdsValue(text: string, origin: Origin): boolean {
    return !this.meansMissing(this.trim(text, origin), origin);
  }

  /** Whether a cell of this text, in any letter case, is sure to keep its record from loading. */
  refuses(text: string): boolean {
    const { type, nulls, mayBeAbsent } = this.column;
    if (type === "string" || type === "json" || mayBeAbsent || text === "") return false;
    return (
      !nulls?.some((marker) => marker.toLowerCase() === text.toLowerCase()) &&
      this.converter.convert(text, Origin.Cell, []) instanceof RecordError
    );
  }

  /** By default, the spaces in a string's quotes were meant. */
  trims(origin: Origin): boolean {
    return this.column.trim ?? (origin === Origin.Cell || this.column.type !== "string");
  }

  meansMissing(text: string, origin: Origin): boolean {
    const { nulls, type } = this.column;
    return nulls ? nulls.includes(text) : text === "" && !(origin === Origin.JsonString && type === "string");
  }

  remark(repair: Repair): Remark {
    this.remarks[repair] ??= new Remark("repaired", this.owner.spec.name, this.column.name, ...REPAIRS[repair]);
    return this.remarks[repair];
  }

  private trim(text: string, origin: Origin): string {
    if (!this.trims(origin)) return text;
    let [start, end] = [0, text.length];
    while (start < end && isBlank(text.charCodeAt(start))) start++;
    while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
    return text.slice(start, end);
  }

  private store(value: Value): void {
    const { buffer } = this;
    const row = this.owner.next - 1;
    if (buffer instanceof TextColumn) buffer.set(row, buffer.internString(value as string));
    else if (buffer instanceof DoubleColumn) buffer.set(row, value as number);
    else buffer.setBig(row, value as bigint);
  }

  private wrongType(origin: Origin): RecordError {
    const { type } = this.column;
    const found =
      origin === Origin.JsonNumber ? "number" : origin === Origin.JsonBoolean ? "boolean" : "object or array";
    let hint = "Give the column a type that fits, such as json.";
    if (origin === Origin.JsonSource) hint = "Reach into it with from or aliases, or give the column type json.";
    const isEpoch = origin === Origin.JsonNumber && type === "timestamp";
    if (isEpoch) hint = "Set format to epoch_seconds or epoch_millis.";
    return new RecordError(
      "wrong_type",
      `A JSON ${found}, where the column is of type ${type}. ${hint}`,
      isEpoch ? "column.format" : "column.type",
    );
  }
}
