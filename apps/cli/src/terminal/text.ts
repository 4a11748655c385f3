/**
 * Measures, truncates, wraps and aligns text for a terminal. Widths are in terminal columns, which differ from a
 * string's length for CJK characters, emoji, combining marks and colour codes.
 *
 * Loading string-width takes about 30 ms, so it and wrap-ansi are required only when some text needs them. `--help`
 * and a `run` that prints only ASCII load neither.
 */
import { createRequire } from "node:module";
import { stripVTControlCharacters, styleText } from "node:util";
import { escapeControls, formatBytes, formatCount, plural } from "#telemetry";

export { escapeControls, formatBytes, formatCount, plural };

const COLUMN_GAP = "  ";

const require = createRequire(import.meta.url);
let stringWidth: typeof import("string-width").default | undefined;
let segmenter: Intl.Segmenter | undefined;

/** Adds a colour or a style, unless the stream (stdout by default) has no colours. */
export const paint = styleText;

/** Escapes control characters, but keeps the line breaks. */
export function escapeLines(text: string): string {
  return text.split("\n").map(escapeControls).join("\n");
}

/** Escapes a path or a URL. A path below the working directory is made relative to it. */
export function displayPath(location: string): string {
  const cwd = `${process.cwd()}/`;
  return escapeControls(location.startsWith(cwd) ? location.slice(cwd.length) : location);
}

/** Lists the counts that are not zero, such as `1,200 read, 3 skipped`. It is empty if there are none. */
export function describeCounts(counts: object | null): string {
  const nonZero = Object.entries<number>({ ...counts }).filter(([, value]) => value > 0);
  return nonZero.map(([name, value]) => `${formatCount(value)} ${name}`).join(", ");
}

/** The width to lay out for. A pipe has no width, but its reader's window does, so a wide window is assumed. */
export function terminalWidth(): number {
  return Math.max(40, process.stdout.columns || 160) - 1;
}

export function displayWidth(text: string): number {
  const plain = stripVTControlCharacters(text);
  if (!/[^ -~]/.test(plain)) return plain.length;
  stringWidth ??= (require("string-width") as typeof import("string-width")).default;
  return stringWidth(plain);
}

/** Keeps as much of the text's start or end as fits, with an ellipsis at the cut. It must have no colour codes. */
export function truncate(text: string, maxWidth: number, keep: "start" | "end" = "start"): string {
  if (displayWidth(text) <= maxWidth) return text;
  const graphemes = (segmenter ??= new Intl.Segmenter()).segment(text);
  let kept = "";
  let width = "…".length;
  for (const { segment } of keep === "start" ? graphemes : Array.from(graphemes).reverse()) {
    width += displayWidth(segment);
    if (width > maxWidth) break;
    kept = keep === "start" ? kept + segment : segment + kept;
  }
  return keep === "start" ? `${kept}…` : `…${kept}`;
}

/** On a terminal, wraps text between words and indents every line after the first. In a pipe, it stays on one line. */
export function wrap(text: string, indent: number): string {
  const width = (process.stdout.columns || Infinity) - 1;
  if (width === Infinity || displayWidth(text) <= width) return text;
  const { default: wrapAnsi } = require("wrap-ansi") as typeof import("wrap-ansi");
  // wrap-ansi drops leading spaces and has no hanging indent, so the first line and the rest are wrapped separately.
  const margin = /^ */.exec(text)![0];
  const [first, ...overflow] = wrapAnsi(text, width - margin.length).split("\n");
  const rest = overflow.length > 0 ? wrapAnsi(overflow.join(" "), width - indent).split("\n") : [];
  return [margin + first, ...rest.map((line) => " ".repeat(indent) + line)].join("\n");
}

export type TextRow = readonly string[];

export function columnWidths(rows: readonly TextRow[]): number[] {
  return (rows[0] ?? []).map((_, column) => rows.reduce((max, row) => Math.max(max, displayWidth(row[column]!)), 0));
}

/** The width of a table whose columns have these widths. */
export function tableWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + width + COLUMN_GAP.length, -COLUMN_GAP.length);
}

/** Pads each cell to its column's width. A wider cell is kept whole, and the last cell gets no trailing padding. */
export function alignRow(row: TextRow, widths: readonly number[], alignRight: readonly boolean[] = []): string {
  const cells = row.map((cell, column) => {
    const padding = " ".repeat(Math.max(0, widths[column]! - displayWidth(cell)));
    if (alignRight[column]) return padding + cell;
    return column === row.length - 1 ? cell : cell + padding;
  });
  return cells.join(COLUMN_GAP);
}

export function alignRows(rows: readonly TextRow[], alignRight?: readonly boolean[]): string[] {
  const widths = columnWidths(rows);
  return rows.map((row) => alignRow(row, widths, alignRight).trimEnd());
}

/** Aligns numbers to the right and text to the left. The caller must have escaped the text. */
export function formatTable(headings: TextRow, rows: readonly (readonly (string | number)[])[]): string {
  const header = headings.map((heading) => paint("dim", heading));
  const body = rows.map((row) => row.map((cell) => (typeof cell === "number" ? formatCount(cell) : cell)));
  const isNumeric = rows[0]?.map((cell) => typeof cell === "number");
  return alignRows([header, ...body], isNumeric).join("\n");
}
