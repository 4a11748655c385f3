// Parses plain numbers: an optional minus, digits, and an optional fraction. notation.ts makes others plain.

import { byteAt, digitValues, nonDigits } from "./bytes";
import { Byte, ColumnFlag, Origin } from "./codes";
import { ColumnPlan } from "./plan";

/** Marks a value as left to the converter. The smallest int64 and -0.0 have these bits, so they are left too. */
export const UNPARSED: i64 = i64.MIN_VALUE;

/** The most digits that always fit in an unsigned 64-bit integer. */
const MAX_DIGITS = 19;
const POWERS_OF_TEN = memory.data(8 * (MAX_DIGITS + 1), 8);
for (let exponent = 0; exponent <= MAX_DIGITS; exponent++)
  store<u64>(POWERS_OF_TEN + 8 * exponent, u64(10) ** u64(exponent));

/** No 19 digits make this number. */
const NOT_DIGITS = u64.MAX_VALUE;

// How many digits `readDigits` found, and how many of them follow the decimal mark.
let count: i32 = 0;
let places: i32 = 0;

/** Returns all the digits as one integer. It takes eight at a time, since a loop over single digits mispredicts. */
// @inline
function readDigits(column: ColumnPlan, from: usize, end: usize, origin: Origin): u64 {
  const flags = origin === Origin.JsonNumber ? 0 : column.flags;
  // If the text is empty, the byte after it may be a minus, and `start` is then past `end`.
  const start = from + usize(byteAt(from) === Byte.Minus);
  if (end - start - 1 > usize(MAX_DIGITS)) return NOT_DIGITS;
  let digits: u64 = 0;
  let mark = end;
  let at = start;
  do {
    let length = min(end - at, 8);
    let word = digitValues(load<u64>(at)) << u64(64 - 8 * length);
    const others = nonDigits(word);
    if (others !== 0) {
      // The number may have one byte that is not a digit: its decimal mark.
      if (mark !== end || (others & (others - 1)) !== 0) return NOT_DIGITS;
      mark = at + --length - usize(clz(others) >> 3);
      if (mark === start || byteAt(mark) !== (flags & ColumnFlag.DecimalComma ? Byte.Comma : Byte.Dot))
        return NOT_DIGITS;
      // The digits before the mark move up into its place.
      word = (word & -(others << 1)) | ((word & ((others >> 7) - 1)) << 8);
    }
    digits = digits * tenTo(i32(length)) + joinDigits(word);
    at += 8;
  } while (at < end);
  const hasMark = mark !== end;
  count = i32(end - start) - i32(hasMark);
  places = hasMark ? i32(end - mark - 1) : column.impliedDecimals;
  const isDoubtful =
    hasMark && (column.impliedDecimals !== 0 || (places === 3 && !!(flags & ColumnFlag.AmbiguousDots)));
  return isDoubtful || count > MAX_DIGITS ? NOT_DIGITS : digits;
}

/** Joins the values of eight digits into pairs, the pairs into fours, and the fours into one number. */
function joinDigits(values: u64): u64 {
  const pairs = ((values * (1 + (10 << 8))) >> 8) & (u64.MAX_VALUE / 0x101);
  const fours = ((pairs * (1 + (100 << 16))) >> 16) & (u64.MAX_VALUE / 0x10001);
  return (fours * (1 + (u64(10_000) << 32))) >> 32;
}

function tenTo(exponent: i32): u64 {
  return load<u64>(POWERS_OF_TEN + 8 * exponent);
}

/** Parses an integer, or a decimal as its unscaled value. */
// @inline
export function readExact(column: ColumnPlan, scale: i32, start: usize, end: usize, origin: Origin): i64 {
  const digits = readDigits(column, start, end, origin);
  if (digits === NOT_DIGITS || count - places + scale > MAX_DIGITS) return UNPARSED;
  let value = digits * tenTo(max(scale - places, 0));
  if (places > scale) {
    if (value % tenTo(places - scale) !== 0) return UNPARSED;
    value /= tenTo(places - scale);
  }
  if (i64(value) < 0) return UNPARSED;
  return select(-i64(value), i64(value), byteAt(start) === Byte.Minus);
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
  const digits = readDigits(column, start, end, origin);
  return digits === NOT_DIGITS ? NaN : nearestDouble(digits, places);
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
