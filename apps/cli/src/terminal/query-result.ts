// Prints a query's result as a table, JSON lines or CSV. Only text values are ever truncated, and only on a terminal.
import { once } from "node:events";
import { escapeFormula } from "#convert/formula-escape";
import type { QueryResult, SqlValue } from "#ops/query";
import { note } from "./output.ts";
import { alignRow, columnWidths, escapeControls, paint, plural, tableWidth, terminalWidth, truncate } from "./text.ts";

type ResultRow = readonly SqlValue[];
type Columns = QueryResult["columns"];

interface ResultFormatter {
  readonly header: readonly string[];
  readonly line: (row: ResultRow) => string;
}

/** A column is never truncated below the width of a timestamp, so dates and times are always shown whole. */
const MIN_TRUNCATED_WIDTH = "2026-03-14T09:30:00.123456Z".length;

export async function printQueryResult(
  result: QueryResult,
  format: keyof typeof FORMATTERS,
  signal: AbortSignal,
): Promise<void> {
  async function write(lines: readonly string[]): Promise<void> {
    signal.throwIfAborted();
    if (!process.stdout.write(lines.map((line) => `${line}\n`).join("")))
      await once(process.stdout, "drain", { signal });
  }
  let formatter: ResultFormatter | undefined;
  let rows = 0;
  for await (const chunk of result.chunks) {
    if (!formatter) await write((formatter = FORMATTERS[format](result.columns, chunk)).header);
    await write(chunk.map(formatter.line));
    rows += chunk.length;
  }
  if (!formatter) await write(FORMATTERS[format](result.columns, []).header);
  if (format === "table" && process.stdout.isTTY) note(plural(rows, "row"));
}

const FORMATTERS = { table: tableFormatter, json: jsonFormatter, csv: csvFormatter };

function valueText(value: SqlValue): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Joins the JSON itself, because an object would move a column with a numeric name, such as `2026`, to the front. */
function jsonFormatter(columns: Columns): ResultFormatter {
  const keys = columns.map(({ name }) => JSON.stringify(name));
  return {
    header: [],
    line: (row) =>
      escapeControls(`{${row.map((value, index) => `${keys[index]}:${JSON.stringify(value)}`).join(",")}}`),
  };
}

/** Writes null as an empty cell, and an empty string as `""`. */
function csvFormatter(columns: Columns): ResultFormatter {
  function cell(value: SqlValue, isNumeric: boolean): string {
    if (value === null) return "";
    if (isNumeric) return valueText(value);
    const text = escapeFormula(process.stdout.isTTY ? escapeControls(valueText(value)) : valueText(value));
    return /^$|[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
  const line = (row: ResultRow): string => row.map((value, index) => cell(value, columns[index]!.isNumeric)).join(",");
  return { header: [columns.map(({ name }) => cell(name, false)).join(",")], line };
}

/**
 * Rows are streamed, so the first chunk, `sample`, sets the column widths. If the table is too wide for the terminal
 * even with its text truncated, each row is printed as a block with one column per line.
 */
function tableFormatter(columns: Columns, sample: readonly ResultRow[]): ResultFormatter {
  const cellText = (value: SqlValue): string => escapeControls(valueText(value));
  const dimIfNull = (value: SqlValue, text: string): string => (value === null ? paint("dim", text) : text);
  const names = columns.map(({ name }) => escapeControls(name));
  const isNumeric = columns.map((column) => column.isNumeric);
  const fullWidths = columnWidths([names, ...sample.map((row) => row.map(cellText))]);
  const available = process.stdout.isTTY ? terminalWidth() : Infinity;
  const cappedWidths = (cap: number): number[] =>
    fullWidths.map((width, index) => (isNumeric[index] ? width : Math.min(width, cap)));
  const fits = (cap: number): boolean => tableWidth(cappedWidths(cap)) <= available;

  if (!fits(MIN_TRUNCATED_WIDTH) && sample.length > 0) {
    const widths = columnWidths(names.map((name) => [name, ""]));
    const field = (value: SqlValue, index: number): string =>
      `${alignRow([paint("bold", names[index]!), dimIfNull(value, cellText(value))], widths)}\n`;
    return { header: [], line: (row) => row.map(field).join("") };
  }
  let cap = available;
  while (cap > MIN_TRUNCATED_WIDTH && !fits(cap)) cap--;
  const widths = cappedWidths(cap);
  const capped = (text: string, index: number): string => (isNumeric[index] ? text : truncate(text, cap));
  const headings = names.map((name, index) => paint("bold", capped(name, index)));
  const cell = (value: SqlValue, index: number): string => dimIfNull(value, capped(cellText(value), index));
  return {
    header: [alignRow(headings, widths, isNumeric)],
    line: (row) => alignRow(row.map(cell), widths, isNumeric),
  };
}
