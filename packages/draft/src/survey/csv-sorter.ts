// Sorts the rows below a header into records, notes and lines that a load skips.
import { normalizeHeader } from "#convert/sampling";
import { DraftError, type Sample } from "../sample.ts";
import { cellKind, isTyped } from "./cell-kinds.ts";
import type { CellCollector } from "./csv-cells.ts";
import type { DetectedLayout } from "./csv-layout.ts";
import { type HeldRow, hasRecordFigures, isNote, isUnlabelledFigures, mayBeNote, totalLabel } from "./csv-notes.ts";
import { filledCount, filledWidth, type Row } from "./csv-rows.ts";

export interface RowFindings {
  hasComments: boolean;
  trailingDelimiter: boolean;
  /** Whether a value stands under one of the empty names that end the header. */
  hasUnnamedValues: boolean;
  /** The first record that lacks its last cells. */
  shortRow: Row | null;
  /** A row among the records that is labelled as their total, and is their sum. */
  innerTotal: Row | null;
  /** The first record that may be each of these things, and the first note that may be a record. */
  readonly doubts: Map<"total" | "heading" | "second header" | "record", Row>;
}

const COMMENT = /^#(?:[ #]|$)/;
const MAX_NOTES = 100;

export class RowSorter {
  readonly findings: RowFindings = {
    hasComments: false,
    trailingDelimiter: false,
    hasUnnamedValues: false,
    shortRow: null,
    innerTotal: null,
    doubts: new Map(),
  };
  readonly #sample: Sample;
  readonly #layout: DetectedLayout;
  readonly #records: CellCollector;
  readonly #names: readonly string[];
  /** The unusual rows since the last record. They are records if another record follows, and may be notes if not. */
  readonly #held: HeldRow[] = [];

  #firstRow: Row | null = null;
  #lastRow: Row | null = null;
  #totalCount = 0;
  #afterBlank = false;
  #isDoubleSpaced = false;
  /** The rows of units that may still follow a repeated header. */
  #unitsDue: readonly { readonly cells: readonly string[] }[] = [];

  constructor(sample: Sample, layout: DetectedLayout, records: CellCollector) {
    this.#sample = sample;
    this.#layout = layout;
    this.#records = records;
    this.#names = layout.firstRow.slice(0, records.width).map(normalizeHeader);
  }

  get #lastRecord(): readonly string[] {
    return this.#lastRow?.cells ?? [];
  }

  add(row: Row): void {
    const { cells } = row;
    const { firstRow, unitRows } = this.#layout;
    if (filledWidth(cells) === 0) this.#afterBlank = true;
    else if (COMMENT.test(row.raw) && cells.length !== firstRow.length && !firstRow[0]!.startsWith("#")) {
      this.findings.hasComments = true;
    } else if (this.#isHeader(cells)) this.#unitsDue = unitRows;
    else if (this.#unitsDue[0] && this.#unitsDue[0].cells.join() === cells.join())
      this.#unitsDue = this.#unitsDue.slice(1);
    else {
      if (this.#afterBlank || this.#held.length > 0) this.#noteSecondHeader(row);
      if (mayBeNote(cells, this.#records.width, this.#lastRecord, this.#held)) {
        this.#held.push({ ...row, afterBlank: this.#afterBlank && !this.#isDoubleSpaced });
        if (this.#held.length > MAX_NOTES) this.#release(false);
      } else {
        while (this.#held.length > 0) this.#release(false);
        this.#addRecord(row);
        this.#isDoubleSpaced = this.#afterBlank && this.#records.rowCount > 1;
      }
      this.#afterBlank = false;
      this.#unitsDue = [];
    }
  }

  /** Returns the notes under the table. */
  finish(): Row[] {
    const { width } = this.#records;
    const startsNotes = (): boolean =>
      isNote(this.#held[0]!, this.#lastRecord, this.#records) &&
      !this.#held.slice(1).some(({ cells }) => cells.length >= width && hasRecordFigures(cells));
    while (this.#held.length > 0 && !startsNotes()) this.#release(this.#held.length === 1);
    if (this.#held.some(({ line }) => line === this.findings.doubts.get("second header")?.line))
      this.findings.doubts.delete("second header");
    const figures = this.#held.slice(1).find(({ cells }) => hasRecordFigures(cells));
    if (figures) this.findings.doubts.set("record", figures);
    this.#findInnerTotal();
    // One short row is damage, such as the end of a file that was cut. Several are the habit of the file's writer.
    if (this.#records.shortRowCount === 1) throw this.#raggedRow(this.findings.shortRow!);
    return this.#held;
  }

  /** A total among the records is dropped if its label says what it is. A first or last row that only adds up is queried. */
  #findInnerTotal(): void {
    const { doubts } = this.findings;
    const row = doubts.get("total");
    if (this.#records.rowCount < 3) return;
    if (row === undefined) {
      const total = [this.#firstRow, this.#lastRow].find((end) => end && this.#records.sumsIn(end.cells, 3) > 1);
      if (total) doubts.set("total", total);
    } else if (this.#totalCount === 1 && totalLabel(row.cells) !== null && this.#records.sumsIn(row.cells, 1) > 0) {
      this.findings.innerTotal = row;
      doubts.delete("total");
      this.#records.uncount();
    }
  }

  #isHeader(cells: readonly string[]): boolean {
    if (!this.#layout.hasHeader || filledWidth(cells) !== this.#names.length) return false;
    return (
      cells[0]!.length <= 2 * this.#layout.firstRow[0]!.length + 1 &&
      this.#names.every((name, at) => normalizeHeader(cells[at]!) === name)
    );
  }

  /** Another table may follow a gap. Its header has words where the records above have numbers. */
  #noteSecondHeader(row: Row): void {
    const hasNumbers = (at: number): boolean =>
      this.#records.valuesAt(at)?.numberCandidates.some(({ matchesAll }) => matchesAll) ?? false;
    const labels = row.cells.filter((cell, at) => hasNumbers(at) && cellKind(cell) === "text");
    const { doubts } = this.findings;
    if (labels.length > 1 && row.cells.length >= this.#records.width && !doubts.has("second header"))
      doubts.set("second header", row);
  }

  /** Makes a record of the first held row. */
  #release(isLast: boolean): void {
    const row = this.#held.shift()!;
    const { cells } = row;
    const isHeading =
      filledCount(cells) === 1 &&
      (filledCount(this.#lastRecord) > 2 || (this.#records.rowCount === 0 && cells.length > 2)) &&
      cellKind(cells[0]) === "text";
    const isTotal =
      totalLabel(cells) !== null || (isLast && cells[0] === "" && isUnlabelledFigures(cells, this.#records));
    if (isTotal) this.#totalCount++;
    const doubt = isTotal ? "total" : isHeading ? "heading" : null;
    if (doubt !== null && !this.findings.doubts.has(doubt)) this.findings.doubts.set(doubt, row);
    this.#addRecord(row);
  }

  #addRecord(row: Row): void {
    const { cells } = row;
    const { width } = this.#records;
    const headerCells = this.#layout.firstRow.length;
    // Rows may end in a delimiter that the header lacks, or lack one that the header ends in.
    if (filledWidth(cells) > headerCells || cells.length > Math.max(headerCells, width + 1)) throw this.#raggedRow(row);
    if (cells.length < width) this.#noteShortRow(row);
    else if (cells.length < headerCells && (cells.length > width || cells.at(-1) === ""))
      this.findings.shortRow ??= row;
    this.findings.trailingDelimiter ||= cells.length > headerCells;
    this.findings.hasUnnamedValues ||= filledWidth(cells) > width;
    this.#records.add(row);
    this.#firstRow ??= row;
    this.#lastRow = row;
  }

  /** A row that has lost a cell in its middle cannot be padded. Its last value then suits the last column, and not its own. */
  #noteShortRow(row: Row): void {
    const [cell, above, end] = [
      row.cells.at(-1),
      this.#lastRecord[row.cells.length - 1],
      this.#lastRecord[this.#records.width - 1],
    ];
    const areFilled = [cell, above, end].every((one) => cellKind(one) !== "none");
    const isShifted = areFilled && isTyped(cell) !== isTyped(above) && isTyped(cell) === isTyped(end);
    if (isShifted || (row.cells.length === 1 && this.#records.width > 2)) throw this.#raggedRow(row);
    this.findings.shortRow ??= row;
  }

  #raggedRow({ line, cells: { length } }: Row): DraftError {
    const { firstRow, line: firstLine } = this.#layout;
    const cause = `Line ${line} has ${length} ${length === 1 ? "cell" : "cells"} where line ${firstLine} has ${firstRow.length}, so its values cannot be matched to columns.`;
    const advice = "Fix the file, or draft from a copy without such rows and set max_bad to quarantine them";
    const orKey =
      length < firstRow.length
        ? "csv.short_rows: pad to load them with their last cells empty"
        : "csv.long_rows: cut to load them without their last cells";
    const delimiter = JSON.stringify(this.#layout.delimiter);
    return new DraftError(
      this.#sample,
      `${cause} ${advice}, or ${orKey}. If the delimiter is not ${delimiter}, give --delimiter.`,
    );
  }
}
