import { afterLineEnd, findLineEnd } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import { normalizeHeader } from "../csv/header.ts";
import { type TableBody, TableScanner } from "../csv/table-scanner.ts";
import type { InputFormat } from "../format.ts";
import { readText } from "../read-text.ts";
import { Fields } from "./fields.ts";
import { Line } from "./line.ts";
import { findUsualLength } from "./line-length.ts";
import { LineParser } from "./line-parser.ts";
import { lengthInRejectsHeader, rejectsTemplate, splitReasons } from "./rejects-template.ts";
import { FixedRows } from "./rows.ts";

/** The start of the file, whose lines show their usual length and whether they are rejects. */
const SAMPLE_BYTES = 64 * 1024;

export const fixedFormat: InputFormat = {
  read: (context) => readText(context, FixedScanner),
  rejectsTemplate,
};

export class FixedScanner extends TableScanner {
  readonly endlessRecordHint = "Each record of a fixed-width file must have a line end.";

  protected readHeader(limit: number): TableBody | null {
    const { context } = this;
    const { window, contract, recorder, tally } = context;
    const { buffer, start, isFinal } = window;
    if (!isFinal && limit - start < SAMPLE_BYTES) return null;
    const sample = buffer.text(start, Math.min(limit, start + SAMPLE_BYTES)).split(/\r\n?|\n/);
    const statedLength = lengthInRejectsHeader(sample[0]!);
    const isRejectsFile = statedLength !== null || sample.some((line) => splitReasons(line)[1] !== "");
    const headerLine = statedLength !== null ? 1 : isRejectsFile ? null : contract.csv.headerLine;
    const headerStart = this.#startOfLine(headerLine ?? 1, limit);
    // The file's first line may yet turn out to be its only one.
    if (!isFinal && (headerStart === limit || this.#startOfLine(2, limit) === limit)) return null;

    tally.isRejectsFile ||= isRejectsFile;
    const fields = new Fields(recorder.tables[0]!.spec, contract.csv.lineLength);
    if (!isRejectsFile) this.#checkHasLineEnds(fields.width, limit);
    const usualLength =
      contract.csv.lineLength ?? statedLength ?? findUsualLength(sample.slice(headerLine ?? 0, -1), fields.width);
    context.setLayout({ format: "fixed", usualLength });
    const parser = new LineParser(context, fields, usualLength);
    if (headerLine === null)
      return { rows: new FixedRows(context, parser, null, isRejectsFile), delimiter: " ", isRejectsFile };

    if (headerStart === limit) throw badHeader(`The file ends above line ${headerLine}`, headerLine);
    const headerEnd = findLineEnd(buffer.bytes, headerStart);
    const header = buffer.text(headerStart, headerEnd);
    if (!isRejectsFile) this.#checkHeader(header, headerLine, parser);
    const rows = new FixedRows(context, parser, header.trimEnd(), isRejectsFile);
    rows.skippedLines.skipAboveHeader(headerStart);
    window.advance(headerEnd, 0);
    return { rows, delimiter: " ", isRejectsFile };
  }

  /** Returns `limit` if fewer lines have arrived. */
  #startOfLine(line: number, limit: number): number {
    const { buffer, start } = this.context.window;
    let at = start;
    for (let passed = 1; passed < line && at < limit; passed++)
      at = afterLineEnd(buffer.bytes, findLineEnd(buffer.bytes, at));
    return at;
  }

  /** A whole file of records would otherwise count as one bad record, or as a header. A footer shows this by itself. */
  #checkHasLineEnds(width: number, limit: number): void {
    const { window, contract } = this.context;
    if (contract.csv.footer.length > 0 || this.#startOfLine(2, limit) < limit) return;
    if (new Line(window.buffer.text(window.start, limit).trimEnd(), width).length < 2 * width) return;
    const summary = `The file is one line, as long as several records of ${width} characters, so it seems to have no line ends.`;
    const detail = "Ask for a line end after each record. If that line is one record, set csv.line_length.";
    throw new FileError("bad_encoding", summary, { detail, line: 1 });
  }

  /** A header's names may be shortened or out of line, so they count only when they are in the wrong place. */
  #checkHeader(text: string, line: number, parser: LineParser): void {
    const { fields, router } = parser;
    const header = new Line(text, fields.width);
    const names = fields.list.map(({ column }) => (column?.fieldPaths ?? []).map(({ text }) => normalizeHeader(text)));
    for (const [position, field] of fields.list.entries()) {
      const found = normalizeHeader(header.slice(field));
      const owner = fields.list.find((_, at) => names[at]!.includes(found));
      if (
        owner &&
        field.column &&
        !names[position]!.includes(found) &&
        (owner.end <= field.start || field.end <= owner.start)
      ) {
        const summary = `The header at line ${line} has ${owner.name} where the contract has ${field.name}.`;
        throw new FileError("bad_header", summary, { detail: "Check each column's at.", line, field: owner.name });
      }
    }
    const cells = parser.parse(text, { readsGaps: false });
    if (cells && this.context.recorder.verdict.wouldLoad() && router.hasTypedValue(cells))
      throw badHeader(`Line ${line} would load as a record`, line);
  }
}

function badHeader(problem: string, line: number): FileError {
  const summary = `${problem}, yet csv.header_line says that it is the header.`;
  return new FileError("bad_header", summary, { line, option: "csv.header_line" });
}
