// Recognises rows that split without an error, but into the wrong cells.
import type { CsvOptions } from "#contract";
import { countOf, replaceEach, splitEach } from "../../long-text.ts";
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
    const text = splitter.withoutEscapes(cell);
    const first = text.indexOf(quote);
    if (isOpen && countOf(text, quote) === 1 && /^[ \t]*$/.test(text.slice(first + 1))) return true;
    let isInside = false;
    for (let at = first; at >= 0; at = text.indexOf(quote, at + 1))
      isInside = !isInside && ![quote, " ", "\t", undefined].includes(text[at + 1]);
    isOpen ||= isInside;
  }
  return false;
}

/** Whether a file may be one that never quotes, as many with other delimiters are, although the contract does not say. */
export function mayNeverQuote(delimiter: string, { isQuoteGiven }: CsvOptions): boolean {
  return !isQuoteGiven && delimiter !== "," && delimiter !== ";";
}

/** Whether a row's lines would each be a row without its quotes, as happens between two stray ones. */
export function isFolded(row: string, delimiter: string, options: CsvOptions, width: RowWidth): boolean {
  const text = options.escapes === "backslash" ? replaceEach(row, /\r\\\n|\\(?:\r\n|.)/gs, () => "_") : row;
  let [lines, isShort] = [0, false];
  for (const line of splitEach(text, /[\r\n]+/g)) {
    // The first and last lines of any value that spans lines are short, so only those between them may be padded.
    if (isShort && (options.shortRows !== "pad" || lines === 1)) return false;
    const count = countOf(line, delimiter) + 1;
    if (count > width.cells && options.longRows !== "cut") return false;
    isShort = count < width.named;
    lines++;
  }
  return lines > 1 && !isShort;
}
