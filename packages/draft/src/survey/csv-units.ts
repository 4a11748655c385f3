// Recognises the rows of units or dashes below a header. A record with words in place of its numbers looks much the
// same, and must not be skipped, so a row counts only if there is positive evidence.
import { cellKind, isTyped, typedColumns } from "./cell-kinds.ts";
import type { HeadRow } from "./csv-delimiter.ts";

const MAX_UNIT_ROWS = 4;
/** Enough rows to show which columns have numbers. */
const ROWS_COMPARED = 30;
const RULE = /^[-=_+ ]+$/;
const UNIT_LABEL = /^[#([]?\s*(?:units?|einheit(?:en)?|unités?|types?)[\s:)\]]*$/i;
/** A value that could not be read as a number, such as `<0.5` or `€5 approx`, and not the digit of `m3` or `10s`. */
const FIGURE = /\d[.,]\d|[<>~\p{Sc}] ?\d|\d ?[%\p{Sc}]/u;
/** A unit in brackets, a symbol, a rate, a common abbreviation, a date's pattern, or a column's type and width. */
const UNIT = new RegExp(
  [
    /^[([].*[)\]]$|[%°µ²³‰\p{Sc}]|^[\p{L}\d^]{1,6}\/[\p{L}\d^]{1,6}$|^deg|^y{2,4}\W?m|^[dm]{2}\W[dm]{2}|^hh:mm|^\d{1,3}[sdn]$/iu
      .source,
    /^(?:[kcm]?m|[km]?g|[km]?[wv]h?|[hk]?pa|m?bar|m?s|sec|min|ts|ft|in|mph|kn|ppm|ppb|psu|utc|usd|eur|gbp)$/.source,
    /^(?:volts?|meters?|metres?|percent|celsius|kelvin|seconds|string|int(?:eger)?|float|double)$/.source,
  ].join("|"),
  "iu",
);

/** The rows directly below a header that have words, or lines, where the records have numbers. */
export interface LabelRows {
  /** The first of them, which describe the columns, and the rest, which may be records. */
  readonly skipped: readonly HeadRow[];
  readonly loaded: readonly HeadRow[];
  /** The first skipped row that only probably describes the columns. */
  readonly doubtful: HeadRow | undefined;
}

const NO_LABELS: LabelRows = { skipped: [], loaded: [], doubtful: undefined };
/** No record has this many different words in place of its numbers. */
const MANY_LABELS = 5;

/** How many of the rows after the first, which is the header, describe the columns. */
export function countUnitRows(rows: readonly HeadRow[]): number {
  return findLabelRows(rows).skipped.length;
}

export function findLabelRows([header, ...rows]: readonly HeadRow[]): LabelRows {
  const [first] = rows;
  if (header === undefined || first === undefined) return NO_LABELS;
  if ([1, header.cells.length].includes(first.cells.length) && isRule(first, header))
    return { ...NO_LABELS, skipped: [first] };
  const wordy = rows.slice(0, MAX_UNIT_ROWS + 1).findIndex(({ cells }) => cells.some(isTyped));
  if (wordy < 1) return NO_LABELS;
  const records = rows.slice(wordy, wordy + ROWS_COMPARED).filter(({ cells }) => cells.some(isTyped));
  const typed = typedColumns(records, 0.1);
  const hasLabel = ({ cells }: HeadRow): boolean => typed.some((column) => cellKind(cells[column]) === "text");
  if (!hasLabel(first)) return NO_LABELS;
  const candidates = rows.slice(0, wordy);
  const labelRows = candidates.slice(0, candidates.findLastIndex((row) => hasLabel(row) || isRule(row, header)) + 1);
  // A record with words for its numbers may follow the units, so each row must show that it is none.
  const verdicts = labelRows.map((row, index) =>
    isRule(row, header) ? "clearly" : describesColumns(row, header, typed, index > 0),
  );
  const count = [...verdicts, "no"].indexOf("no");
  const skipped = labelRows.slice(0, count);
  return { skipped, loaded: labelRows.slice(count), doubtful: skipped[verdicts.indexOf("probably")] };
}

/** `typed` lists the columns in which the records have numbers or dates. */
function describesColumns(
  { cells }: HeadRow,
  header: HeadRow,
  typed: readonly number[],
  isBelowUnits: boolean,
): "clearly" | "probably" | "no" {
  const words = (inTyped: boolean): string[] =>
    cells.filter((cell, column) => typed.includes(column) === inTyped && cellKind(cell) === "text");
  const [labels, texts] = [words(true), words(false)];
  // A second header may spell the names out, as `Start Date` under `StartDate`.
  const letters = (text = ""): string => text.toLowerCase().replace(/\P{L}/gu, "");
  const repeats = typed.filter((at) => letters(cells[at]) !== "" && letters(cells[at]) === letters(header.cells[at]));
  if (UNIT_LABEL.test(cells[0]!) || repeats.length >= Math.min(2, typed.length)) return "clearly";
  if (labels.some((label) => FIGURE.test(label) && !/\p{L}{3}/u.test(label))) return "no";
  const variety = new Set(labels).size;
  if (variety >= MANY_LABELS) return "clearly";
  if (isBelowUnits && variety > 1) return "probably";
  const isUnit = (cell: string): boolean => UNIT.test(cell) && !FIGURE.test(cell);
  const units = labels.filter(isUnit);
  const areUnits = 3 * units.length >= labels.length;
  // With a name or any other ordinary text, it is a record unless it has several different units.
  if (!texts.every(isUnit)) return areUnits && new Set(units).size > 1 ? "probably" : "no";
  const lacksNames = typed.length < cells.length;
  if (areUnits && lacksNames) return "clearly";
  return areUnits || variety > 2 || (lacksNames && (isBelowUnits || labels.length > 1)) ? "probably" : "no";
}

/** A record may have a dash for each missing value, so some cell must be a longer line, or as long as its name. */
function isRule({ cells }: HeadRow, header: HeadRow): boolean {
  const isDrawn =
    cells.some((cell) => cell.length > 2) ||
    (cells.length > 1 && cells.every((cell, at) => cell.length === header.cells[at]?.length));
  return isDrawn && cells.every((cell) => cell === "" || RULE.test(cell));
}
