// Tells whether the first of some rows is a header or a record, by comparing it with the rest.
import { cellKind, isTyped, typedColumns } from "./cell-kinds.ts";
import type { HeadRow } from "./csv-delimiter.ts";
import { filledCount, filledWidth } from "./csv-rows.ts";
import { countUnitRows } from "./csv-units.ts";

/** Words that are common in headers, and rare as values. */
const COLUMN_NAME =
  /^(?:[a-z]+[ _])?(?:name|id|code|date|type|description|title|e-?mail|address|status|category|account|key|value|text|label)$/i;

/** Leaves out the rows of one cell, which are headings and notes, unless there are no others. */
function tableRows(rows: readonly HeadRow[]): readonly HeadRow[] {
  const wide = rows.filter(({ cells }) => filledCount(cells) > 1);
  return wide.length > 0 ? wide : rows;
}

/** The columns of numbers or dates below the first row, and below its units. */
export function typedColumnsBelow(rows: readonly HeadRow[]): number[] {
  return typedColumns(tableRows(rows.slice(1 + countUnitRows(rows))), 1 / 3);
}

/** Whether the first row has text above a column that is nearly all numbers or dates. */
export function labelsTypedColumn(rows: readonly HeadRow[]): boolean {
  return typedColumnsBelow(rows).some((column) => cellKind(rows[0]!.cells[column]) === "text");
}

/** Whether the first row has only names, which may be years, and is not itself a row of units. */
export function isClearHeader(rows: readonly HeadRow[]): boolean {
  const { cells } = rows[0]!;
  if (hasConsecutiveYears(cells)) return true;
  return !cells.some(isTyped) && labelsTypedColumn(rows);
}

/** Whether anything but its place shows the first row to be a header. */
export function showsHeader(rows: readonly HeadRow[]): boolean {
  const { cells } = rows[0]!;
  return labelsTypedColumn(rows) || hasConsecutiveYears(cells) || looksLikeNames(cells);
}

export function looksLikeNames(cells: readonly string[]): boolean {
  return cells.some((cell) => COLUMN_NAME.test(cell));
}

export function hasConsecutiveYears(cells: readonly string[]): boolean {
  return cells.some((cell, i) => cellKind(cell) === "year" && Math.abs(Number(cells[i + 1]) - Number(cell)) === 1);
}

/** Whether the first row resembles the rows below it. One that has only text does if its values recur. */
export function startsWithRecord(rows: readonly HeadRow[]): boolean {
  const [first, ...rest] = rows;
  if (first === undefined || labelsTypedColumn(rows) || hasConsecutiveYears(first.cells)) return false;
  const typed = typedColumnsBelow(rows);
  // A header has names for most columns, so a row that has few is a record with gaps, or a heading among records.
  const width = filledWidth(rest[0]?.cells ?? []);
  if (first.cells.length >= width && 2 * filledWidth(first.cells) < width && typed.length > 0) return true;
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
