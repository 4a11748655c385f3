// Splits the rows that need no more than a search for delimiters and quotes, which is several times as fast as the
// splitter of a load. It gives the same cells, and leaves any other row to that splitter.
import { ByteBuffer } from "#convert/sampling";
import type { Dialect, Row } from "./csv-types.ts";

const QUOTE = 0x22;
const SPACE = 0x20;
const TILDE = 0x7e;
const CR = 0x0d;
/** Its repetition is bounded, since each takes room on the stack. */
const QUOTED_CELL = /"[^"]*(?:""[^"]*){1,10000}"(?!")/y;

/**
 * Calls `onRow` with each row of `lines`, up to the first that is not plain. A plain row is one line that ends in LF or
 * CRLF, and each of its quoted cells reaches from one delimiter to the next. Returns the text that is left.
 */
export function readPlainRows(lines: string, dialect: Dialect, firstLine: number, onRow: (row: Row) => void): string {
  if ((dialect.escape ?? dialect.escapes) !== undefined && lines.includes("\\")) return lines;
  if (lines.includes("\r") && /\r(?!\n)/.test(lines)) return lines;
  let start = 0;
  for (let line = firstLine; start < lines.length; line++) {
    const end = lines.indexOf("\n", start);
    if (end < 0 || (dialect.comment && lines[start] === dialect.comment)) break;
    const isCrlf = end > start && lines.charCodeAt(end - 1) === CR;
    const row = splitLine(lines.slice(start, isCrlf ? end - 1 : end), line, dialect);
    if (row === null) break;
    onRow(row);
    start = end + 1;
  }
  return lines.slice(start);
}

function splitLine(raw: string, line: number, { delimiter, quote = '"' }: Dialect): Row | null {
  const cells: string[] = [];
  const isQuotedEmpty: boolean[] = [];
  for (let start = 0, end = 0; start <= raw.length; start = end + delimiter.length) {
    if (quote !== "" && start < raw.length && raw.charCodeAt(start) === QUOTE) {
      end = raw.indexOf('"', start + 1) + 1;
      const hasEscapes = end < raw.length && raw.charCodeAt(end) === QUOTE;
      if (end > 0 && hasEscapes) end = endOfEscapedCell(raw, start);
      if (end === 0 || (end < raw.length && !raw.startsWith(delimiter, end))) return null;
      const text = raw.slice(start + 1, end - 1);
      if (text === "") isQuotedEmpty[cells.length] = true;
      cells.push(hasEscapes ? undoubleQuotes(text) : text);
    } else {
      end = raw.indexOf(delimiter, start);
      if (end < 0) end = raw.length;
      const text = trim(raw.slice(start, end));
      // Spaces may stand before an opening quote.
      if (text.length < end - start && text.startsWith('"')) return null;
      cells.push(text);
    }
  }
  return { cells, isQuotedEmpty, raw, line };
}

/** The position after the closing quote of a cell that has doubled quotes, or 0 if it is not found. */
function endOfEscapedCell(raw: string, start: number): number {
  QUOTED_CELL.lastIndex = start;
  return QUOTED_CELL.test(raw) ? QUOTED_CELL.lastIndex : 0;
}

const unescaped = new ByteBuffer();

/** A cell of JSON has dozens of quotes, which `replace` takes over twice as long to halve. */
function undoubleQuotes(text: string): string {
  const length = unescaped.setText(text);
  const { bytes } = unescaped;
  let to = 0;
  for (let from = 0; from < length; from += bytes[from] === QUOTE ? 2 : 1) bytes[to++] = bytes[from]!;
  return unescaped.text(0, to);
}

/** Few cells have white space, and looking at their ends is faster than trimming them. */
function trim(text: string): string {
  const isBare = text === "" || (isVisible(text.charCodeAt(0)) && isVisible(text.charCodeAt(text.length - 1)));
  return isBare ? text : text.trim();
}

function isVisible(code: number): boolean {
  return code > SPACE && code <= TILDE;
}
