// Recognises the rows of units or dashes below a header. A record with words in place of its numbers looks much the
// same, and must not be skipped, so a row counts only if there is positive evidence.
import { cellKind, isTyped, typedColumns } from "./cell-kinds.ts";
import type { HeadRow } from "./csv-delimiter.ts";

const MAX_UNIT_ROWS = 4;
/** Enough rows to show which columns have numbers. */
const ROWS_COMPARED = 30;
const RULE = /^[-=_+ ]+$/;
const UNIT_LABEL = /^[#([]?\s*(?:units?|einheit(?:en)?|unités?|types?)\b/i;
/** A unit in brackets, a symbol, a rate, a common abbreviation, a date's pattern, or a column's type and width. */
const UNIT = new RegExp(
  [
    /^[([].*[)\]]$|[%°µ²³‰\p{Sc}]|^[\p{L}\d^]{1,6}\/[\p{L}\d^]{1,6}$|^deg|^y{2,4}\W?m|^[dm]{2}\W[dm]{2}|^hh:mm|^\d{1,3}[sdn]$/iu
      .source,
    /^(?:[kcm]?m|[km]?g|[km]?[wv]h?|[hk]?pa|m?bar|m?s|sec|min|ft|in|mph|kn|ppm|ppb|psu|utc|usd|eur|gbp)$/.source,
    /^(?:volts?|meters?|metres?|percent|celsius|kelvin|seconds|string|int(?:eger)?|float|double)$/.source,
  ].join("|"),
  "iu",
);

/** How many of the rows after the first, which is the header, still describe the columns. */
export function countUnitRows([header, ...rows]: readonly HeadRow[]): number {
  const [first] = rows;
  if (header === undefined || first === undefined) return 0;
  if ([1, header.cells.length].includes(first.cells.length) && isRule(first, header)) return 1;
  const count = rows.slice(0, MAX_UNIT_ROWS + 1).findIndex(({ cells }) => cells.some(isTyped));
  if (count < 1) return 0;
  const records = rows.slice(count, count + ROWS_COMPARED).filter(({ cells }) => cells.some(isTyped));
  const typed = typedColumns(records, 0.1);
  const labelsIn = ({ cells }: HeadRow): string[] =>
    typed.map((column) => cells[column] ?? "").filter((cell) => cellKind(cell) === "text");

  const labels = labelsIn(first);
  const others = first.cells.filter((_, column) => !typed.includes(column));
  const lacksNames = others.length > 0 && others.every((cell) => cellKind(cell) === "none");
  const areUnits = 3 * labels.filter((label) => UNIT.test(label)).length >= labels.length;
  const areVaried = new Set(labels).size >= 3;
  if (
    labels.length === 0 ||
    !(areUnits || areVaried || UNIT_LABEL.test(first.cells[0]!) || (lacksNames && labels.length > 1))
  )
    return 0;
  return rows.slice(0, count).findLastIndex((row) => labelsIn(row).length > 0 || isRule(row, header)) + 1;
}

/** A record may have a dash for each missing value, so some cell must be a longer line, or as long as its name. */
function isRule({ cells }: HeadRow, header: HeadRow): boolean {
  const isDrawn =
    cells.some((cell) => cell.length > 2) ||
    (cells.length > 1 && cells.every((cell, at) => cell.length === header.cells[at]?.length));
  return isDrawn && cells.every((cell) => cell === "" || RULE.test(cell));
}
