// Splits CSV text into rows, with the splitter that a load uses, so that a draft sees the cells that a load will.
import { parseContract } from "#contract/parse";
import {
  afterLineEnd,
  ByteBuffer,
  type Cell,
  CellSplitter,
  FileError,
  findLineEnd,
  UNFINISHED,
} from "#convert/sampling";
import { DraftError, type Sample } from "../sample.ts";
import { inlineYaml } from "../yaml-text.ts";
import { readPlainRows } from "./csv-plain-rows.ts";
import type { Dialect, Row } from "./csv-types.ts";

export type { Quoting, Row } from "./csv-types.ts";

const MAX_ROW_LENGTH = 16_000_000;

export class QuoteError extends DraftError {
  constructor(sample: Sample, cause: string) {
    const repair = 'write a quote in a quoted cell as ""';
    const orKey =
      "If no value spans lines, draft from a copy without that row, and set csv.multiline: false and max_bad.";
    super(sample, `${cause} No later row can be trusted, so fix the file: ${repair}. ${orKey}`);
  }
}

/** A quoted cell spans lines that could each be a row, so the file loads whether its quotes are read or not. */
export class FoldedRowsError extends QuoteError {
  constructor(
    sample: Sample,
    cause: string,
    readonly line: number,
  ) {
    super(sample, cause);
  }
}

function splitterFor(buffer: ByteBuffer, dialect: Dialect): CellSplitter {
  const yaml = `{ dataset: d, version: 1, csv: ${inlineYaml(dialect)}, tables: { t: { columns: { c: string } } } }`;
  return new CellSplitter(buffer, dialect.delimiter, parseContract(yaml, "the draft").contract.csv);
}

function textOf({ text, quoted, isNull }: Cell): string {
  return isNull ? "" : quoted ? text : text.trim();
}

/** Calls `onRow` with each row. A comment is split with no regard to quotes. The text starts on `firstLine`. */
export async function readRows(
  sample: Sample,
  text: AsyncIterable<string>,
  dialect: Dialect,
  firstLine: number,
  onRow: (row: Row) => void,
): Promise<void> {
  const buffer = new ByteBuffer();
  const splitter = splitterFor(buffer, dialect);
  const comment = dialect.comment?.charCodeAt(0);
  let line = firstLine;
  const badQuote = (): QuoteError => new QuoteError(sample, `A quote in the row at line ${line} is out of place.`);

  /** Takes whole lines, and returns the last row if it is unfinished. */
  function readLines(lines: string): string {
    const rest = readPlainRows(lines, dialect, line, (row) => {
      line++;
      onRow(row);
    });
    const limit = (splitter.limit = buffer.setText(rest));
    const { bytes } = buffer;
    for (let at = 0; at < limit; line = splitter.line + 1) {
      splitter.line = line;
      if (bytes[at] === comment) {
        const end = findLineEnd(bytes, at);
        const raw = buffer.text(at, end);
        onRow({ cells: raw.split(dialect.delimiter), isQuotedEmpty: [], raw, line, isComment: true });
        at = afterLineEnd(bytes, end);
        continue;
      }
      const { cells, end } = splitter.readRow(bytes, at, Infinity);
      if (end === UNFINISHED) return buffer.text(at, limit);
      const isQuotedEmpty = cells.map((cell) => cell.quoted && textOf(cell) === "");
      onRow({ cells: cells.map(textOf), isQuotedEmpty, raw: buffer.text(at, end), line });
      at = afterLineEnd(bytes, end);
    }
    return "";
  }

  try {
    let [unread, nextReadAt] = ["", 0];
    for await (const piece of text) {
      unread += piece;
      if (unread.length < nextReadAt) continue;
      // A last CR waits for the LF that may follow it.
      const afterLf = unread.lastIndexOf("\n") + 1;
      const end = afterLf + unread.slice(afterLf, -1).lastIndexOf("\r") + 1;
      unread = readLines(unread.slice(0, end)) + unread.slice(end);
      // Waiting until an unfinished row has doubled keeps the cost of reading it again proportional to its size.
      nextReadAt = Math.min(2 * unread.length, MAX_ROW_LENGTH);
      if (unread.length > MAX_ROW_LENGTH) {
        throw new DraftError(sample, `The row at line ${line} is over 16 MB long. Does one of its quotes never close?`);
      }
    }
    if (readLines(/(?:^|[\r\n])$/.test(unread.slice(-1)) ? unread : `${unread}\n`) !== "") throw badQuote();
  } catch (error) {
    throw error instanceof FileError ? badQuote() : error;
  }
}

/** Counts the cells up to and including the last one that is not empty. */
export function filledWidth(cells: readonly string[]): number {
  let width = cells.length;
  while (width > 0 && (cells[width - 1] === "" || cells[width - 1] === "\x1a")) width--;
  return width;
}

export function filledCount(cells: readonly string[]): number {
  return cells.reduce((count, cell) => (cell === "" ? count : count + 1), 0);
}
