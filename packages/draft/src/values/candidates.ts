// The ways in which a column's strings might be numbers. Each candidate is tested against every string.
import { Decimal } from "decimal.js";
import { MatchCount } from "./match-count.ts";

/** Any decimal with up to this many digits survives a round trip through a double. */
const DOUBLE_DIGITS = 15;

interface MeasuredNumber {
  readonly text: string;
  readonly value: number;
  readonly integerDigits: number;
  readonly places: number;
  readonly hasExponent: boolean;
  readonly survivesDouble: boolean;
}

/** A cache of one entry, because several candidates in a row usually turn a string into the same number. */
let lastMeasured: MeasuredNumber | undefined;

function measure(text: string): MeasuredNumber {
  if (lastMeasured?.text === text) return lastMeasured;
  const value = Number(text);
  const dot = text.indexOf(".");
  const exponential = text.includes("e") || text.includes("E") ? new Decimal(text) : null;
  const signLength = text[0] === "-" || text[0] === "+" ? 1 : 0;
  const integerDigits = exponential ? Math.max(1, exponential.e + 1) : (dot < 0 ? text.length : dot) - signLength;
  const places = exponential?.decimalPlaces() ?? (dot < 0 ? 0 : text.length - dot - 1);
  const isShort = integerDigits + places <= DOUBLE_DIGITS;
  const survivesDouble = isShort || String(value) === text || (Number.isFinite(value) && new Decimal(text).eq(value));
  return (lastMeasured = { text, value, integerDigits, places, hasExponent: exponential !== null, survivesDouble });
}

/** The range of a column's numbers, and how many digits they need. */
export class NumberStats {
  /** The most digits before the decimal point, and the most after it. */
  integerDigits = 0;
  scale = 0;
  minIntegerDigits = Infinity;
  /** The fewest decimal places among the numbers that have any. */
  minPlaces = Infinity;
  hasExponent = false;
  hasInteger = false;
  hasTrailingZero = false;
  survivesDouble = true;
  min = Infinity;
  max = -Infinity;
  /** Whether only one value, which may repeat, has as many places as `scale`. */
  isScaleOfOneValue = true;
  #valueAtScale = NaN;

  /** Takes a number with a decimal point, if any, and no thousands separators. Returns its nearest float. */
  add(text: string): number {
    const { value, integerDigits, places, hasExponent, survivesDouble } = measure(text);
    if (places > this.scale || Number.isNaN(this.#valueAtScale)) {
      [this.#valueAtScale, this.isScaleOfOneValue] = [value, true];
    } else if (places === this.scale && value !== this.#valueAtScale) this.isScaleOfOneValue = false;
    this.survivesDouble &&= survivesDouble;
    this.hasExponent ||= hasExponent;
    this.hasInteger ||= places === 0;
    this.hasTrailingZero ||= places > 0 && text.endsWith("0");
    this.integerDigits = Math.max(this.integerDigits, integerDigits);
    this.minIntegerDigits = Math.min(this.minIntegerDigits, integerDigits);
    this.scale = Math.max(this.scale, places);
    if (places > 0) this.minPlaces = Math.min(this.minPlaces, places);
    this.min = Math.min(this.min, value);
    this.max = Math.max(this.max, value);
    return value;
  }
}

export type DecimalMark = "." | ",";

interface NumberStyle {
  readonly mark: DecimalMark;
  readonly thousands: string | undefined;
  readonly pattern: RegExp;
  readonly separators: RegExp;
}

function numberStyle(mark: DecimalMark, thousands?: string): NumberStyle {
  const separator = thousands === " " ? "[ \\u00a0\\u202f]" : `[${thousands ?? ""}]`;
  // A leading zero does not match, because `007` is a code and not a number.
  const indian = thousands === "," ? "|[1-9]\\d?(?:,\\d\\d)+,\\d{3}" : "";
  const integer = `(?:0|[1-9]\\d*|[1-9]\\d{0,2}(?:${separator}\\d{3})+${indian})`;
  const pattern = new RegExp(
    `^[+-]?(?:${integer}(?:[${mark}]\\d${mark === "." ? "*" : "+"})?|[${mark}]\\d+)(?:[eE][+-]?\\d{1,3})?$`,
  );
  return { mark, thousands, pattern, separators: new RegExp(separator, "g") };
}

/** The simplest come first. */
export const NUMBER_STYLES = [
  numberStyle("."),
  numberStyle(","),
  numberStyle(".", ","),
  numberStyle(",", "."),
  numberStyle(".", " "),
  numberStyle(",", " "),
  numberStyle(".", "'"),
];

/** Numbers with one particular decimal mark and thousands separator. */
export class NumberCandidate extends MatchCount {
  readonly stats = new NumberStats();
  /** The sum of the current file's numbers. It is a float, so it only suggests what a conversion then checks exactly. */
  sum = 0;
  #last = 0;

  constructor(readonly style: NumberStyle) {
    super();
  }

  /** Tests `bare`, which is `text` without its unit. Returns whether the candidate is still worth testing. */
  test(bare: string, text: string): boolean {
    const plain = this.plain(bare);
    this.#last = plain === null ? 0 : this.stats.add(plain);
    this.sum += this.#last;
    return this.count(plain !== null, text);
  }

  /** Adds the last number to the sum again. */
  repeat(): void {
    this.sum += this.#last;
  }

  /** The number with a decimal point and no separators, or null if it is not in this style. */
  plain(text: string): string | null {
    const { pattern, separators, mark, thousands } = this.style;
    if (!pattern.test(text)) return null;
    const ungrouped = thousands ? text.replace(separators, "") : text;
    return mark === "," ? ungrouped.replace(",", ".") : ungrouped;
  }
}
