// Parses plain numbers: an optional minus, digits, and an optional fraction. notation.ts makes others plain.

import { byteAt, findBefore, ONES } from "./bytes";
import { Byte, ColumnFlag, Origin } from "./codes";
import { ColumnPlan } from "./plan";

/** Marks a value as left to the converter. The smallest int64 and -0.0 have these bits, so they are left too. */
export const UNPARSED: i64 = i64.MIN_VALUE;

/** The most digits that always fit in an unsigned 64-bit integer. */
const MAX_DIGITS = 19;
const POWERS_OF_TEN = memory.data(8 * (MAX_DIGITS + 1), 8);
for (let exponent = 0; exponent <= MAX_DIGITS; exponent++)
  store<u64>(POWERS_OF_TEN + 8 * exponent, u64(10) ** u64(exponent));

// The results of `readDigits`: all the digits as one integer, their count, and how many follow the decimal mark.
let digits: u64 = 0;
let count: i32 = 0;
let places: i32 = 0;

function readDigits(column: ColumnPlan, from: usize, end: usize, origin: Origin): bool {
  const flags = origin === Origin.JsonNumber ? 0 : column.flags;
  // If the text is empty, the byte after it may be a minus, and `start` is then past `end`.
  const start = from + usize(byteAt(from) === Byte.Minus);
  if (i32(end - start) > MAX_DIGITS + 1) return false;
  const mark = findBefore(start, end, flags & ColumnFlag.DecimalComma ? Byte.Comma : Byte.Dot);
  places = mark === end ? 0 : i32(end - mark - 1);
  count = i32(mark - start) + places;
  if (mark <= start || count > MAX_DIGITS || (places === 3 && flags & ColumnFlag.AmbiguousDots)) return false;
  digits = 0;
  if (column.impliedDecimals !== 0) {
    places = column.impliedDecimals;
    return mark === end && appendDigits(start, end);
  }
  return appendDigits(start, mark) && (places === 0 || appendDigits(mark + 1, end));
}

/** Parses eight digits at a time, because the CPU would mispredict the end of a loop over single digits. */
function appendDigits(start: usize, end: usize): bool {
  for (let at = start; at < end; at += 8) {
    const length = min(end - at, 8);
    let word = (load<u64>(at) ^ (ONES * Byte.Zero)) << u64(64 - 8 * length);
    if ((word | (word + ONES * 0x76)) & (ONES * 0x80)) return false;
    // Combine adjacent digits into pairs, the pairs into fours, and the fours into one number.
    word = ((word * (1 + (10 << 8))) >> 8) & (u64.MAX_VALUE / 0x101);
    word = ((word * (1 + (100 << 16))) >> 16) & (u64.MAX_VALUE / 0x10001);
    digits = digits * tenTo(i32(length)) + ((word * (1 + (u64(10_000) << 32))) >> 32);
  }
  return true;
}

function tenTo(exponent: i32): u64 {
  return load<u64>(POWERS_OF_TEN + 8 * exponent);
}

/** Parses an integer, or a decimal as its unscaled value. */
export function readExact(column: ColumnPlan, scale: i32, start: usize, end: usize, origin: Origin): i64 {
  if (!readDigits(column, start, end, origin) || count - places + scale > MAX_DIGITS) return UNPARSED;
  let value = digits * tenTo(max(scale - places, 0));
  if (places > scale) {
    if (value % tenTo(places - scale) !== 0) return UNPARSED;
    value /= tenTo(places - scale);
  }
  if (i64(value) < 0) return UNPARSED;
  return byteAt(start) === Byte.Minus ? -i64(value) : i64(value);
}

/** Returns the bits of the nearest double. */
export function readDouble(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  const magnitude = readMagnitude(column, start, end, origin);
  const value = byteAt(start) === Byte.Minus ? -magnitude : magnitude;
  return value >= reinterpret<f64>(column.min) && value <= reinterpret<f64>(column.max)
    ? reinterpret<i64>(value)
    : UNPARSED;
}

/** Returns the nearest double without its sign, or NaN, which is within no bounds. */
export function readMagnitude(column: ColumnPlan, start: usize, end: usize, origin: Origin): f64 {
  return readDigits(column, start, end, origin) ? nearestDouble(digits, places) : NaN;
}

/** Returns `numerator / 10^exponent`, rounded once. The exponent is below 19, so 5^exponent is below 2^42. */
function nearestDouble(numerator: u64, exponent: i32): f64 {
  if (numerator >> 53 === 0) return f64(i64(numerator)) / f64(i64(tenTo(exponent)));
  const fives = tenTo(exponent) >> exponent;
  // Do long division until the quotient has spare bits for rounding. Its last bit then records any remainder.
  let quotient = numerator / fives;
  let remainder = numerator % fives;
  let shift = 0;
  while (quotient >> 56 === 0) {
    const step = min(clz(quotient), 21);
    quotient = (quotient << step) + (remainder << step) / fives;
    remainder = (remainder << step) % fives;
    shift += i32(step);
  }
  return f64(quotient | u64(remainder !== 0)) * reinterpret<f64>(u64(1023 - shift - exponent) << 52);
}
