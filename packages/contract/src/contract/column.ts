/** The location of a field within a record. */
export interface FieldPath {
  /** The path as written, which CSV headers are matched against. A list of keys is joined with dots. */
  readonly text: string;
  /** Object keys or array indexes, outermost first. Empty for `.`, which means the array element itself. */
  readonly keys: readonly string[];
}

/** The characters of a fixed-width line from `start` up to but not including `end`, counted from 0. */
export interface CharacterRange {
  readonly start: number;
  readonly end: number;
}

export type ColumnType =
  "string" | "int32" | "int64" | "decimal" | "double" | "boolean" | "date" | "timestamp" | "json";

export type Rounding = "half_even" | "half_up" | "down";

/** Every column has every option. One that is not set, or does not apply to the type, is null, false, 0 or empty. */
export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  readonly precision: number;
  readonly scale: number;
  /** `from`, then the aliases. Empty when the value comes from the file's name, or from the document. */
  readonly fieldPaths: readonly FieldPath[];
  readonly fromPath: string | null;
  /** A place in the JSON document, outside its records, whose value every record gets. */
  readonly fromDocument: FieldPath | null;
  /** Where the value is in a fixed-width line. */
  readonly at: CharacterRange | null;
  readonly optional: boolean;
  readonly mayBeAbsent: boolean;
  /** Null for the default, under which empty text is missing unless it is a JSON string in a string column. */
  readonly nulls: readonly string[] | null;
  /** These, `min` and `max` are literals like `12.5`, `true` or `2026-03-14T09:00:00Z`, whatever the file's format. */
  readonly enum: readonly string[] | null;
  readonly min: string | null;
  readonly max: string | null;
  /** The source of a regular expression, for `fullMatchRegExp`. */
  readonly pattern: string | null;
  readonly minLength: number | null;
  readonly maxLength: number | null;
  /** A record is dropped if its raw text is one of these, or if its value equals one of these parsed as a literal. */
  readonly drop: readonly string[];
  /** A record is dropped unless its value is one of these, which are matched as those of `drop` are. */
  readonly only: readonly string[] | null;
  readonly total: boolean;
  /** These two are either both set or both null. */
  readonly trueValues: readonly string[] | null;
  readonly falseValues: readonly string[] | null;
  /** Each is one of `NAMED_FORMATS`, or a pattern for `parseDatePattern`. A date or a timestamp has at least one. */
  readonly formats: readonly string[];
  /** The first year that `yy` can mean. Every column has one. */
  readonly yearsFrom: number;
  readonly timezone: string | null;
  readonly ambiguousTime: "earlier" | "later" | null;
  /** Null when the contract does not set it. A `thousands` of `.` or `,` implies the other mark. */
  readonly decimalMark: "." | "," | null;
  readonly thousands: string | null;
  /** The spellings of the one unit that may stand beside a number, longest first. */
  readonly units: readonly string[];
  /** The ways to write a negative number, besides a leading minus. */
  readonly negative: readonly ("parentheses" | "trailing")[];
  readonly impliedDecimals: number;
  readonly exponents: boolean;
  readonly nonFinite: boolean;
  /** Null for the default, under which a JSON string may hold a number or a boolean, but not the other way round. */
  readonly coerce: boolean | null;
  readonly excelText: boolean;
  /** Null for the default, which trims everything except a string column's quoted cells and JSON strings. */
  readonly trim: boolean | null;
  readonly case: "upper" | "lower" | null;
  readonly round: Rounding | null;
}
