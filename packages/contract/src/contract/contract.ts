import type { Check } from "./check.ts";
import type { Column, FieldPath } from "./column.ts";
import type { CsvOptions } from "./csv-options.ts";
import type { Limits } from "./limits.ts";

/**
 * A validated contract, with shorthand expanded and defaults filled in. It is plain data, so a thread can receive it.
 * Literal values, such as bounds and enums, stay as text, because a YAML number is a float and could lose digits.
 */
export interface Contract {
  readonly dataset: string;
  readonly version: number;
  readonly revision: number;
  /** A pattern for keys below the input, such as `{day}/store_{store}.csv`. */
  readonly path: string | null;
  /** Empty when the contract gives no `format`. `formatOf` says in which format a file is read. */
  readonly formats: readonly Format[];
  /** Null unless zips are read. `members` is null unless patterns choose among their members. */
  readonly zip: { readonly members: readonly string[] | null } | null;
  /** The WHATWG name, as `TextDecoder` reports it. */
  readonly encoding: string;
  readonly maxBad: Budget;
  readonly minRecords: number;
  readonly allowEmpty: boolean;
  readonly unknownFields: "ignore" | "refuse" | "keep";
  /** Which deliveries are current: all, the newest under each key, or the newest overall. Null if not stated. */
  readonly delivery: "append" | "replace" | "snapshot" | "merge" | null;
  /** The column, captured from the file's name, that orders snapshots. Null when their modification times do. */
  readonly orderBy: Column | null;
  /** Set by `order_by: arrival` under `snapshot`, and then `orderBy` is null. */
  readonly ordersByArrival: boolean;
  /** Set under `delivery: merge`, which keeps deliveries as `append` does, and then picks one record for each key. */
  readonly merge: Merge | null;
  /** The captures of `path` that files must share to replace each other. Empty when they must share their whole key. */
  readonly replaceBy: readonly string[];
  readonly limits: Limits;
  /** The limits for a source that has loaded before, perhaps under the higher defaults of an earlier release. */
  readonly limitsOnceLoaded: Limits;
  readonly csv: CsvOptions;
  readonly json: JsonOptions;
  /** `sheet` is null when the header chooses it. */
  readonly xlsx: { readonly sheet: string | null };
  /** A table comes after its parent and after the tables that it references. */
  readonly tables: readonly Table[];
}

export interface JsonOptions {
  /** Where the array of records is in a document that is an object. Null when such a document is one record. */
  readonly records: FieldPath | null;
  /** Whether a JSON or NDJSON file is any number of documents, one after another. */
  readonly stream: boolean;
  /** Whether a bare `NaN`, `Infinity` or `-Infinity` is read as that text. */
  readonly nonFinite: boolean;
}

/** The key is the first table's. That table has no `file`, all others are nested in it, and no key column is optional. */
export interface Merge {
  /** The required column of the first table whose greatest value wins. Null for `arrival`. */
  readonly orderBy: Column | null;
  /** A record that matches any of these is a delete. A null matches none. */
  readonly deleteWhen: readonly DeleteRule[];
}

export interface DeleteRule {
  /** A column of the first table, outside its key. */
  readonly column: Column;
  /** Each has one spelling, which SQL can cast to the column's type: `-12.50`, `true`, `2026-03-14T09:00:00.000000Z`. */
  readonly values: readonly string[];
}

export interface ContractFile {
  readonly contract: Contract;
  /** The original YAML, from which `parseContract` gives the same contract again. */
  readonly text: string;
  /** The fingerprint, which ignores comments and layout, and is the same in every release. */
  readonly sha256: string;
  /** The file that it was read from. A registered contract has none. */
  readonly path?: string;
}

export const FORMAT_NAMES = ["csv", "json", "ndjson", "fixed", "xlsx", "parquet"] as const;

export type Format = (typeof FORMAT_NAMES)[number];

/** How many bad records a file may have and still load. A percentage is decimal text without the `%`. */
export type Budget = { readonly count: number } | { readonly percent: string };

export interface Table {
  readonly name: string;
  /** Set for a table with one row per element of an array. */
  readonly nested: Nesting | null;
  /** The pattern of this table's file in a batch of parent and child files. */
  readonly file: string | null;
  /** Whether the table's array, or its file in a batch, may be missing. */
  readonly optional: boolean;
  /** Only the declared columns. `outputColumns` adds the lineage, inherited, position and `_extra` columns. */
  readonly columns: readonly Column[];
  /** Empty when the table has no key. It can name inherited and position columns. */
  readonly key: readonly string[];
  readonly onDuplicate: "quarantine" | "keep_first" | "keep_last";
  /** One entry per referenced table: `columns[i]` holds values of its `parentColumns[i]`, and has the same type. */
  readonly references: readonly Reference[];
  /** Empty when the published table has no partitions. */
  readonly partitionBy: readonly Partition[];
  readonly checks: readonly Check[];
  /** No row is in more than one. */
  readonly variants: readonly Variant[];
}

/** Where some of a table's columns and arrays are, in the rows that meet all of some conditions. */
export interface Variant {
  readonly when: readonly VariantCondition[];
  /** Copies of the columns that it moves, each with its one place. */
  readonly columns: readonly Column[];
  /** Copies of the nested tables whose arrays it moves. */
  readonly tables: readonly Table[];
}

export interface VariantCondition {
  /** The table that declares the column: the variant's own, or one that it is nested in. */
  readonly table: string;
  readonly column: string;
  /** Set if the table has no such column. It then says how to read that field of the record, which is not loaded. */
  readonly field: Column | null;
  /** The column must have one of these, which are given as written, and as the text of their stored values. */
  readonly literals: readonly string[];
  readonly values: readonly string[];
}

export interface Partition {
  /** The partition column: `source` itself, or the date column that `unit` adds, such as `created_at_day`. */
  readonly name: string;
  /** One of the table's inherited, position or declared columns. */
  readonly source: string;
  /** A month is given by its first day. Null when the source's own value is the partition. */
  readonly unit: "day" | "month" | null;
  /** Set only for a timestamp: the zone of its days, as ICU names it, such as `UTC`, `Europe/Rome` or `GMT+05:30`. */
  readonly timezone: string | null;
}

export interface Nesting {
  readonly parent: string;
  readonly each: FieldPath;
  /** Columns to copy from the parent. Each is one of the parent's declared, inherited or position columns. */
  readonly inherit: readonly string[];
  readonly position: string | null;
}

export interface Reference {
  readonly table: string;
  readonly columns: readonly string[];
  readonly parentColumns: readonly string[];
}

/** Whether each load is a batch of files, one for each table that has a `file`, and not a single file. */
export function isBatched(contract: Pick<Contract, "tables">): boolean {
  return contract.tables.some(({ file }) => file !== null);
}

/** In a batch, the name of the table whose file a table's rows come from. Null for any other contract. */
export function fileTableOf(contract: Pick<Contract, "tables">, { name, nested, file }: Table): string | null {
  if (!nested) return file === null ? null : name;
  return fileTableOf(contract, contract.tables.find((table) => table.name === nested.parent)!);
}

/** Every place of a table's column, or of a nested table's array: its own, and then those that variants give it. */
export function allPlaces({ variants }: Table, field: Column | Table): FieldPath[] {
  const copies = variants.flatMap<Column | Table>(({ columns, tables }) => ("nested" in field ? tables : columns));
  return [field, ...copies.filter(({ name }) => name === field.name)].flatMap((one) =>
    "nested" in one ? one.nested!.each : one.fieldPaths,
  );
}

/** The fields of a table's records that its variants test, and that none of its columns reads. */
export function testedFields({ name, variants }: Table): Column[] {
  const fields = variants.flatMap(({ when }) => when.flatMap(({ table, field }) => (table === name && field) || []));
  return [...new Map(fields.map((field) => [field.name, field])).values()];
}

/** Compiles a contract's regular expression to match a whole string, by code points. May throw a SyntaxError. */
export function fullMatchRegExp(source: string): RegExp {
  // Unicode mode rejects needless escapes such as `\-` and `\_`, which other engines read as the character itself.
  const portable = source.replace(/\\(.)/gs, (escape, character: string) =>
    /[ !"#%&',\-:;<=>@_`~]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escape,
  );
  // Compile it alone first: `a)|(b` is valid only once it is wrapped, and would then break out of the anchors.
  return new RegExp(`^(?:${new RegExp(portable, "u").source})$`, "u");
}
