import { afterBom, findLineEnd, isDigit, isLineEnd, startsWith } from "../../bytes.ts";
import { type ContractOption, FileError, limitExceeded, RecordError } from "../../errors.ts";
import { KernelDriver } from "../../fast-path/driver.ts";
import { kernel, type Pointer } from "../../fast-path/kernel.ts";
import { canPlanShape, type KernelPlan } from "../../fast-path/plan.ts";
import { AuditMessage } from "../../output/audit.ts";
import type { TextContext } from "../text.ts";
import { CellRouter } from "./cells.ts";
import type { FoundHeader } from "./find-header.ts";
import { Header, normalizeHeader } from "./header.ts";
import { type Cell, CellSplitter, UNFINISHED } from "./splitter.ts";

const PADDED = "Missing last fields were read as empty.";

/** Reads the rows of a CSV file whose header is known. */
export class CsvRows {
  readonly #context: TextContext;
  readonly #found: FoundHeader;
  readonly #splitter: CellSplitter;
  readonly #router: CellRouter;
  readonly #fastPath: KernelDriver;
  readonly #comment: Buffer | null;
  readonly #paddedMessage: AuditMessage;
  /** How many cells have a name, and how many a row must have. They differ when delimiters follow the last name. */
  readonly #namedCells: number;
  readonly #width: number;
  /** The names that a second header could hold, as written and normalized. There are none under `header: none`. */
  readonly #headerNames: readonly string[];
  readonly #normalizedNames: ReadonlySet<string>;
  readonly #someNameStartsWithDigit: boolean;
  /** The cells of the latest row, and whether any cell after the named ones held a value. */
  #cells: Cell[] = [];
  #hasSurplusValue = false;

  constructor(context: TextContext, found: FoundHeader) {
    const { window, recorder, contract } = context;
    const { header, expected, delimiter, span } = found;
    this.#context = context;
    this.#found = found;
    this.#splitter = new CellSplitter(window.buffer, delimiter, contract.csv);
    this.#router = new CellRouter(context, found);
    this.#comment = contract.csv.comment === null ? null : Buffer.from(contract.csv.comment);
    this.#paddedMessage = new AuditMessage("repaired", recorder.tables[0]!.spec.name, null, "short_rows", PADDED);
    this.#namedCells = header.namedCells;
    this.#width = Math.max(header.names.length, header.namedCells + Number(contract.csv.trailingDelimiter));
    this.#headerNames = span === null ? [] : [...header.names.slice(0, header.namedCells), ...expected.knownNames];
    this.#normalizedNames = new Set(this.#headerNames.map(normalizeHeader));
    this.#someNameStartsWithDigit = [...this.#normalizedNames].some((name) => /^\d/.test(name));
    const describe = (plan: KernelPlan): Pointer => this.#describeDialect(plan);
    this.#fastPath = new KernelDriver(context, this.#router.row, this.#suitsKernel() && { read: "readRows", describe });
  }

  /** Reads the rows before `limit`. Returns false if the last one is unfinished. */
  read(limit: number): boolean {
    const { window, recorder } = this.#context;
    const { bytes } = window.buffer;
    this.#splitter.limit = limit;
    while (this.#fastPath.read(limit)) {
      const { start, line } = window;
      if (this.#skipComment(bytes)) continue;
      const end = this.#readCells(bytes, start, line);
      if (end === UNFINISHED) return false;
      this.#finishRow();
      if (isBlankRow(this.#cells)) recorder.skip("blank", window, start, end, line);
      else if (this.#isRepeatedHeader(line)) recorder.skip("repeated_header", window, start, end, line);
      else recorder.end(end);
      window.advance(end, this.#splitter.line - line);
    }
    return true;
  }

  /** Skips the lines before the header. A line that would load as a record is data, so it refuses the file instead. */
  skipAboveHeader(headerStart: number): void {
    const { window, recorder } = this.#context;
    const { bytes } = window.buffer;
    this.#splitter.limit = headerStart;
    while (window.start < headerStart) {
      const { start, line } = window;
      if (this.#skipComment(bytes)) continue;
      const end = findLineEnd(bytes, start);
      // Spreadsheets note their delimiter in a line such as `sep=;`.
      if (!/^"?sep=."?$/i.test(window.buffer.text(start, end)) && this.#wouldLoad(bytes, start, line)) {
        const summary = `Line ${line} is above the header, yet would load as a record.`;
        throw new FileError("bad_header", summary, { detail: "Move it below the header, or remove it.", line });
      }
      recorder.skip("above_header", window, start, end, line);
      window.advance(end, 0);
    }
  }

  /** Begins a record and fills it. Returns the position of the row's line end, or `UNFINISHED`. */
  #readCells(bytes: Buffer, start: number, line: number): number {
    const { window, recorder, contract } = this.#context;
    const { fields } = contract.limits;
    const splitter = this.#splitter;
    recorder.begin(window, start, line);
    this.#router.beginRow();
    this.#hasSurplusValue = false;
    this.#cells = [];
    splitter.line = line;
    for (let at = afterBom(bytes, start); ; ) {
      const end = splitter.readCell(bytes, at);
      if (end === UNFINISHED) return UNFINISHED;
      const position = this.#cells.push(splitter.cell) - 1;
      if (position >= fields && position >= this.#width)
        throw limitExceeded(`Line ${line} has too many cells`, "fields", fields, { line });
      if (position < this.#namedCells) this.#router.route(position, splitter.cell);
      else this.#hasSurplusValue ||= splitter.cell.text.trim() !== "";
      if (isLineEnd(bytes[end]!)) return end;
      at = end + splitter.delimiter.length;
    }
  }

  #finishRow(): void {
    const { recorder, contract } = this.#context;
    const count = this.#cells.length;
    const isShort = count < this.#width && contract.csv.shortRows !== "pad" && !this.#lacksOnlyUnnamedCells();
    if (this.#hasSurplusValue || count > this.#width || isShort)
      return recorder.reportMalformed(this.#fieldCountError());
    this.#router.finishRow();
    if (count < this.#namedCells) recorder.repair(this.#paddedMessage, null);
  }

  /**
   * Allows for a file in which only the header ends in a delimiter. The row's last cell must hold something. If it were
   * empty, the row might end in a delimiter too and lack a cell, so that its values had shifted into the wrong columns.
   */
  #lacksOnlyUnnamedCells(): boolean {
    if (this.#cells.length !== this.#namedCells || this.#context.contract.csv.trailingDelimiter) return false;
    return this.#cells.at(-1)!.text.trim() !== "";
  }

  #fieldCountError(): RecordError {
    const [count, width] = [this.#cells.length, this.#width];
    if (count === width)
      return new RecordError("field_count", "The row has a value after the last column that has a name.");
    const problem = `The row has ${count} ${count === 1 ? "field" : "fields"} where ${width} are expected.`;
    const error = (hint: string, option: ContractOption): RecordError =>
      new RecordError("field_count", `${problem} ${hint}`, option);
    if (count < width) return error("If last fields may be left out, set csv.short_rows: pad.", "csv.short_rows");
    if (count > width + 1 || this.#hasSurplusValue)
      return error("A value may hold an unquoted delimiter.", "csv.quote");
    return error("If every row ends in a delimiter, set csv.trailing_delimiter.", "csv.trailing_delimiter");
  }

  /** Whether the latest row is the header again. A header with other columns, or in another order, refuses the file. */
  #isRepeatedHeader(line: number): boolean {
    if (!this.#cells.some(({ text }) => this.#isHeaderName(text))) return false;
    const { header, expected } = this.#found;
    const texts = this.#cells.map(({ text }) => text);
    const later = new Header(texts, expected, false);
    const normalized = ({ names, namedCells }: Header): string[] => names.slice(0, namedCells).map(normalizeHeader);
    const [names, laterNames] = [normalized(header), normalized(later)];
    if (JSON.stringify(names) === JSON.stringify(laterNames)) return true;
    const isReordered = JSON.stringify(names.toSorted()) === JSON.stringify(laterNames.toSorted());
    if (!isReordered && !(later.matches && later.usedCells.size >= Math.max(2, header.usedCells.size))) return false;
    const summary = `Line ${line} is a second header, with other columns or another order than the first.`;
    throw new FileError("bad_header", summary, { detail: "Deliver each export as a file of its own.", line });
  }

  #isHeaderName(text: string): boolean {
    // Normalizing every cell is slow, and this spares the numbers and dates.
    if (text === "" || (isDigit(text.charCodeAt(0)) && !this.#someNameStartsWithDigit)) return false;
    return this.#normalizedNames.has(normalizeHeader(text));
  }

  #skipComment(bytes: Buffer): boolean {
    const { window, recorder } = this.#context;
    if (this.#comment === null || !startsWith(bytes, afterBom(bytes, window.start), this.#comment)) return false;
    const end = findLineEnd(bytes, window.start);
    recorder.skip("comment", window, window.start, end, window.line);
    window.advance(end, 0);
    return true;
  }

  #wouldLoad(bytes: Buffer, start: number, line: number): boolean {
    try {
      if (this.#readCells(bytes, start, line) === UNFINISHED) return false;
    } catch (error) {
      if (error instanceof FileError && error.code === "bad_quote") return false;
      throw error;
    }
    this.#finishRow();
    return this.#context.recorder.wouldLoad() && !isBlankRow(this.#cells);
  }

  #suitsKernel(): boolean {
    const { escapesFormulas, targets } = this.#router;
    // The kernel takes a zero byte for the end of its input.
    if (escapesFormulas || this.#splitter.delimiter.includes(0)) return false;
    return targets.every(
      ({ shapes, extraKey }) => extraKey === null && shapes.length <= 1 && shapes.every(canPlanShape),
    );
  }

  #describeDialect(plan: KernelPlan): Pointer {
    const { row, targets } = this.#router;
    const { delimiter, quote, escape } = this.#splitter;
    const wasm = kernel.exports;
    const shapes = targets.slice(0, this.#namedCells).map(({ columns, shapes }) => plan.addCell(columns, shapes[0]));
    const cells = wasm.allocate(4 * this.#width);
    new Int32Array(wasm.memory.buffer, cells, this.#width).fill(0).set(shapes);
    const comment = this.#comment?.[0] ?? -1;
    const dialect = wasm.addDialect(cells, this.#width, ...plan.addText(delimiter), quote, escape, comment);
    // The kernel must defer a row that may be a second header. It does so anyway if some column rejects every name.
    // Otherwise it looks for the names in the row's first cells, in enough of them that any header must have one there.
    const names = [...this.#headerNames, ...this.#normalizedNames];
    if (row.columns.some((reader) => names.every((name) => reader.alwaysRejects(name.trim())))) return dialect;
    const { header } = this.#found;
    const firstCells = header.usedCells.size < 2 ? 1 : header.names.length - header.usedCells.size + 1;
    for (const name of names) wasm.addHeaderName(dialect, ...plan.addText(name), firstCells);
    return dialect;
  }
}

/** A lone `""` is not blank, as writers use it for one empty value. Concatenated DOS files are joined by a Ctrl-Z. */
function isBlankRow(cells: readonly Cell[]): boolean {
  if (cells.length === 1) return !cells[0]!.quoted && ["", "\x1a"].includes(cells[0]!.text.trim());
  return cells.every(({ text, quoted }) => (quoted ? text : text.trim()) === "");
}
