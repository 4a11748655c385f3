// Builds one column: applies the contract's defaults, and checks that its options suit its type and each other.
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Column, ColumnType } from "./column.ts";
import { type ColumnDefaults, type ColumnOptions, columnSchema } from "./column-schema.ts";
import { hasTime } from "./date-pattern.ts";
import { parseFieldPath } from "./field-schemas.ts";
import { isLiteralOf, parseLiteral } from "./literals.ts";

type OptionName = keyof ColumnDefaults;

const EXACT_NUMBERS: readonly ColumnType[] = ["int32", "int64", "decimal"];
const NUMBERS: readonly ColumnType[] = [...EXACT_NUMBERS, "double"];
const ORDERED: readonly ColumnType[] = [...NUMBERS, "date", "timestamp"];
const SCALARS: readonly ColumnType[] = ["string", ...ORDERED, "boolean"];
const ALL: readonly ColumnType[] = [...SCALARS, "json"];

/** The column types that each option applies to. */
const OPTION_TYPES: Readonly<Record<OptionName, readonly ColumnType[]>> = {
  precision: ["decimal"],
  scale: ["decimal"],
  optional: ALL,
  may_be_absent: ALL,
  nulls: ALL,
  enum: SCALARS,
  pattern: ["string"],
  min: ORDERED,
  max: ORDERED,
  min_length: ["string"],
  max_length: ["string"],
  drop: SCALARS,
  total: EXACT_NUMBERS,
  true_values: ["boolean"],
  false_values: ["boolean"],
  format: ["date", "timestamp"],
  timezone: ["timestamp"],
  ambiguous_time: ["timestamp"],
  decimal_mark: NUMBERS,
  thousands: NUMBERS,
  trim: ALL,
  case: ["string"],
  round: ["decimal", "timestamp"],
};

const OPTION_NAMES = Object.keys(OPTION_TYPES) as OptionName[];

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
  return column;
}

/** Adds the defaults that apply to this column to its own options. Those must all apply to its type. */
function withDefaults(setting: Setting, own: ColumnOptions, defaults: ColumnDefaults): ColumnOptions {
  const allowed = OPTION_NAMES.filter((option) => OPTION_TYPES[option].includes(own.type));
  const invalid = OPTION_NAMES.find((option) => own[option] !== undefined && !allowed.includes(option));
  if (invalid !== undefined) {
    const choices = `The choices for ${own.type} are ${allowed.join(", ")}.`;
    setting.at(invalid).fail(`this option is for ${OPTION_TYPES[invalid].join(", ")}, not ${own.type}. ${choices}`);
  }
  const used = allowed.filter((option) => defaults[option] !== undefined && isConsistent(option, defaults, own));
  return { ...Object.fromEntries(used.map((option) => [option, defaults[option]])), ...own };
}

/** Refuses a default `min` or `max` that is valid for no type, because every column would silently ignore it. */
export function checkDefaultBounds(setting: Setting, defaults: ColumnDefaults): void {
  for (const bound of ["min", "max"] as const) {
    const text = defaults[bound];
    if (text !== undefined && !ORDERED.some((type) => isLiteralOf(type, text))) {
      setting.at(bound).fail("write a bound like -1200.5, 2026-03-14 or 2026-03-14T09:00:00Z");
    }
  }
}

/** Whether a default that applies to the column's type is also consistent with the column's other options. */
function isConsistent(option: OptionName, defaults: ColumnDefaults, own: ColumnOptions): boolean {
  const literalType = NUMBERS.includes(own.type) ? "double" : own.type;
  switch (option) {
    case "format":
      return hasTime(defaults.format!) === (own.type === "timestamp");
    case "min":
    case "max":
    case "enum":
      return [defaults[option]!].flat().every((text) => isLiteralOf(literalType, text));
    case "may_be_absent":
      return (own.optional ?? defaults.optional ?? false) && own.from_path === undefined;
    case "ambiguous_time":
      return (own.timezone ?? defaults.timezone) !== undefined;
    case "thousands":
      return defaults.thousands !== own.decimal_mark;
    case "decimal_mark":
      return defaults.decimal_mark !== own.thousands;
    default:
      return true;
  }
}

function toColumn(name: string, options: ColumnOptions): Column {
  const { type, thousands } = options;
  return {
    name,
    type,
    precision: type === "decimal" ? (options.precision ?? 18) : 0,
    scale: options.scale ?? 0,
    fieldPaths:
      options.from_path === undefined ? [options.from ?? parseFieldPath(name), ...(options.aliases ?? [])] : [],
    fromPath: options.from_path ?? null,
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
    total: options.total ?? false,
    trueValues: options.true_values ?? null,
    falseValues: options.false_values ?? null,
    format: options.format ?? null,
    timezone: options.timezone ?? null,
    ambiguousTime: options.ambiguous_time ?? null,
    decimalMark: options.decimal_mark ?? (thousands === "." ? "," : thousands === "," ? "." : null),
    thousands: thousands ?? null,
    trim: options.trim ?? null,
    case: options.case ?? null,
    round: options.round ?? null,
  };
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
  const capture = options.from_path;
  if (capture === undefined) return;
  const conflict = (["from", "aliases", "may_be_absent"] as const).find((option) => options[option]);
  if (conflict) setting.at(conflict).fail("a column with from_path is not read from the file's content");
  if (!captures.includes(capture)) {
    const advice = captures.length ? suggestChoices(capture, captures) : `Add one, such as path: "{${capture}}/*.csv"`;
    setting.at("from_path").fail(`the contract has no path that captures {${capture}}. ${advice}`);
  }
}

function checkParsingOptions(setting: Setting, options: ColumnOptions, column: Column): void {
  const { type, precision, scale, format, trueValues, falseValues } = column;
  if (type === "decimal" && options.scale === undefined) {
    setting.fail("a decimal needs its scale, the digits after the point: { type: decimal, scale: 2 }");
  }
  if (scale > precision) setting.at("scale").fail(`cannot be more than the precision, ${precision}`);
  if (column.thousands !== null && column.thousands === column.decimalMark) {
    setting.at("thousands").fail("cannot be the same as decimal_mark");
  }
  if (type === "date" && format !== null && hasTime(format)) {
    setting.at("format").fail("this format has a time, which a date would lose: make the column a timestamp");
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
  // An entry of `drop` is matched both as raw text and as a literal, so `1.000` would drop both 1000 and 1.
  const drop = column.thousands === "." && column.drop.find((text) => /^[+-]?[1-9]\d{0,2}\.\d{3}$/.test(text));
  if (drop) setting.at("drop").fail(`${drop} is ambiguous: write ${drop.replace(".", "")}, or ${drop}0 for a fraction`);
  for (const [index, text] of (column.enum ?? []).entries()) {
    const item = setting.at("enum", index);
    item.check(() => parseLiteral(column, text));
    if (column.case !== null && text !== (column.case === "upper" ? text.toUpperCase() : text.toLowerCase())) {
      item.fail(`"${text}" can never match, because values are changed to ${column.case} case first`);
    }
  }
}
