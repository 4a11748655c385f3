// The options of a column and the form of each value. Rules that involve several of them are in `parse-column.ts`.
import * as z from "zod";
import { refuse } from "../usage-error.ts";
import {
  boolean,
  checkedWith,
  integer,
  listOf,
  nonEmptyText,
  oneOf,
  oneOrList,
  optional,
  rawScalar,
  strictMap,
} from "../yaml/schema-builders.ts";
import { timeInFormat } from "./date-pattern.ts";
import { characterRange, fieldPath, regularExpression } from "./field-schemas.ts";

const columnType = oneOf("string", "int32", "int64", "decimal", "double", "boolean", "date", "timestamp", "json");

/** A cache, because `Intl` is slow to check a zone and a wide contract can name the same one thousands of times. */
const validTimeZones = new Set(["UTC"]);

export const timeZone = checkedWith((zone) => {
  if (validTimeZones.has(zone)) return;
  const advice = "give an IANA name such as Europe/Berlin or America/New_York, or UTC";
  // Abbreviations are ambiguous, and `Intl` guesses: it takes BST for Bangladesh and IST for India.
  if (/^[a-z]{3}$/i.test(zone) && !/^(utc|gmt)$/i.test(zone)) refuse(`${zone} is an abbreviation: ${advice}`);
  try {
    new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions();
    validTimeZones.add(zone);
  } catch {
    refuse(`"${zone}" is not a time zone: ${advice}`);
  }
});

const thousandsSeparator = checkedWith((mark) => {
  if (!/^[^\p{L}\p{N}+\-\r\n]$/u.test(mark)) refuse("must be one character that is not a letter, a digit or a sign");
});

const unit = checkedWith((text) => {
  if (/^[\d\s+\-−().,]|[\s+\-−()]$/.test(text)) {
    refuse("cannot start with a digit or a decimal mark, or start or end with a space, a sign or a bracket");
  }
});

const rounding = oneOf("half_even", "half_up", "down");

/** The column options that can also be set under `defaults`. */
const sharedColumnOptions = {
  precision: optional(integer(1, 38), "The total number of digits in a decimal. Default: 18."),
  scale: optional(integer(0, 38), "The number of digits after a decimal's point."),
  optional: optional(boolean, "Load a missing value as null instead of quarantining its record."),
  may_be_absent: optional(boolean, "Accept a CSV file whose header lacks this optional column."),
  nulls: optional(listOf(rawScalar), 'The strings that mean a missing value. Default: [""].'),
  enum: optional(listOf(rawScalar, 1), "The only values allowed. Write numbers like 12.5 and dates in ISO 8601."),
  pattern: optional(regularExpression, "A regular expression that the whole string must match."),
  min: optional(rawScalar, "The smallest value allowed. Write numbers like 12.5 and dates in ISO 8601."),
  max: optional(rawScalar, "The largest value allowed. Write numbers like 12.5 and dates in ISO 8601."),
  min_length: optional(integer(0), "The minimum number of characters in a string."),
  max_length: optional(integer(0), "The maximum number of characters in a string."),
  drop: optional(listOf(rawScalar), "Filter out, and count, every record that has one of these values."),
  only: optional(listOf(rawScalar, 1), "Filter out, and count, every record that has any other value."),
  total: optional(boolean, "Put the exact sum of the loaded values in the manifest."),
  true_values: optional(listOf(rawScalar, 1), "The strings that mean true. Requires false_values."),
  false_values: optional(listOf(rawScalar, 1), "The strings that mean false. Requires true_values."),
  format: optional(
    oneOrList(checkedWith(timeInFormat), 1),
    "A Unicode pattern like dd/MM/yyyy HH:mm, iso, epoch_seconds, epoch_millis, epoch_micros or excel_serial, or a list.",
  ),
  years_from: optional(integer(1, 9900), "The first year that yy can mean. Default: 1969."),
  timezone: optional(timeZone, "The IANA time zone of timestamps that have no UTC offset."),
  ambiguous_time: optional(oneOf("earlier", "later"), "Which instant a repeated local time means when clocks go back."),
  decimal_mark: optional(oneOf(".", ","), "The decimal separator."),
  thousands: optional(thousandsSeparator, "The thousands separator. Removing it counts as a repair."),
  unit: optional(oneOrList(unit), "A unit that may stand before or after a number, or a list of its spellings."),
  negative: optional(oneOrList(oneOf("parentheses", "trailing")), "Read (30.25), 30.25- or both as negative."),
  implied_decimals: optional(integer(0, 18), "How many of the last digits are a fraction, with no mark before them."),
  exponents: optional(boolean, "Accept a number like 7.02608E+17 in CSV, which a spreadsheet may have shortened."),
  non_finite: optional(boolean, "Accept NaN, inf and Infinity, signed and in any letter case."),
  coerce: optional(boolean, "true: a string takes a JSON number or boolean. false: those refuse a JSON string."),
  excel_text: optional(boolean, 'Read ="00123" as 00123. That counts as a repair.'),
  trim: optional(boolean, "Trim spaces and tabs. Default: true, except in a string column's quoted cells and JSON."),
  case: optional(oneOf("upper", "lower"), "Convert a string to upper or lower case. A change counts as a repair."),
  round: optional(rounding, "How to round digits beyond the scale or the microsecond. Rounding counts as a repair."),
};

export const defaults = strictMap(sharedColumnOptions);

const columnLongForm = strictMap({
  type: columnType.describe("The column's data type."),
  from: optional(fieldPath, "The field to read: a header, a dotted path or a list of keys. Default: the column name."),
  aliases: optional(listOf(fieldPath), "Other headers or paths that may hold the value."),
  from_path: optional(nonEmptyText, "Take the value from this capture in the contract's path pattern."),
  from_document: optional(fieldPath, "Take the value from this place in the JSON document, outside json.records."),
  at: optional(characterRange, "The characters of a fixed-width line, counted from 1, as in 11-20, or one position."),
  ...sharedColumnOptions,
});

export const columnSchema = z.union([columnType.transform((type): ColumnOptions => ({ type })), columnLongForm]);

export type ColumnDefaults = z.output<typeof defaults>;
export type ColumnOptions = z.output<typeof columnLongForm>;
