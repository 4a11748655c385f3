// The functions by which the host describes a file's tables, columns, checks and shapes, as the structs of plan.ts.

import { batch, setUpBatch } from "./batch";
import { CheckPlan, Term } from "./checks";
import { ColumnFlag } from "./codes";
import { setUpMemos } from "./memo";
import {
  ColumnPlan,
  InheritedColumn,
  newColumnRef,
  newTextSpan,
  PatternStep,
  ShapePlan,
  StagingArea,
  TablePlan,
  TimeFormat,
} from "./plan";

/** Discards the previous plan. Memory may grow while the new plan is built, but not once batches are read. */
export function beginPlan(
  capacity: i32,
  memoBytes: usize,
  maxRecordBytes: usize,
  maxRowsPerRecord: i32,
  maxDepth: i32,
  maxKeys: i32,
): void {
  // @ts-expect-error The runtime has it, and its declarations do not.
  heap.reset();
  setUpBatch();
  setUpMemos(memoBytes);
  batch.capacity = capacity;
  batch.maxRecordBytes = maxRecordBytes;
  batch.maxRowsPerRecord = maxRowsPerRecord;
  batch.maxDepth = maxDepth;
  batch.maxKeys = maxKeys;
}

/** Allocates memory, with padding for reads that run past its end. */
export function allocate(bytes: usize): usize {
  return heap.alloc(bytes + 64);
}

/** Without this, records that are filtered out are deferred. */
export function allowFilters(): void {
  batch.filters = true;
}

/** A table must be added after its parent. */
export function addTable(
  parent: TablePlan | null,
  optional: bool,
  recordNumbers: StagingArea,
  positions: StagingArea,
): TablePlan {
  const table = new TablePlan();
  table.parent = parent;
  table.optional = optional;
  table.recordNumbers = recordNumbers;
  table.positions = positions;
  if (!parent) {
    batch.tables = table;
    return table;
  }
  table.parentRows = allocate(4 * batch.capacity);
  table.nextChild = parent.children;
  parent.children = table;
  parent.fieldCount++;
  table.nextTable = parent.nextTable;
  parent.nextTable = table;
  return table;
}

export function addInherited(table: TablePlan, from: StagingArea, to: StagingArea): void {
  const inherited = new InheritedColumn();
  inherited.from = from;
  inherited.to = to;
  inherited.nextInherited = table.inherited;
  table.inherited = inherited;
}

/** Columns captured from the file's path must be added in reverse, so that their repairs are logged in order. */
export function addColumn(
  table: TablePlan,
  id: i32,
  staged: StagingArea,
  kind: i32,
  flags: i32,
  scale: i32,
  min: i64,
  max: i64,
): ColumnPlan {
  const column = new ColumnPlan();
  column.id = id;
  column.table = table;
  column.staged = staged;
  column.kind = kind;
  column.flags = flags;
  if (flags & ColumnFlag.ExcelText) column.maxSpecialLength = usize.MAX_VALUE;
  column.scale = scale;
  column.min = min;
  column.max = max;
  column.nextColumn = table.columns;
  table.columns = column;
  table.fieldCount++;
  return column;
}

export function addNull(column: ColumnPlan, start: usize, end: usize): void {
  column.nulls = newTextSpan(start, end, column.nulls);
  column.maxSpecialLength = max(column.maxSpecialLength, end - start);
}

export function setNotation(
  column: ColumnPlan,
  origins: i32,
  thousands: i32,
  impliedDecimals: i32,
  yearsFrom: i32,
): void {
  column.origins = origins;
  column.thousands = thousands;
  column.impliedDecimals = impliedDecimals;
  column.yearsFrom = yearsFrom;
}

export function setRules(column: ColumnPlan, automaton: usize, emptyFilter: i32): void {
  column.automaton = automaton;
  column.emptyFilter = emptyFilter;
}

/** A unit's spellings must be added shortest first. */
export function addUnit(column: ColumnPlan, start: usize, end: usize): void {
  column.units = newTextSpan(start, end, column.units);
}

export function setCaptured(column: ColumnPlan, start: usize, end: usize): void {
  column.captured = newTextSpan(start, end, null);
}

export function addFormat(column: ColumnPlan, kind: i32, scale: i32): TimeFormat {
  const format = new TimeFormat();
  format.kind = kind;
  format.scale = scale;
  format.nextFormat = column.formats;
  column.formats = format;
  return format;
}

/** A pattern's steps must be added in reverse order. */
export function addStep(format: TimeFormat, part: i32, minDigits: i32, maxDigits: i32): void {
  const step = new PatternStep();
  step.part = part;
  step.minDigits = minDigits;
  step.maxDigits = maxDigits;
  step.nextStep = format.steps;
  format.steps = step;
}

export function addCheck(table: TablePlan, left: Term, right: Term, compareAs: i32, orders: i32): void {
  const check = new CheckPlan();
  check.table = table;
  check.left = left;
  check.right = right;
  check.compareAs = compareAs;
  check.orders = orders;
  check.nextCheck = batch.checks;
  batch.checks = check;
}

export function addShape(
  id: i32,
  leaf: ColumnPlan | null,
  hasKeys: bool,
  indexes: i32,
  table: TablePlan | null,
  inside: ShapePlan | null,
): ShapePlan {
  const shape = new ShapePlan();
  shape.id = id;
  shape.leaf = leaf;
  shape.hasChildren = hasKeys || indexes > 0;
  shape.hasKeys = hasKeys;
  shape.indexes = indexes;
  shape.table = table;
  shape.inside = inside;
  return shape;
}

/** A shape's columns must be added in reverse order. */
export function addShapeColumn(shape: ShapePlan, column: ColumnPlan): void {
  shape.columns = newColumnRef(column, shape.columns);
}

export function setExtraKey(cell: ShapePlan, start: usize, end: usize): void {
  cell.extraKey = newTextSpan(start, end, null);
}
