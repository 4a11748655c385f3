// Tells the titles at the top of a CSV file from its table.
import { isTyped, typedColumns } from "./cell-kinds.ts";
import { type HeadRow, modalRows, type SplitHead } from "./csv-delimiter.ts";
import {
  hasConsecutiveYears,
  isClearHeader,
  labelsTypedColumn,
  startsWithRecord,
  typedColumnsBelow,
} from "./csv-header.ts";
import { filledCount, filledWidth } from "./csv-rows.ts";
import { countUnitRows } from "./csv-units.ts";

/** How far below a title the header may be, in rows that are not blank. */
const MAX_TITLE_ROWS = 40;

/** The index of the table's first row, below any titles. */
export function findStart({ rows, modal, delimiter }: SplitHead): number {
  // A title is short, or padded with empty cells. A header is at least as wide as most records.
  const width = filledWidth(modalRows(modal, ({ cells }) => filledWidth(cells))[0]!.cells);
  const isFull = ({ cells }: HeadRow): boolean =>
    cells.length > 1 && filledWidth(cells) >= Math.max(2, width) && 2 * filledCount(cells) >= width;
  let start = Math.max(0, rows.findIndex(isFull));
  for (let next = start + 1; next < Math.min(rows.length, MAX_TITLE_ROWS); next++) {
    if (!isFull(rows[next]!) || !isClearHeader(rows.slice(next))) continue;
    const above = rows.slice(start, next);
    const isNewBlock =
      above.at(-1)!.nextLine < rows[next]!.line &&
      above.every(({ cells }) => cells.length < filledWidth(rows[next]!.cells));
    if (!isNewBlock && !above.every((row) => isTitle(row, rows.slice(next), delimiter))) break;
    start = next;
  }
  return extendUpward(rows, start);
}

/** The rows among some titles that make a table: several of one width, with a column of numbers or dates. */
export function findRecords(titles: readonly HeadRow[]): HeadRow[] {
  const withValues = titles.filter(({ cells }) => filledCount(cells) > 1 && cells.some(isTyped));
  const alike = modalRows(
    withValues.filter(({ cells }) => !/^#|:$/.test(cells[0]!)),
    ({ cells }) => cells.length,
  );
  return alike.length > 1 && typedColumns(alike, 0).length > 0 ? alike : [];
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
