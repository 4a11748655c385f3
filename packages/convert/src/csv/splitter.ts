import type { CsvOptions } from "#contract";
import { endsLine, isBlank, isLineEnd, startsWith } from "../byte.ts";
import { FileError } from "../errors.ts";
import type { Slab } from "../slab.ts";

/** A quoted cell runs past the whole lines that have arrived. */
export const UNFINISHED = -1;

export interface Cell {
  readonly text: string;
  readonly quoted: boolean;
}

/** Finds the cells of a row, in any dialect. It is given only whole lines, so an unquoted cell always ends. */
export class Splitter {
  /** The last cell that was read, with any escapes undone. */
  cell: Cell = { text: "", quoted: false };
  /** The line that the splitter has reached. */
  line = 1;
  /** The position after the last whole line. */
  limit = 0;
  readonly delimiter: Buffer;
  /** Bytes, or -1 for none. */
  readonly quote: number;
  readonly escape: number;
  private readonly source: Slab;
  private readonly escapes: RegExp;

  constructor(source: Slab, delimiter: string, { quote, escape }: Pick<CsvOptions, "quote" | "escape">) {
    this.source = source;
    this.delimiter = Buffer.from(delimiter);
    this.quote = quote?.charCodeAt(0) ?? -1;
    this.escape = escape?.charCodeAt(0) ?? this.quote;
    const [q, e] = [RegExp.escape(quote ?? '"'), RegExp.escape(escape ?? quote ?? '"')];
    this.escapes = new RegExp(`${e}(${e})|[${q}${e}](${q})`, "g");
  }

  /** Reads the cell at `from`. Returns the position of the delimiter or line end after it, or `UNFINISHED`. */
  next(bytes: Buffer, from: number): number {
    let at = this.afterBlanks(bytes, from);
    if (bytes[at] === this.quote) return this.quotedCell(bytes, at);
    while (!this.endsCell(bytes, at)) at++;
    this.cell = { text: this.source.text(from, at), quoted: false };
    return at;
  }

  /** Reads a whole row, or `most` cells of it and one more. Its `end` is as `next` returns it. */
  row(bytes: Buffer, from: number, most: number): { cells: Cell[]; end: number } {
    const cells: Cell[] = [];
    for (let at = from; ; ) {
      const end = this.next(bytes, at);
      if (end !== UNFINISHED) cells.push(this.cell);
      if (end === UNFINISHED || isLineEnd(bytes[end]!) || cells.length > most) return { cells, end };
      at = end + this.delimiter.length;
    }
  }

  /** The same, or null for a line whose quotes make no sense in this dialect. */
  rowIfSound(bytes: Buffer, from: number, most: number): { cells: Cell[]; end: number } | null {
    try {
      return this.row(bytes, from, most);
    } catch (error) {
      if (error instanceof FileError) return null;
      throw error;
    }
  }

  private quotedCell(bytes: Buffer, open: number): number {
    const { line } = this;
    let escaped = false;
    let at = open + 1;
    for (; at < this.limit; at++) {
      if (this.isEscape(bytes, at)) {
        escaped = true;
        at++;
      } else if (bytes[at] === this.quote) break;
      else if (endsLine(bytes, at)) this.line++;
    }
    if (at >= this.limit) return UNFINISHED;
    const text = this.source.text(open + 1, at);
    this.cell = { text: escaped ? text.replace(this.escapes, "$1$2") : text, quoted: true };
    if (this.endsCell(bytes, at + 1)) return at + 1;
    const end = this.afterBlanks(bytes, at + 1);
    if (this.endsCell(bytes, end)) return end;
    throw this.textAfterQuote(line);
  }

  /** A doubled quote, or the escape before a quote or itself. Before anything else it is text, as in `C:\new`. */
  private isEscape(bytes: Buffer, at: number): boolean {
    const byte = bytes[at];
    return (byte === this.quote || byte === this.escape) && (bytes[at + 1] === this.quote || bytes[at + 1] === byte);
  }

  private endsCell(bytes: Buffer, at: number): boolean {
    const { delimiter } = this;
    const byte = bytes[at]!;
    return byte === delimiter[0] ? delimiter.length === 1 || startsWith(bytes, at, delimiter) : isLineEnd(byte);
  }

  private afterBlanks(bytes: Buffer, from: number): number {
    let at = from;
    while (isBlank(bytes[at]!) && !this.endsCell(bytes, at)) at++;
    return at;
  }

  private textAfterQuote(opened: number): FileError {
    const where = opened === this.line ? "" : `, which opened at line ${opened}`;
    return new FileError(
      "bad_quote",
      `Line ${this.line} has text after the closing quote of a cell${where}, so no later row can be trusted.`,
      {
        detail:
          'A quote inside a quoted cell must be doubled; if the file escapes it another way set csv.escape, and if it does not quote, csv.quote: "".',
        line: this.line,
        option: "csv.escape",
      },
    );
  }
}
