// Evaluates a contract's `checks` on the staged rows of the record being read, in 64-bit integers. A record that fails
// one, or whose arithmetic overflows, is left for the host to judge.

import { CompareAs, Order, TermKind } from "./codes";
import { StagingArea, TablePlan } from "./plan";

/** One node of an expression. */
@unmanaged
export class Term {
  kind: TermKind = TermKind.Constant;
  /** A constant, in the form in which a column's values are staged. */
  value: i64 = 0;
  /** A column's values, and its null flags, or 0 if it has none. */
  staged: StagingArea = 0;
  nulls: usize = 0;
  /** The table that a sum or a count runs over. Its argument is `left`. */
  table: TablePlan | null = null;
  left: Term | null = null;
  right: Term | null = null;
}

@unmanaged
export class CheckPlan {
  table: TablePlan = changetype<TablePlan>(0);
  left: Term = changetype<Term>(0);
  right: Term = changetype<Term>(0);
  compareAs: CompareAs = CompareAs.Integer;
  /** The bits of the orders that pass. */
  orders: i32 = 0;
  nextCheck: CheckPlan | null = null;
}

/** A product of doubles that is below this shows that the exact one fits in 64 bits. */
const MAX_PRODUCT: f64 = 9e18;

/** `evaluate` sets these, and its result then has no meaning. */
let isNull = false;
let hasOverflowed = false;

export function addConstant(value: i64, fits: bool): Term {
  const term = new Term();
  term.kind = fits ? TermKind.Constant : TermKind.TooLarge;
  term.value = value;
  return term;
}

export function addColumnTerm(kind: TermKind, staged: StagingArea, nulls: usize): Term {
  const term = new Term();
  term.kind = kind;
  term.staged = staged;
  term.nulls = nulls;
  return term;
}

export function addOperation(kind: TermKind, left: Term, right: Term | null, table: TablePlan | null): Term {
  const term = new Term();
  term.kind = kind;
  term.left = left;
  term.right = right;
  term.table = table;
  return term;
}

export function passesChecks(first: CheckPlan | null): bool {
  hasOverflowed = false;
  for (let check = first; check; check = check!.nextCheck) {
    const table = check.table;
    for (let row = table.rows; row < table.next; row++) {
      isNull = false;
      const left = evaluate(check.left, table, row, 0);
      const right = evaluate(check.right, table, row, 0);
      if (hasOverflowed || !(isNull || compare(check.compareAs, left, right) & check.orders)) return false;
    }
  }
  return true;
}

/** Compares two staged values. */
export function compare(compareAs: CompareAs, a: i64, b: i64): Order {
  if (compareAs === CompareAs.Double) {
    const x = reinterpret<f64>(a);
    const y = reinterpret<f64>(b);
    return x < y ? Order.Less : x > y ? Order.Greater : x === y ? Order.Equal : Order.Unordered;
  }
  if (compareAs === CompareAs.Integer) return a < b ? Order.Less : a > b ? Order.Greater : Order.Equal;
  const lengthA = usize(a >>> 32) - usize(a);
  const lengthB = usize(b >>> 32) - usize(b);
  const difference = memory.compare(usize(a), usize(b), min(lengthA, lengthB));
  return compare(CompareAs.Integer, difference !== 0 ? difference : i32(lengthA - lengthB), 0);
}

/** `row` is the checked row of `table`, and `nestedRow` is the row that a sum or a count has reached. */
function evaluate(term: Term, table: TablePlan, row: i32, nestedRow: i32): i64 {
  const kind = term.kind;
  if (kind === TermKind.Column || kind === TermKind.NestedColumn) {
    const at = kind === TermKind.Column ? row : nestedRow;
    if (term.nulls !== 0 && load<bool>(term.nulls + at)) isNull = true;
    return load<i64>(term.staged + 8 * at);
  }
  if (kind === TermKind.Sum || kind === TermKind.Count) return aggregate(term, table, row);
  if (kind === TermKind.TooLarge) hasOverflowed = true;
  if (!term.left) return term.value;
  const a = evaluate(term.left!, table, row, nestedRow);
  const b = evaluate(term.right!, table, row, nestedRow);
  if (kind === TermKind.Add) return add(a, b);
  if (kind === TermKind.Subtract) {
    if (((a ^ b) & (a ^ (a - b))) < 0) hasOverflowed = true;
    return a - b;
  }
  if (abs(f64(a) * f64(b)) >= MAX_PRODUCT) hasOverflowed = true;
  return a * b;
}

function add(a: i64, b: i64): i64 {
  if (((a ^ (a + b)) & (b ^ (a + b))) < 0) hasOverflowed = true;
  return a + b;
}

function aggregate(term: Term, table: TablePlan, row: i32): i64 {
  const wasNull = isNull;
  const start = firstNestedRow(term.table!, table, row);
  const end = firstNestedRow(term.table!, table, row + 1);
  let sum: i64 = 0;
  let count = 0;
  for (let nestedRow = start; nestedRow < end; nestedRow++) {
    isNull = false;
    const value = evaluate(term.left!, table, row, nestedRow);
    if (isNull) continue;
    count++;
    if (term.kind === TermKind.Sum) sum = add(sum, value);
  }
  isNull = wasNull || (term.kind === TermKind.Sum && count === 0 && end > start);
  return term.kind === TermKind.Sum ? sum : count;
}

/** The record's first row of `nested` that lies in this row of `ancestor`, or in a later one. */
function firstNestedRow(nested: TablePlan, ancestor: TablePlan, row: i32): i32 {
  if (row === ancestor.rows) return nested.rows;
  if (row === ancestor.next) return nested.next;
  const parentRow = nested.parent === ancestor ? row : firstNestedRow(nested.parent!, ancestor, row);
  let low = nested.rows;
  for (let high = nested.next; low < high; ) {
    const middle = (low + high) >> 1;
    if (load<i32>(nested.parentRows + 4 * middle) < parentRow) low = middle + 1;
    else high = middle;
  }
  return low;
}
