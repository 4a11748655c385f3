import { NUMBER_STYLES, NumberCandidate, NumberStats } from "./candidates.ts";
import { NotationStats, splitNotation } from "./notation.ts";
import { TimeStats } from "./time-stats.ts";

/** What databases, data frames and statistics offices write for a missing value. */
const NULL_MARKER = /^(?:#?N\/?A|n\.a\.|null|nil|none|nan|nat|<NA>|\\N|[-–—:?/…]|--|\.{1,3})$/i;
/** What MySQL writes for a missing date. */
const ZERO_DATE = /^0000-00-00(?: 00:00:00)?$/;
const MAX_MARKERS = 12;
const MAX_MARKER_LENGTH = 5;
/** No number or timestamp is longer than this. */
const MAX_TYPED_LENGTH = 100;
const MAX_SPELLINGS = 200;
const PLAIN_DIGITS = /^-?[\d.]+$/;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
/** How a spreadsheet shows a number of 12 digits or more, of which it keeps only the first few. */
const SHORTENED = /^-?\d(?:[.,]\d{1,9})?E\+?(?:1[1-9]|[23]\d)$/;

export function isNullMarker(text: string): boolean {
  return text.length <= MAX_MARKER_LENGTH ? NULL_MARKER.test(text) : text[0] === "0" && ZERO_DATE.test(text);
}

/** A summary of one field's scalar values, from which its type is proposed. It takes constant memory. */
export class ValueStats {
  /** The count of strings that are neither empty nor a null marker, and how many of those were CSV cells. */
  textCount = 0;
  cells = 0;
  emptyCells = 0;
  emptyStrings = 0;
  jsonNumbers = 0;
  jsonBooleans = 0;
  markerCount = 0;
  /** The distinct null markers, such as `NA`. */
  readonly nullMarkers = new Set<string>();
  readonly jsonNumberStats = new NumberStats();
  /** The number formats that the strings have not yet ruled out. */
  numberCandidates: NumberCandidate[] = [];
  readonly notation = new NotationStats();
  readonly times = new TimeStats();
  hasInfinity = false;
  /** The first string like `7.02608E+17`, and whether any other number has a fraction, as a measurement would. */
  shortened: string | null = null;
  hasOtherFraction = false;
  /** Whether some string is wrapped for a spreadsheet, as `="00123"`. */
  hasExcelText = false;
  /** The distinct strings in lower case. Null once there are too many for a boolean. */
  booleanWords: Set<string> | null = new Set();
  onlyDigits = true;
  hasLeadingZero = false;
  /** Whether some string is a code that would also parse as a number, such as `+4930123456` or `12E3`. */
  hasNumericCode = false;
  /** Whether some number other than zero has no unit. */
  hasBareNumber = false;
  /** Two strings, such as `4000.1` and `4000.10`, that are the same number. Only the first few fractions are compared. */
  twoSpellings: readonly [string, string] | null = null;
  /** Whether JSON has had Python's bare `NaN` here, and whether it has had the string. */
  hasBareNaN = false;
  hasQuotedNaN = false;
  #spellings: Map<number, string> | undefined;
  #previous = "";

  /** Whether every string so far is a number. */
  get isNumeric(): boolean {
    return this.numberCandidates.some(({ matchesAll }) => matchesAll);
  }

  /** The sum of the strings since `resetSum`, or 0 unless they are all numbers. */
  get sum(): number {
    return this.numberCandidates.find(({ matchesAll }) => matchesAll)?.sum ?? 0;
  }

  get count(): number {
    return (
      this.textCount + this.markerCount + this.emptyCells + this.emptyStrings + this.jsonNumbers + this.jsonBooleans
    );
  }

  addNumber(source: string): void {
    this.jsonNumbers++;
    this.jsonNumberStats.add(source.length > 1000 ? "1e1000" : source);
  }

  addText(raw: string, origin: "cell" | "string"): void {
    const text = raw.length > MAX_TYPED_LENGTH ? "long text" : trimPadding(raw);
    if (text === "") this[origin === "cell" ? "emptyCells" : "emptyStrings"]++;
    else if (isNullMarker(text) && (this.nullMarkers.has(text) || this.nullMarkers.size < MAX_MARKERS)) {
      this.nullMarkers.add(text);
      this.markerCount++;
    } else {
      if (origin === "cell") this.cells++;
      if (this.textCount++ === 0) this.numberCandidates = NUMBER_STYLES.map((style) => new NumberCandidate(style));
      if (text !== this.#previous || this.textCount < 1000) this.#analyse(text);
      else for (const candidate of this.numberCandidates) candidate.repeat();
    }
  }

  /** Makes the column's notation fit a text that is not one of its values, such as its total. */
  admit(text: string): void {
    this.#analyseNumber(text);
  }

  resetSum(): void {
    for (const candidate of this.numberCandidates) candidate.sum = 0;
  }

  /** How far a cell is from the sum of the values since `resetSum`, as a share of it. Infinity if either is no number. */
  distanceFromSum(cell: string): number {
    const bare = splitNotation(cell)?.number ?? cell;
    // A total may have a thousands separator that no smaller value needed, so every candidate has its turn.
    const distances = this.numberCandidates.map((candidate) => {
      const difference = Math.abs(Number(candidate.plain(bare) ?? Infinity) - candidate.sum);
      return !candidate.matchesAll ? Infinity : difference < 1e-7 ? 0 : difference / Math.abs(candidate.sum);
    });
    return Math.min(...distances);
  }

  #analyse(text: string): void {
    if (this.booleanWords && this.booleanWords.add(text.toLowerCase()).size > 2) this.booleanWords = null;
    this.onlyDigits &&= /^\d+$/.test(text);
    if (this.onlyDigits) this.hasLeadingZero ||= text.length > 1 && text.startsWith("0");
    this.hasExcelText ||= text.startsWith('="') && /^="[^"]*"$/.test(text);
    if (this.numberCandidates.length > 0) {
      this.#analyseNumber(text);
      this.hasBareNumber ||= /^[-+\d.,]+$/.test(text) && /[1-9]/.test(text);
      if (this.textCount <= MAX_SPELLINGS && /^\d+\.\d+$/.test(text)) this.#compareSpelling(text);
    } else this.shortened ??= text[1] === "." && SHORTENED.test(text) ? structuredClone(text) : null;
    if (this.times.isWorthTesting) this.times.add(text);
    this.#previous = text.length < 13 ? text : "";
  }

  #compareSpelling(text: string): void {
    const earlier = (this.#spellings ??= new Map()).get(Number(text));
    if (earlier === undefined) this.#spellings.set(Number(text), structuredClone(text));
    else if (earlier.replace(/0+$/, "") === text.replace(/0+$/, "") && earlier !== text)
      this.twoSpellings ??= [earlier, structuredClone(text)];
  }

  #analyseNumber(text: string): void {
    let bare = text;
    if (PLAIN_DIGITS.test(text)) this.hasOtherFraction ||= text.includes(".");
    else if (INFINITY.test(text)) return void (this.hasInfinity = true);
    else if (SHORTENED.test(text)) this.shortened ??= structuredClone(text);
    else {
      this.hasOtherFraction ||= /\d[.,]\d/.test(text);
      this.hasNumericCode ||= /^(?:\+\d{7,}|\d+e\d+)$/i.test(text);
      bare = this.notation.strip(text);
    }
    this.numberCandidates = this.numberCandidates.filter((candidate) => candidate.test(bare, text));
  }
}

/** Trims only spaces and tabs, as a conversion does. */
function trimPadding(text: string): string {
  return text.trim().length === text.length ? text : text.replace(/^[ \t]+|[ \t]+$/g, "");
}
