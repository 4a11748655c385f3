// Finds the header among the first rows of a CSV file. A conversion finds it by the contract's column names. A draft has
// no names yet, so it compares the rows with each other.
import { cellKind, isTyped, typedColumns } from "./cell-kinds.ts";
import { isHeaderComment, namesInComments } from "./csv-comments.ts";
import { type HeadRow, modalRows, type SplitHead } from "./csv-delimiter.ts";
import { filledCount, filledWidth } from "./csv-rows.ts";
import { countUnitRows } from "./csv-units.ts";

export interface DetectedLayout {
  readonly delimiter: string;
  /** The table's first row, which is either the header or a record. */
  readonly firstRow: readonly string[];
  readonly hasHeader: boolean;
  /** Whether the header is only assumed, since neither it nor the rows below have numbers or dates. */
  readonly isHeaderAssumed: boolean;
  /** The line on which the first row starts. */
  readonly line: number;
  /** The comments at the top of a file, and the column names that one of them gives if there is no header. */
  readonly commentLines: number;
  readonly commentNames: readonly string[] | null;
  /** How the first line starts, if it is a header record that describes the file, above records with no names. */
  readonly headerCode: string | null;
  /** The rows of units or dashes below the header, and how many lines they take. */
  readonly unitRows: readonly HeadRow[];
  readonly linesAfterHeader: number;
  /** A first record that has words in place of all its numbers, and so may be units after all. */
  readonly labelRow: HeadRow | null;
  /** The line on which the records start, and the number of characters before it. */
  readonly body: { readonly line: number; readonly offset: number };
}

/** How far below a title the header may be, in rows that are not blank. */
const MAX_TITLE_ROWS = 40;
/** Words that are common in headers, and rare as values. */
const COLUMN_NAME =
  /^(?:[a-z]+[ _])?(?:name|id|code|date|type|description|title|e-?mail|address|status|category|account|key|value|text|label)$/i;

export function detectLayout(head: SplitHead, noHeader: boolean): DetectedLayout {
  const { delimiter, comments, modal } = head;
  const headerCode = findHeaderCode(head);
  let rows = head.rows.slice(headerCode !== null ? 1 : modal.length > 0 ? findStart(head, noHeader) : 0);
  const isRecord = noHeader || startsWithRecord(rows);
  const isCommentHeader =
    !noHeader &&
    rows[0] === head.rows[0] &&
    isHeaderComment(comments.at(-1), rows[0], isRecord, labelsTypedColumn(rows));
  if (isCommentHeader) rows = [comments.at(-1)!, ...rows];
  const [first = { cells: [], raw: "", line: 1, nextLine: 1, offset: 0 }] = rows;
  const commentNames = isCommentHeader ? null : namesInComments(head, first.cells, isRecord);
  const hasHeader = isCommentHeader || !(isRecord || commentNames);
  const unitRows = hasHeader ? rows.slice(1, 1 + countUnitRows(rows)) : [];
  const last = unitRows.at(-1) ?? first;
  return {
    delimiter,
    firstRow: first.cells,
    hasHeader,
    isHeaderAssumed:
      hasHeader &&
      rows.length > 1 &&
      unitRows.length === 0 &&
      typedColumnsBelow(rows).length === 0 &&
      !looksLikeNames(first.cells),
    line: first.line,
    // `csv.comment` would skip a header that starts with `#` too.
    commentLines: isCommentHeader ? 0 : comments.length,
    commentNames,
    headerCode,
    unitRows,
    labelRow: hasHeader && unitRows.length === 0 && hasOnlyLabels(rows.slice(1)) ? rows[1]! : null,
    linesAfterHeader: last.nextLine - first.nextLine,
    body: hasHeader ? { line: last.nextLine, offset: last.offset + last.raw.length } : first,
  };
}

function findHeaderCode({ rows: [first, ...rest], comments, delimiter }: SplitHead): string | null {
  const code = first?.cells[0] ?? "";
  const isCoded =
    /^(?:H|HD|HDR|HEADER)$/.test(code) && first!.raw.startsWith(code + delimiter) && first!.cells.some(isTyped);
  const isOnlyOne =
    comments.length === 0 &&
    rest.every(({ cells }) => cells[0] !== code) &&
    new Set(rest.slice(0, -1).map(({ cells }) => (isTyped(cells[0]) ? "" : cells[0]))).size === 1;
  return isCoded && isOnlyOne && startsWithRecord(rest) ? code + delimiter : null;
}

/** The index of the table's first row, below any titles. */
function findStart({ rows, modal, delimiter }: SplitHead, noHeader: boolean): number {
  // A title is short, or padded with empty cells. A header is at least as wide as most records.
  const width = filledWidth(modalRows(modal, ({ cells }) => filledWidth(cells))[0]!.cells);
  const isFull = ({ cells }: HeadRow): boolean =>
    cells.length > 1 && filledWidth(cells) >= Math.max(2, width) && 2 * filledCount(cells) >= width;
  let start = Math.max(0, rows.findIndex(isFull));
  if (noHeader) return 0;
  for (let next = start + 1; next < Math.min(rows.length, MAX_TITLE_ROWS); next++) {
    if (!isFull(rows[next]!) || !isClearHeader(rows.slice(next))) continue;
    const above = rows.slice(start, next);
    if (!above.every((row) => isTitle(row, rows.slice(next), delimiter))) break;
    start = next;
  }
  return extendUpward(rows, start);
}

/** Leaves out the rows of one cell, which are headings and notes, unless there are no others. */
function tableRows(rows: readonly HeadRow[]): readonly HeadRow[] {
  const wide = rows.filter(({ cells }) => filledCount(cells) > 1);
  return wide.length > 0 ? wide : rows;
}

/** The columns of numbers or dates below the first row, and below its units. */
function typedColumnsBelow(rows: readonly HeadRow[]): number[] {
  return typedColumns(tableRows(rows.slice(1 + countUnitRows(rows))), 1 / 3);
}

/** Whether the first row has text above a column that is nearly all numbers or dates. */
function labelsTypedColumn(rows: readonly HeadRow[]): boolean {
  return typedColumnsBelow(rows).some((column) => cellKind(rows[0]!.cells[column]) === "text");
}

/** Whether the first row has only names, which may be years, and is not itself a row of units. */
function isClearHeader(rows: readonly HeadRow[]): boolean {
  const { cells } = rows[0]!;
  if (hasConsecutiveYears(cells)) return true;
  return !cells.some(isTyped) && labelsTypedColumn(rows);
}

function hasOnlyLabels([first, ...rest]: readonly HeadRow[]): boolean {
  if (first === undefined || filledCount(first.cells) < 2 || first.cells.some(isTyped)) return false;
  return typedColumns(tableRows(rest), 0.1).some((column) => cellKind(first.cells[column]) === "text");
}

/** Whether a row cannot belong to the table that starts with a clear header below it. */
function isTitle(row: HeadRow, table: readonly HeadRow[], delimiter: string): boolean {
  const isProse = ({ raw }: HeadRow): boolean =>
    raw.startsWith("#") || raw.includes(`${delimiter} `) || /^"?[^"]*:"?$/.test(raw.split(delimiter)[0]!);
  const { cells } = row;
  const header = table[0]!;
  if (filledCount(cells) < 2 || Math.abs(cells.length - header.cells.length) > 1) return true;
  if (isProse(row) && !isProse(header)) return true;
  const typed = typedColumnsBelow(table);
  if (2 * typed.filter((column) => isTyped(cells[column])).length > typed.length) return false;
  if (cells.some(isTyped) && !hasConsecutiveYears(cells)) return true;
  if (filledWidth(cells) > 1 + Math.max(...table.map((other) => filledWidth(other.cells)))) return true;
  // A row that groups the columns has gaps where the header has names.
  const gaps = filledCount(header.cells) - filledCount(cells);
  return gaps > filledCount(cells) || (gaps > 1 && countUnitRows([row, ...table]) === 0);
}

/** Moves the start up over any narrower row directly above, which may be the header of ragged rows and not a title. */
function extendUpward(rows: readonly HeadRow[], start: number): number {
  const [above, row] = [rows[start - 1], rows[start]];
  if (!above || !row) return start;
  const isAdjacent = above.nextLine === row.line;
  if (
    countUnitRows(rows.slice(start - 1)) > 0 &&
    2 * filledCount(above.cells) > filledCount(row.cells) &&
    !above.cells.some(isTyped) &&
    above.cells.length === row.cells.length
  )
    return start - 1;
  if (labelsTypedColumn(rows.slice(start)) || hasConsecutiveYears(row.cells)) return start;
  // Below a blank line, only a record shows that the table began further up.
  if (!isAdjacent)
    return startsWithRecord(rows.slice(start)) &&
      filledCount(above.cells) > 1 &&
      above.cells.length === row.cells.length
      ? extendUpward(rows, start - 1)
      : start;
  const isTitleWithValue = above.cells.some(isTyped) && !row.cells.some(isTyped);
  const hasGap = above.cells.slice(1, filledWidth(above.cells)).includes("") && !row.cells.includes("");
  const isNarrowRow = filledCount(above.cells) > 1 && !hasGap && !/[,;] |^#|: /.test(above.raw) && !isTitleWithValue;
  return isNarrowRow || startsWithRecord(rows.slice(start)) ? extendUpward(rows, start - 1) : start;
}

function looksLikeNames(cells: readonly string[]): boolean {
  return cells.some((cell) => COLUMN_NAME.test(cell));
}

function hasConsecutiveYears(cells: readonly string[]): boolean {
  return cells.some((cell, i) => cellKind(cell) === "year" && Math.abs(Number(cells[i + 1]) - Number(cell)) === 1);
}

/** Whether the first row resembles the rows below it. One that has only text does if its values recur. */
function startsWithRecord(rows: readonly HeadRow[]): boolean {
  const [first, ...rest] = rows;
  if (first === undefined || labelsTypedColumn(rows) || hasConsecutiveYears(first.cells)) return false;
  const typed = typedColumnsBelow(rows);
  const isRepeated = (cell: string, column: number): boolean =>
    cell !== "" &&
    rest.some(
      ({ cells }) =>
        cells[column] === cell &&
        cells.some((other, at) => cellKind(other) !== "none" && other.toLowerCase() !== first.cells[at]?.toLowerCase()),
    );
  if (first.cells.some(isRepeated) && !looksLikeNames(first.cells)) return true;
  return first.cells.some((cell, column) => {
    const kind = cellKind(cell);
    const below = rest.map(({ cells }) => cells[column]);
    if (kind === "number") return true;
    if (kind === "date")
      return rest.length === 0 || (typed.includes(column) && below.some((one) => cellKind(one) === kind));
    return kind === "year" && below.every((one) => cellKind(one) === kind);
  });
}
