// Sorts the rows below a header into records, notes and lines that a load skips.
import { normalizeHeader } from "#convert/sampling";
import { DraftError, type Sample } from "../sample.ts";
import { cellKind, fitsRecord, isHashedRecord } from "./cell-kinds.ts";
import type { CellCollector } from "./csv-cells.ts";
import type { DetectedLayout } from "./csv-layout.ts";
import {
  type HeldRow,
  countRecordFigures,
  isNote,
  isUnlabelledFigures,
  mayBeNote,
  mayBeSummary,
  totalLabel,
} from "./csv-notes.ts";
import { canBePadded, describeRaggedRow } from "./csv-ragged.ts";
import { filledCount, filledWidth, type Row } from "./csv-rows.ts";
import { TotalFinder, type TotalRow } from "./csv-totals.ts";

export type RowDoubt = "heading" | "note" | "second header" | "footer" | "comment";

export interface RowFindings {
  hasComments: boolean;
  trailingDelimiter: boolean;
  /** Whether a value stands under one of the empty names that end the header. */
  hasUnnamedValues: boolean;
  /** The first record that lacks its last cells. */
  shortRow: Row | null;
  /** A row among the records that is labelled as their total, and is their sum. */
  innerTotal: Row | null;
  /** The records that may be totals. */
  totals: readonly TotalRow[];
  /** The first record that may be a heading, a note or a second header, and the first skipped line that may be a record. */
  readonly doubts: Map<RowDoubt, Row>;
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
    totals: [],
    doubts: new Map(),
  };
  readonly #sample: Sample;
  readonly #layout: DetectedLayout;
  readonly #records: CellCollector;
  readonly #totals: TotalFinder;
  readonly #names: readonly string[];
  /** The unusual rows since the last record. They are records if another record follows, and may be notes if not. */
  readonly #held: HeldRow[] = [];

  #lastRecord: readonly string[] = [];
  #afterBlank = false;
  #isDoubleSpaced = false;
  /** The rows of units that may still follow a repeated header. */
  #unitsDue: readonly { readonly cells: readonly string[] }[] = [];

  constructor(sample: Sample, layout: DetectedLayout, records: CellCollector) {
    this.#sample = sample;
    this.#layout = layout;
    this.#records = records;
    this.#totals = new TotalFinder(records);
    this.#names = layout.firstRow.slice(0, records.width).map(normalizeHeader);
  }

  add(row: Row): void {
    const { cells } = row;
    const { firstRow, unitRows } = this.#layout;
    if (row.isComment) {
      if (isHashedRecord(cells, this.#lastRecord)) this.#doubt("comment", row);
    } else if (filledWidth(cells) === 0) this.#afterBlank = true;
    else if (COMMENT.test(row.raw) && cells.length !== firstRow.length && !firstRow[0]!.startsWith("#")) {
      this.findings.hasComments = true;
    } else if (this.#isHeader(cells)) this.#unitsDue = unitRows;
    else if (this.#unitsDue[0] && this.#unitsDue[0].cells.join() === cells.join())
      this.#unitsDue = this.#unitsDue.slice(1);
    else {
      if (this.#afterBlank || this.#held.length > 0 || !/\d/.test(row.raw)) this.#noteSecondHeader(row);
      if (mayBeNote(cells, this.#records, this.#lastRecord, this.#held)) {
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
      !this.#held.slice(1).some(({ cells }) => cells.length >= width && countRecordFigures(cells) > 1);
    while (this.#held.length > 0 && !startsNotes()) this.#release(true);
    if (this.#held.some(({ line }) => line === this.findings.doubts.get("second header")?.line))
      this.findings.doubts.delete("second header");
    const mayBeRecord = ({ cells }: Row): boolean => {
      const isInColumns =
        cells.length === width && filledCount(cells) > 1 && fitsRecord(cells.slice(1), this.#lastRecord.slice(1));
      return countRecordFigures(cells) > (isInColumns ? 0 : 1);
    };
    const figures = this.#held.slice(1).find(mayBeRecord);
    if (figures) this.#doubt("footer", figures);
    const { certain, doubtful } = this.#totals.finish();
    [this.findings.innerTotal, this.findings.totals] = [certain, doubtful];
    if (certain) this.#records.uncount();
    // One short row is damage, such as the end of a file that was cut. Several are the habit of the file's writer.
    if (this.#records.shortRowCount === 1) throw this.#raggedRow(this.findings.shortRow!);
    return this.#held;
  }

  #doubt(kind: RowDoubt, row: Row): void {
    if (!this.findings.doubts.has(kind)) this.findings.doubts.set(kind, row);
  }

  #isHeader(cells: readonly string[]): boolean {
    if (!this.#layout.hasHeader || filledWidth(cells) !== this.#names.length) return false;
    return (
      cells[0]!.length <= 2 * this.#layout.firstRow[0]!.length + 1 &&
      this.#names.every((name, at) => normalizeHeader(cells[at]!) === name)
    );
  }

  /** The header of another table has different words where the records above have numbers. */
  #noteSecondHeader(row: Row): void {
    const hasNumbers = (at: number): boolean => this.#records.valuesAt(at)?.isNumeric ?? false;
    const labels = row.cells.filter((cell, at) => hasNumbers(at) && cellKind(cell) === "text");
    if (new Set(labels).size > 1 && row.cells.length >= this.#records.width) this.#doubt("second header", row);
  }

  /** Makes a record of the first held row. `isAtEnd` says that no ordinary record follows it. */
  #release(isAtEnd: boolean): void {
    const row = this.#held.shift()!;
    const { cells } = row;
    const records = this.#records;
    const isAlone =
      filledCount(cells) === 1 && (records.rowCount > 0 ? filledCount(this.#lastRecord) : cells.length) > 2;
    const isTotal =
      totalLabel(cells) !== null ||
      (isAtEnd && this.#held.length === 0 && cells[0] === "" && isUnlabelledFigures(cells, records));
    if (!isTotal && isAtEnd && mayBeSummary(cells, records)) this.#doubt("note", row);
    else if (!isTotal && isAlone && cellKind(cells[0]) === "text") this.#doubt("heading", row);
    this.#addRecord(row, isTotal);
  }

  #addRecord(row: Row, mayBeTotal = false): void {
    const { cells } = row;
    const { width } = this.#records;
    const headerCells = this.#layout.firstRow.length;
    // Rows may end in a delimiter that the header lacks, or lack one that the header ends in.
    if (filledWidth(cells) > headerCells || cells.length > Math.max(headerCells, width + 1)) throw this.#raggedRow(row);
    if (cells.length < width && !canBePadded(cells, this.#lastRecord, width)) throw this.#raggedRow(row);
    if (cells.length < headerCells && (cells.length !== width || cells.at(-1) === "")) this.findings.shortRow ??= row;
    this.findings.trailingDelimiter ||= cells.length > headerCells;
    this.findings.hasUnnamedValues ||= filledWidth(cells) > width;
    this.#records.add(row);
    this.#totals.add(row, mayBeTotal);
    this.#lastRecord = cells;
  }

  #raggedRow(row: Row): DraftError {
    return new DraftError(this.#sample, describeRaggedRow(row, this.#lastRecord, this.#layout));
  }
}
