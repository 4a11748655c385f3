import { NUMBER_STYLES, NumberCandidate, NumberStats } from "./candidates.ts";
import { measure, measurePlain } from "./measure.ts";
import { NotationStats, splitNotation } from "./notation.ts";
import { isNullMarker } from "./null-markers.ts";
import { TimeStats } from "./time-stats.ts";

const MAX_MARKERS = 12;
/** No number or timestamp is longer than this. */
const MAX_TYPED_LENGTH = 100;
const MAX_SPELLINGS = 200;
const SPACE = 0x20;
const PLAIN_DIGITS = /^-?[\d.]+$/;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
/** How a spreadsheet shows a number of 12 digits or more, of which it keeps only the first few. */
const SHORTENED = /^-?\d(?:[.,]\d{1,9})?E\+?(?:1[1-9]|[23]\d)$/;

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
  /** Numbers that every remaining candidate has taken. One that these cover changes no candidate's statistics. */
  readonly #plainNumbers = new NumberStats();
  #mayHaveDecimalComma = true;
  /** Whether numbers, times and booleans are all ruled out. */
  #isFreeText = false;
  #spellings: Map<number, string> | undefined;
  #previous = "";

  /** Whether every string so far is a number. */
  get isNumeric(): boolean {
    return this.numberCandidates.some(({ matchesAll }) => matchesAll);
  }

  /** The sum of the strings since `resetSum`, or 0 unless they are all numbers. */
  get sum(): number {
    for (const candidate of this.numberCandidates) if (candidate.matchesAll) return candidate.sum;
    return 0;
  }

  get count(): number {
    return (
      this.textCount + this.markerCount + this.emptyCells + this.emptyStrings + this.jsonNumbers + this.jsonBooleans
    );
  }

  addNumber(source: string): void {
    this.jsonNumbers++;
    this.jsonNumberStats.add(measure(source.length > 1000 ? "1e1000" : source));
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
      if (this.#isFreeText) this.#analyseFreeText(text);
      else if (text !== this.#previous || this.textCount < 1000) this.#analyse(text);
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
    if (this.booleanWords?.has(text) === false) this.#addWord(text.toLowerCase());
    if (this.numberCandidates.length === 0 || !this.#addPlainNumber(text)) this.#analyseForm(text);
    if (this.times.isWorthTesting) this.times.add(text);
    else this.#isFreeText = this.numberCandidates.length === 0 && this.booleanWords === null && !this.onlyDigits;
    this.#previous = text.length < 13 ? text : "";
  }

  /** The shortcut for a number such as `-12.50`. Returns false, and does nothing, unless all candidates read it alike. */
  #addPlainNumber(text: string): boolean {
    const number = measurePlain(text);
    if (number === null || this.textCount <= MAX_SPELLINGS) return false;
    // Every style reads an integer alike, and every style with a decimal point a fraction.
    if (number.places > 0 && this.#mayHaveDecimalComma) return false;
    const isCovered = this.#plainNumbers.covers(number);
    if (!isCovered) this.#plainNumbers.add(number);
    for (const candidate of this.numberCandidates) {
      if (!isCovered) candidate.stats.add(number);
      candidate.accept(number.value);
    }
    this.onlyDigits &&= number.places === 0 && text[0] !== "-";
    this.hasOtherFraction ||= number.places > 0;
    this.hasBareNumber ||= number.value !== 0;
    return true;
  }

  #analyseForm(text: string): void {
    this.onlyDigits &&= /^\d+$/.test(text);
    if (this.onlyDigits) this.hasLeadingZero ||= text.length > 1 && text.startsWith("0");
    if (this.numberCandidates.length === 0) return this.#analyseFreeText(text);
    this.hasExcelText ||= isExcelText(text);
    this.#analyseNumber(text);
    this.hasBareNumber ||= /^[-+\d.,]+$/.test(text) && /[1-9]/.test(text);
    if (this.textCount <= MAX_SPELLINGS && /^\d+\.\d+$/.test(text)) this.#compareSpelling(text);
  }

  /** Looks for what a spreadsheet may have done to a text. */
  #analyseFreeText(text: string): void {
    if (isExcelText(text)) this.hasExcelText = true;
    if (text.length > 1 && text[1] === "." && SHORTENED.test(text)) this.shortened ??= structuredClone(text);
  }

  #addWord(word: string): void {
    const words = this.booleanWords!;
    if (!words.has(word)) this.booleanWords = words.size < 2 ? words.add(structuredClone(word)) : null;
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
    this.#mayHaveDecimalComma = this.numberCandidates.some(({ style }) => style.mark === ",");
  }
}

function isExcelText(text: string): boolean {
  return text[0] === "=" && /^="[^"]*"$/.test(text);
}

/** Trims only spaces and tabs, as a conversion does. */
function trimPadding(text: string): string {
  const isBare = text === "" || (text.charCodeAt(0) > SPACE && text.charCodeAt(text.length - 1) > SPACE);
  return isBare ? text : text.replace(/^[ \t]+|[ \t]+$/g, "");
}
