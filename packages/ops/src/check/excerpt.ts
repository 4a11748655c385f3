// Cuts a line out of a source, with the place of a problem marked in it.
import { allPlaces, type Contract, formatOf, isTextFormat, type Table } from "#contract";
import type { FileLayout, FileProblem, InputFile, RecordProblem } from "#convert";
import { hasRecordsOf, normalizeHeader, splitReasons } from "#convert/sampling";
import { DraftError, readSourceLine } from "#draft";
import { withSheetAsCsv } from "./sheets.ts";

/** One line of a source, in three parts. `marked` is null when the problem is with the whole record. */
export interface Excerpt {
  /** The member of a zip that the line is in. */
  readonly member?: string;
  readonly line: number;
  readonly before: string;
  readonly marked: string | null;
  readonly after: string;
  /** For a failed check or a wrong control total, its two sides, which the line itself may not hold. */
  readonly sides?: string | undefined;
}

export type LocatedProblem = Omit<RecordProblem, "record">;
type Span = readonly [start: number, end: number];

const MAX_PART_LENGTH = 200;
const LINE_END = /\r\n?|\n/;

export function problemExcerpt(problem: LocatedProblem, contract: Contract, layouts: readonly FileLayout[]): Excerpt {
  const { raw, line, member } = problem;
  const place = member === undefined ? {} : { member };
  const unmarked = { ...place, line, before: firstLine(raw), marked: null, after: "" };
  if (problem.code === "check_failed") return { ...unmarked, sides: problem.value?.slice(0, MAX_PART_LENGTH) };
  const span = problemSpan(problem, contract, layouts);
  if (span === null) return unmarked;
  const above = raw.slice(0, span[0]).split(LINE_END);
  const marked = raw.slice(...span);
  return {
    ...place,
    line: line + above.length - 1,
    before: above.at(-1)!.slice(-MAX_PART_LENGTH),
    marked: firstLine(marked),
    after: LINE_END.test(marked) ? "" : firstLine(raw.slice(span[1])),
  };
}

function firstLine(text: string): string {
  const line = text.slice(0, MAX_PART_LENGTH + 1).split(LINE_END, 1)[0]!;
  return line.length > MAX_PART_LENGTH ? `${line.slice(0, MAX_PART_LENGTH - 1)}…` : line;
}

/** Reads the line at which a whole file was refused, and marks its first undecodable byte. Null if it cannot be read. */
export async function readFileExcerpt(
  file: InputFile,
  { line, sheet }: Pick<FileProblem, "line" | "sheet">,
  contract: Contract,
): Promise<Excerpt | null> {
  if (!line) return null;
  if (sheet !== undefined) return (await withSheetAsCsv(file, sheet, (csv) => readLine(csv, "utf-8", line))) ?? null;
  const format = formatOf(contract, file.name);
  return format && !isTextFormat(format) ? null : readLine(file, contract.encoding, line);
}

async function readLine(file: InputFile, encoding: string, line: number): Promise<Excerpt | null> {
  try {
    const text = await readSourceLine(file, encoding, line);
    const at = text.indexOf("\ufffd");
    if (at < 0) return { line, before: text, marked: null, after: "" };
    return { line, before: text.slice(0, at), marked: "\ufffd", after: text.slice(at + 1) };
  } catch (error) {
    if (error instanceof DraftError) return null;
    throw error;
  }
}

/** Finds the problem's CSV cell or JSON value in the text of its record. */
function problemSpan(problem: LocatedProblem, contract: Contract, layouts: readonly FileLayout[]): Span | null {
  const { raw, value, code, option } = problem;
  const table = contract.tables.find(({ name }) => name === problem.table)!;
  const layout = layouts.find((file) => hasRecordsOf(file, problem))?.layout;
  const isNotAnArray = option === "table.each";
  const field = isNotAnArray ? table : table.columns.find(({ name }) => name === problem.column);
  const owner = isNotAnArray ? contract.tables.find(({ name }) => name === table.nested!.parent)! : table;
  const fieldPaths = field ? allPlaces(owner, field) : [];
  if (layout?.format === "fixed") return fixedWidthSpan(problem, table, contract.csv.lineLength);
  if (layout?.format === "csv") {
    const cells = cellSpans(raw, layout.delimiter, contract.csv.quote);
    if (code === "field_count") return [cells[layout.names.length]?.[0] ?? raw.length, raw.length];
    const wanted = table.nested ? [] : fieldPaths.map(({ text }) => normalizeHeader(text));
    const named = layout.names.flatMap((name, at) => (wanted.includes(normalizeHeader(name)) ? [cells[at]] : []));
    const cell = named.find((span) => span && value && raw.slice(...span).includes(value)) ?? named[0];
    if (cell) return cell;
  }
  // A JSON value follows its key. Inside a CSV cell, the quotes of both are doubled.
  for (const key of fieldPaths.flatMap(({ keys }) => keys.slice(-1))) {
    for (const found of raw.matchAll(new RegExp(`"${RegExp.escape(key)}"+\\s*:\\s*`, "g"))) {
      const start = found.index + found[0].length;
      // This problem carries no value, so its key is marked.
      if (isNotAnArray && !/^[[n]/.test(raw[start] ?? "")) return [found.index + 1, found.index + 1 + key.length];
      const at = start + /^"*/.exec(raw.slice(start, start + 2))![0].length;
      const text = value ?? "null";
      if (raw.startsWith(text, at) && (text !== "" || at > start)) return [text ? at : start, at + text.length];
    }
  }
  const at = value ? raw.indexOf(value) : -1;
  return at < 0 ? null : [at, at + value!.length];
}

/** Finds a column's characters, the text that no column reads, or the place at which a line should have ended. */
function fixedWidthSpan(problem: LocatedProblem, { columns }: Table, lineLength: number | null): Span | null {
  const [line] = splitReasons(problem.raw);
  const characters = Array.from(line);
  const indexOf = (position: number): number =>
    characters.slice(0, position + Number(line.startsWith("\uFEFF"))).join("").length;
  if (problem.code === "field_count") {
    const width = lineLength ?? Math.max(...columns.map(({ at }) => at?.end ?? 0));
    return problem.option ? [indexOf(width), line.length] : null;
  }
  if (problem.code === "unknown_field") {
    const start = line.indexOf(problem.value!, indexOf(Number(/\d+/.exec(problem.field ?? "")?.[0] ?? 1) - 1));
    return start < 0 ? null : [start, start + problem.value!.length];
  }
  const at = columns.find(({ name }) => name === problem.column)?.at;
  return at ? [indexOf(at.start), indexOf(at.end)] : null;
}

/** The cells of a CSV row, without their quotes and padding. It is for recognising a row, and not for loading one. */
export function splitCells(row: string, delimiter: string, quote: string | null): string[] {
  return cellSpans(row, delimiter, quote).map((span) => {
    const cell = row.slice(...span).trim();
    const isQuoted = quote !== null && cell.length > 1 && cell.startsWith(quote) && cell.endsWith(quote);
    return isQuoted
      ? cell
          .slice(1, -1)
          .replaceAll(quote + quote, quote)
          .trim()
      : cell;
  });
}

function cellSpans(row: string, delimiter: string, quote: string | null): Span[] {
  const cells: Span[] = [];
  for (let start = 0; start <= row.length; ) {
    let at = start;
    while (row[at] === " " && delimiter !== " ") at++;
    // A doubled quote is passed over as if it closed the cell and opened it again.
    while (quote !== null && row[at] === quote) at = row.indexOf(quote, at + 1) + 1 || row.length;
    const found = row.indexOf(delimiter, at);
    const end = found < 0 ? row.length : found;
    cells.push([start, end]);
    start = end + delimiter.length;
  }
  return cells;
}
