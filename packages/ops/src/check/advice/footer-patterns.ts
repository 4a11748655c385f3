// Writes the pattern of `csv.footer` that takes a row, and its like in later files.
import { escapePattern, textPattern } from "#draft";
import type { Row } from "./csv-rows.ts";

/** The cells at the indexes in `summed` become control totals. Other figures differ from file to file. */
export function totalPattern({ cells, columns, delimiter }: Row, summed: readonly number[]): string {
  const filled = cells.slice(0, cells.findLastIndex(Boolean) + 1);
  const parts = filled.map((cell, at) =>
    summed.includes(at) ? `(?<${columns[at]!.name}>.+)` : /\d/.test(cell) ? ".*" : escapePattern(cell),
  );
  return parts.join(escapePattern(delimiter));
}

/** A figure that equals `records`, in a line that seems to count them, is checked. */
export function notePattern({ cells, delimiter }: Row, records: number | null): string {
  const text = cells.slice(0, cells.findLastIndex(Boolean) + 1).join(delimiter);
  return textPattern(text, records ?? Number.NaN, () => true);
}
