import { Byte } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { InputFormat } from "../format.ts";
import { readText } from "../read-text.ts";
import type { LineScanner, TextContext, TextScanner } from "../text.ts";
import { outsideQuotes } from "./cut.ts";
import { unfinishedRow } from "./quote-errors.ts";
import { findHeader } from "./find-header.ts";
import { CTRL_Z, Footer } from "./footer.ts";
import { rejectsTemplate } from "./rejects-template.ts";
import { CsvRows } from "./rows.ts";

export const csvFormat: InputFormat = { read: (context) => readText(context, CsvScanner), rejectsTemplate };

/** Reads the parts of a CSV file: any lines above the header, the header, the rows, and the contract's footer. */
export class CsvScanner implements TextScanner {
  readonly endlessRecordHint = "A quote that never closes has that effect.";
  lines: LineScanner | null = null;
  readonly #context: TextContext;
  /** These are set once the header is found. */
  #rows: CsvRows | null = null;
  #footer: Footer | null = null;

  constructor(context: TextContext) {
    this.#context = context;
  }

  scan(): void {
    const { window, contract } = this.#context;
    if (window.isFinal) this.#checkLastByte();
    const limit = window.wholeLinesEnd();
    const rows = (this.#rows ??= this.#readHeader(limit));
    if (rows === null) return;
    const footer = this.#footer;
    const footerLines = footer && !window.isAboveFooter ? contract.csv.footer.length : 0;
    // Any line may turn out to be in the footer, so the last lines so far are held back.
    for (let left = footerLines; left >= 0; left--) {
      const isFinished = rows.read(footer?.startOfLastLines(left, window.buffer.bytes, window.start, limit) ?? limit);
      if (!window.isFinal) return;
      if (!isFinished) throw unfinishedRow(window.line, contract.csv);
      if (left > 0) footer!.readLine(footerLines - left, limit);
    }
  }

  #findCut(text: Buffer, delimiter: string): number {
    const { csv } = this.#context.contract;
    const linesEnd = text.lastIndexOf(Byte.Lf) + 1;
    const aboveFooter = this.#footer?.startOfLastLines(csv.footer.length, text, 0, linesEnd) ?? linesEnd;
    return outsideQuotes(text, aboveFooter, delimiter, csv);
  }

  /** A final Ctrl-Z or zero byte would otherwise become part of the last cell. */
  #checkLastByte(): void {
    const { window } = this.#context;
    const last = window.end > window.start ? window.buffer.bytes[window.end - 1] : undefined;
    if (last === CTRL_Z) window.setEnd(window.end - 1);
    if (last !== 0) return;
    const summary =
      "The file ends in a zero byte: it was only partly written, or it is UTF-16 and encoding must say so.";
    throw new FileError("bad_encoding", summary, { option: "encoding" });
  }

  #readHeader(limit: number): CsvRows | null {
    const context = this.#context;
    const found = findHeader(context, limit);
    if (found === null) return null;
    const { span, delimiter, header } = found;
    const rows = new CsvRows(context, found);
    const dialect = { delimiter, headerLine: span?.line ?? null };
    context.setLayout({ format: "csv", ...dialect, names: header.names }, dialect);
    // A file of rejects has no footer.
    if (context.contract.csv.footer.length > 0 && header.reasonsCell < 0 && !context.tally.isFix)
      this.#footer = new Footer(context, delimiter, rows.totals);
    if (rows.areIndependent) this.lines = { totals: rows.totals, findCut: (text) => this.#findCut(text, delimiter) };
    if (span !== null) {
      rows.skipAboveHeader(span.start);
      context.window.advance(span.end, span.lastLine - span.line);
    }
    return rows;
  }
}
