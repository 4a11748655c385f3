// The ways in which a column's strings might be numbers. Each candidate is tested against every string.
import { MatchCount } from "./match-count.ts";
import { measure, type MeasuredNumber } from "./measure.ts";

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

  /** Whether adding a number from `measurePlain` is sure to change nothing. */
  covers({ value, integerDigits, places, hasTrailingZero }: MeasuredNumber): boolean {
    const isInRange = value >= this.min && value <= this.max;
    const hasKnownLength = integerDigits >= this.minIntegerDigits && integerDigits <= this.integerDigits;
    const hasKnownPlaces = places === 0 ? this.hasInteger : places >= this.minPlaces && places <= this.scale;
    const isKnown = isInRange && hasKnownLength && hasKnownPlaces && (this.hasTrailingZero || !hasTrailingZero);
    return isKnown && !this.isScaleOfOneValue;
  }

  add({ value, integerDigits, places, hasExponent, hasTrailingZero, survivesDouble }: MeasuredNumber): void {
    if (places > this.scale || Number.isNaN(this.#valueAtScale)) {
      [this.scale, this.#valueAtScale, this.isScaleOfOneValue] = [places, value, true];
    } else if (places === this.scale && value !== this.#valueAtScale) this.isScaleOfOneValue = false;
    if (!survivesDouble) this.survivesDouble = false;
    if (hasExponent) this.hasExponent = true;
    if (hasTrailingZero) this.hasTrailingZero = true;
    if (integerDigits > this.integerDigits) this.integerDigits = integerDigits;
    if (integerDigits < this.minIntegerDigits) this.minIntegerDigits = integerDigits;
    if (places === 0) this.hasInteger = true;
    else if (places < this.minPlaces) this.minPlaces = places;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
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
    const number = plain === null ? null : measure(plain);
    if (number) this.stats.add(number);
    this.#last = number?.value ?? 0;
    this.sum += this.#last;
    return this.count(number !== null, text);
  }

  /** Counts a string that is known to be this number. It leaves `stats` to the caller. */
  accept(value: number): void {
    this.#last = value;
    this.sum += value;
    this.count(true, "");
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
