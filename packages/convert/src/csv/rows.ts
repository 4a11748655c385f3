import type { CsvOptions } from "#contract";
import { afterBom, isLineEnd, lineEnd, startsWith } from "../byte.ts";
import type { Window } from "../input/window.ts";
import { Lane } from "../lane/lane.ts";
import { Remark } from "../output/audit.ts";
import type { Reading } from "../reading.ts";
import type { Recorder } from "../recorder.ts";
import { type ContractOption, RecordError, limitExceeded, FileError } from "../errors.ts";
import { Cells } from "./cells.ts";
import type { FoundHeader } from "./find-header.ts";
import { isBlankRow, OddRows } from "./odd-rows.ts";
import { type Cell, Splitter, UNFINISHED } from "./splitter.ts";

/** Reads the rows of a file whose header is known. */
export class CsvRows {
  private readonly window: Window;
  private readonly recorder: Recorder;
  private readonly options: CsvOptions;
  private readonly mostCells: number;
  private readonly splitter: Splitter;
  private readonly cells: Cells;
  private readonly odd: OddRows;
  private readonly lane: Lane;
  private readonly comment: Buffer | null;
  private readonly padded: Remark;
  /** The cells of a row that have a name, and all that it must have: separators may follow the last name. */
  private readonly named: number;
  private readonly width: number;
  /** The cells of the last row, and whether one past the named ones held a value. */
  private lastRow: Cell[] = [];
  private overflowed = false;

  constructor(reading: Reading, found: FoundHeader) {
    const { window, recorder, contract } = reading;
    this.window = window;
    this.recorder = recorder;
    this.options = contract.csv;
    this.mostCells = contract.limits.fields;
    this.splitter = new Splitter(window.slab, found.delimiter, contract.csv);
    this.cells = new Cells(reading, found);
    this.odd = new OddRows(found, this.cells.row.fields);
    this.comment = contract.csv.comment === null ? null : Buffer.from(contract.csv.comment);
    this.padded = new Remark(
      "repaired",
      recorder.tables[0]!.spec.name,
      null,
      "short_rows",
      "Missing last fields were read as empty.",
    );
    this.named = found.header.named;
    this.width = Math.max(found.header.names.length, this.named + Number(contract.csv.trailingDelimiter));
    const { splitter, comment, width } = this;
    const targets = this.cells.targets.slice(0, this.named);
    const { lookalikes } = this.odd;
    const { row, guarded } = this.cells;
    this.lane = new Lane(reading, row, { format: "csv", targets, width, splitter, comment, lookalikes, guarded });
  }

  /** Reads the rows before `limit`. Returns false if the last is unfinished. */
  read(limit: number): boolean {
    const { window, recorder, splitter } = this;
    const { bytes } = window.slab;
    splitter.limit = limit;
    while (this.lane.read(limit)) {
      const { start, line } = window;
      if (this.comment !== null && this.skipComment(bytes)) continue;
      const end = this.readCells(bytes, start, line);
      if (end === UNFINISHED) return false;
      const innerLines = splitter.line - line;
      this.finishRow();
      const kind = this.odd.classify(this.lastRow, line);
      if (kind === null) recorder.end(end);
      else recorder.skip(kind, start, end, line);
      window.advance(end, innerLines);
    }
    return true;
  }

  /** Skips the lines before `limit`, where the header is. One that would load is data, and is never passed over. */
  skipAbove(limit: number): void {
    const { window, recorder, splitter } = this;
    const { bytes } = window.slab;
    splitter.limit = limit;
    while (window.start < limit) {
      const { start, line } = window;
      if (this.comment !== null && this.skipComment(bytes)) continue;
      const end = lineEnd(bytes, start);
      // A spreadsheet's own note of the delimiter.
      if (!/^"?sep=."?$/i.test(window.slab.text(start, end)) && this.wouldLoad(bytes, start, line)) {
        throw new FileError("bad_header", `Line ${line} is above the header, yet would load as a record.`, {
          detail: "Move it below the header, or remove it.",
          line,
        });
      }
      recorder.skip("above_header", start, end, line);
      window.advance(end, 0);
    }
  }

  /** Begins a record and fills it. Returns the position of the row's line end, or `UNFINISHED`. */
  private readCells(bytes: Buffer, start: number, line: number): number {
    const { splitter, cells, mostCells } = this;
    this.recorder.begin(start, line);
    cells.begin();
    this.overflowed = false;
    this.lastRow = [];
    splitter.line = line;
    for (let at = afterBom(bytes, start); ; ) {
      const end = splitter.next(bytes, at);
      if (end === UNFINISHED) return UNFINISHED;
      const cell = this.lastRow.push(splitter.cell) - 1;
      if (cell >= mostCells && cell >= this.width)
        throw limitExceeded(`Line ${line} has too many cells`, "fields", mostCells, { line });
      if (cell < this.named) cells.take(cell, this.lastRow[cell]!);
      else this.overflowed ||= this.lastRow[cell]!.text.trim() !== "";
      if (isLineEnd(bytes[end]!)) return end;
      at = end + splitter.delimiter.length;
    }
  }

  private finishRow(): void {
    const { width, recorder, named } = this;
    const count = this.lastRow.length;
    const isShort = count < width && this.options.shortRows !== "pad" && !this.lacksOnlyNameless();
    if (this.overflowed || count > width || isShort) return recorder.reportShape(this.fieldCount());
    this.cells.finish();
    if (count < named) recorder.repair(this.padded, null);
  }

  /**
   * Only the header ends in a separator. Had this row ended in one too, it would lack a cell, and its values may have slid:
   * so its last cell must hold something.
   */
  private lacksOnlyNameless(): boolean {
    return (
      this.lastRow.length === this.named && !this.options.trailingDelimiter && this.lastRow.at(-1)!.text.trim() !== ""
    );
  }

  private fieldCount(): RecordError {
    const { width } = this;
    const count = this.lastRow.length;
    if (count === width)
      return new RecordError("field_count", "The row has a value after the last column that has a name.");
    const error = (hint: string, option: ContractOption): RecordError =>
      new RecordError(
        "field_count",
        `The row has ${count} ${count === 1 ? "field" : "fields"} where ${width} are expected. ${hint}`,
        option,
      );
    if (count < width) return error("If last fields may be left out, set csv.short_rows: pad.", "csv.short_rows");
    if (count > width + 1 || this.overflowed) return error("A value may hold an unquoted delimiter.", "csv.quote");
    return error("If every row ends in a delimiter, set csv.trailing_delimiter.", "csv.trailing_delimiter");
  }

  private skipComment(bytes: Buffer): boolean {
    const { window } = this;
    if (!startsWith(bytes, afterBom(bytes, window.start), this.comment!)) return false;
    const end = lineEnd(bytes, window.start);
    this.recorder.skip("comment", window.start, end, window.line);
    window.advance(end, 0);
    return true;
  }

  private wouldLoad(bytes: Buffer, start: number, line: number): boolean {
    try {
      if (this.readCells(bytes, start, line) === UNFINISHED) return false;
    } catch (error) {
      if (error instanceof FileError && error.code === "bad_quote") return false;
      throw error;
    }
    this.finishRow();
    return this.recorder.findings.empty && !isBlankRow(this.lastRow);
  }
}
