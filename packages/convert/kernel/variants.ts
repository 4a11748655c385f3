// Chooses a row's variant. A probe first reads only the selectors, which are the columns that some `when` tests. Their
// values stay staged, for this table's conditions and those of the tables in it, but the row counts as not yet read.

import { batch } from "./batch";
import { compare } from "./checks";
import { Order, Origin } from "./codes";
import { extra } from "./extra";
import { ColumnPlan, newColumnRef, PROBING, ShapePlan, TablePlan, VariantCondition } from "./plan";
import { stageValue } from "./values";

/** What a probe may change. One probe is never inside another. */
let line = 0;
let filled = 0;
let pathBlocked: bool = false;
let nextAuditRow = 0;
let extraFree: usize = 0;
let filters: bool = false;

export function addSelector(table: TablePlan, column: ColumnPlan): void {
  table.selectors = newColumnRef(column, table.selectors);
}

/** Variants count from 1. The conditions of one variant must be added together. */
export function addCondition(
  table: TablePlan,
  variant: i32,
  column: ColumnPlan,
  compareAs: i32,
  values: usize,
  count: i32,
): void {
  const condition = new VariantCondition();
  condition.variant = variant;
  condition.column = column;
  condition.compareAs = compareAs;
  condition.values = values;
  condition.count = count;
  condition.nextCondition = table.conditions;
  table.conditions = condition;
}

/** Returns the shape of a row that has variants. `probe` is null if no selector is in the row itself. */
export function addVariantShapes(probe: ShapePlan | null, layouts: usize): ShapePlan {
  const shape = new ShapePlan();
  shape.inside = probe;
  shape.variants = layouts;
  return shape;
}

export function beginProbe(table: TablePlan): void {
  line = batch.line;
  filled = table.filled;
  pathBlocked = table.pathBlocked;
  nextAuditRow = batch.nextAuditRow;
  extraFree = extra.free;
  filters = batch.filters;
  // A value that filters its record out is not staged, so it could not choose a variant.
  batch.filters = false;
  table.serial |= PROBING;
}

/** Returns the row's layout, or 0 to defer it. `layouts` has one for the columns' own places, then each variant's. */
export function endProbe(table: TablePlan, wasRead: bool, layouts: usize): usize {
  let isSound = wasRead;
  for (let ref = table.selectors; ref && isSound; ref = ref!.nextRef) {
    const column = ref.column;
    const text = column.captured;
    if (text && !stageValue(column, text.start, text.end, Origin.Cell)) isSound = false;
    // A column of the document was filled before the probe.
    if ((column.filledSerial | PROBING) !== table.serial) store<bool>(nullFlagOf(column), true);
  }
  table.serial &= ~PROBING;
  batch.line = line;
  table.filled = filled;
  table.pathBlocked = pathBlocked;
  batch.nextAuditRow = nextAuditRow;
  batch.filters = filters;
  extra.free = extraFree;
  return isSound ? load<usize>(layouts + 4 * findVariant(table)) : 0;
}

/** Returns the variant whose conditions all hold, or 0. A contract's variants exclude each other, so any order does. */
function findVariant(table: TablePlan): i32 {
  let failed = 0;
  for (let condition = table.conditions; condition; condition = condition!.nextCondition) {
    const next = condition.nextCondition;
    if (!holds(condition)) failed = condition.variant;
    else if (failed !== condition.variant && (!next || next.variant !== condition.variant)) return condition.variant;
  }
  return 0;
}

function holds(condition: VariantCondition): bool {
  const column = condition.column;
  if (load<bool>(nullFlagOf(column))) return false;
  const value = load<i64>(column.staged + 8 * (column.table.next - 1));
  for (let at = 0; at < condition.count; at++)
    if (compare(condition.compareAs, value, load<i64>(condition.values + 8 * at)) === Order.Equal) return true;
  return false;
}

function nullFlagOf(column: ColumnPlan): usize {
  return column.staged + 8 * batch.capacity + column.table.next - 1;
}
