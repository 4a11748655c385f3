import { afterBom, findLineEnd } from "../../bytes.ts";
import { KernelDriver } from "../../fast-path/driver.ts";
import { type ControlTotal, controlTotalsOf } from "../csv/control-total.ts";
import { SkippedLines } from "../csv/skipped-lines.ts";
import type { TextContext } from "../text.ts";
import { kernelFormat } from "./kernel-layout.ts";
import type { LineParser } from "./line-parser.ts";
import { splitReasons } from "./rejects-template.ts";

/** Reads the lines of a fixed-width file, and tells the records among them from the other lines. */
export class FixedRows {
  /** The sums that the footer is checked against. */
  readonly totals: readonly ControlTotal[];
  readonly skippedLines: SkippedLines;
  readonly #context: TextContext;
  readonly #parser: LineParser;
  readonly #header: string | null;
  readonly #isRejectsFile: boolean;
  readonly #fastPath: KernelDriver;

  /** `header` is the text of the header's line, without its last spaces. */
  constructor(context: TextContext, parser: LineParser, header: string | null, isRejectsFile: boolean) {
    const { row } = parser.router;
    this.#context = context;
    this.#parser = parser;
    this.#header = header;
    this.#isRejectsFile = isRejectsFile;
    this.skippedLines = new SkippedLines(context, parser.fields, null);
    this.totals = controlTotalsOf(context, row.columns);
    context.recorder.onBatch = (start, end) => this.totals.forEach((total) => total.addRows(start, end));
    const suitsKernel = !isRejectsFile && this.totals.every((total) => total.canAddRows);
    this.#fastPath = new KernelDriver(context, row, suitsKernel && kernelFormat(parser, header, context.contract.csv));
  }

  /** Whether each line is read in the same way whatever lines came before it. */
  get areIndependent(): boolean {
    return this.#context.contract.csv.skipAfterHeader === 0;
  }

  /** Reads the lines before `limit`. None spans a line end, so none is ever unfinished. */
  read(limit: number): true {
    const { window } = this.#context;
    for (this.#skipBelowHeader(limit); this.#fastPath.read(limit); this.#skipBelowHeader(limit)) {
      if (this.skippedLines.skipComment()) continue;
      const end = findLineEnd(window.buffer.bytes, window.start);
      this.#readLine(end);
      window.advance(end, 0);
    }
    return true;
  }

  #readLine(end: number): void {
    const { window, recorder } = this.#context;
    const { buffer, start, line } = window;
    const written = buffer.text(afterBom(buffer.bytes, start), end);
    const [text, reasons] = this.#isRejectsFile ? splitReasons(written) : [written, ""];
    // Concatenated DOS files are joined by a Ctrl-Z.
    if (["", "\x1a"].includes(text.trim())) return recorder.skip("blank", window, start, end, line);
    if (written.trimEnd() === this.#header) {
      this.skippedLines.noteRepeatedHeader();
      return recorder.skip("repeated_header", window, start, end, line);
    }
    const cells = this.#parser.parse(text);
    for (const total of this.totals) this.#parser.router.addToTotal(total, cells);
    recorder.reasons = reasons;
    recorder.end(end);
  }

  #skipBelowHeader(limit: number): void {
    if (this.#header !== null && !this.#isRejectsFile) this.skippedLines.skipBelowHeader(limit);
  }
}
