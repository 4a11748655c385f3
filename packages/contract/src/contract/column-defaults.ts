// Says which options suit which types, and applies a contract's `defaults` to a column.
import type { Setting } from "../yaml/setting.ts";
import type { ColumnType } from "./column.ts";
import type { ColumnDefaults, ColumnOptions } from "./column-schema.ts";
import { timeInFormat } from "./date-pattern.ts";
import { isLiteralOf } from "./literals.ts";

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
  only: SCALARS,
  total: EXACT_NUMBERS,
  true_values: ["boolean"],
  false_values: ["boolean"],
  format: ["date", "timestamp"],
  years_from: ["date", "timestamp"],
  timezone: ["timestamp"],
  ambiguous_time: ["timestamp"],
  decimal_mark: NUMBERS,
  thousands: NUMBERS,
  unit: NUMBERS,
  negative: NUMBERS,
  implied_decimals: ["decimal", "double"],
  exponents: [...EXACT_NUMBERS, "timestamp"],
  non_finite: ["double"],
  coerce: ["string", ...NUMBERS, "boolean"],
  excel_text: SCALARS,
  trim: ALL,
  case: ["string"],
  round: ["decimal", "timestamp"],
};

const OPTION_NAMES = Object.keys(OPTION_TYPES) as OptionName[];

/** Adds the defaults that apply to this column to its own options. Those must all apply to its type. */
export function withDefaults(setting: Setting, own: ColumnOptions, defaults: ColumnDefaults): ColumnOptions {
  const allowed = OPTION_NAMES.filter((option) => OPTION_TYPES[option].includes(own.type));
  const invalid = OPTION_NAMES.find((option) => own[option] !== undefined && !allowed.includes(option));
  if (invalid !== undefined) {
    const choices = `The choices for ${own.type} are ${allowed.join(", ")}.`;
    setting.at(invalid).fail(`this option is for ${OPTION_TYPES[invalid].join(", ")}, not ${own.type}. ${choices}`);
  }
  const format = defaults.format?.filter((one) => timeInFormat(one) !== (own.type !== "timestamp"));
  const suited = { ...defaults, format: format?.length ? format : undefined };
  const used = allowed.filter((option) => suited[option] !== undefined && isConsistent(option, suited, own));
  return { ...Object.fromEntries(used.map((option) => [option, suited[option]])), ...own };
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
    case "min":
    case "max":
    case "enum":
    case "only":
      return [defaults[option]!].flat().every((text) => isLiteralOf(literalType, text));
    case "may_be_absent":
      return (own.optional ?? defaults.optional ?? false) && own.from_path === undefined;
    case "excel_text":
      return own.from_path === undefined;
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
