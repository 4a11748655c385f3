/**
 * A checked contract, with shorthand expanded and every default filled in. It is plain data, so it can cross to a thread.
 * Values that a contract spells out (bounds, lists) stay as their text: a YAML number would pass through a float.
 */
export interface Contract {
  readonly dataset: string;
  readonly version: number;
  readonly revision: number;
  /** A pattern for keys below the input, such as `{day}/store_{store}.csv`. */
  readonly path: string | null;
  /** Null when each file's suffix decides. */
  readonly format: Format | null;
  /** The WHATWG name, as `TextDecoder` reports it. */
  readonly encoding: string;
  readonly maxBad: Budget;
  readonly minRecords: number;
  readonly allowEmpty: boolean;
  readonly unknownFields: "ignore" | "refuse" | "keep";
  /** Which deliveries count: all, the newest under each key, or the newest of all. */
  readonly delivery: "append" | "replace" | "snapshot";
  /** The column whose value, captured from a snapshot's name, says how new it is. Null when its time does. */
  readonly orderBy: Column | null;
  readonly limits: Limits;
  readonly csv: CsvOptions;
  readonly json: { readonly records: Place | null };
  /** A table comes after its parent and after the tables that it references. */
  readonly tables: readonly Table[];
}

export type Format = "csv" | "json" | "ndjson";

/** The most records that may be quarantined. A percentage is its decimal text, without the sign. */
export type Budget = { readonly count: number } | { readonly percent: string };

export interface Limits {
  readonly sourceBytes: number;
  readonly expansion: number;
  readonly recordBytes: number;
  readonly records: number | null;
  readonly rowsPerRecord: number;
  readonly depth: number;
  readonly fields: number;
  readonly timeMs: number;
}

export interface CsvOptions {
  /** Null when it is found with the header. */
  readonly delimiter: string | null;
  /** One ASCII character, or null when no character quotes. */
  readonly quote: string | null;
  /** One ASCII character that escapes inside quotes, or null when a quote is doubled. */
  readonly escape: string | null;
  readonly comment: string | null;
  readonly header: "find" | "exact" | "none";
  /** The source of a regular expression, for `wholeMatch`. */
  readonly footer: string | null;
  readonly trailingDelimiter: boolean;
  readonly shortRows: "refuse" | "pad";
  readonly embedded: readonly { readonly field: string; readonly header: string }[];
}

/** Where a value is in a record. */
export interface Place {
  /** As the contract spells it, which is what a CSV header is matched against. A list of keys is joined with dots. */
  readonly text: string;
  /** Object keys or array indexes, outermost first. Empty for `.`, the element itself. */
  readonly keys: readonly string[];
}

export interface Table {
  readonly name: string;
  /** Set for a table with one row per element of an array. */
  readonly nested: Nesting | null;
  /** The pattern of this table's file in a batch of parent and child files. */
  readonly file: string | null;
  /** For a nested table, its array may be missing; for a table with a file, the file may be. */
  readonly optional: boolean;
  /** Its own columns, without the lineage, inherited and position columns. */
  readonly columns: readonly Column[];
  /** Empty when it has no key. May name inherited and position columns. */
  readonly key: readonly string[];
  readonly onDuplicate: "quarantine" | "keep_first" | "keep_last";
  /** One entry per referenced table: `columns[i]` holds values of its `parentColumns[i]`, and has the same type. */
  readonly references: readonly Reference[];
}

export interface Nesting {
  readonly parent: string;
  readonly each: Place;
  /** Columns of the parent's rows: its own, those it inherits, or its position. */
  readonly inherit: readonly string[];
  readonly position: string | null;
}

export interface Reference {
  readonly table: string;
  readonly columns: readonly string[];
  readonly parentColumns: readonly string[];
}

export type ColumnType =
  "string" | "int32" | "int64" | "decimal" | "double" | "boolean" | "date" | "timestamp" | "json";

export type Rounding = "half_even" | "half_up" | "down";

/** Every column has every option; one that is not set, or does not fit the type, is null, false, 0 or empty. */
export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  readonly precision: number;
  readonly scale: number;
  /** `from`, then the aliases. Empty when the value comes from the file's name. */
  readonly places: readonly Place[];
  readonly fromPath: string | null;
  readonly optional: boolean;
  readonly mayBeAbsent: boolean;
  /** Null for the default: the empty text, except as a JSON string in a string column. */
  readonly nulls: readonly string[] | null;
  /** Like `min` and `max`, in plain form whatever the file's is: `12.5`, `true`, `2026-03-14`, `2026-03-14T09:00:00Z`. */
  readonly enum: readonly string[] | null;
  readonly min: string | null;
  readonly max: string | null;
  /** The source of a regular expression, for `wholeMatch`. */
  readonly pattern: string | null;
  readonly minLength: number | null;
  readonly maxLength: number | null;
  /** Any text: a value is dropped when it is spelt so, or equals one of these read in plain form. */
  readonly drop: readonly string[];
  readonly total: boolean;
  /** Both or neither is set. */
  readonly trueValues: readonly string[] | null;
  readonly falseValues: readonly string[] | null;
  /** `epoch_seconds`, `epoch_millis`, or a pattern for `parseDatePattern`. Null for ISO 8601. */
  readonly format: string | null;
  readonly timezone: string | null;
  readonly ambiguousTime: "earlier" | "later" | null;
  /** Null when the contract is silent. A `thousands` of `.` or `,` implies the other mark. */
  readonly decimalMark: "." | "," | null;
  readonly thousands: string | null;
  /** Null for the default: everywhere but in a string column's quoted cells and JSON strings. */
  readonly trim: boolean | null;
  readonly case: "upper" | "lower" | null;
  readonly round: Rounding | null;
}

/** Whether each load is a batch of files, one for each table that has a `file`, and not a single file. */
export function isBatched(contract: Pick<Contract, "tables">): boolean {
  return contract.tables.some(({ file }) => file !== null);
}
