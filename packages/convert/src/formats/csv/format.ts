import type { InputFormat } from "../format.ts";
import { readText } from "../read-text.ts";
import { findRowStart } from "./cut.ts";
import { findHeader } from "./find-header.ts";
import { rejectsTemplate } from "./rejects-template.ts";
import { CsvRows } from "./rows.ts";
import { type TableBody, TableScanner } from "./table-scanner.ts";

export const csvFormat: InputFormat = { read: (context) => readText(context, CsvScanner), rejectsTemplate };

export class CsvScanner extends TableScanner {
  readonly endlessRecordHint = "A quote that never closes has that effect.";

  protected readHeader(limit: number): TableBody | null {
    const { context } = this;
    const found = findHeader(context, limit);
    if (found === null) return null;
    const { span, delimiter, header } = found;
    const rows = new CsvRows(context, found);
    const dialect = { delimiter, headerLine: span?.line ?? null };
    context.setLayout({ format: "csv", ...dialect, names: header.names }, dialect);
    if (span !== null) {
      rows.skipAboveHeader(span.start);
      context.window.advance(span.end, span.lastLine - span.line);
    }
    const toRowStart = (text: Buffer, at: number): number => findRowStart(text, at, delimiter, context.contract.csv);
    return { rows, delimiter, isRejectsFile: header.reasonsCell >= 0, toRowStart };
  }
}
