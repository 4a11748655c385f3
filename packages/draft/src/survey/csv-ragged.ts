// Judges the rows that have more or fewer cells than the header.
import { cellKind, fitsRecord, isTyped } from "./cell-kinds.ts";
import { looksLikeNames } from "./csv-header.ts";
import type { DetectedLayout } from "./csv-layout.ts";
import type { Row } from "./csv-rows.ts";

/** A row that has lost a cell in its middle cannot be padded. Its last value then suits the last column, and not its own. */
export function canBePadded(cells: readonly string[], record: readonly string[], width: number): boolean {
  const [cell, above, end] = [cells.at(-1), record[cells.length - 1], record[width - 1]];
  const areFilled = [cell, above, end].every((one) => cellKind(one) !== "none");
  const isShifted = areFilled && isTyped(cell) !== isTyped(above) && isTyped(cell) === isTyped(end);
  return !isShifted && (cells.length > 1 || width <= 2);
}

/** Names the key that would load the row only if its values would then line up with those of `record`. */
export function describeRaggedRow({ line, cells }: Row, record: readonly string[], layout: DetectedLayout): string {
  const [count, usual] = [cells.length, layout.firstRow.length];
  const cause = `Line ${line} has ${count} ${count === 1 ? "cell" : "cells"} where line ${layout.line} has ${usual}, so its values cannot be matched to columns.`;
  const advice = "Fix the file, or draft from a copy without such rows and set max_bad to quarantine them";
  const orKey =
    count < usual
      ? ", or csv.short_rows: pad to load them with their last cells empty"
      : ", or csv.long_rows: cut to load them without their last cells";
  const linesUp = count > 1 && record.length > 0 && fitsRecord(cells, record);
  const mayBeHeader = count > 1 && !cells.some(isTyped) && (record.some(isTyped) || looksLikeNames(cells));
  const orElse = mayBeHeader ? ". If another table starts there, split the file" : linesUp ? orKey : "";
  return `${cause} ${advice}${orElse}. If the delimiter is not ${JSON.stringify(layout.delimiter)}, give --delimiter.`;
}
