import type { CsvOptions } from "#contract";
import { type ByteBuffer, endsLine, isBlank, isLineEnd, startsWith } from "../../bytes.ts";
import { FileError } from "../../errors.ts";

/** Returned in place of a position when a quoted cell runs past the whole lines that have arrived. */
export const UNFINISHED = -1;

export interface Cell {
  readonly text: string;
  readonly quoted: boolean;
}

/** Splits a row into cells, in any dialect. It is given only whole lines, so an unquoted cell always ends. */
export class CellSplitter {
  /** The last cell that was read, with any escapes undone. */
  cell: Cell = { text: "", quoted: false };
  /** The line that the splitter has reached. */
  line = 1;
  /** The position after the last whole line. */
  limit = 0;
  readonly delimiter: Buffer;
  /** Each of these is a byte, or -1 for none. */
  readonly quote: number;
  readonly escape: number;
  readonly #source: ByteBuffer;
  readonly #escapeSequences: RegExp;

  constructor(source: ByteBuffer, delimiter: string, { quote, escape }: Pick<CsvOptions, "quote" | "escape">) {
    this.#source = source;
    this.delimiter = Buffer.from(delimiter);
    this.quote = quote?.charCodeAt(0) ?? -1;
    this.escape = escape?.charCodeAt(0) ?? this.quote;
    const [q, e] = [RegExp.escape(quote ?? '"'), RegExp.escape(escape ?? quote ?? '"')];
    this.#escapeSequences = new RegExp(`${e}(${e})|[${q}${e}](${q})`, "g");
  }

  /** Reads the cell at `from`. Returns the position of the delimiter or line end after it, or `UNFINISHED`. */
  readCell(bytes: Buffer, from: number): number {
    let at = this.#afterBlanks(bytes, from);
    if (bytes[at] === this.quote) return this.#readQuotedCell(bytes, at);
    while (!this.#endsCell(bytes, at)) at++;
    this.cell = { text: this.#source.text(from, at), quoted: false };
    return at;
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
      return this.readRow(bytes, from, maxCells);
    } catch (error) {
      if (error instanceof FileError) return null;
      throw error;
    }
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
      else if (endsLine(bytes, at)) this.line++;
    }
    if (at >= this.limit) return UNFINISHED;
    const text = this.#source.text(open + 1, at);
    this.cell = { text: hasEscapes ? text.replace(this.#escapeSequences, "$1$2") : text, quoted: true };
    if (this.#endsCell(bytes, at + 1)) return at + 1;
    const end = this.#afterBlanks(bytes, at + 1);
    if (this.#endsCell(bytes, end)) return end;
    throw textAfterQuote(line, this.line);
  }

  /** Matches a doubled quote, or the escape before a quote or itself. Elsewhere the escape is text, as in `C:\new`. */
  #isEscape(bytes: Buffer, at: number): boolean {
    const byte = bytes[at];
    return (byte === this.quote || byte === this.escape) && (bytes[at + 1] === this.quote || bytes[at + 1] === byte);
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

function textAfterQuote(openingLine: number, line: number): FileError {
  const where = openingLine === line ? "" : `, which opened at line ${openingLine}`;
  const summary = `Line ${line} has text after the closing quote of a cell${where}, so no later row can be trusted.`;
  const detail =
    'A quote inside a quoted cell must be doubled; if the file escapes it another way set csv.escape, and if it does not quote, csv.quote: "".';
  return new FileError("bad_quote", summary, { detail, line, option: "csv.escape" });
}
