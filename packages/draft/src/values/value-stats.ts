import { NUMBER_STYLES, NumberCandidate, NumberStats, type TimeCandidate, timeCandidatesFor } from "./candidates.ts";

/** What databases, data frames and statistics offices write for a missing value. */
const NULL_MARKER = /^(?:#?N\/?A|n\.a\.|null|nil|none|nan|nat|<NA>|\\N|[-–—:?/…]|--|\.{1,3})$/i;
const MAX_MARKERS = 12;
const MAX_MARKER_LENGTH = 5;
/** No number or timestamp is longer than this. */
const MAX_TYPED_LENGTH = 100;

export function isNullMarker(text: string): boolean {
  return text.length <= MAX_MARKER_LENGTH && NULL_MARKER.test(text);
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
  /** The number and time formats that the strings have not yet ruled out. */
  numberCandidates: NumberCandidate[] = [];
  times: TimeCandidate[] = [];
  /** The distinct strings in lower case. Null once there are too many for a boolean. */
  booleanWords: Set<string> | null = new Set();
  onlyDigits = true;
  hasLeadingZero = false;
  /** Whether some string is a code that would also parse as a number, such as `+4930123456` or `12E3`. */
  hasNumericCode = false;
  #previous = "";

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
      if (this.textCount++ === 0) {
        this.numberCandidates = NUMBER_STYLES.map((style) => new NumberCandidate(style));
        this.times = timeCandidatesFor(text);
      }
      if (text !== this.#previous || this.textCount < 1000) this.#analyse(text);
    }
  }

  #analyse(text: string): void {
    if (this.booleanWords && this.booleanWords.add(text.toLowerCase()).size > 2) this.booleanWords = null;
    this.onlyDigits &&= /^\d+$/.test(text);
    if (this.onlyDigits) this.hasLeadingZero ||= text.length > 1 && text.startsWith("0");
    if (this.numberCandidates.length > 0) {
      this.hasNumericCode ||= /^(?:\+\d{7,}|\d+e\d+)$/i.test(text);
      this.numberCandidates = this.numberCandidates.filter((candidate) => candidate.test(text));
    }
    if (this.times.length > 0) this.times = this.times.filter((candidate) => candidate.test(text));
    this.#previous = text.length < 13 ? text : "";
  }
}

/** Trims only spaces and tabs, as a conversion does. */
function trimPadding(text: string): string {
  return text.trim().length === text.length ? text : text.replace(/^[ \t]+|[ \t]+$/g, "");
}
