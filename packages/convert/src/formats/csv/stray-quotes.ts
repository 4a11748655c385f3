// Recognises rows that split without an error, but into the wrong cells.
import type { CsvOptions } from "#contract";
import type { Cell } from "./cell.ts";
import type { RowWidth } from "./row-width.ts";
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

/** Whether a file may be one that never quotes, as many with other delimiters are, although the contract does not say. */
export function mayNeverQuote(delimiter: string, { isQuoteGiven }: CsvOptions): boolean {
  return !isQuoteGiven && delimiter !== "," && delimiter !== ";";
}

/** Whether a row's lines would each be a row without its quotes, as happens between two stray ones. */
export function isFolded(row: string, delimiter: string, options: CsvOptions, width: RowWidth): boolean {
  const text = options.escapes === "backslash" ? row.replace(/\r\\\n|\\(?:\r\n|.)/gs, "_") : row;
  const counts = text.split(/[\r\n]+/).map((line) => line.split(delimiter).length);
  // The first and last lines of any value that spans lines are short, so only those between them may be padded.
  const mayBeShort = (at: number): boolean => options.shortRows === "pad" && at > 0 && at < counts.length - 1;
  const isRow = (count: number, at: number): boolean =>
    (count >= width.named || mayBeShort(at)) && (count <= width.cells || options.longRows === "cut");
  return counts.length > 1 && counts.every(isRow);
}
