import { type Column, isNeededByMerge, mayBeMissingInDelete } from "#contract";
import { type ColumnBuffer, DoubleColumn, TextColumn } from "#parquet";
import { Repair } from "../../kernel/codes.ts";
import { isBlank } from "../bytes.ts";
import { ValueRules } from "../checks/value-rules.ts";
import { RecordError } from "../errors.ts";
import { AuditMessage } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";
import { type Converter, Origin, type Value } from "../values/converter.ts";
import { converterFor } from "../values/index.ts";
import type { Recorder } from "./recorder.ts";

const MISSING = new RecordError(
  "missing_value",
  "No value. If it may be missing, set optional on the column.",
  "column.optional",
);
const MISSING_IN_MERGE = new RecordError(
  "missing_value",
  "No value. A merge needs the key and the order_by column of every record, even a delete.",
);
const EMPTY = new RecordError(
  "bad_value",
  'The value is empty. If that means missing, add "" to the column\'s nulls.',
  "column.nulls",
);
const TWO_VALUES = new RecordError(
  "duplicate_field",
  "Two of the column's places, in from and aliases, hold a value.",
  "column.aliases",
);
const OTHER_SHAPE = new RecordError(
  "wrong_type",
  "The record has another shape than the column's path expects. Name the new place in aliases.",
  "column.aliases",
);

/** What `evaluate` returns for a value whose record is filtered out. */
export const DROPPED = Symbol("dropped");

/** The code of a repair is the name of the option that asks for it. */
const REPAIR_MESSAGES: Record<Repair, [code: string, message: string]> = {
  [Repair.Trim]: ["trim", "Spaces around the value were dropped."],
  [Repair.Case]: ["case", "The letter case was changed."],
  [Repair.Thousands]: ["thousands", "Thousands separators were dropped."],
  [Repair.Round]: ["round", "The value was rounded."],
};

/** Reads one column's values in any format. The steps are: trim, test for missing, drop, convert, check and store. */
export class ColumnReader {
  readonly column: Column;
  /** The table whose rows hold this column. */
  readonly owner: OutputTable;
  readonly buffer: ColumnBuffer;
  readonly converter: Converter;
  readonly rules: ValueRules;
  /** Whether a dot before three digits could be a thousands separator. */
  readonly dotsAreAmbiguous: boolean;
  readonly mayBeMissingInDelete: boolean;
  /** The owner's `rowSerial` when one of the column's paths last held a value, ran into another shape, or was empty. */
  filledInRow = 0;
  blockedInRow = 0;
  #emptyInRow = 0;
  /** How that empty value was written. */
  #emptyText: string | null = null;
  readonly #recorder: Recorder;
  readonly #missing: RecordError;
  readonly #repairMessages: (AuditMessage | undefined)[] = [];

  /** A file whose cells are separated by semicolons may come from a country where a dot marks thousands. */
  constructor(column: Column, owner: OutputTable, recorder: Recorder, usesSemicolons: boolean) {
    this.column = column;
    this.owner = owner;
    this.#recorder = recorder;
    this.buffer = owner.buffer(column.name);
    this.dotsAreAmbiguous = usesSemicolons && (column.decimalMark ?? column.fromPath ?? column.format) === null;
    this.converter = converterFor(column, this.dotsAreAmbiguous);
    const { contract } = recorder;
    const rule = owner.parent ? undefined : contract.merge?.deleteWhen.find((rule) => rule.column.name === column.name);
    this.rules = new ValueRules(column, this.converter, rule?.values ?? []);
    this.mayBeMissingInDelete = mayBeMissingInDelete(contract, owner.spec, column);
    this.#missing = isNeededByMerge(contract, owner.spec, column) ? MISSING_IN_MERGE : MISSING;
  }

  /** Takes what one of the column's paths holds. If it has several paths, the one with a scalar value is used. */
  offer(text: string, origin: Origin): void {
    const { rowSerial } = this.owner;
    if (this.column.fieldPaths.length > 1) {
      if (origin === Origin.JsonSource && this.column.type !== "json") {
        this.blockedInRow = rowSerial;
        return;
      }
      if (!this.holdsValue(text, origin)) return this.noteEmpty(text);
      if (this.filledInRow === rowSerial) return this.report(TWO_VALUES, text);
    }
    this.filledInRow = rowSerial;
    this.read(text, origin);
  }

  /** Stores a value in the owner's latest row, or tells the recorder why it cannot. */
  read(original: string, origin: Origin): void {
    const text = this.#trim(original, origin);
    const repairs: Repair[] = [];
    if (this.meansMissing(text, origin)) this.#readMissing(text);
    else {
      const value = this.evaluate(text, origin, repairs);
      if (value === DROPPED) this.#recorder.drop(this.owner, this.column.name, original);
      else if (value instanceof RecordError) this.report(value, original);
      else this.#store(value);
    }
    if (text !== original) repairs.push(Repair.Trim);
    for (const repair of repairs) this.#recorder.repair(this.repairMessage(repair), original);
  }

  /** Converts and checks a text that is trimmed and not missing. It adds any repairs that it makes to `repairs`. */
  evaluate(text: string, origin: Origin, repairs: Repair[]): Value | RecordError | typeof DROPPED {
    const { converter, rules } = this;
    if (this.column.drop.includes(text)) return DROPPED;
    const value = converter.accepts(origin) ? converter.convert(text, origin, repairs) : this.#wrongType(origin);
    if (value instanceof RecordError) return text === "" ? EMPTY : value;
    return rules.dropped.has(value) ? DROPPED : (rules.check(value) ?? value);
  }

  marksDelete(value: Value): boolean {
    return this.rules.deleteMarkers.size > 0 && this.rules.deleteMarkers.has(value);
  }

  /** Notes that one of the column's paths holds no value. Another path still may. */
  noteEmpty(text: string | null): void {
    this.#emptyInRow = this.owner.rowSerial;
    this.#emptyText = text && this.#trim(text, Origin.Cell);
  }

  /** Completes a row in which no path gave the column a value. */
  finishUnfilled(): void {
    const wasEmpty = this.#emptyInRow === this.owner.rowSerial;
    if (!wasEmpty && this.blockedInRow === this.owner.rowSerial) this.report(OTHER_SHAPE, null);
    else this.#readMissing(wasEmpty ? this.#emptyText : null);
  }

  /** The column then counts as filled in this row, so that it is not also reported as missing. */
  report(error: RecordError, value: string | null, unlessDelete = false): void {
    this.filledInRow = this.owner.rowSerial;
    this.#recorder.report(this.owner, this.column.name, error, value, this.column.fieldPaths[0]?.text, unlessDelete);
  }

  holdsValue(text: string, origin: Origin): boolean {
    return !this.meansMissing(this.#trim(text, origin), origin);
  }

  /** Whether a cell with this text, in any letter case, is sure to stop its record from loading. */
  alwaysRejects(text: string): boolean {
    const { type, nulls, mayBeAbsent } = this.column;
    if (type === "string" || type === "json" || mayBeAbsent || text === "") return false;
    if (nulls?.some((marker) => marker.toLowerCase() === text.toLowerCase())) return false;
    return this.converter.convert(text, Origin.Cell, []) instanceof RecordError;
  }

  /** By default, spaces inside the quotes of a string are kept, since they were probably meant. */
  trims(origin: Origin): boolean {
    return this.column.trim ?? (origin === Origin.Cell || this.column.type !== "string");
  }

  meansMissing(text: string, origin: Origin): boolean {
    const { nulls, type } = this.column;
    return nulls ? nulls.includes(text) : text === "" && !(origin === Origin.JsonString && type === "string");
  }

  repairMessage(repair: Repair): AuditMessage {
    const { owner, column } = this;
    this.#repairMessages[repair] ??= new AuditMessage(
      "repaired",
      owner.spec.name,
      column.name,
      ...REPAIR_MESSAGES[repair],
    );
    return this.#repairMessages[repair];
  }

  /** `text` is the null marker that the record holds, or null if it holds nothing at all. */
  #readMissing(text: string | null): void {
    const { column, owner, mayBeMissingInDelete: unlessDelete } = this;
    if (this.buffer.optional) this.buffer.setNull(owner.nextRow - 1);
    if (column.drop.includes(text ?? "")) this.#recorder.drop(owner, column.name, text ?? "", unlessDelete);
    else if (!column.optional) this.report(this.#missing, text, unlessDelete);
  }

  #trim(text: string, origin: Origin): string {
    if (!this.trims(origin)) return text;
    let [start, end] = [0, text.length];
    while (start < end && isBlank(text.charCodeAt(start))) start++;
    while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
    return text.slice(start, end);
  }

  #store(value: Value): void {
    const { buffer } = this;
    const row = this.owner.nextRow - 1;
    if (this.marksDelete(value)) this.#recorder.isDelete = true;
    if (buffer instanceof TextColumn) buffer.set(row, buffer.internString(value as string));
    else if (buffer instanceof DoubleColumn) buffer.set(row, value as number);
    else buffer.setBig(row, value as bigint);
  }

  #wrongType(origin: Origin): RecordError {
    const { type } = this.column;
    const found =
      origin === Origin.JsonNumber ? "number" : origin === Origin.JsonBoolean ? "boolean" : "object or array";
    const isEpoch = origin === Origin.JsonNumber && type === "timestamp";
    let hint = isEpoch
      ? "Set format to epoch_seconds or epoch_millis."
      : "Give the column a type that fits, such as json.";
    if (origin === Origin.JsonSource) hint = "Reach into it with from or aliases, or give the column type json.";
    const message = `A JSON ${found}, where the column is of type ${type}. ${hint}`;
    return new RecordError("wrong_type", message, isEpoch ? "column.format" : "column.type");
  }
}
