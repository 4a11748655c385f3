import { Repair } from "../../../kernel/codes.ts";
import { afterBom, findLineEnd, isLineEnd } from "../../bytes.ts";
import { FileError, limitExceeded } from "../../errors.ts";
import { AuditMessage } from "../../output/audit.ts";
import { REPAIR_MESSAGES } from "../../records/column-messages.ts";
import type { TextContext } from "../text.ts";
import type { Cell } from "./cell.ts";
import { CellRouter } from "./cells.ts";
import type { FoundHeader } from "./find-header.ts";
import type { Header } from "./header.ts";
import { LOST_DELIMITER } from "./quote-errors.ts";
import { RowWidth } from "./row-width.ts";
import { CellSplitter, NO_CELL, UNFINISHED } from "./splitter.ts";
import { hasLostDelimiter } from "./stray-quotes.ts";

const PADDED = "Missing last fields were read as empty.";

/** Reads the row at the window's start into a record. The caller ends that record, or skips the row. */
export class RowParser {
  readonly splitter: CellSplitter;
  readonly router: CellRouter;
  readonly width: RowWidth;
  /** The cells of the latest row. */
  cells: Cell[] = [];
  readonly #context: TextContext;
  readonly #header: Header;
  readonly #paddedMessage: AuditMessage;
  readonly #cutMessage: AuditMessage;
  /** Where the cells past the last column start. */
  #surplusStart = 0;

  constructor(context: TextContext, found: FoundHeader) {
    const { window, recorder, contract } = context;
    const table = recorder.tables[0]!.spec.name;
    this.splitter = new CellSplitter(window.buffer, found.delimiter, contract.csv);
    this.router = new CellRouter(context, found);
    this.width = new RowWidth(found.header, contract);
    this.#context = context;
    this.#header = found.header;
    this.#paddedMessage = new AuditMessage("repaired", table, null, "short_rows", PADDED);
    this.#cutMessage = new AuditMessage("repaired", table, null, ...REPAIR_MESSAGES[Repair.LongRow]);
  }

  /** Begins a record and fills it, up to any broken cell. Returns the position of its line end, or `UNFINISHED`. */
  begin(limit: number): number {
    const { window, recorder, contract } = this.#context;
    const { buffer, start, line } = window;
    const { fields } = contract.limits;
    const { splitter, router, width } = this;
    recorder.begin(window, start, line);
    router.beginRow();
    this.cells = [];
    splitter.line = line;
    splitter.limit = limit;
    for (let at = afterBom(buffer.bytes, start); ; ) {
      const end = splitter.readCell(buffer.bytes, at);
      if (end === UNFINISHED) return UNFINISHED;
      const position = this.cells.push(splitter.cell) - 1;
      if (splitter.cell.error) return findLineEnd(buffer.bytes, end);
      if (position >= fields && position >= width.cells)
        throw limitExceeded(`Line ${line} has too many cells`, "fields", fields, { line });
      if (position < width.named) router.route(position, splitter.cell);
      else if (width.keeps(position)) router.routeUnnamed(position, splitter.cell);
      if (position === width.named) this.#surplusStart = at;
      if (isLineEnd(buffer.bytes[end]!)) return end;
      at = end + splitter.delimiter.length;
    }
  }

  /** Returns false if the row is malformed, so that none of its cells can be trusted. */
  finish(end: number, width = this.width): boolean {
    const { recorder, window } = this.#context;
    const { cells, splitter } = this;
    const error =
      cells.at(-1)!.error ?? (hasLostDelimiter(cells, splitter) ? LOST_DELIMITER : width.check(cells, window.line));
    if (error) {
      recorder.reportMalformed(error);
      return false;
    }
    this.router.finishRow();
    if (cells.length < width.named) recorder.repair(this.#paddedMessage, null);
    else if (width.isLong(cells)) recorder.repair(this.#cutMessage, window.buffer.text(this.#surplusStart, end));
    return true;
  }

  /** Lets the texts of a huge row be collected before its columns are encoded. */
  dropCells(): void {
    this.cells = [];
    this.splitter.cell = NO_CELL;
    this.router.beginRow();
  }

  /** Whether a row that is about to be skipped would load, if it ends before `limit`. */
  wouldLoad(limit: number): boolean {
    const { recorder, contract } = this.#context;
    try {
      const end = this.begin(limit);
      // A title's width must not teach anything about that of the rows.
      if (end === UNFINISHED || !this.finish(end, new RowWidth(this.#header, contract))) return false;
    } catch (error) {
      if (error instanceof FileError && error.code === "bad_quote") return false;
      throw error;
    }
    return recorder.verdict.wouldLoad() && !this.isBlank;
  }

  /** A lone `""` is not blank, as writers use it for one empty value. Concatenated DOS files are joined by a Ctrl-Z. */
  get isBlank(): boolean {
    const { cells } = this;
    if (cells.length === 1 && cells[0]!.text.trim() === "\x1a") return !cells[0]!.quoted;
    const quotesAreContent = cells.length === 1 || this.#context.contract.csv.quotedEmpty === "text";
    return cells.every(({ text, quoted, hasEscapedEdge }) =>
      quoted || hasEscapedEdge ? text === "" && !quotesAreContent : text.trim() === "",
    );
  }
}
