import { findLineEnd, isDigit } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { TextContext } from "../text.ts";
import type { FoundHeader } from "./find-header.ts";
import { Header, normalizeHeader } from "./header.ts";
import type { Cell } from "./cell.ts";

/** Recognises the header among the rows, where exports have been joined. */
export class RepeatedHeaders {
  /** The names that a second header could hold, as written and normalized. There are none under `header: none`. */
  readonly names: readonly string[];
  readonly #found: FoundHeader;
  readonly #normalizedNames: ReadonlySet<string>;
  readonly #someNameStartsWithDigit: boolean;

  constructor(found: FoundHeader) {
    const { header, expected, span } = found;
    const written = span === null ? [] : [...header.names.slice(0, header.namedCells), ...expected.knownNames];
    this.#found = found;
    this.#normalizedNames = new Set(written.map(normalizeHeader));
    this.#someNameStartsWithDigit = [...this.#normalizedNames].some((name) => /^\d/.test(name));
    this.names = [...written, ...this.#normalizedNames];
  }

  /** Whether a row is the header again. A header with other columns, or in another order, refuses the file. */
  matches(cells: readonly Cell[], line: number): boolean {
    if (!cells.some(({ text }) => this.#isName(text))) return false;
    const { header, expected } = this.#found;
    const texts = cells.map(({ text }) => text);
    const later = new Header(texts, expected, false);
    const normalized = ({ names, namedCells }: Header): string[] => names.slice(0, namedCells).map(normalizeHeader);
    const [names, laterNames] = [normalized(header), normalized(later)];
    if (JSON.stringify(names) === JSON.stringify(laterNames)) return true;
    const isReordered = JSON.stringify(names.toSorted()) === JSON.stringify(laterNames.toSorted());
    if (!isReordered && !(later.matches && later.usedCells.size >= Math.max(2, header.usedCells.size))) return false;
    const summary = `Line ${line} is a second header, with other columns or another order than the first.`;
    throw new FileError("bad_header", summary, { detail: "Deliver each export as a file of its own.", line });
  }

  #isName(text: string): boolean {
    // Normalizing every cell is slow, and this spares the numbers and dates.
    if (text === "" || (isDigit(text.charCodeAt(0)) && !this.#someNameStartsWithDigit)) return false;
    return this.#normalizedNames.has(normalizeHeader(text));
  }
}

/** Skips the lines of `csv.skip_after_header`. Below a repeated header, it skips only the same lines again. */
export class LinesBelowHeader {
  readonly #context: TextContext;
  readonly #count: number;
  readonly #lines: string[] = [];
  #next = 0;

  constructor(context: TextContext, { header }: FoundHeader) {
    this.#context = context;
    // A file of rejects has none.
    this.#count = header.reasonsCell < 0 ? context.contract.csv.skipAfterHeader : 0;
  }

  noteRepeatedHeader(): void {
    this.#next = 0;
  }

  /** Skips those that are due at the window's start, up to `limit`. */
  skip(limit: number): void {
    const { window, recorder } = this.#context;
    while (this.#next < this.#count && window.start < limit) {
      const end = findLineEnd(window.buffer.bytes, window.start);
      const text = window.buffer.text(window.start, end);
      if ((this.#lines[this.#next++] ??= text) === text) {
        recorder.skip("below_header", window, window.start, end, window.line);
        window.advance(end, 0);
      } else this.#next = this.#count;
    }
  }
}
