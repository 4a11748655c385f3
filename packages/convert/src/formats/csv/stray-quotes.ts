// Recognises rows that split without an error, but into the wrong cells.
import type { CsvOptions } from "#contract";
import { foldedRows } from "./quote-errors.ts";
import type { Cell } from "./cell.ts";
import type { CellSplitter } from "./splitter.ts";

/** Whether unquoted cells hold the two halves of a quoted one, as in `9.00"Chair, oak"`. Inch marks do not. */
export function hasLostDelimiter(cells: readonly Cell[], splitter: CellSplitter): boolean {
  if (splitter.quote < 0) return false;
  const quote = String.fromCharCode(splitter.quote);
  let isOpen = false;
  for (const cell of cells) {
    if (cell.quoted || !cell.text.includes(quote)) continue;
    // The texts that follow each of its quotes.
    const [, ...afterQuotes] = splitter.withoutEscapes(cell).split(quote);
    if (isOpen && afterQuotes.length === 1 && /^[ \t]*$/.test(afterQuotes[0]!)) return true;
    isOpen ||= afterQuotes.reduce((isInside, text) => !isInside && /^[^ \t]/.test(text), false);
  }
  return false;
}

/** Whether a file may be one that never quotes, as many between tabs or bars are, although the contract does not say. */
export function mayNeverQuote(delimiter: string, { isQuoteGiven }: CsvOptions): boolean {
  return !isQuoteGiven && /[\t|]/.test(delimiter);
}

/** Refuses a row whose lines would each be a row without its quotes, as happens between two stray ones. */
export function checkRowIsNotFolded(
  row: { readonly text: string; readonly line: number; readonly lastLine: number },
  delimiter: string,
  { escapes }: CsvOptions,
  isFullWidth: (cells: number) => boolean,
): void {
  const text = escapes === "backslash" ? row.text.replace(/\r\\\n|\\(?:\r\n|.)/gs, "_") : row.text;
  const lines = text.split(/[\r\n]+/);
  if (lines.length > 1 && lines.every((line) => isFullWidth(line.split(delimiter).length)))
    throw foldedRows(row.line, row.lastLine);
}
