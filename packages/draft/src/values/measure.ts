// Counts the digits of a number, and finds its nearest float.
import { Decimal } from "decimal.js";

/** Any decimal with up to this many digits survives a round trip through a double. */
const DOUBLE_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: DOUBLE_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;

export interface MeasuredNumber {
  readonly value: number;
  readonly integerDigits: number;
  readonly places: number;
  readonly hasExponent: boolean;
  readonly hasTrailingZero: boolean;
  readonly survivesDouble: boolean;
}

/** Measures a short number of the usual kind, as `-12.50`, in one pass. Returns null for any other text. */
export function measurePlain(text: string): MeasuredNumber | null {
  const start = text.charCodeAt(0) === MINUS ? 1 : 0;
  const end = text.length;
  if (end - start > DOUBLE_DIGITS) return null;
  let digits = 0;
  let dot = end;
  let code = 0;
  for (let at = start; at < end; at++) {
    code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) digits = 10 * digits + (code - ZERO);
    else if (code === DOT && dot === end) dot = at;
    else return null;
  }
  const integerDigits = dot - start;
  if (integerDigits === 0 || code === DOT || (integerDigits > 1 && text.charCodeAt(start) === ZERO)) return null;
  const places = dot === end ? 0 : end - dot - 1;
  // Both sides of the division are exact, so its result is the nearest float.
  const value = (start === 0 ? digits : -digits) / POWERS_OF_TEN[places]!;
  const hasTrailingZero = places > 0 && code === ZERO;
  return { value, integerDigits, places, hasExponent: false, hasTrailingZero, survivesDouble: true };
}

/** A cache of one entry, because several candidates in a row usually turn a string into the same number. */
let last: { readonly text: string; readonly measured: MeasuredNumber } | undefined;

/** Takes a number with a decimal point, if any, and no thousands separators. */
export function measure(text: string): MeasuredNumber {
  const plain = measurePlain(text);
  if (plain) return plain;
  if (last?.text !== text) last = { text, measured: measureAny(text) };
  return last.measured;
}

function measureAny(text: string): MeasuredNumber {
  const value = Number(text);
  const dot = text.indexOf(".");
  const exponential = text.includes("e") || text.includes("E") ? new Decimal(text) : null;
  const signLength = text[0] === "-" || text[0] === "+" ? 1 : 0;
  const integerDigits = exponential ? Math.max(1, exponential.e + 1) : (dot < 0 ? text.length : dot) - signLength;
  const places = exponential?.decimalPlaces() ?? (dot < 0 ? 0 : text.length - dot - 1);
  const isShort = integerDigits + places <= DOUBLE_DIGITS;
  const survivesDouble = isShort || String(value) === text || (Number.isFinite(value) && new Decimal(text).eq(value));
  const hasTrailingZero = places > 0 && text.endsWith("0");
  return { value, integerDigits, places, hasExponent: exponential !== null, hasTrailingZero, survivesDouble };
}
