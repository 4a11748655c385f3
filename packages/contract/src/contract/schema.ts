// The keys of a contract and the form of each value. Rules that involve several keys are in the `parse-*.ts` files.
import { z } from "zod";
import { parseBudget, parseDuration, parseSize } from "../quantities.ts";
import { refuse } from "../usage-error.ts";
import {
  atMost,
  boolean,
  checkedWith,
  integer,
  listOf,
  mapOf,
  nonEmptyText,
  oneOf,
  optional,
  parsedWith,
  rawScalar,
  strictMap,
} from "../yaml/schema-builders.ts";
import { type FieldPath, fullMatchRegExp } from "./contract.ts";
import { hasTime } from "./date-pattern.ts";
import { captureNames } from "./file-names.ts";

const STRING_OR_INTEGER = { type: ["string", "integer"] };

/** The name of a dataset or a table. */
export const identifier = nonEmptyText.regex(
  /^[a-z][a-z0-9_]{0,99}$/,
  "a name starts with a lower-case letter, followed by up to 99 lower-case letters, digits or _",
);
const columnName = nonEmptyText.meta(STRING_OR_INTEGER);
const columnType = oneOf("string", "int32", "int64", "decimal", "double", "boolean", "date", "timestamp", "json");
const pathPattern = checkedWith(captureNames);

/** Splits a path at its dots. A name such as `Art.-Nr.` would have an empty part, so it is taken as a single key. */
export function parseFieldPath(text: string): FieldPath {
  const keys = text.split(".");
  return { text, keys: text === "." ? [] : keys.includes("") ? [text] : keys };
}

const fieldPath = z.union([
  parsedWith(parseFieldPath, STRING_OR_INTEGER),
  listOf(rawScalar, 1).transform((keys): FieldPath => ({ text: keys.join("."), keys })),
]);

const regularExpression = checkedWith((source) => {
  try {
    fullMatchRegExp(source);
  } catch (error) {
    refuse(`not a valid regular expression (JavaScript's syntax): ${(error as Error).message.split(": ").at(-1)}`);
  }
});

/** A cache, because `Intl` is slow to check a zone and a wide contract can name the same one thousands of times. */
const validTimeZones = new Set(["UTC"]);

const timeZone = checkedWith((zone) => {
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

const encoding = parsedWith((label) => {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return refuse(`"${label}" is not a WHATWG encoding label, such as utf-8, utf-16le, windows-1252 or shift_jis`);
  }
});

const thousandsSeparator = checkedWith((mark) => {
  if (!/^[^\p{L}\p{N}+\-\r\n]$/u.test(mark)) refuse("must be one character that is not a letter, a digit or a sign");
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
  total: optional(boolean, "Put the exact sum of the loaded values in the manifest."),
  true_values: optional(listOf(rawScalar, 1), "The strings that mean true. Requires false_values."),
  false_values: optional(listOf(rawScalar, 1), "The strings that mean false. Requires true_values."),
  format: optional(checkedWith(hasTime), "A Unicode pattern like dd/MM/yyyy HH:mm, or epoch_seconds or epoch_millis."),
  timezone: optional(timeZone, "The IANA time zone of timestamps that have no UTC offset."),
  ambiguous_time: optional(oneOf("earlier", "later"), "Which instant a repeated local time means when clocks go back."),
  decimal_mark: optional(oneOf(".", ","), "The decimal separator."),
  thousands: optional(thousandsSeparator, "The thousands separator. Removing it counts as a repair."),
  trim: optional(boolean, "Trim spaces and tabs. Default: true, except in a string column's quoted cells and JSON."),
  case: optional(oneOf("upper", "lower"), "Convert a string to upper or lower case. A change counts as a repair."),
  round: optional(rounding, "How to round digits beyond the scale or the microsecond. Rounding counts as a repair."),
};

const defaults = strictMap(sharedColumnOptions);

const columnLongForm = strictMap({
  type: columnType.describe("The column's data type."),
  from: optional(fieldPath, "The field to read: a header, a dotted path or a list of keys. Default: the column name."),
  aliases: optional(listOf(fieldPath), "Other headers or paths that may hold the value."),
  from_path: optional(nonEmptyText, "Take the value from this capture in the contract's path pattern."),
  ...sharedColumnOptions,
});

export const columnSchema = z.union([columnType.transform((type): ColumnOptions => ({ type })), columnLongForm]);

const duplicatePolicy = oneOf("quarantine", "keep_first", "keep_last");

export const tableSchema = strictMap({
  columns: mapOf(columnSchema).describe("The columns in order, each as name: type or name: { type, options }."),
  parent: optional(identifier, "The table whose rows contain this table's array."),
  each: optional(fieldPath, "The path of the array within a row of the parent. Each element becomes a row."),
  inherit: optional(listOf(columnName), "Columns of the parent to copy into each row."),
  position: optional(nonEmptyText, "The name of a column for the element's index in its array, starting at 1."),
  optional: optional(boolean, "Allow the table's array, or its file in a batch, to be missing."),
  key: optional(
    listOf(columnName, 1),
    "Columns that together must be unique within a file, or identify a row in a merge.",
  ),
  on_duplicate: optional(duplicatePolicy, "What to do with records that have the same key. Default: quarantine."),
  file: optional(pathPattern, "The pattern of this table's file in a batch, such as {batch}/orders.csv."),
  references: optional(mapOf(nonEmptyText), "Foreign keys to other files of the batch, each as column: table.column."),
  partition_by: optional(listOf(columnName, 1), "Splits the published table by columns, day(column) or month(column)."),
});

const sourceSize = parsedWith(parseSize, STRING_OR_INTEGER);
const recordSize = atMost(parseSize, "256MB", STRING_OR_INTEGER);

const limits = strictMap({
  source_bytes: optional(sourceSize, "The maximum size of a file after decompression. Default: 100GB."),
  expansion: optional(integer(1), "The maximum compression ratio, once a file has expanded past 256MB. Default: 500."),
  record_bytes: optional(recordSize, "The maximum size of one record, up to 256MB. Default: 64MB."),
  records: optional(integer(1), "The maximum number of records in a file. Default: no limit."),
  rows_per_record: optional(integer(1), "The maximum rows from one record, over all tables. Default: 5000000."),
  depth: optional(integer(1, 1000), "The maximum nesting depth of JSON. Default: 128."),
  fields: optional(integer(1), "The maximum number of cells in a row, or of keys in an object. Default: 10000."),
  // Node's timers hold at most 2³¹ milliseconds, and fire at once if they are given more.
  time: optional(atMost(parseDuration, "24d"), "The maximum time to convert one source, up to 24d. Default: 6h."),
});

const headerMode = oneOf("find", "exact", "none");

const csv = strictMap({
  delimiter: optional(nonEmptyText, "The field delimiter. Default: whichever of , ; tab and | splits the header."),
  quote: optional(rawScalar, 'The quote character, or "" if fields are never quoted. Default: the double quote.'),
  escape: optional(nonEmptyText, "The escape character inside quotes. Default: a quote is escaped by doubling it."),
  comment: optional(nonEmptyText, "Skip lines that start with this text."),
  header: optional(headerMode, "Search for the header (the default), require an exact match, or expect no header."),
  footer: optional(regularExpression, "A regex for the last line. A group (?<records>…) must equal the record count."),
  trailing_delimiter: optional(boolean, "Accept rows that end with an extra delimiter, which the header lacks."),
  short_rows: optional(oneOf("refuse", "pad"), "Refuse a short row, or pad it with empty fields as a repair."),
  embedded: optional(mapOf(nonEmptyText), "Cells that contain JSON, each as field name: header."),
});

const json = strictMap({ records: optional(fieldPath, "The path of the array of records inside a wrapper object.") });
const budget = parsedWith(parseBudget, STRING_OR_INTEGER);

export const contractSchema = strictMap({
  dataset: identifier.describe("The dataset's name, which is also the name of its output folder."),
  version: integer(1, 999_999).describe("Raise this for a change that breaks readers. It starts a new output tree."),
  revision: optional(integer(0, 999_999), "Raise this for any change that does not need a new version. Default: 0."),
  path: optional(pathPattern, "A pattern for keys below the input, such as {day}/store_{store}.csv."),
  format: optional(oneOf("csv", "json", "ndjson"), "The format of every file. Default: each file's suffix decides."),
  encoding: optional(encoding, "The text encoding, as a WHATWG label. Default: utf-8."),
  max_bad: optional(budget, "How many bad records a file may have and still load, such as 10 or 0.1%. Default: 0."),
  delivery: optional(
    oneOf("append", "replace", "snapshot", "merge"),
    "Which deliveries are current: all (append), each key's newest (replace) or the newest (snapshot, with order_by). " +
      "merge keeps them all, and the table has the newest record for each key of the first table. " +
      "Default: a file that grows replaces its earlier load, and one that changes otherwise is quarantined.",
  ),
  order_by: optional(
    columnName,
    "What is newest: arrival, a snapshot's from_path column, or a merge's required column.",
  ),
  delete_when: optional(mapOf(listOf(rawScalar, 1)), "In a merge, the values that mark a delete, as in { op: [D] }."),
  replace_by: optional(
    listOf(nonEmptyText, 1),
    "Under replace, the captures of path that files must share to replace each other.",
  ),
  min_records: optional(integer(0), "The fewest records a file must load. Default: 0, or 1 for replace and snapshot."),
  allow_empty: optional(boolean, "Load an empty file as zero rows."),
  unknown_fields: optional(oneOf("ignore", "refuse", "keep"), "What to do with unmapped fields. Default: ignore."),
  defaults: optional(defaults, "Default options for every column that they can apply to."),
  limits: optional(limits, "Resource limits. A file that exceeds one does not load."),
  csv: optional(csv, "The dialect and layout of CSV files."),
  json: optional(json, "The layout of JSON files."),
  tables: mapOf(tableSchema, identifier).describe("The tables to write. The first has one row for each record."),
});

export type ColumnDefaults = z.output<typeof defaults>;
export type ColumnOptions = z.output<typeof columnLongForm>;
export type TableOptions = z.output<typeof tableSchema>;
export type ContractOptions = z.output<typeof contractSchema>;
