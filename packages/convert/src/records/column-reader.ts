import { type Column, isNeededByMerge, mayBeMissingInDelete } from "#contract";
import { type ColumnBuffer, DoubleColumn, TextColumn } from "#parquet";
import { Filter, Repair } from "../../kernel/codes.ts";
import { trimBlanks } from "../bytes.ts";
import { ValueRules } from "../checks/value-rules.ts";
import { RecordError } from "../errors.ts";
import { AuditMessage } from "../output/audit.ts";
import type { OutputTable } from "../output/table.ts";
import { type Converter, type FoundValue, Origin, type Value } from "../values/converter.ts";
import { unwrapExcelText, WRAPPED_FOR_EXCEL } from "../values/excel-text.ts";
import { converterFor } from "../values/index.ts";
import { hasAmbiguousDots } from "../values/number.ts";
import { accountingZero } from "../values/number-notation.ts";
import {
  EMPTY,
  MISSING,
  MISSING_IN_MERGE,
  OTHER_SHAPE,
  REPAIR_MESSAGES,
  TWO_VALUES,
  wrongType,
} from "./column-messages.ts";
import type { Recorder } from "./recorder.ts";
import { FILTER_MESSAGES } from "./verdict.ts";

/** What `evaluate` returns for a value whose record is filtered out, by `drop` or by `only`. */
export const DROPPED = Symbol("drop");
const NOT_KEPT = Symbol("only");

/** Reads one column's values in any format. The steps are: trim, unwrap, test for missing, convert, filter, check, store. */
export class ColumnReader {
  readonly column: Column;
  /** The table whose rows hold this column. */
  readonly owner: OutputTable;
  readonly buffer: ColumnBuffer;
  /** A format may extend it to values of its own, before any is read. */
  converter: Converter;
  readonly rules: ValueRules;
  /** Whether a dot before three digits could be a thousands separator. */
  readonly dotsAreAmbiguous: boolean;
  readonly mayBeMissingInDelete: boolean;
  /** Whether the column has several places. Its readers in all variants agree on that, as the kernel has one plan. */
  isAliased: boolean;
  /** The owner's `rowSerial` when one of the column's paths last held a value, ran into another shape, or was empty. */
  filledInRow = 0;
  blockedInRow = 0;
  #emptyInRow = 0;
  /** How that empty value was written. */
  #emptyText: string | null = null;
  readonly #recorder: Recorder;
  readonly #missing: RecordError;
  readonly #accountingZero: RegExp | null;
  /** Whether quotes alone tell an empty CSV cell from a missing one. */
  readonly #keepsQuotedEmpty: boolean;
  readonly #auditMessages: (AuditMessage | undefined)[] = [];

  /** `column` is the one that the contract has `declared`, with the notation of this file. */
  constructor(declared: Column, owner: OutputTable, recorder: Recorder, usesSemicolons: boolean, column = declared) {
    this.column = column;
    this.owner = owner;
    this.isAliased = column.fieldPaths.length > 1;
    this.#recorder = recorder;
    this.buffer = owner.buffer(column.name);
    this.dotsAreAmbiguous = hasAmbiguousDots(column, usesSemicolons);
    this.converter = converterFor(column, usesSemicolons);
    this.#accountingZero = accountingZero(column);
    const { contract } = recorder;
    const rule = owner.parent ? undefined : contract.merge?.deleteWhen.find((rule) => rule.column.name === column.name);
    const declaredConverter = column === declared ? this.converter : converterFor(declared, usesSemicolons);
    this.rules = new ValueRules(declared, declaredConverter, rule?.values ?? []);
    this.mayBeMissingInDelete = mayBeMissingInDelete(contract, owner.spec, column);
    this.#keepsQuotedEmpty =
      contract.csv.quotedEmpty === "text" && column.type === "string" && column.fromPath === null;
    this.#missing = isNeededByMerge(contract, owner.spec, column) ? MISSING_IN_MERGE : MISSING;
  }

  /** Takes what one of the column's paths holds. If it has several paths, the one with a scalar value is used. */
  offer(text: string, origin: Origin): void {
    const { rowSerial } = this.owner;
    if (this.isAliased) {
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
    const text = this.strip(original, origin);
    const repairs: Repair[] = [];
    if (this.meansMissing(text, origin)) this.#readMissing(text);
    else {
      const value = this.evaluate(text, origin, repairs);
      if (typeof value === "symbol")
        this.#recorder.verdict.filter(value === DROPPED ? "drop" : "only", this.owner, this.column.name, original);
      else if (value instanceof RecordError) this.report(value, original);
      else this.#store(value);
    }
    if (text !== original) {
      const trimmed = this.#trim(original, origin);
      if (trimmed !== original) repairs.push(Repair.Trim);
      if (this.#unwrap(trimmed) !== trimmed) repairs.push(Repair.ExcelText);
    }
    for (const repair of repairs) this.#recorder.repair(this.auditMessage(repair), original);
  }

  /** Stores a value, or else null, ahead of reading it. It reports nothing, and the column does not count as filled. */
  preview(found: FoundValue | undefined): void {
    const value =
      found && this.converter.accepts(found[1]) && this.converter.convert(this.strip(...found), found[1], []);
    if (value === undefined || value === false || value instanceof RecordError)
      this.buffer.setNull(this.owner.nextRow - 1);
    else this.#store(value);
  }

  /** Converts and checks a text that is trimmed and not missing. It adds any repairs that it makes to `repairs`. */
  evaluate(text: string, origin: Origin, repairs: Repair[]): Value | RecordError | typeof DROPPED | typeof NOT_KEPT {
    const { converter, rules } = this;
    if (this.column.drop.includes(text)) return DROPPED;
    const value = converter.accepts(origin) ? converter.convert(text, origin, repairs) : wrongType(this.column, origin);
    if (!(value instanceof RecordError)) {
      if (rules.dropped.has(value)) return DROPPED;
      if (rules.kept?.has(value) === false) return NOT_KEPT;
    }
    const result = value instanceof RecordError ? (text === "" ? EMPTY : value) : (rules.check(value) ?? value);
    const isWrapped = result instanceof RecordError && !this.column.excelText && unwrapExcelText(text) !== null;
    return isWrapped ? WRAPPED_FOR_EXCEL : result;
  }

  marksDelete(value: Value): boolean {
    return this.rules.deleteMarkers.size > 0 && this.rules.deleteMarkers.has(value);
  }

  /** Notes that one of the column's paths holds no value. Another path still may. */
  noteEmpty(text: string | null): void {
    this.#emptyInRow = this.owner.rowSerial;
    this.#emptyText = text && this.strip(text, Origin.Cell);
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
    this.#recorder.verdict.report(
      this.owner,
      this.column.name,
      error,
      value,
      this.column.fieldPaths[0]?.text,
      unlessDelete,
    );
  }

  holdsValue(text: string, origin: Origin): boolean {
    return !this.meansMissing(this.strip(text, origin), origin);
  }

  /** Returns the text that the converter is given. */
  strip(text: string, origin: Origin): string {
    const bare = this.#unwrap(this.#trim(text, origin));
    return bare !== text && this.#accountingZero?.test(text) && !this.meansMissing(bare, origin) ? "0" : bare;
  }

  /** Whether a cell with this text, in any letter case, is sure to make its record bad. */
  alwaysRejects(text: string): boolean {
    const { type, nulls, drop, mayBeAbsent } = this.column;
    if (type === "string" || type === "json" || mayBeAbsent || text === "") return false;
    if ([...(nulls ?? []), ...drop].some((marker) => marker.toLowerCase() === text.toLowerCase())) return false;
    return this.converter.convert(this.#unwrap(text), Origin.Cell, []) instanceof RecordError;
  }

  /** By default, spaces inside the quotes of a string are kept, since they were probably meant. */
  trims(origin: Origin): boolean {
    return this.column.trim ?? (origin === Origin.Cell || this.column.type !== "string");
  }

  meansMissing(text: string, origin: Origin): boolean {
    const { nulls, type } = this.column;
    if (text === "" && this.#keepsQuotedEmpty && origin <= Origin.QuotedCell) return origin === Origin.Cell;
    return nulls ? nulls.includes(text) : text === "" && !(origin === Origin.JsonString && type === "string");
  }

  auditMessage(reason: Repair | Filter): AuditMessage {
    const { owner, column } = this;
    const code = reason === Filter.Drop ? "drop" : "only";
    this.#auditMessages[reason] ??=
      reason === Filter.Drop || reason === Filter.Only
        ? new AuditMessage("filtered", owner.spec.name, column.name, code, FILTER_MESSAGES[code])
        : new AuditMessage(
            "repaired",
            owner.spec.name,
            reason === Repair.LongRow ? null : column.name,
            ...REPAIR_MESSAGES[reason],
          );
    return this.#auditMessages[reason];
  }

  /** `text` is the null marker that the record holds, or null if it holds nothing at all. */
  #readMissing(text: string | null): void {
    const { column, owner, mayBeMissingInDelete: unlessDelete } = this;
    if (this.buffer.optional) this.buffer.setNull(owner.nextRow - 1);
    if (column.drop.includes(text ?? ""))
      this.#recorder.verdict.filter("drop", owner, column.name, text ?? "", unlessDelete);
    else if (!column.optional) this.report(this.#missing, text, unlessDelete);
    else if (column.only?.some((kept) => kept === "" || kept === text) === false) {
      this.#recorder.verdict.filter("only", owner, column.name, text ?? "", unlessDelete);
    }
  }

  /** The formula's quotes protect a string's spaces, as a cell's quotes do. */
  #unwrap(text: string): string {
    const inner = this.column.excelText ? unwrapExcelText(text) : null;
    return inner === null ? text : this.#trim(inner, Origin.QuotedCell);
  }

  #trim(text: string, origin: Origin): string {
    return this.trims(origin) ? trimBlanks(text) : text;
  }

  #store(value: Value): void {
    const { buffer } = this;
    const row = this.owner.nextRow - 1;
    if (this.marksDelete(value)) this.#recorder.verdict.isDelete = true;
    if (buffer instanceof TextColumn) buffer.set(row, buffer.internString(value as string));
    else if (buffer instanceof DoubleColumn) buffer.set(row, value as number);
    else buffer.setBig(row, value as bigint);
  }
}
