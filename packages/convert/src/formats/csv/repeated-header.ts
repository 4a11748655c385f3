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
  /** Whether some column rejects every name, so that the header itself could never load as a record. */
  readonly someColumnRejectsNames: boolean;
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
    // The kernel compares a cell's ASCII letters, and an accented letter has one only if it is decomposed.
    this.names = [...written, ...[...this.#normalizedNames].flatMap((name) => [name, name.normalize("NFD")])];
    const rejecting = columns.filter((reader) => this.names.every((name) => reader.alwaysRejects(name.trim())));
    this.someColumnRejectsNames = rejecting.length > 0;
    this.cellsToCheck = countCellsToCheck(header, rejecting);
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
    // The kernel loads a sound row that has no name in the cells that it checks, so such a row is a record here too.
    const isSuspect = !isSound || firstName < this.cellsToCheck || cells.length > header.names.length;
    const namesAll = isSuspect && later.matches && named >= Math.max(2, used);
    // A row whose numbers and dates are valid needs all the names to be a header.
    const needsAll = isSound && (this.someColumnRejectsNames || firstName >= this.cellsToCheck);
    const namesMost = !needsAll && named > 1 && 2 * named > used;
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

/** Returns how many first cells hold a name in any header that could load. The `rejecting` columns take no name. */
function countCellsToCheck({ names, namedCells, usedCells }: Header, rejecting: readonly ColumnReader[]): number {
  const unused = names.length - usedCells.size;
  const nameless = names.slice(0, namedCells).filter((name) => name === "").length;
  if (rejecting.length === 0) return 1 + (usedCells.size < 2 ? nameless : unused);
  // Such a header has empty cells under those columns, as for a data frame's index, and its names in unused cells.
  const mayLoad = rejecting.length <= unused && rejecting.every(({ column }) => column.optional);
  return mayLoad ? 1 + Math.max(rejecting.length, nameless) : 0;
}
