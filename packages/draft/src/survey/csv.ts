// Surveys one CSV sample: adds its cells to the record's statistics, and works out the CSV settings that it needs.
import { normalizeHeader } from "#convert/sampling";
import { snakeCase, uniqueName } from "../names.ts";
import { DraftError, readHead, readText, type Sample } from "../sample.ts";
import { type DetectedLayout, detectLayout } from "./csv-layout.ts";
import { findFirstNote, footerPattern, mayBeNote, type SparseRow, totalLabel } from "./csv-notes.ts";
import { filledWidth, parserOptions, type Quoting, readRows } from "./csv-rows.ts";
import type { FieldStats } from "./field-stats.ts";
import { JsonScanner } from "./json.ts";

export interface CsvSurvey extends DetectedLayout {
  /** The record's key for each column, in file order. It is null where the header is repeated. */
  readonly keys: readonly (string | null)[];
  /** Headers that appear more than once, so that no contract can name their columns. */
  readonly repeatedHeaders: readonly string[];
  /** The notes under the table, and a pattern for the last of them if it can serve as `csv.footer`. */
  readonly notes: readonly SparseRow[];
  readonly footer: string | null;
  /** The first cell of the last record, if it is a label such as "Total". */
  readonly totalLabel: string | null;
  readonly hasComments: boolean;
  readonly trailingDelimiter: boolean;
}

export interface SurveyOptions {
  readonly encoding: string;
  readonly quoting: Quoting;
  /** Headers that an earlier attempt wrongly took for JSON columns. */
  readonly notJson: readonly string[];
}

/** What the surveys of all the CSV samples share. */
interface CsvContext extends SurveyOptions {
  readonly record: FieldStats;
  /** The field name for each header whose cells contain JSON. A column's first value decides whether they do. */
  readonly embedded: Map<string, string>;
}

/** A column whose first value looked like JSON also has other values, so the survey must start again. */
export class NotJsonColumnError extends Error {
  constructor(readonly header: string) {
    super("A column is not all JSON.");
  }
}

const COMMENT = /^#(?:[ #]|$)/;
const MAX_NOTES = 100;
const MAX_COLUMNS = 10_000;
const TAIL_LENGTH = 4096;

export async function surveyCsv(sample: Sample, context: CsvContext): Promise<CsvSurvey> {
  const { encoding, quoting } = context;
  const layout = detectLayout(await readHead(sample, encoding), quoting);
  const { firstRow, hasHeader, delimiter } = layout;
  if (firstRow.length > MAX_COLUMNS) throw new DraftError(sample, "It has over 10,000 columns, too many to draft.");
  const collector = new CellCollector(layout, context);
  const { width, repeatedHeaders } = collector;
  const names = firstRow.slice(0, width).map(normalizeHeader);
  /** The sparse rows since the last record. They are records if another record follows, and may be notes if not. */
  const pending: SparseRow[] = [];
  let lastRecord: string[] = [];
  let [afterBlank, isDoubleSpaced, hasComments, trailingDelimiter] = [false, false, false, false];
  let tail = "";

  function addRecord({ cells, line }: Pick<SparseRow, "cells" | "line">): void {
    // Rows may end in a delimiter that the header lacks, or lack one that the header ends in.
    const fits = filledWidth(cells) <= width && cells.length >= width;
    if (!fits || cells.length > Math.max(firstRow.length, width + 1)) throw raggedRow(sample, line, cells, layout);
    trailingDelimiter ||= cells.length > firstRow.length;
    collector.add(cells);
    lastRecord = cells;
  }

  function onRow(cells: string[], line: number): void {
    const filled = filledWidth(cells);
    const isHeader =
      hasHeader && filled === width && names.every((name, index) => normalizeHeader(cells[index]!) === name);
    if (filled === 0) afterBlank = true;
    else if (COMMENT.test(cells[0]!) && cells.length !== firstRow.length && !firstRow[0]!.startsWith("#")) {
      hasComments = true;
    } else if (!isHeader) {
      if (mayBeNote(cells, width, pending) && cells.every((cell) => cell.length < TAIL_LENGTH)) {
        pending.push({ cells, line, afterBlank: afterBlank && !isDoubleSpaced });
        if (pending.length > MAX_NOTES) addRecord(pending.shift()!);
      } else {
        while (pending.length > 0) addRecord(pending.shift()!);
        addRecord({ cells, line });
        isDoubleSpaced = afterBlank && collector.rowCount > 1;
      }
      afterBlank = false;
    }
  }

  async function* readFromFirstRow(): AsyncGenerator<string> {
    let skip = layout.offset;
    for await (const text of readText(sample, encoding)) {
      // A Ctrl-Z marks the end of a DOS file, and is not part of the last cell.
      if (text.length > skip) yield text.slice(skip, text.endsWith("\x1a") ? -1 : undefined);
      skip = Math.max(0, skip - text.length);
      tail = (tail + text).slice(-TAIL_LENGTH);
    }
  }

  await readRows(sample, readFromFirstRow(), parserOptions(delimiter, quoting), layout.line, onRow);
  const notes = pending.splice(findFirstNote(pending, lastRecord, width));
  for (const row of pending) addRecord(row);
  if (notes.length > 1 && repeatedHeaders.includes(firstRow[0]!)) {
    const cause = `Dropping the notes that start on line ${notes[0]!.line} needs a unique name for the first column.`;
    throw new DraftError(sample, `${cause} Give it one on line ${layout.line}, or remove the notes.`);
  }

  const hasContent = (line: string): boolean => filledWidth(line.split(delimiter).map((cell) => cell.trim())) > 0;
  const lastLine = tail.split(/[\r\n]/).findLast(hasContent);
  const canBeFooter =
    notes.at(-1)?.cells.every((cell) => !/[\r\n]/.test(cell)) && lastLine && !lastLine.startsWith("#");
  const footer = canBeFooter ? footerPattern(lastLine, delimiter, collector.rowCount + notes.length - 1) : null;
  const columns = { keys: collector.finish(), repeatedHeaders };
  return { ...layout, ...columns, notes, footer, totalLabel: totalLabel(lastRecord), hasComments, trailingDelimiter };
}

function raggedRow(sample: Sample, line: number, { length }: readonly string[], layout: DetectedLayout): DraftError {
  const expected = layout.firstRow.length;
  const cause =
    length === expected
      ? `Line ${line} has a value in a last column that has no name on line ${layout.line}.`
      : `Line ${line} has ${length} ${length === 1 ? "cell" : "cells"} where line ${layout.line} has ${expected}, so its values cannot be matched to columns.`;
  const advice = "Fix the file, or draft from a copy without such rows and set max_bad to quarantine them";
  const orPad = length < expected ? ", or csv.short_rows: pad to load them with their last cells empty" : "";
  return new DraftError(sample, `${cause} ${advice}${orPad}.`);
}

interface CsvColumn {
  readonly header: string;
  /** Null until the first value shows whether the column contains JSON. */
  field: FieldStats | null;
  jsonScanner: JsonScanner | null;
}

/** Adds each cell of one file to the statistics of its field. */
class CellCollector {
  readonly width: number;
  readonly repeatedHeaders: string[];
  rowCount = 0;
  readonly #columns: (CsvColumn | null)[];
  readonly #context: CsvContext;
  /** This file's headers, and the keys that earlier files gave the record, both grouped by normalized name. */
  readonly #headers: Map<string, string[]>;
  readonly #earlierKeys: Map<string, string[]>;

  constructor({ firstRow, hasHeader }: DetectedLayout, context: CsvContext) {
    const names = firstRow.map((name, index) => (hasHeader ? name.trim() : `column_${index + 1}`));
    const occurrences = Map.groupBy(names, (name) => name);
    const isRepeated = (name: string): boolean => occurrences.get(name)!.length > 1;
    const headers = names.slice(0, filledWidth(names));
    this.width = headers.length;
    this.repeatedHeaders = [...new Set(headers)].filter(isRepeated);
    this.#columns = headers.map((header) => (isRepeated(header) ? null : { header, field: null, jsonScanner: null }));
    this.#context = context;
    this.#headers = Map.groupBy(headers, normalizeHeader);
    this.#earlierKeys = Map.groupBy(context.record.children.keys(), normalizeHeader);
  }

  add(cells: readonly string[]): void {
    for (let index = 0; index < this.width; index++) {
      const column = this.#columns[index] ?? null;
      const cell = cells[index]!;
      if (column === null || (column.field === null && cell === "")) continue;
      const field = column.field ?? this.#assignField(column, cell);
      if (column.jsonScanner === null) {
        field.count++;
        field.scalars.addText(cell, "cell");
      } else if (cell !== "" && !scanJsonCell(column.jsonScanner, cell)) throw new NotJsonColumnError(column.header);
    }
    this.rowCount++;
    this.#context.record.count++;
    this.#context.record.objectCount++;
  }

  /** Returns the record's key for each column. Call it once, after the last row. */
  finish(): (string | null)[] {
    return this.#columns.map((column) => {
      if (column === null) return null;
      (column.field ?? this.#assignField(column, "")).csvFileCount++;
      return this.#context.embedded.get(column.header) ?? this.#keyFor(column.header);
    });
  }

  #assignField(column: CsvColumn, firstValue: string): FieldStats {
    const { header } = column;
    const { record, embedded, notJson } = this.#context;
    const isNew = !record.children.get(this.#keyFor(header))?.csvFileCount && !embedded.has(header);
    if (isNew && header !== "" && /^[[{]/.test(firstValue) && !notJson.includes(header)) {
      const isTaken = (name: string): boolean =>
        embedded.values().some((field) => field === name) ||
        Boolean(record.children.get(name)?.csvFileCount) ||
        (this.#headers.get(name) ?? []).some((other) => other !== header);
      const stem = record.children.has(header) ? header : snakeCase(header).replace(/_json$/, "");
      embedded.set(header, uniqueName(stem || "json", isTaken));
    }
    const jsonField = embedded.get(header);
    column.field = record.child(jsonField ?? this.#keyFor(header));
    if (jsonField !== undefined) column.jsonScanner = new JsonScanner(column.field, null);
    else column.field.scalars.emptyCells += this.rowCount;
    return column.field;
  }

  /** `Order ID` in one file and `order_id` in another are the same field, unless some file has both. */
  #keyFor(header: string): string {
    const name = normalizeHeader(header);
    const [earlier = header, another] = this.#earlierKeys.get(name) ?? [];
    return another === undefined && this.#headers.get(name)!.length === 1 ? earlier : header;
  }
}

/** Returns whether the cell held exactly one JSON value. */
function scanJsonCell(scanner: JsonScanner, cell: string): boolean {
  const countBefore = scanner.documentCount;
  try {
    scanner.push(`${cell}\n`);
  } catch {
    return false;
  }
  return scanner.documentCount === countBefore + 1 && scanner.isBetweenDocuments;
}
