import type { ColumnType } from "./column.ts";

export type Comparison = "=" | "!=" | "<" | "<=" | ">" | ">=";

/** A comparison that each row of a table must satisfy. Its names are resolved, and its types agree. */
export interface Check {
  /** As the contract writes it. */
  readonly text: string;
  readonly comparison: Comparison;
  readonly left: Expression;
  readonly right: Expression;
  /** The type of both sides. `decimal` stands for any integer or decimal. */
  readonly type: Exclude<ColumnType, "int32" | "int64" | "json">;
  /** The decimal places of both sides. */
  readonly scale: number;
}

/**
 * An expression over values as they are stored: a text, a double, or an integer, which is a decimal's unscaled digits,
 * days, microseconds, or 0 and 1. Scales are aligned by multiplying with constants, so all arithmetic is on integers.
 */
export type Expression =
  | { readonly kind: "constant"; readonly value: string }
  /** `table` is the check's own or, inside a sum or a count, the one that it runs over. */
  | { readonly kind: "column"; readonly table: string; readonly column: string }
  /** A double, taken as the fewest digits that mean it, and unscaled from this many decimal places. */
  | { readonly kind: "digits"; readonly of: Expression; readonly scale: number }
  | { readonly kind: "+" | "-" | "*"; readonly left: Expression; readonly right: Expression }
  /** Runs over the rows of `table` that are nested in the checked row, at any depth. Null values of `of` are left out. */
  | { readonly kind: "sum" | "count"; readonly table: string; readonly of: Expression };
