// Surveys one CSV sample: finds its layout, adds its records to the statistics, and describes the notes below them.
import { DraftError, readHead, readText, type Sample } from "../sample.ts";
import { CellCollector, type SharedFields } from "./csv-cells.ts";
import { hasFixedWidth, isAlignedTable, splitHead } from "./csv-delimiter.ts";
import type { Backslashes } from "./csv-escapes.ts";
import { describeFooter, type FooterLine } from "./csv-footer.ts";
import { type DetectedLayout, detectLayout } from "./csv-layout.ts";
import { type Quoting, readRows } from "./csv-rows.ts";
import { type RowFindings, RowSorter } from "./csv-sorter.ts";

export interface CsvSurvey extends DetectedLayout, Readonly<RowFindings> {
  readonly name: string;
  /** The record's key for each column, in file order. */
  readonly keys: readonly string[];
  /** The notes under the table, as the lines of a footer. */
  readonly footer: readonly FooterLine[];
  readonly hasTwoKindsOfEmpty: boolean;
  /** Whether the first column has texts that vary, and not numbers or one code. */
  readonly hasTextsFirst: boolean;
}

export interface CsvOptions {
  readonly encoding: string;
  readonly quoting: Quoting;
  /** What the user has said of the files. */
  readonly delimiter?: string | undefined;
  readonly noHeader?: boolean | undefined;
  readonly notJson: readonly string[];
  readonly backslashes: Backslashes;
  /** The line of a quote that may open a cell of several lines, or may be text. */
  readonly foldedLine?: number | undefined;
}

const MAX_TITLE_COMMENTS = 10;
const MAX_COLUMNS = 10_000;

export async function surveyCsv(sample: Sample, context: CsvOptions & SharedFields): Promise<CsvSurvey> {
  const { encoding, quoting, noHeader = false } = context;
  const head = splitHead(await readHead(sample, encoding), quoting, context.delimiter);
  if (context.delimiter === undefined && (isAlignedTable(head) || hasFixedWidth(head, sample.name))) {
    const advice =
      "Write the contract from the sender's layout, with format: fixed and columns such as " +
      "amount: { type: decimal, scale: 2, at: 11-20 }. If it is not fixed width, give --delimiter.";
    throw new DraftError(sample, `It seems to be fixed width, and does not show where each column ends. ${advice}`);
  }
  const layout = detectLayout(head, noHeader);
  const { delimiter, hasHeader, commentLines, body } = layout;
  if (layout.firstRow.length > MAX_COLUMNS)
    throw new DraftError(sample, "It has over 10,000 columns, too many to draft.");

  async function* readBody(): AsyncGenerator<string> {
    let skip = body.offset;
    for await (const text of readText(sample, encoding)) {
      // A Ctrl-Z marks the end of a DOS file, and is not part of the last cell.
      if (text.length > skip) yield text.slice(skip, text.endsWith("\x1a") ? -1 : undefined);
      skip = Math.max(0, skip - text.length);
    }
  }

  const collector = new CellCollector(layout, context);
  const sorter = new RowSorter(sample, layout, collector);
  // A load skips a few lines above a header as titles. Any other comments need `csv.comment`.
  const comment = commentLines > (hasHeader ? MAX_TITLE_COMMENTS : 0) ? "#" : undefined;
  await readRows(sample, readBody(), { ...quoting, delimiter, comment }, body.line, (row) => sorter.add(row));
  const notes = sorter.finish();
  const firstValues = collector.valuesAt(0);
  return {
    ...layout,
    ...sorter.findings,
    name: sample.name,
    hasComments: sorter.findings.hasComments || comment !== undefined,
    footer: describeFooter(notes, collector),
    keys: collector.finish(),
    hasTextsFirst: !firstValues?.isNumeric && firstValues?.booleanWords?.size !== 1,
    hasTwoKindsOfEmpty: collector.hasTwoKindsOfEmpty,
  };
}
