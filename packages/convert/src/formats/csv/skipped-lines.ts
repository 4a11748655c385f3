import { afterBom, findLineEnd, startsWith } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { TextContext } from "../text.ts";
import type { Header } from "./header.ts";
import type { RowParser } from "./row-parser.ts";

/** Spreadsheets note their delimiter in a line such as `sep=;`. */
const DELIMITER_NOTE = /^"?sep=."?$/i;

/**
 * Skips comments, and the lines above and below the header. A line around the header that seems to be a record refuses
 * the file, unless `csv.header_line` says that the layout is fixed.
 */
export class SkippedLines {
  readonly #context: TextContext;
  /** It tells whether a line would load. Null if the layout is fixed, so that no line is doubted. */
  readonly #parser: RowParser | null;
  readonly #comment: Buffer | null;
  readonly #countBelow: number;
  /** The lines below the first header. Only the same lines are skipped below a repeated one. */
  readonly #linesBelow: string[] = [];
  #nextBelow = 0;

  constructor(context: TextContext, header: Pick<Header, "reasonsCell">, parser: RowParser | null) {
    const { comment, headerLine, skipAfterHeader } = context.contract.csv;
    const isRejectsFile = header.reasonsCell >= 0;
    this.#context = context;
    this.#parser = headerLine !== null && !isRejectsFile ? null : parser;
    this.#comment = comment === null ? null : Buffer.from(comment);
    this.#countBelow = isRejectsFile ? 0 : skipAfterHeader;
  }

  /** Skips the line at the window's start if it is a comment, and returns whether it is. */
  skipComment(): boolean {
    const { buffer, start } = this.#context.window;
    if (this.#comment === null || !startsWith(buffer.bytes, afterBom(buffer.bytes, start), this.#comment)) return false;
    this.#skip("comment", findLineEnd(buffer.bytes, start));
    return true;
  }

  skipAboveHeader(headerStart: number): void {
    const { window } = this.#context;
    const parser = this.#parser;
    while (window.start < headerStart) {
      if (this.skipComment()) continue;
      const { buffer, start, line } = window;
      const end = findLineEnd(buffer.bytes, start);
      const wouldLoad =
        parser !== null && !DELIMITER_NOTE.test(buffer.text(start, end)) && parser.wouldLoad(headerStart);
      // One filled cell among several is a title, even if it would load.
      if (wouldLoad && (parser.width.named === 1 || parser.cells.filter(({ text }) => text.trim()).length !== 1)) {
        const summary = `Line ${line} is above the header, yet would load as a record.`;
        const detail = "Move it below the header, or remove it. If it is a title, set csv.header_line.";
        throw new FileError("bad_header", summary, { detail, line, option: "csv.header_line" });
      }
      this.#skip("above_header", end);
    }
  }

  /** Skips the lines of `csv.skip_after_header` that are due at the window's start, up to `limit`. */
  skipBelowHeader(limit: number): void {
    const { window } = this.#context;
    while (this.#nextBelow < this.#countBelow && window.start < limit) {
      const end = findLineEnd(window.buffer.bytes, window.start);
      const text = window.buffer.text(window.start, end);
      if (this.#nextBelow === this.#linesBelow.length) {
        this.#checkIsNoRecord(end);
        this.#linesBelow.push(text);
      }
      if (this.#linesBelow[this.#nextBelow++] === text) this.#skip("below_header", end);
      else this.#nextBelow = this.#countBelow;
    }
  }

  noteRepeatedHeader(): void {
    this.#nextBelow = 0;
  }

  /** Any line of units would load into text columns, so only a valid value of another type shows a record. */
  #checkIsNoRecord(end: number): void {
    const parser = this.#parser;
    if (!parser?.wouldLoad(end + 1) || !parser.router.hasTypedValue(parser.cells)) return;
    const { line } = this.#context.window;
    const summary = `Line ${line} would load as a record, yet csv.skip_after_header would skip it.`;
    const detail = "The file may lack the line that is meant. If this is that line, set csv.header_line.";
    throw new FileError("bad_header", summary, { detail, line, option: "csv.header_line" });
  }

  #skip(code: "comment" | "above_header" | "below_header", end: number): void {
    const { window, recorder } = this.#context;
    recorder.skip(code, window, window.start, end, window.line);
    window.advance(end, 0);
  }
}
