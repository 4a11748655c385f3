import { Repair } from "../../../kernel/codes.ts";
import { afterBom, findLineEnd, isLineEnd, startsWith } from "../../bytes.ts";
import { FileError, limitExceeded } from "../../errors.ts";
import { KernelDriver } from "../../fast-path/driver.ts";
import { AuditMessage } from "../../output/audit.ts";
import { REPAIR_MESSAGES } from "../../records/column-messages.ts";
import type { TextContext } from "../text.ts";
import { LOST_DELIMITER } from "./quote-errors.ts";
import { checkRowIsNotFolded, hasLostDelimiter, mayNeverQuote } from "./stray-quotes.ts";
import { CellRouter } from "./cells.ts";
import { type ControlTotal, controlTotalsOf } from "./control-total.ts";
import type { FoundHeader } from "./find-header.ts";
import { kernelFormat } from "./kernel-dialect.ts";
import { LinesBelowHeader, RepeatedHeaders } from "./repeated-header.ts";
import { RowWidth } from "./row-width.ts";
import type { Cell } from "./cell.ts";
import { CellSplitter, UNFINISHED } from "./splitter.ts";

const PADDED = "Missing last fields were read as empty.";

/** Reads the rows of a CSV file whose header is known. */
export class CsvRows {
  /** The sums that the footer is checked against. */
  readonly totals: readonly ControlTotal[];
  readonly #context: TextContext;
  readonly #delimiter: string;
  readonly #splitter: CellSplitter;
  readonly #router: CellRouter;
  readonly #width: RowWidth;
  readonly #repeatedHeaders: RepeatedHeaders;
  readonly #belowHeader: LinesBelowHeader;
  readonly #fastPath: KernelDriver;
  readonly #comment: Buffer | null;
  readonly #checksFolds: boolean;
  readonly #paddedMessage: AuditMessage;
  readonly #cutMessage: AuditMessage;
  /** The cells of the latest row, and where those past the last column start. */
  #cells: Cell[] = [];
  #surplusStart = 0;

  constructor(context: TextContext, found: FoundHeader) {
    const { window, recorder, contract } = context;
    const { header, delimiter } = found;
    const options = contract.csv;
    const table = recorder.tables[0]!.spec.name;
    const splitter = (this.#splitter = new CellSplitter(window.buffer, delimiter, options));
    const router = (this.#router = new CellRouter(context, found));
    const width = (this.#width = new RowWidth(header, options, contract.unknownFields === "keep"));
    const checksFolds = (this.#checksFolds = mayNeverQuote(delimiter, options) && width.named > 1);
    this.#context = context;
    this.#delimiter = delimiter;
    this.#repeatedHeaders = new RepeatedHeaders(found);
    this.#belowHeader = new LinesBelowHeader(context, found);
    this.#comment = options.comment === null ? null : Buffer.from(options.comment);
    this.#paddedMessage = new AuditMessage("repaired", table, null, "short_rows", PADDED);
    this.#cutMessage = new AuditMessage("repaired", table, null, ...REPAIR_MESSAGES[Repair.LongRow]);
    this.totals = controlTotalsOf(context, router.row.columns);
    recorder.onBatch = (start, end) => this.totals.forEach((total) => total.addRows(start, end));
    const rules = { options, header, splitter, router, width, checksFolds, headerNames: this.#repeatedHeaders.names };
    const format = this.totals.every((total) => total.canAddRows) && kernelFormat(rules);
    this.#fastPath = new KernelDriver(context, router.row, format);
  }

  /** Reads the rows before `limit`. Returns false if the last one is unfinished. */
  read(limit: number): boolean {
    const { window, recorder } = this.#context;
    const { bytes } = window.buffer;
    this.#splitter.limit = limit;
    this.#belowHeader.skip(limit);
    while (this.#fastPath.read(limit)) {
      const { start, line } = window;
      if (this.#skipComment(bytes)) continue;
      const end = this.#readCells(bytes, start, line);
      if (end === UNFINISHED) return false;
      if (this.#checksFolds && this.#splitter.line > line) this.#checkIsNotFolded(end);
      const isWellFormed = this.#finishRow(end);
      if (this.#isBlankRow()) recorder.skip("blank", window, start, end, line);
      else if (!this.#cells.at(-1)!.error && this.#repeatedHeaders.matches(this.#cells, line)) {
        recorder.skip("repeated_header", window, start, end, line);
        this.#belowHeader.noteRepeatedHeader();
      } else {
        for (const total of this.totals) this.#router.addToTotal(total, isWellFormed ? this.#cells : null);
        recorder.end(end);
      }
      window.advance(end, this.#splitter.line - line);
      this.#belowHeader.skip(limit);
    }
    return true;
  }

  /** Skips the lines before the header. Unless the contract gives its line, one that seems to be data refuses the file. */
  skipAboveHeader(headerStart: number): void {
    const { window, recorder, contract } = this.#context;
    const { bytes } = window.buffer;
    const isPinned = contract.csv.headerLine !== null && !this.#router.escapesFormulas;
    this.#splitter.limit = headerStart;
    while (window.start < headerStart) {
      const { start, line } = window;
      if (this.#skipComment(bytes)) continue;
      const end = findLineEnd(bytes, start);
      // Spreadsheets note their delimiter in a line such as `sep=;`.
      if (!isPinned && !/^"?sep=."?$/i.test(window.buffer.text(start, end)) && this.#isRecord(bytes, start, line)) {
        const summary = `Line ${line} is above the header, yet would load as a record.`;
        const detail = "Move it below the header, or remove it. If it is a title, set csv.header_line.";
        throw new FileError("bad_header", summary, { detail, line, option: "csv.header_line" });
      }
      recorder.skip("above_header", window, start, end, line);
      window.advance(end, 0);
    }
  }

  /** Begins a record and fills it, up to any broken cell. Returns the position of its line end, or `UNFINISHED`. */
  #readCells(bytes: Buffer, start: number, line: number): number {
    const { window, recorder, contract } = this.#context;
    const { fields } = contract.limits;
    const splitter = this.#splitter;
    recorder.begin(window, start, line);
    this.#router.beginRow();
    this.#cells = [];
    splitter.line = line;
    for (let at = afterBom(bytes, start); ; ) {
      const end = splitter.readCell(bytes, at);
      if (end === UNFINISHED) return UNFINISHED;
      const position = this.#cells.push(splitter.cell) - 1;
      if (splitter.cell.error) return findLineEnd(bytes, end);
      if (position >= fields && position >= this.#width.cells)
        throw limitExceeded(`Line ${line} has too many cells`, "fields", fields, { line });
      if (position < this.#width.named) this.#router.route(position, splitter.cell);
      else this.#router.routeUnnamed(position, splitter.cell);
      if (position === this.#width.named) this.#surplusStart = at;
      if (isLineEnd(bytes[end]!)) return end;
      at = end + splitter.delimiter.length;
    }
  }

  /** Returns false if the row is malformed, so that none of its cells can be trusted. */
  #finishRow(end: number): boolean {
    const { recorder, window } = this.#context;
    const [cells, width] = [this.#cells, this.#width];
    const error =
      cells.at(-1)!.error ?? (hasLostDelimiter(cells, this.#splitter) ? LOST_DELIMITER : width.check(cells));
    if (error) {
      recorder.reportMalformed(error);
      return false;
    }
    this.#router.finishRow();
    if (cells.length < width.named) recorder.repair(this.#paddedMessage, null);
    else if (width.isLong(cells)) recorder.repair(this.#cutMessage, window.buffer.text(this.#surplusStart, end));
    return true;
  }

  #checkIsNotFolded(end: number): void {
    const { window, contract } = this.#context;
    const row = { text: window.buffer.text(window.start, end), line: window.line, lastLine: this.#splitter.line };
    const { named, cells } = this.#width;
    const most = contract.csv.longRows === "cut" ? Infinity : cells;
    checkRowIsNotFolded(row, this.#delimiter, contract.csv, (count) => count >= named && count <= most);
  }

  /** A lone `""` is not blank, as writers use it for one empty value. Concatenated DOS files are joined by a Ctrl-Z. */
  #isBlankRow(): boolean {
    const cells = this.#cells;
    if (cells.length === 1 && cells[0]!.text.trim() === "\x1a") return !cells[0]!.quoted;
    const quotesAreContent = cells.length === 1 || this.#context.contract.csv.quotedEmpty === "text";
    return cells.every(({ text, quoted, hasEscapedEdge }) =>
      quoted || hasEscapedEdge ? text === "" && !quotesAreContent : text.trim() === "",
    );
  }

  #skipComment(bytes: Buffer): boolean {
    const { window, recorder } = this.#context;
    if (this.#comment === null || !startsWith(bytes, afterBom(bytes, window.start), this.#comment)) return false;
    const end = findLineEnd(bytes, window.start);
    recorder.skip("comment", window, window.start, end, window.line);
    window.advance(end, 0);
    return true;
  }

  /** Whether a line above the header would load. One filled cell among several is a title, even if it would. */
  #isRecord(bytes: Buffer, start: number, line: number): boolean {
    try {
      const end = this.#readCells(bytes, start, line);
      if (end === UNFINISHED || !this.#finishRow(end)) return false;
    } catch (error) {
      if (error instanceof FileError && error.code === "bad_quote") return false;
      throw error;
    }
    const isTitle = this.#width.named > 1 && this.#cells.filter(({ text }) => text.trim() !== "").length === 1;
    return !isTitle && this.#context.recorder.wouldLoad() && !this.#isBlankRow();
  }
}
