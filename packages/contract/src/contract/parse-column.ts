// Builds one column, and checks that its options suit each other.
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Column, FieldPath } from "./column.ts";
import { withDefaults } from "./column-defaults.ts";
import { type ColumnDefaults, type ColumnOptions, columnSchema } from "./column-schema.ts";
import { reliesOnAbbreviation, timeInFormat } from "./date-pattern.ts";
import { parseFieldPath } from "./field-schemas.ts";
import { isInWrongCase, parseLiteral } from "./literals.ts";
import { REASONS_FIELD } from "./output-columns.ts";

/** The top-level settings that every column depends on. */
export interface ColumnContext {
  readonly defaults: ColumnDefaults;
  /** The names that the contract's `path` captures. */
  readonly captures: readonly string[];
}

export function parseColumn(name: string, setting: Setting, context: ColumnContext): Column {
  const options = withDefaults(setting, setting.parse(columnSchema), context.defaults);
  const column = toColumn(name, options);
  checkValueSource(setting, options, context.captures);
  checkParsingOptions(setting, options, column);
  checkAllowedValues(setting, column);
  checkFilters(setting, column);
  return column;
}

export function toColumn(name: string, options: ColumnOptions): Column {
  const { type, thousands } = options;
  const isInRecord = options.from_path === undefined && options.from_document === undefined;
  return {
    name,
    type,
    precision: type === "decimal" ? (options.precision ?? 18) : 0,
    scale: options.scale ?? 0,
    fieldPaths: isInRecord ? [options.from ?? parseFieldPath(name), ...(options.aliases ?? [])] : [],
    fromPath: options.from_path ?? null,
    fromDocument: options.from_document ?? null,
    at: options.at ?? null,
    optional: options.optional ?? false,
    mayBeAbsent: options.may_be_absent ?? false,
    nulls: nullMarkers(options),
    enum: options.enum ?? null,
    min: options.min ?? null,
    max: options.max ?? null,
    pattern: options.pattern ?? null,
    minLength: options.min_length ?? null,
    maxLength: options.max_length ?? null,
    drop: options.drop ?? [],
    only: options.only ?? null,
    total: options.total ?? false,
    trueValues: options.true_values ?? null,
    falseValues: options.false_values ?? null,
    formats: [...new Set(options.format ?? (type === "date" || type === "timestamp" ? ["iso"] : []))],
    yearsFrom: options.years_from ?? 1969,
    timezone: options.timezone ?? null,
    ambiguousTime: options.ambiguous_time ?? null,
    decimalMark: options.decimal_mark ?? (thousands === "." ? "," : thousands === "," ? "." : null),
    thousands: thousands ?? null,
    units: options.unit?.toSorted((a, b) => b.length - a.length) ?? [],
    negative: options.negative ?? [],
    impliedDecimals: options.implied_decimals ?? 0,
    exponents: options.exponents ?? false,
    nonFinite: options.non_finite ?? false,
    coerce: options.coerce ?? null,
    excelText: options.excel_text ?? false,
    trim: options.trim ?? null,
    case: options.case ?? null,
    round: options.round ?? null,
  };
}

/** Checks a path that starts at the record itself, and not at an element of one of its arrays. */
export function checkRecordField(setting: Setting, { keys }: FieldPath): void {
  if (keys.length === 0) setting.fail('"." is an element of an array: it needs parent and each');
  if (keys[0] === REASONS_FIELD) setting.fail(`the field ${REASONS_FIELD} is reserved`);
}

/** A boolean's `true_values` and `false_values` are never null markers. That lets an empty cell mean false. */
function nullMarkers({ nulls, true_values = [], false_values = [] }: ColumnOptions): readonly string[] | null {
  const booleanValues = [...true_values, ...false_values];
  if (nulls === undefined) return booleanValues.includes("") ? [] : null;
  return nulls.filter((text) => !booleanValues.includes(text));
}

function checkValueSource(setting: Setting, options: ColumnOptions, captures: readonly string[]): void {
  if (options.may_be_absent && !options.optional) {
    setting.at("may_be_absent").fail("an absent column is loaded as null, so it needs optional: true");
  }
  const otherSource =
    options.from_document && (["from", "aliases", "from_path", "at"] as const).find((key) => options[key]);
  if (otherSource) setting.at(otherSource).fail("a column with from_document is read from that one place");
  const capture = options.from_path;
  if (capture === undefined) return;
  const conflict = (["from", "aliases", "at", "may_be_absent", "excel_text"] as const).find(
    (option) => options[option],
  );
  if (conflict) setting.at(conflict).fail("a column with from_path is not read from the file's content");
  if (!captures.includes(capture)) {
    const advice = captures.length ? suggestChoices(capture, captures) : `Add one, such as path: "{${capture}}/*.csv"`;
    setting.at("from_path").fail(`the contract has no path that captures {${capture}}. ${advice}`);
  }
}

function checkParsingOptions(setting: Setting, options: ColumnOptions, column: Column): void {
  const { type, precision, scale, formats, trueValues, falseValues } = column;
  if (type === "decimal" && options.scale === undefined) {
    setting.fail("a decimal needs its scale, the digits after the point: { type: decimal, scale: 2 }");
  }
  if (scale > precision) setting.at("scale").fail(`cannot be more than the precision, ${precision}`);
  if (column.thousands !== null && column.thousands === column.decimalMark) {
    setting.at("thousands").fail("cannot be the same as decimal_mark");
  }
  if (type === "date" && formats.some(timeInFormat)) {
    setting.at("format").fail("this format has a time, which a date would lose: make the column a timestamp");
  }
  if (column.timezone === null && formats.some(reliesOnAbbreviation)) {
    setting.at("format").fail("z needs a timezone, since an abbreviation such as CST stands for several zones");
  }
  if ([/^cr\.?$/i, /^d[rb]\.?$/i].every((side) => column.units.some((unit) => side.test(unit)))) {
    setting.at("unit").fail("credit and debit have opposite signs, so they are not spellings of one unit");
  }
  if (column.ambiguousTime !== null && column.timezone === null) setting.at("ambiguous_time").fail("needs a timezone");
  if ((trueValues === null) !== (falseValues === null)) setting.fail("give both true_values and false_values");
  const both = trueValues?.find((text) => falseValues?.includes(text));
  if (both !== undefined) setting.at("false_values").fail(`"${both}" cannot be both true and false`);
}

function checkAllowedValues(setting: Setting, column: Column): void {
  const [min, max] = (["min", "max"] as const).map((bound) => {
    const text = column[bound];
    return text === null ? undefined : setting.at(bound).check(() => parseLiteral(column, text));
  });
  if (min !== undefined && max !== undefined && min > max) setting.at("min").fail(`is above max, ${column.max}`);
  if ((column.minLength ?? 0) > (column.maxLength ?? Infinity)) {
    setting.at("min_length").fail(`is above max_length, ${column.maxLength}`);
  }
  for (const [index, text] of (column.enum ?? []).entries()) {
    const item = setting.at("enum", index);
    item.check(() => parseLiteral(column, text));
    if (isInWrongCase(column, text)) {
      item.fail(`"${text}" can never match, because values are changed to ${column.case} case first`);
    }
  }
}

/** An entry of `drop` or `only` is matched both as raw text and as a literal, so those must not be two numbers. */
function checkFilters(setting: Setting, column: Column): void {
  for (const option of ["drop", "only"] as const) {
    for (const text of column[option] ?? []) {
      const refuse = (advice: string): never => setting.at(option).fail(`${text} is ambiguous: ${advice}`);
      if (column.thousands === "." && /^[+-]?[1-9]\d{0,2}\.\d{3}$/.test(text)) {
        refuse(`write ${text.replace(".", "")}, or ${text}0 for a fraction`);
      }
      if (column.impliedDecimals > 0 && /^[+-]?[1-9]\d*$/.test(text)) {
        refuse(`write ${text}.0, or ${text.replace(/\d/, "0$&")} for the file's digits with their implied decimals`);
      }
    }
  }
}
