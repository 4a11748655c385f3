// Rewrites a number that has a unit, thousands separators or another sign than a leading minus, as a plain one. It
// takes only the common forms of what values/number-notation.ts reads, and leaves the rest to the converter.

import { byteAt, isDigit, sameBytes } from "./bytes";
import { Byte, ColumnFlag, Repair } from "./codes";
import { ColumnPlan } from "./plan";

const MAX_LENGTH: usize = 32;
// These are UTF-8, as little-endian integers.
const MINUS_SIGN = 0x9288e2;
const NO_BREAK_SPACE = 0xa0c2;
const NARROW_NO_BREAK_SPACE = 0xaf80e2;

/** Where the plain number is written. It has room for a minus, and for reads that run past its end. */
export const plainStart = memory.data(2 * i32(MAX_LENGTH), 8);
export let plainEnd: usize = 0;
export let plainRepairs: i32 = 0;

/** What is left of the text, as signs and the unit are taken off its ends. */
let from: usize = 0;
let to: usize = 0;

/** Returns whether it wrote a number, which may yet have characters that no number has. */
export function makePlain(column: ColumnPlan, start: usize, end: usize): bool {
  from = start;
  to = end;
  let hasUnit = takeLeadingUnit(column);
  let sign = takeLeadingSign();
  hasUnit = hasUnit || takeLeadingUnit(column) || takeTrailingUnit(column);
  const last = byteAt(to - 1);
  if (sign === Byte.OpenParenthesis) {
    if (last !== Byte.CloseParenthesis || !(column.flags & ColumnFlag.Parentheses)) return false;
    to--;
  } else if (sign === 0 && (last === Byte.Minus || last === Byte.Plus) && column.flags & ColumnFlag.TrailingSign) {
    sign = last;
    to--;
  }
  if (!hasUnit) takeTrailingUnit(column);
  if (to <= from || to - from > MAX_LENGTH || !isDigit(byteAt(from)) || !isDigit(byteAt(to - 1))) return false;
  store<u8>(plainStart, Byte.Minus);
  return copyNumber(column.thousands, plainStart + usize(sign !== 0 && sign !== Byte.Plus));
}

function takeLeadingSign(): i32 {
  const first = byteAt(from);
  if (first === Byte.Minus || first === Byte.Plus || first === Byte.OpenParenthesis) {
    from++;
    return first;
  }
  if ((load<u32>(from) & 0xffffff) !== MINUS_SIGN) return 0;
  from += 3;
  return Byte.Minus;
}

function takeLeadingUnit(column: ColumnPlan): bool {
  for (let unit = column.units; unit; unit = unit!.nextText) {
    const length = unit.end - unit.start;
    if (from + length >= to || !sameBytes(unit.start, from, length)) continue;
    from += length;
    while (byteAt(from) === Byte.Space && from < to) from++;
    if (load<u16>(from) === NO_BREAK_SPACE) from += 2;
    return true;
  }
  return false;
}

function takeTrailingUnit(column: ColumnPlan): bool {
  for (let unit = column.units; unit; unit = unit!.nextText) {
    const length = unit.end - unit.start;
    if (from + length >= to || !sameBytes(unit.start, to - length, length)) continue;
    to -= length;
    if (byteAt(to - 1) === Byte.Space) to--;
    else if (load<u16>(to - 2) === NO_BREAK_SPACE) to -= 2;
    else if ((load<u32>(to - 3) & 0xffffff) === NARROW_NO_BREAK_SPACE) to -= 3;
    return true;
  }
  return false;
}

/** Leaves out each separator that stands between groups of three digits, in the whole part. */
function copyNumber(thousands: i32, into: usize): bool {
  let at = from;
  let out = into;
  while (at < to && isDigit(byteAt(at))) store<u8>(out++, byteAt(at++));
  plainRepairs = 0;
  if (at - from <= 3 && byteAt(from) !== Byte.Zero) {
    for (
      let group = afterSeparator(at, thousands);
      group !== at && group + 3 <= to;
      group = afterSeparator(at, thousands)
    ) {
      if (!isDigit(byteAt(group)) || !isDigit(byteAt(group + 1)) || !isDigit(byteAt(group + 2))) return false;
      store<u32>(out, load<u32>(group));
      out += 3;
      at = group + 3;
      plainRepairs = Repair.Thousands;
    }
  }
  if (at < to && isDigit(byteAt(at))) return false;
  while (at < to) store<u8>(out++, byteAt(at++));
  plainEnd = out;
  return true;
}

/** Returns `at` if no separator is there. A space stands for the no-break ones too. */
function afterSeparator(at: usize, thousands: i32): usize {
  if (byteAt(at) === thousands) return at + 1;
  const threeBytes = load<i32>(at) & 0xffffff;
  if (thousands !== Byte.Space) return threeBytes === thousands && thousands > 0xffff ? at + 3 : at;
  return threeBytes === NARROW_NO_BREAK_SPACE ? at + 3 : load<u16>(at) === NO_BREAK_SPACE ? at + 2 : at;
}
