/** A query's result as a table, JSON lines or CSV. Only a terminal's edge ever shortens a value, and only text. */
import { once } from "node:events";
import { guard } from "#convert/formula-escape";
import type { Answer, Value } from "#ops/reading";
import { cells, fit, screenWidth } from "./cells.ts";
import { note } from "./output.ts";
import { paint, plural, visible } from "./text.ts";

type Row = readonly Value[];
type Columns = Answer["columns"];

interface Layout {
  readonly head: readonly string[];
  readonly line: (row: Row) => string;
}

const GAP = "  ";
/** A date or a time is never longer, so it is never cut. */
const SHORTEST_CUT = "2026-03-14T09:30:00.123456Z".length;

export async function printAnswer(answer: Answer, format: keyof typeof LAYOUTS, signal: AbortSignal): Promise<void> {
  async function write(lines: readonly string[]): Promise<void> {
    signal.throwIfAborted();
    if (!process.stdout.write(lines.map((line) => `${line}\n`).join("")))
      await once(process.stdout, "drain", { signal });
  }
  let layout: Layout | undefined;
  let rows = 0;
  for await (const chunk of answer.chunks) {
    if (!layout) await write((layout = LAYOUTS[format](answer.columns, chunk)).head);
    await write(chunk.map(layout.line));
    rows += chunk.length;
  }
  if (!layout) await write(LAYOUTS[format](answer.columns, []).head);
  if (format === "table" && process.stdout.isTTY) note(plural(rows, "row"));
}

const LAYOUTS = { table, json, csv };

function textOf(value: Value): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** By hand, since an object would move a column called `2026` to the front. */
function json(columns: Columns): Layout {
  const keys = columns.map(({ name }) => JSON.stringify(name));
  return {
    head: [],
    line: (row) => visible(`{${row.map((it, at) => `${keys[at]}:${JSON.stringify(it)}`).join(",")}}`),
  };
}

/** Null is an empty cell, and the empty text is `""`. */
function csv(columns: Columns): Layout {
  function cell(value: Value): string {
    if (value === null) return "";
    const text = guard(process.stdout.isTTY ? visible(textOf(value)) : textOf(value));
    return /^$|[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
  const line = (row: Row): string => row.map(cell).join(",");
  return { head: [line(columns.map(({ name }) => name))], line };
}

/** The first rows set the widths. If they cannot fit the terminal, each row becomes a block with a line a column. */
function table(columns: Columns, sample: readonly Row[]): Layout {
  const shown = (value: Value): string => visible(textOf(value));
  const names = columns.map(({ name }) => visible(name));
  const natural = names.map((name, at) => Math.max(cells(name), ...sample.map((row) => cells(shown(row[at]!)))));
  const room = (process.stdout.isTTY ? screenWidth() : Infinity) - GAP.length * (columns.length - 1);
  const capped = (cap: number): number[] => natural.map((it, at) => (columns[at]!.isNumeric ? it : Math.min(it, cap)));
  const fits = (cap: number): boolean => capped(cap).reduce((sum, width) => sum + width, 0) <= room;
  const painted = (value: Value, text: string): string => (value === null ? paint("dim", text) : text);

  if (!fits(SHORTEST_CUT) && sample.length > 0) {
    const widest = Math.max(...names.map(cells));
    const labels = names.map((name) => paint("bold", name) + " ".repeat(widest - cells(name)) + GAP);
    return { head: [], line: (row) => row.map((it, at) => `${labels[at]}${painted(it, shown(it))}\n`).join("") };
  }
  let cap = room;
  while (cap > SHORTEST_CUT && !fits(cap)) cap--;
  const widths = capped(cap);
  function padded(whole: string, at: number, style: (text: string) => string): string {
    const { isNumeric } = columns[at]!;
    const text = isNumeric ? whole : fit(whole, Math.max(cap, SHORTEST_CUT));
    const gap = " ".repeat(Math.max(0, widths[at]! - cells(text)));
    return isNumeric ? gap + style(text) : style(text) + (at === columns.length - 1 ? "" : gap);
  }
  return {
    head: [names.map((name, at) => padded(name, at, (text) => paint("bold", text))).join(GAP)],
    line: (row) => row.map((it, at) => padded(shown(it), at, (text) => painted(it, text))).join(GAP),
  };
}
