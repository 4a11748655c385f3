import type { CsvOptions } from "#contract";
import { Byte, type ByteBuffer, endsLine, findLineEnd, isBlank, isLineEnd, startsWith } from "../../bytes.ts";
import { FileError, type RecordError } from "../../errors.ts";
import { replaceEach } from "../../long-text.ts";
import { backslashSequenceLength, readBackslashes } from "./backslashes.ts";
import { LINE_BREAK_IN_VALUE, TEXT_AFTER_QUOTE, textAfterQuote, UNCLOSED_QUOTE } from "./quote-errors.ts";
import type { Cell } from "./cell.ts";

/** Returned in place of a position when a cell runs past the whole lines that have arrived. */
export const UNFINISHED = -1;
export const NO_CELL: Cell = { text: "", quoted: false, start: 0, end: 0 };

/** Splits a row into cells, in any dialect. It is given only whole lines. */
export class CellSplitter {
  /** The last cell that was read. */
  cell = NO_CELL;
  /** The line that the splitter has reached. */
  line = 1;
  /** The position after the last whole line. */
  limit = 0;
  readonly delimiter: Buffer;
  /** Each of these is a byte, or -1 for none. */
  readonly quote: number;
  readonly escape: number;
  readonly #source: ByteBuffer;
  readonly #hasBackslashes: boolean;
  readonly #isMultiline: boolean;
  readonly #escapeSequences: RegExp;

  constructor(source: ByteBuffer, delimiter: string, { quote, escape, escapes, multiline }: CsvOptions) {
    this.#source = source;
    this.delimiter = Buffer.from(delimiter);
    this.#hasBackslashes = escapes === "backslash";
    this.#isMultiline = multiline;
    this.quote = quote?.charCodeAt(0) ?? -1;
    this.escape = this.#hasBackslashes ? Byte.Backslash : (escape?.charCodeAt(0) ?? this.quote);
    const [q, e] = [RegExp.escape(quote ?? '"'), RegExp.escape(escape ?? quote ?? '"')];
    this.#escapeSequences = new RegExp(`${e}${e}|[${q}${e}]${q}`, "g");
  }

  /** Reads the cell at `from`. Returns the position of the delimiter or line end after it, or `UNFINISHED`. */
  readCell(bytes: Buffer, from: number): number {
    const at = this.#afterBlanks(bytes, from);
    if (bytes[at] === this.quote) return this.#readQuotedCell(bytes, at);
    if (this.#hasBackslashes) return this.#readCellWithBackslashes(bytes, from);
    const end = this.#findCellEnd(bytes, at);
    this.cell = { text: this.#source.text(from, end), quoted: false, start: from, end };
    return end;
  }

  /** Reads a whole row, but stops one cell after `maxCells`. `end` is what `readCell` returned last. */
  readRow(bytes: Buffer, from: number, maxCells: number): { cells: Cell[]; end: number } {
    const cells: Cell[] = [];
    for (let at = from; ; ) {
      const end = this.readCell(bytes, at);
      if (end !== UNFINISHED) cells.push(this.cell);
      if (end === UNFINISHED || isLineEnd(bytes[end]!) || cells.length > maxCells) return { cells, end };
      at = end + this.delimiter.length;
    }
  }

  /** Like `readRow`, but returns null for a line whose quotes make no sense in this dialect. */
  tryReadRow(bytes: Buffer, from: number, maxCells: number): { cells: Cell[]; end: number } | null {
    try {
      const row = this.readRow(bytes, from, maxCells);
      return row.cells.some(({ error }) => error) ? null : row;
    } catch (error) {
      if (error instanceof FileError) return null;
      throw error;
    }
  }

  /** Returns a cell as it is written, less its escape sequences. Any quote that is left would open or close a cell. */
  withoutEscapes({ start, end }: Cell): string {
    const written = this.#source.text(start, end);
    const text = this.#hasBackslashes ? replaceEach(written, /\\./gs, () => "_") : written;
    return replaceEach(text, this.#escapeSequences, () => "_");
  }

  #readQuotedCell(bytes: Buffer, open: number): number {
    const { line } = this;
    let hasEscapes = false;
    let at = open + 1;
    for (; at < this.limit; at++) {
      if (this.#isEscape(bytes, at)) {
        hasEscapes = true;
        at++;
      } else if (bytes[at] === this.quote) break;
      if (!isLineEnd(bytes[at]!)) continue;
      if (!this.#isMultiline) return this.#readBrokenCell(open, this.#findCellEnd(bytes, open), UNCLOSED_QUOTE);
      if (endsLine(bytes, at)) this.line++;
    }
    if (at >= this.limit) return UNFINISHED;
    const text = this.#source.text(open + 1, at);
    const cell = { text, quoted: true, start: open, end: at + 1 };
    if (!hasEscapes) this.cell = cell;
    else if (this.#hasBackslashes) this.cell = readBackslashes(cell, String.fromCharCode(this.quote));
    else this.cell = { ...cell, text: replaceEach(text, this.#escapeSequences, (sequence) => sequence[1]!) };
    const end = this.#afterBlanks(bytes, at + 1);
    if (this.#endsCell(bytes, end)) return end;
    if (this.#isMultiline) throw textAfterQuote(line, this.line);
    return this.#readBrokenCell(open, this.#findCellEnd(bytes, open), TEXT_AFTER_QUOTE);
  }

  #readCellWithBackslashes(bytes: Buffer, start: number): number {
    let [end, hasEscapes] = [start, false];
    while (end < this.limit) {
      const length = backslashSequenceLength(bytes, end, this.#isMultiline);
      if (length === 0 && this.#endsCell(bytes, end)) {
        const cell = { text: this.#source.text(start, end), quoted: false, start, end };
        this.cell = hasEscapes ? readBackslashes(cell, null) : cell;
        return end;
      }
      hasEscapes ||= length > 0;
      if (length > 0 && isLineEnd(bytes[end + length - 1]!)) {
        if (!this.#isMultiline) return this.#readBrokenCell(start, findLineEnd(bytes, end), LINE_BREAK_IN_VALUE);
        this.line++;
      }
      end += length || 1;
    }
    return UNFINISHED;
  }

  #readBrokenCell(start: number, end: number, error: RecordError): number {
    this.cell = { text: this.#source.text(start, end), quoted: false, start, end, error };
    return end;
  }

  /** Matches a doubled quote, or the escape before a quote or itself. Elsewhere `csv.escape` is text, as in `C:\new`. */
  #isEscape(bytes: Buffer, at: number): boolean {
    const byte = bytes[at];
    if (byte === Byte.Backslash && this.#hasBackslashes) return true;
    return (byte === this.quote || byte === this.escape) && (bytes[at + 1] === this.quote || bytes[at + 1] === byte);
  }

  #findCellEnd(bytes: Buffer, from: number): number {
    let at = from;
    while (!this.#endsCell(bytes, at)) at++;
    return at;
  }

  #endsCell(bytes: Buffer, at: number): boolean {
    const { delimiter } = this;
    const byte = bytes[at]!;
    return byte === delimiter[0] ? delimiter.length === 1 || startsWith(bytes, at, delimiter) : isLineEnd(byte);
  }

  #afterBlanks(bytes: Buffer, from: number): number {
    let at = from;
    while (isBlank(bytes[at]!) && !this.#endsCell(bytes, at)) at++;
    return at;
  }
}
