// Detects the delimiter and the header from the first lines of a CSV file. A conversion finds them by the contract's
// column names. A draft has no names yet, so it compares the rows with each other.
import { parse } from "csv-parse/sync";
import { isNullMarker } from "../values/value-stats.ts";
import { parserOptions, type Quoting, filledWidth } from "./csv-rows.ts";

export interface DetectedLayout {
  readonly delimiter: string;
  /** The table's first row, which is either the header or a record. */
  readonly firstRow: readonly string[];
  readonly hasHeader: boolean;
  /** The line on which the first row starts, and the number of characters before it. */
  readonly line: number;
  readonly offset: number;
}

interface HeadRow {
  readonly cells: string[];
  readonly raw: string;
  readonly line: number;
  readonly offset: number;
}

/** The first wins a tie, because it is the least likely to occur inside values. */
const DELIMITERS = ["\t", "|", ";", ","];
const MAX_HEAD_ROWS = 300;

export function detectLayout(head: string, quoting: Quoting): DetectedLayout {
  const splits = DELIMITERS.map((delimiter) => {
    const rows = parseHead(head, delimiter, quoting);
    const multiCell = rows.filter(({ cells }) => cells.length > 1);
    return { delimiter, rows, modal: modalRows(multiCell, ({ cells }) => cells.length) };
  });
  const best = splits.reduce((a, b) => (b.modal.length > a.modal.length ? b : a));
  const { rows, delimiter, modal } = best;
  const hasColumns = modal.length > 1 ? !isOneColumn(rows, modal) : modal.length === 1 && modal[0] === rows[0];
  if (!hasColumns) {
    const single = splits.findLast((split) => split.modal.length === 0) ?? best;
    return layoutAt(single.rows, 0, single.delimiter);
  }
  // A title is short, or padded with empty cells. A header is at least as wide as most records.
  const width = filledWidth(modalRows(modal, ({ cells }) => filledWidth(cells))[0]!.cells);
  const isFull = ({ cells }: HeadRow): boolean =>
    cells.length > 1 && filledWidth(cells) >= Math.max(2, width) && 2 * cells.filter(Boolean).length >= width;
  const full = rows.filter(isFull);
  let start = Math.max(0, rows.indexOf(full[0]!));
  for (let next = 1; next < full.length && isTitle(rows[start]!, full.slice(next), delimiter); next++) {
    start = rows.indexOf(full[next]!);
  }
  return layoutAt(rows, extendUpward(rows, start), delimiter);
}

/** Skips blank rows, and the `sep=;` line in which a spreadsheet declares its delimiter. */
function parseHead(head: string, delimiter: string, quoting: Quoting): HeadRow[] {
  const rows: HeadRow[] = [];
  let [line, offset] = [1, 0];
  for (let count = 0; offset < head.length && count < MAX_HEAD_ROWS; count++) {
    const raw = nextRowText(head, offset, quoting);
    const cells = parseCells(raw, delimiter, quoting);
    if (filledWidth(cells) > 0 && !/^"?sep=."?\s*$/i.test(raw)) rows.push({ cells, raw, line, offset });
    line += raw.match(/\r\n?|\n/g)?.length ?? 0;
    offset += raw.length;
  }
  return rows;
}

/** The text of the next row, under any delimiter. Rows are parsed one by one, so a stray quote spoils only its own. */
function nextRowText(head: string, offset: number, { quote }: Quoting): string {
  const row = /(?:(?<=^|[,;|\t\r\n] *)"(?:[^"]|"")*"(?= *(?:[,;|\t\r\n]|$))|[^\r\n])*(?:\r\n?|\n|$)/y;
  const pattern = quote === "" ? /[^\r\n]*(?:\r\n?|\n|$)/y : row;
  pattern.lastIndex = offset;
  return pattern.exec(head)![0];
}

function parseCells(raw: string, delimiter: string, quoting: Quoting): string[] {
  try {
    return parse(raw, { ...parserOptions(delimiter, quoting), to: 1 })[0] ?? [];
  } catch {
    return [raw];
  }
}

/** The rows that have the most common width. The greater width wins a tie. */
function modalRows(rows: readonly HeadRow[], widthOf: (row: HeadRow) => number): HeadRow[] {
  const groups = [...Map.groupBy(rows, widthOf)].sort(([a, rowsA], [b, rowsB]) => rowsB.length - rowsA.length || b - a);
  return groups[0]?.[1] ?? [];
}

/** Whether the file is a single column whose values sometimes contain the delimiter, or have decimal commas. */
function isOneColumn(rows: readonly HeadRow[], modal: readonly HeadRow[]): boolean {
  const [first, ...rest] = rows;
  if (first!.cells.length > 1) return false;
  const last = rows.indexOf(modal.at(-1)!);
  const singleCellRows = rows.slice(rows.indexOf(modal[0]!), last).filter(({ cells }) => cells.length === 1);
  return singleCellRows.length > modal.length || rest.every(({ raw }) => /^-?[\d.]+(?:,\d+)?\s*$/.test(raw));
}

/** Whether a row is prose that contains the delimiter, or a `Label:,value` pair, with a clear header below it. */
function isTitle({ raw }: HeadRow, below: readonly HeadRow[], delimiter: string): boolean {
  const isProse = (text: string): boolean =>
    text.startsWith("#") || text.includes(`${delimiter} `) || text.includes(`:${delimiter}`);
  const next = below.findIndex((row) => !isProse(row.raw));
  return isProse(raw) && next >= 0 && labelsTypedColumn(below.slice(next));
}

/** Moves the start up over any narrower row directly above, which may be the header of ragged rows and not a title. */
function extendUpward(rows: readonly HeadRow[], start: number): number {
  const [above, row] = [rows[start - 1], rows[start]];
  if (!above || !row || above.offset + above.raw.length < row.offset) return start;
  if (labelsTypedColumn(rows.slice(start)) || hasConsecutiveYears(row.cells)) return start;
  const isNarrowRow = above.cells.filter(Boolean).length > 1 && !/[,;] |^#/.test(above.raw);
  return isNarrowRow || startsWithRecord(rows.slice(start)) ? extendUpward(rows, start - 1) : start;
}

function layoutAt(rows: readonly HeadRow[], start: number, delimiter: string): DetectedLayout {
  const { cells = [], line = 1, offset = 0 } = rows[start] ?? {};
  return { delimiter, firstRow: cells, hasHeader: !startsWithRecord(rows.slice(start)), line, offset };
}

export function cellKind(cell: string): "none" | "year" | "date" | "number" | "text" {
  if (cell === "" || isNullMarker(cell)) return "none";
  if (/^(?:1[89]|20)\d\d$/.test(cell)) return "year";
  if (/^\d{1,4}([-/.])\d\d?\1\d{2,4}(?!\d)/.test(cell)) return "date";
  return /^[+-]?[.,]?\d[\d.,' ]*(?:e[+-]?\d+)?$/i.test(cell) ? "number" : "text";
}

/** Whether the first row has text above a column that is nearly all numbers or dates. */
function labelsTypedColumn([first, ...rest]: readonly HeadRow[]): boolean {
  return (first?.cells ?? []).some((name, column) => {
    const kinds = rest.map(({ cells }) => cellKind(cells[column] ?? "")).filter((kind) => kind !== "none");
    const textCount = kinds.filter((kind) => kind === "text").length;
    return cellKind(name) === "text" && kinds.length > 0 && 3 * textCount <= kinds.length;
  });
}

function hasConsecutiveYears(cells: readonly string[]): boolean {
  return cells.some((cell, i) => cellKind(cell) === "year" && Math.abs(Number(cells[i + 1]) - Number(cell)) === 1);
}

/** Whether the first row resembles the rows below it. A row that has only text is taken for the header. */
function startsWithRecord(rows: readonly HeadRow[]): boolean {
  const [first, ...rest] = rows;
  if (first === undefined || labelsTypedColumn(rows) || hasConsecutiveYears(first.cells)) return false;
  return first.cells.some((cell, column) => {
    const kind = cellKind(cell);
    const isAlike = ({ cells }: HeadRow): boolean => cellKind(cells[column] ?? "") === kind;
    return kind === "number" || ((kind === "date" || kind === "year") && rest.every(isAlike));
  });
}
