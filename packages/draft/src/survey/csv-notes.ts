// Recognises the notes under a CSV table: footnotes, a total or a record count. A truncated record must never be taken
// for a note and dropped, so a row counts as a note only if there is positive evidence.
import { cellKind } from "./csv-layout.ts";
import { filledWidth } from "./csv-rows.ts";

const NOTE =
  /^(?:(?:sources?|notes?|footnotes?|quelle|stand|fuente|legend) ?(?::|$)|(?:generated|exported|copyright) |[©*†¹²³]|[-_=]{3}|[([]?\w[)\]] )/i;
const TRAILER =
  /^(?:end(?: of \w+)?|eof|trailer|trl|(?:(?:grand )?totals?|sum|summe)(?=\W*$)|(?:total )?(?:row|record)s?(?: count)?|\(?\d+ (?:rows?|records?)(?: \w+)?)[\W\d]*$/i;
const TOTAL = /^(?:(?:grand )?totals?|sum|summe|insgesamt|gesamt)\W*$/i;

/** A full row that is labelled as a total may still be a record, so the draft only warns about it. */
export function totalLabel([first = ""]: readonly string[]): string | null {
  return TOTAL.test(first) ? first : null;
}

export interface SparseRow {
  readonly cells: string[];
  readonly line: number;
  /** Whether it follows a blank line, although the record before it did not. */
  readonly afterBlank: boolean;
}

/** Whether a row has so few values that it could be a note, if no record follows it. */
export function mayBeNote(cells: readonly string[], width: number, above: readonly SparseRow[]): boolean {
  if (width < 2) return false;
  // A line of a legend has two cells: a symbol and its meaning.
  if (width > 2 && filledWidth(cells) === 2 && cellKind(cells[1]!) === "text" && above[0]?.afterBlank) return true;
  return cells.length < width || filledWidth(cells) === 1 || (cells.includes("") && TRAILER.test(cells[0]!));
}

/** Among the sparse rows that end a file, finds the index of the first note. `lastRecord` is the row before them. */
export function findFirstNote(rows: readonly SparseRow[], lastRecord: readonly string[], width: number): number {
  const usual = lastRecord[0] ?? "";
  const usualKind = cellKind(usual);
  const index = rows.findIndex(({ cells, afterBlank }) => {
    const first = cells[0]!;
    if (cellKind(first) !== "text" && !(afterBlank && cells.length < width && usualKind === "text")) return false;
    const isProse = wordCount(first) >= 4 && wordCount(first) > 2 * wordCount(usual);
    const isTextAmongNumbers = ["year", "date", "number"].includes(usualKind) && /\p{L}{3}/u.test(first);
    if ([NOTE, TRAILER].some((pattern) => pattern.test(first) && !pattern.test(usual))) return true;
    const looksDifferent = isProse || isTextAmongNumbers;
    return cells.length < width ? afterBlank || looksDifferent : afterBlank && (looksDifferent || width > 2);
  });
  return index < 0 ? rows.length : index;
}

function wordCount(text: string): number {
  return text.split(" ").length;
}

/** A regular expression for a footer like `line`, with any numbers. A number equal to `records` becomes the count. */
export function footerPattern(line: string, delimiter: string, records: number): string {
  let text = line;
  while (text.endsWith(delimiter)) text = text.slice(0, -1);
  const escaped = (part: string): string => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("\t", "\\t");
  const numbers = text.match(/\d+/g) ?? [];
  const label = text.split(delimiter)[0]!;
  const isSum = /^"?(?:grand|total|sum)/i.test(label) && !/records|rows/i.test(label);
  if (isSum && label !== text && !/\d/.test(label)) return `${escaped(label + delimiter)}.*`;
  const isCount =
    TRAILER.test(label.replaceAll('"', "").trim()) && numbers.length === 1 && Number(numbers[0]) === records;
  return escaped(text).replace(/\d+/g, isCount ? "(?<records>\\d+)" : "\\d+");
}
