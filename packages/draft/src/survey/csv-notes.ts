// Recognises the notes under a CSV table: footnotes, a total or a record count. A truncated record must never be taken
// for a note and dropped, so a row counts as a note only if there is positive evidence.
import { cellKind, isTyped } from "./cell-kinds.ts";
import type { CellCollector } from "./csv-cells.ts";
import { filledCount, filledWidth, type Row } from "./csv-rows.ts";

const NOTE =
  /^(?:(?:sources?|notes?|footnotes?|quelle|stand|fuente|legend) ?(?::|$)|(?:generated|exported|copyright) |page \d+ (?:of|\/) \d+$|[©*†¹²³]|[-_=+]{3}|[([]?\w[)\]] )/i;
const TRAILER =
  /^[\W_]*(?:end(?: of \w+)?|eof|trailer|footer|trlr?|(?:(?:grand )?totals?|sum|summe)(?=\W*$|:)|(?:total |(?:number|no\.?) of )?(?:row|record|line)s?(?:[ _]?count)?|\(?\d+ (?:rows?|records?)(?:\(s\))?(?: \w+)?)[\W\d]*$/i;
const TRAILER_CODE = /^(?:T|TR|TL|F|FT|FTR|Z+)$/;
const TOTAL =
  /^(?:(?:grand |sub-? ?|\w+ )?totals?|sum|summe|insgesamt|gesamt(?:summe)?|totaa?le?|totals? (?:for|of) .*)\W*$/i;
/** Words with which a statement ends. They are no total of anything, but no transaction either. */
const BALANCE =
  /^(?:(?:opening|closing|ending|beginning) balance|(?:anfangs|end)saldo|(?:alter |neuer )?kontostand)\b/i;
/** These label a figure under a table, but may be ordinary values or names in a column of texts. */
const STATISTIC = /^(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count)\W*$/i;
/** The line with which PostgreSQL ends a dump. */
export const END_OF_DUMP = "\\.";
/** A total of rounded values may differ from their sum by this share. */
export const ROUNDING_ERROR = 0.002;

export interface HeldRow extends Row {
  /** Whether it follows a blank line, although the record before it did not. */
  readonly afterBlank: boolean;
}

/** The cell that labels a row as a total. It is the first that is filled. */
export function totalLabel(cells: readonly string[]): string | null {
  const first = cells.find((cell) => cell !== "") ?? "";
  return TOTAL.test(first) ? first : null;
}

/** Whether a row is so unlike the last record that it could be a note, if no record follows it. */
export function mayBeNote(
  cells: readonly string[],
  records: CellCollector,
  lastRecord: readonly string[],
  held: readonly HeldRow[],
): boolean {
  const { width } = records;
  if (width < 2) return TRAILER.test(cells[0]!) && lastRecord.length > 0 && cellKind(lastRecord[0]) !== "text";
  if (cells.length < width || filledWidth(cells) === 1 || (cells[0] === "" && lastRecord[0] !== "")) return true;
  // A line of a legend has two cells: a symbol and its meaning.
  if (held[0]?.afterBlank && width > 2 && filledCount(cells) <= 2) return true;
  const first = cells[0]!;
  if (held.length > 0 && 2 * filledCount(cells) < filledCount(lastRecord)) return true;
  // A word under a column of numbers, in a row with gaps, may label a figure such as their greatest.
  if (first >= ":" && cells.includes("") && records.valuesAt(0)?.isNumeric && cellKind(first) === "text") return true;
  // Most rows end here, so that the patterns are not tried on each.
  if (first === lastRecord[0] || first.length > 40 || first < ":") return false;
  return (
    TOTAL.test(first) || TRAILER.test(first) || TRAILER_CODE.test(first) || BALANCE.test(first) || STATISTIC.test(first)
  );
}

/** Whether the first of the rows that end a file is a note, so that all of them are. `records` has those above it. */
export function isNote(
  { cells, raw, afterBlank }: HeldRow,
  lastRecord: readonly string[],
  records: CellCollector,
): boolean {
  const { width, rowCount } = records;
  if (raw === END_OF_DUMP || isTotal(cells, records) || isTrailerRecord(cells, lastRecord, records)) return true;
  const column = cells.findIndex((cell) => cell !== "");
  const [first, usual] = [cells[column]!, lastRecord[column] ?? ""];
  const [isShort, isAlone] = [cells.length < width, filledCount(cells) === 1];
  if (cellKind(first) !== "text") {
    // Where ids count from zero, the next id is the count, and the row may be a record that was cut.
    const isCount = isShort && isAlone && first === String(rowCount) && Number(usual) + 1 !== rowCount;
    return isCount || (afterBlank && isShort && cellKind(usual) === "text");
  }
  const isSparse = isShort || isAlone || cells.some((cell, at) => cell === "" && records.isAlwaysFilled(at));
  if (!isSparse && rowCount > 0) return false;
  if ([NOTE, TRAILER, TOTAL, BALANCE].some((pattern) => pattern.test(first) && !pattern.test(usual))) {
    return cells.includes("") || isShort || width === 1;
  }
  const isProse = wordCount(first) >= 4 && wordCount(first) > 2 * wordCount(usual);
  const isTextAmongNumbers = isTyped(usual) && /\p{L}{3}/u.test(first);
  if (isTextAmongNumbers && STATISTIC.test(first)) return true;
  const looksDifferent = isProse || isTextAmongNumbers;
  if (isShort) return afterBlank || (looksDifferent && records.shortRowCount === 0);
  if (!isAlone) return afterBlank && looksDifferent && 2 * filledCount(cells) <= filledCount(lastRecord);
  return afterBlank ? looksDifferent || width > 2 : looksDifferent && filledCount(lastRecord) > 2;
}

/** Whether a last row that loads as a record has a gap that no record has, and a first cell unlike theirs. */
export function mayBeSummary(cells: readonly string[], records: CellCollector): boolean {
  const first = cells[0]!;
  const isOutOfPlace = records.valuesAt(0)?.isNumeric && ["text", "date"].includes(cellKind(first));
  const hasGap = cells.some((cell, at) => cell === "" && records.isAlwaysFilled(at));
  return hasGap && (isOutOfPlace || STATISTIC.test(first));
}

/** Whether a row states the sum of some column, and either says so or lacks what every record has. */
function isTotal(cells: readonly string[], records: CellCollector): boolean {
  const sums = (limit: number): string[] =>
    cells.filter(
      (cell, at) => /[1-9]/.test(cell) && (records.valuesAt(at)?.distanceFromSum(cell) ?? Infinity) <= limit,
    );
  if (totalLabel(cells) !== null) return sums(ROUNDING_ERROR).length > 0;
  // The third id is the sum of the first two, and a repeated amount is the sum of one.
  const isNoChance = (sum: string): boolean => /\d[.,]\d/.test(sum) || (cells[0] === "" && sum.length > 2);
  return records.rowCount > 1 && sums(0).some(isNoChance) && isUnlabelledFigures(cells, records);
}

/** Whether a row has a trailer's label or code, unlike the records, and their count or the sum of some column. */
function isTrailerRecord(
  [label = "", ...rest]: readonly string[],
  lastRecord: readonly string[],
  records: CellCollector,
): boolean {
  const isUnlikeRecords =
    rest.length + 1 < records.width || isTyped(lastRecord[0]) || records.valuesAt(0)?.booleanWords?.size === 1;
  if (label === lastRecord[0] || !(TRAILER.test(label) || (TRAILER_CODE.test(label) && isUnlikeRecords))) return false;
  const isSum = (cell: string): boolean =>
    lastRecord.some((_, at) => records.valuesAt(at)?.distanceFromSum(cell) === 0);
  // The count may include the header and the trailer.
  const isCount = (cell: string): boolean => /^\d+$/.test(cell) && [0, 1, 2].includes(Number(cell) - records.rowCount);
  return !TOTAL.test(label) && rest.some((cell) => isCount(cell) || (/[1-9]/.test(cell) && isSum(cell)));
}

/** Whether a row has only numbers, and an empty cell where every record has a value. */
export function isUnlabelledFigures(cells: readonly string[], records: CellCollector): boolean {
  const hasOnlyNumbers = cells.every((cell) => ["none", "number", "year"].includes(cellKind(cell)));
  return (
    records.rowCount > 0 &&
    hasOnlyNumbers &&
    cells.some((cell, at) => cell === "" && records.isAlwaysFilled(at) && !records.valuesAt(at)?.hasOtherFraction)
  );
}

/** How many numbers or dates a row has, unless its label says that they are a summary. */
export function countRecordFigures(cells: readonly string[]): number {
  const label = cells.find((cell) => cell !== "") ?? "";
  const isSummary = [NOTE, TRAILER, TOTAL, BALANCE, STATISTIC].some((pattern) => pattern.test(label));
  return isSummary ? 0 : cells.filter(isTyped).length;
}

function wordCount(text: string): number {
  return text.split(" ").length;
}
