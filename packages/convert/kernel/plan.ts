// The plan: a contract as plain structs and linked lists, which the host builds once for each file.

import { CompareAs, ParserKind, DatePart, FormatKind } from "./codes";

/** The address of one column's values in a batch: 8 bytes per row, followed by one byte per row that is 1 for null. */
export type StagingArea = usize;

/** This bit is set in a table's `serial` during a probe for its variant, so what the probe fills does not count. */
export const PROBING: u64 = u64(1) << 63;

@unmanaged
export class TablePlan {
  parent: TablePlan | null = null;
  nextTable: TablePlan | null = null;
  optional: bool = false;
  recordNumbers: StagingArea = 0;
  positions: StagingArea = 0;
  /** The address of an array that holds each row's parent row. */
  parentRows: usize = 0;
  columns: ColumnPlan | null = null;
  inherited: InheritedColumn | null = null;
  children: TablePlan | null = null;
  nextChild: TablePlan | null = null;
  /** The columns that the `when` of some variant tests, and the conditions of the table's own variants. */
  selectors: ColumnRef | null = null;
  conditions: VariantCondition | null = null;
  /** The number of its columns and child tables. A row is complete when `filled` reaches it. */
  fieldCount: i32 = 0;

  /** `rows` counts the rows of accepted records, and `next` is one past the row being filled. */
  rows: i32 = 0;
  next: i32 = 0;
  /** A serial number for the current row. Comparing it with `filledSerial` shows if a column is set in this row. */
  serial: u64 = 0;
  filled: i32 = 0;
  /** True if a field's path in this row met the wrong kind of value, such as a string where an object should be. */
  pathBlocked: bool = false;
  /** The parent's `serial` when this table's array was last found. */
  filledSerial: u64 = 0;
}

@unmanaged
export class ColumnPlan {
  id: i32 = 0;
  kind: ParserKind = ParserKind.Text;
  flags: i32 = 0;
  table: TablePlan = changetype<TablePlan>(0);
  staged: StagingArea = 0;
  filledSerial: u64 = 0;
  nextColumn: ColumnPlan | null = null;
  scale: i32 = 0;
  /** The allowed range. For a double column, these hold the bits of doubles, and for a string its lengths. */
  min: i64 = 0;
  max: i64 = 0;
  /** The texts that mean null, apart from the empty text. */
  nulls: TextSpan | null = null;
  /** A longer text is neither null nor wrapped in a formula. */
  maxSpecialLength: usize = 0;
  /** A bit for each `Origin` that the column accepts. */
  origins: i32 = 0;
  /** The spellings of the unit, longest first. */
  units: TextSpan | null = null;
  /** The separator's one or three bytes as a little-endian integer, or else -1. */
  thousands: i32 = -1;
  impliedDecimals: i32 = 0;
  yearsFrom: i32 = 0;
  /** The column's value, if it is captured from the file's path. */
  captured: TextSpan | null = null;
  formats: TimeFormat | null = null;
  /** The zone's offset on one day, under one abbreviation or none. */
  cachedDay: i64 = i64.MIN_VALUE;
  cachedName: u64 = 0;
  cachedOffset: i32 = 0;
  /** The address of the compiled `pattern`, or 0. */
  automaton: usize = 0;
  /** The address of the set of values in `drop`, `only` and `delete_when`, or 0, and the filter that others meet. */
  listed: usize = 0;
  unlisted: i32 = 0;
  /** The filter that an empty or absent value meets, or 0. */
  emptyFilter: i32 = 0;
  /** How many more of the converter's results may be cached, and how many of the kernel's own for unlisted values. */
  memosLeft: i32 = 1000;
  unlistedMemosLeft: i32 = 500;
}

@unmanaged
export class TextSpan {
  start: usize = 0;
  end: usize = 0;
  nextText: TextSpan | null = null;
}

export function newTextSpan(start: usize, end: usize, next: TextSpan | null): TextSpan {
  const text = new TextSpan();
  text.start = start;
  text.end = end;
  text.nextText = next;
  return text;
}

@unmanaged
export class TimeFormat {
  kind: FormatKind = FormatKind.Iso;
  /** The first step of a pattern. */
  steps: PatternStep | null = null;
  /** The power of ten that turns an epoch's unit into microseconds. */
  scale: i32 = 0;
  nextFormat: TimeFormat | null = null;
}

@unmanaged
export class PatternStep {
  part: DatePart = DatePart.Literal;
  /** How many digits a numeric part may have. A literal step keeps its one byte in `minDigits`. */
  minDigits: i32 = 0;
  maxDigits: i32 = 0;
  nextStep: PatternStep | null = null;
}

@unmanaged
export class InheritedColumn {
  from: StagingArea = 0;
  to: StagingArea = 0;
  nextInherited: InheritedColumn | null = null;
}

@unmanaged
export class VariantCondition {
  variant: i32 = 0;
  /** A column of the variant's table, or of one that it is nested in. */
  column: ColumnPlan = changetype<ColumnPlan>(0);
  compareAs: CompareAs = CompareAs.Integer;
  /** The address and the number of the staged values, of which the column must have one. */
  values: usize = 0;
  count: i32 = 0;
  nextCondition: VariantCondition | null = null;
}

/** An element of a shape's list of columns. */
@unmanaged
export class ColumnRef {
  column: ColumnPlan = changetype<ColumnPlan>(0);
  nextRef: ColumnRef | null = null;
}

export function newColumnRef(column: ColumnPlan, next: ColumnRef | null): ColumnRef {
  const ref = new ColumnRef();
  ref.column = column;
  ref.nextRef = next;
  return ref;
}

/** A node in the tree of JSON paths that the contract reads. A CSV cell is one too, with its JSON as `inside`. */
@unmanaged
export class ShapePlan {
  id: i32 = 0;
  columns: ColumnRef | null = null;
  /** The column for this value, if there is exactly one and nothing is read from inside the value. */
  leaf: ColumnPlan | null = null;
  hasChildren: bool = false;
  /** `hasKeys` is true if any child is not an array index. `indexes` is one more than the highest index. */
  hasKeys: bool = false;
  indexes: i32 = 0;
  /** The child table that gets a row for each element of this array. `inside` is the shape of an element. */
  table: TablePlan | null = null;
  inside: ShapePlan | null = null;
  /** For a row with variants, the address of their shapes. `inside` is then the probe that chooses one. */
  variants: usize = 0;
  /** The key, with its quotes, under which `_extra` keeps this cell or the unknown fields of its JSON. */
  extraKey: TextSpan | null = null;
  /** The memo of this object's first key prefix last time, and the number of the last object that had this key. */
  firstPrefix: usize = 0;
  lastObject: u64 = 0;
}
