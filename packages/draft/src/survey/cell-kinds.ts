// A rough reading of single cells, by which headers, units and notes are told from records before any column has a type.
import { splitNotation } from "../values/notation.ts";
import { isNullMarker } from "../values/null-markers.ts";

export type CellKind = "none" | "year" | "date" | "number" | "text";

const NUMBER = /^[+-]?[.,]?\d[\d.,'\s]*(?:e[+-]?\d+)?$/i;
const DATE = /^(?:\d{1,4}([-/.])\d\d?\1\d{2,4}|\d\d?([-/ ])[a-z]{3}\2\d{2,4}|[a-z]{3} \d\d?, \d{4})(?!\d)/i;

export function cellKind(cell = ""): CellKind {
  if (cell === "" || isNullMarker(cell)) return "none";
  if (/^(?:1[89]|20)\d\d$/.test(cell)) return "year";
  if (DATE.test(cell)) return "date";
  return NUMBER.test(cell) || NUMBER.test(splitNotation(cell)?.number ?? "") ? "number" : "text";
}

/** Whether a cell is a number or a date. */
export function isTyped(cell: string | undefined): boolean {
  const kind = cellKind(cell);
  return kind !== "none" && kind !== "text";
}

/** Whether a row has numbers or dates where a record has them, and only there. Missing values fit anything. */
export function fitsRecord(cells: readonly string[], record: readonly string[]): boolean {
  const isMissing = (cell: string | undefined): boolean => cellKind(cell) === "none";
  return cells.every((cell, at) => isMissing(cell) || isMissing(record[at]) || isTyped(cell) === isTyped(record[at]));
}

/** Whether a line that starts with `#` has the width and the types of a record, as `#fff,white,1` may. */
export function isHashedRecord(cells: readonly string[], record: readonly string[]): boolean {
  const isAlike =
    cells.length === record.length && cells.slice(1).some(isTyped) && fitsRecord(cells.slice(1), record.slice(1));
  return isAlike && !/^#[\s#]/.test(cells[0]!);
}

/** The indexes of the columns in which at most `textShare` of the values are not numbers or dates. */
export function typedColumns(rows: readonly { readonly cells: readonly string[] }[], textShare: number): number[] {
  const width = Math.max(0, ...rows.map(({ cells }) => cells.length));
  return Array.from({ length: width }, (_, column) => column).filter((column) => {
    const kinds = rows.map(({ cells }) => cellKind(cells[column])).filter((kind) => kind !== "none");
    return kinds.length > 0 && kinds.filter((kind) => kind === "text").length <= textShare * kinds.length;
  });
}
