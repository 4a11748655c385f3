import { KernelDriver } from "../../fast-path/driver.ts";
import type { TextContext } from "../text.ts";
import { type ControlTotal, controlTotalsOf } from "./control-total.ts";
import type { FoundHeader } from "./find-header.ts";
import { kernelFormat } from "./kernel-dialect.ts";
import { foldedRows } from "./quote-errors.ts";
import { RepeatedHeaders } from "./repeated-header.ts";
import { RowParser } from "./row-parser.ts";
import { SkippedLines } from "./skipped-lines.ts";
import { UNFINISHED } from "./splitter.ts";
import { isFolded, mayNeverQuote } from "./stray-quotes.ts";

/** PostgreSQL ends a dump with this line. */
const END_OF_DUMP = "\\.";

/** Reads the rows of a CSV file whose header is known, and tells the records among them from the other lines. */
export class CsvRows {
  /** The sums that the footer is checked against. */
  readonly totals: readonly ControlTotal[];
  readonly #context: TextContext;
  readonly #delimiter: string;
  readonly #parser: RowParser;
  readonly #skippedLines: SkippedLines;
  readonly #repeatedHeaders: RepeatedHeaders;
  readonly #fastPath: KernelDriver;
  readonly #checksFolds: boolean;

  constructor(context: TextContext, found: FoundHeader) {
    const options = context.contract.csv;
    const { splitter, router, width } = (this.#parser = new RowParser(context, found));
    const checksFolds = (this.#checksFolds = mayNeverQuote(found.delimiter, options) && width.named > 1);
    const repeatedHeaders = (this.#repeatedHeaders = new RepeatedHeaders(found, router.row.columns, options));
    this.#context = context;
    this.#delimiter = found.delimiter;
    this.#skippedLines = new SkippedLines(context, found.header, this.#parser);
    this.totals = controlTotalsOf(context, router.row.columns);
    context.recorder.onBatch = (start, end) => this.totals.forEach((total) => total.addRows(start, end));
    const rules = { options, splitter, router, width, checksFolds, repeatedHeaders };
    const format = this.totals.every((total) => total.canAddRows) && kernelFormat(rules);
    this.#fastPath = new KernelDriver(context, router.row, format);
  }

  /** Whether each row is read in the same way whatever rows came before it. */
  get areIndependent(): boolean {
    const { width } = this.#parser;
    return this.#context.contract.csv.skipAfterHeader === 0 && !width.keeps(width.named);
  }

  skipAboveHeader(headerStart: number): void {
    this.#skippedLines.skipAboveHeader(headerStart);
  }

  /** Reads the rows before `limit`. Returns false if the last one is unfinished. */
  read(limit: number): boolean {
    const { window, recorder } = this.#context;
    const [parser, skippedLines] = [this.#parser, this.#skippedLines];
    skippedLines.skipBelowHeader(limit);
    while (this.#fastPath.read(limit)) {
      const { start, line } = window;
      if (skippedLines.skipComment()) continue;
      const end = parser.begin(limit);
      if (end === UNFINISHED) return false;
      if (this.#checksFolds && parser.splitter.line > line) this.#checkIsNotFolded(end);
      const isWellFormed = parser.finish(end);
      if (parser.isBlank) recorder.skip("blank", window, start, end, line);
      else if (this.#isEndOfDump(end)) recorder.skip("footer", window, start, end, line);
      else if (this.#isRepeatedHeader()) {
        recorder.skip("repeated_header", window, start, end, line);
        skippedLines.noteRepeatedHeader();
      } else {
        for (const total of this.totals) parser.router.addToTotal(total, isWellFormed ? parser.cells : null);
        parser.dropCells();
        recorder.end(end);
      }
      window.advance(end, parser.splitter.line - line);
      skippedLines.skipBelowHeader(limit);
    }
    return true;
  }

  #checkIsNotFolded(end: number): void {
    const { window, contract } = this.#context;
    const { width, splitter } = this.#parser;
    if (isFolded(window.buffer.text(window.start, end), this.#delimiter, contract.csv, width))
      throw foldedRows(window.line, splitter.line);
  }

  #isRepeatedHeader(): boolean {
    const { window, recorder } = this.#context;
    const { cells, width } = this.#parser;
    const { verdict } = recorder;
    // Where some column would reject every name, a row with no errors is as sound if it is filtered out.
    const isGood = verdict.wouldLoad() || (verdict.errors.length === 0 && this.#repeatedHeaders.someColumnRejectsNames);
    const isSound = cells.length >= width.named && isGood;
    return !cells.at(-1)!.error && this.#repeatedHeaders.matches(cells, window.line, isSound);
  }

  #isEndOfDump(end: number): boolean {
    const { window, contract } = this.#context;
    const mayBe = contract.csv.escapes === "backslash" && this.#parser.cells.length === 1;
    return mayBe && window.buffer.text(window.start, end) === END_OF_DUMP;
  }
}
