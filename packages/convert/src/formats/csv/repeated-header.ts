import type { CsvOptions } from "#contract";
import { isDigit } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import type { FoundHeader } from "./find-header.ts";
import { Header, normalizeHeader } from "./header.ts";
import type { Cell } from "./cell.ts";

/** Recognises the header among the rows, where exports have been joined. */
export class RepeatedHeaders {
  /** The names that a second header could hold, as written and normalized. There are none under `header: none`. */
  readonly names: readonly string[];
  /** How many of a row's first cells the kernel must compare with those names, to defer any that may be a header. */
  readonly cellsToCheck: number;
  readonly #found: FoundHeader;
  readonly #isPinned: boolean;
  readonly #normalizedNames: ReadonlySet<string>;
  readonly #someNameStartsWithDigit: boolean;

  constructor(found: FoundHeader, columns: readonly ColumnReader[], { headerLine }: CsvOptions) {
    const { header, expected, span } = found;
    const written = span === null ? [] : [...header.names.slice(0, header.namedCells), ...expected.knownNames];
    this.#found = found;
    this.#isPinned = headerLine !== null;
    this.#normalizedNames = new Set(written.map(normalizeHeader));
    this.#someNameStartsWithDigit = [...this.#normalizedNames].some((name) => /^\d/.test(name));
    this.names = [...written, ...this.#normalizedNames];
    // None are needed if some column rejects every name. Otherwise any whole header must have a name among them.
    const wouldFail = columns.some((reader) => this.names.every((name) => reader.alwaysRejects(name.trim())));
    const used = header.usedCells.size;
    this.cellsToCheck = wouldFail ? 0 : used < 2 ? 1 : header.names.length - used + 1;
  }

  /**
   * Whether a row is the header again. A header with other columns, or in another order, refuses the file. `isSound`
   * says that the row has a cell for each column, and would load.
   */
  matches(cells: readonly Cell[], line: number, isSound: boolean): boolean {
    const firstName = cells.findIndex(({ text }) => this.#isName(text));
    if (firstName < 0) return false;
    const { header, expected } = this.#found;
    const texts = cells.map(({ text }) => text);
    const later = new Header(texts, expected, false);
    const normalized = ({ names, namedCells }: Header): string[] => names.slice(0, namedCells).map(normalizeHeader);
    const [names, laterNames] = [normalized(header), normalized(later)];
    if (JSON.stringify(names) === JSON.stringify(laterNames)) return true;
    const isReordered = JSON.stringify(names.toSorted()) === JSON.stringify(laterNames.toSorted());
    const [named, used] = [later.usedCells.size, header.usedCells.size];
    const namesAll = later.matches && named >= Math.max(2, used);
    // A row whose numbers and dates are valid is a record, whatever its texts are.
    const namesMost = named > 1 && 2 * named > used && (!isSound || firstName < this.cellsToCheck);
    if (!isReordered && !namesAll && (!namesMost || this.#isPinned)) return false;
    const summary = `Line ${line} is a second header, with other columns or another order than the first.`;
    const detail = "Deliver each export as a file of its own.";
    if (isReordered || namesAll) throw new FileError("bad_header", summary, { detail, line });
    const doubt = { detail: `${detail} If the line is a record, set csv.header_line.`, line };
    throw new FileError("bad_header", summary, { ...doubt, option: "csv.header_line" });
  }

  #isName(text: string): boolean {
    // Normalizing every cell is slow, and this spares the numbers and dates.
    if (text === "" || (isDigit(text.charCodeAt(0)) && !this.#someNameStartsWithDigit)) return false;
    return this.#normalizedNames.has(normalizeHeader(text));
  }
}
