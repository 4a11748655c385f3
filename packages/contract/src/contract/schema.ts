// The keys of a contract and the form of each value. Rules that involve several keys are in the `parse-*.ts` files.
import * as z from "zod";
import { parseBudget, parseDuration, parseSize } from "../quantities.ts";
import { createDecoder } from "../text-decoder.ts";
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
  oneOrList,
  optional,
  parsedWith,
  rawScalar,
  strictMap,
} from "../yaml/schema-builders.ts";
import { columnSchema, defaults } from "./column-schema.ts";
import { FORMAT_NAMES } from "./contract.ts";
import { csv } from "./csv-schema.ts";
import { fieldPath, STRING_OR_INTEGER } from "./field-schemas.ts";
import { captureNames } from "./file-names.ts";

/** The name of a dataset or a table. */
export const identifier = nonEmptyText.regex(
  /^[a-z][a-z0-9_]{0,99}$/,
  "a name starts with a lower-case letter, followed by up to 99 lower-case letters, digits or _",
);
const columnName = nonEmptyText.meta(STRING_OR_INTEGER);
const pathPattern = checkedWith(captureNames);

const encoding = parsedWith((label) => {
  try {
    return createDecoder(label).encoding;
  } catch {
    return refuse(`"${label}" is not a WHATWG encoding label, such as utf-8, utf-16le, windows-1252 or shift_jis`);
  }
});

const duplicatePolicy = oneOf("quarantine", "keep_first", "keep_last");

export const whenValues = oneOrList(rawScalar, 1);

const variant = strictMap({
  when: mapOf(whenValues).describe("The value, or list of values, that each of some columns must have."),
  from: mapOf(fieldPath).describe(
    "The place of each column, or nested table's array, that is elsewhere in such a row.",
  ),
});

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
  checks: optional(listOf(nonEmptyText), "Comparisons that each row must satisfy, such as total = sum(items.price)."),
  variants: optional(listOf(variant), "Where the columns are in rows that have certain values, such as a version."),
});

const sourceSize = parsedWith(parseSize, STRING_OR_INTEGER);
const recordSize = atMost(parseSize, "256MB", STRING_OR_INTEGER);

const limits = strictMap({
  source_bytes: optional(sourceSize, "The maximum size of a file after decompression. Default: 100GB."),
  expansion: optional(integer(1), "The maximum compression ratio, once a file has expanded past 256MB. Default: 500."),
  record_bytes: optional(recordSize, "The maximum size of one record, up to 256MB. Default: 16MB."),
  records: optional(integer(1), "The maximum number of records in a file. Default: no limit."),
  rows_per_record: optional(integer(1), "The maximum rows from one record, over all tables. Default: 5000000."),
  // The fast path does not count values, and never takes a record with as many as the minimum.
  values_per_record: optional(
    integer(1_000_000),
    "The maximum rows times columns from one record, plus 10 for a repair and 50 for an error. Default: 10000000.",
  ),
  depth: optional(integer(1, 1000), "The maximum nesting depth of JSON. Default: 128."),
  fields: optional(integer(1), "The maximum number of cells in a row, or of keys in an object. Default: 10000."),
  members: optional(integer(1, 100_000), "The maximum number of files and folders in a zip. Default: 10000."),
  // Node's timers hold at most 2³¹ milliseconds, and fire at once if they are given more.
  time: optional(atMost(parseDuration, "24d"), "The maximum time to convert one source, up to 24d. Default: 6h."),
});

const json = strictMap({
  records: optional(fieldPath, "The path of the array of records inside a wrapper object."),
  stream: optional(boolean, "Read documents that follow one another, with any white space between them or none."),
  non_finite: optional(boolean, "Read a bare NaN, Infinity or -Infinity, as Python writes them, as that text."),
});

const memberPattern = checkedWith(
  (text) => captureNames(text).length > 0 && refuse("a member's name gives no captures. Write * in their place"),
);
const zip = z.union([
  boolean,
  strictMap({ members: oneOrList(memberPattern, 1).describe("Patterns for the members to read, such as *.csv.") }),
]);

const xlsx = strictMap({
  sheet: optional(nonEmptyText.meta(STRING_OR_INTEGER), "The sheet's name. Default: the only one that has the header."),
});

const budget = parsedWith(parseBudget, STRING_OR_INTEGER);

export const contractSchema = strictMap({
  dataset: identifier.describe("The dataset's name, which is also the name of its output folder."),
  version: integer(1, 999_999).describe("Raise this for a change that breaks readers. It starts a new output tree."),
  revision: optional(integer(0, 999_999), "Raise this for any change that does not need a new version. Default: 0."),
  path: optional(pathPattern, "A pattern for keys below the input, such as {day}/store_{store}.csv."),
  format: optional(
    oneOrList(oneOf(...FORMAT_NAMES), 1),
    "The format of every file, or a list among which its suffix chooses. Default: CSV or JSON, by its suffix.",
  ),
  zip: optional(zip, "Read each .zip as one load of its members: true, or { members: PATTERN } to choose them."),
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
  xlsx: optional(xlsx, "Where the table is in a workbook."),
  tables: mapOf(tableSchema, identifier).describe("The tables to write. The first has one row for each record."),
});

export type TableOptions = z.output<typeof tableSchema>;
export type ContractOptions = z.output<typeof contractSchema>;
