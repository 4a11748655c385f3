// The number and date formats that a column's strings might be in. Each candidate is tested against every string.
import { Decimal } from "decimal.js";
import { parseContract } from "#contract/parse";
import { converterFor, Origin, RecordError } from "#convert/sampling";
import { inlineYaml } from "../yaml-text.ts";

/** A candidate is dropped after more mismatches than this. Up to then, the draft may mention it in a comment. */
const MAX_MISMATCHES = 5;

abstract class FormatCandidate {
  firstMismatch = "";
  #matches = 0;
  #mismatches = 0;

  /** Whether every string matched. */
  get matchesAll(): boolean {
    return this.#matches > 0 && this.#mismatches === 0;
  }

  get matchesMost(): boolean {
    return this.#mismatches > 0 && this.#mismatches <= MAX_MISMATCHES && this.#matches >= 4 * this.#mismatches;
  }

  /** Records whether a string matches, and returns whether the candidate is still worth testing. */
  test(text: string): boolean {
    if (this.parse(text)) this.#matches++;
    else if (this.#mismatches++ === 0) this.firstMismatch = structuredClone(text.slice(0, 100));
    return this.#mismatches <= MAX_MISMATCHES;
  }

  protected abstract parse(text: string): boolean;
}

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

  /** Takes a number with a decimal point, if any, and no thousands separators. */
  add(text: string): void {
    const { value, integerDigits, places, hasExponent, survivesDouble } = measure(text);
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
  const integer = `(?:0|[1-9]\\d*|[1-9]\\d{0,2}(?:${separator}\\d{3})+)`;
  const pattern = new RegExp(`^[+-]?(?:${integer}(?:[${mark}]\\d+)?|[${mark}]\\d+)(?:[eE][+-]?\\d{1,3})?$`);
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
export class NumberCandidate extends FormatCandidate {
  readonly stats = new NumberStats();

  constructor(readonly style: NumberStyle) {
    super();
  }

  protected parse(text: string): boolean {
    const { pattern, separators, mark, thousands } = this.style;
    if (!pattern.test(text)) return false;
    const ungrouped = thousands ? text.replace(separators, "") : text;
    this.stats.add(mark === "," ? ungrouped.replace(",", ".") : ungrouped);
    return true;
  }
}

// This is a type alias because an interface is not assignable to `YamlMap`.
type TimeOptions = {
  readonly type: "date" | "timestamp";
  readonly format?: string | undefined;
  readonly timezone?: string;
  readonly round?: string;
};

const converters = new Map<string, ReturnType<typeof converterFor>>();

/** Dates or timestamps in one format. It parses them with the converter that a load would use. */
export class TimeCandidate extends FormatCandidate {
  readonly #converter: ReturnType<typeof converterFor>;

  constructor(readonly options: TimeOptions) {
    super();
    const yaml = `{ dataset: d, version: 1, tables: { t: { columns: { c: ${inlineYaml(options)} } } } }`;
    this.#converter =
      converters.get(yaml) ?? converterFor(parseContract(yaml, "").contract.tables[0]!.columns[0]!, false);
    converters.set(yaml, this.#converter);
  }

  protected parse(text: string): boolean {
    return !(this.#converter.convert(text, Origin.Cell, []) instanceof RecordError);
  }
}

/** Each shape of a date, followed by the patterns that it could have. `$1` stands for the captured separator. */
const DATE_SHAPES: readonly (readonly [RegExp, ...string[]])[] = [
  [/^\d{4}([-/.])\d\d?\1\d\d?/, "yyyy$1MM$1dd"],
  [/^\d\d?([-/.])\d\d?\1\d{4}/, "dd$1MM$1yyyy", "MM$1dd$1yyyy"],
  [/^\d\d?([-/.])\d\d?\1\d\d/, "dd$1MM$1yy", "MM$1dd$1yy", "yy$1MM$1dd"],
  [/^\d\d?([-/ ])[a-z]{3,9}\1\d{4}/i, "d$1MMM$1yyyy"],
  [/^\d\d?([-/ ])[a-z]{3,9}\1\d\d/i, "d$1MMM$1yy"],
  [/^[a-z]{3,9} \d\d?(,? )\d{4}/i, "MMM d$1yyyy"],
  [/^[a-z]{3,9}(,? )\d\d? [a-z]{3,9} \d{4}/i, "EEE$1d MMM yyyy"],
  [/^[a-z]{3,9}, [a-z]{3,9} \d\d?, \d{4}/i, "EEE, MMM d, yyyy"],
  [/^(?:19|20)\d{6}/, "yyyyMMdd"],
];
const TIME_OF_DAY =
  /^(T|,? |:)\d\d?:\d\d(:\d\d)?(?:(?<=:\d\d:\d\d)([.,])\d+)?( ?[AP]M)?( ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?$/i;

/** The formats that a string of this shape could have. Those that need the fewest options come first. */
export function timeCandidatesFor(text: string): TimeCandidate[] {
  for (const [shape, ...patterns] of DATE_SHAPES) {
    const date = shape.exec(text)?.[0];
    if (date === undefined) continue;
    const time = timePattern(text.slice(date.length));
    if (time === null) continue;
    const formats: (string | undefined)[] = patterns.map((pattern) => date.replace(shape, pattern) + time);
    if (/^\d{4}-/.test(date)) formats.unshift(undefined);
    const type = time === "" ? "date" : "timestamp";
    const zones = time === "" ? [{}] : [{}, { timezone: "UTC" }];
    const variants = time.includes("S") ? [...zones, ...zones.map((zone) => ({ ...zone, round: "down" }))] : zones;
    return variants.flatMap((variant) => formats.map((format) => new TimeCandidate({ type, format, ...variant })));
  }
  return [];
}

/** The pattern for the text that follows a date, or null if that text is not a time of day. */
function timePattern(text: string): string | null {
  if (text === "") return "";
  const [match, separator = "", seconds, fractionMark, meridiem, offset] = TIME_OF_DAY.exec(text) ?? [];
  if (match === undefined) return null;
  return [
    separator.replace(/T/i, "'$&'"),
    meridiem ? "h:mm" : "HH:mm",
    seconds && ":ss",
    fractionMark && `${fractionMark}SSS`,
    meridiem?.replace(/\S+/, "a"),
    offset?.replace(/\S+/, "XXX"),
  ].join("");
}
