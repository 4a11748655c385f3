// Finds the header among the first rows of a CSV file. A conversion finds it by the contract's column names. A draft has
// no names yet, so it compares the rows with each other.
import { isTyped } from "./cell-kinds.ts";
import { isHeaderComment, namesInComments } from "./csv-comments.ts";
import type { HeadRow, SplitHead } from "./csv-delimiter.ts";
import { labelsTypedColumn, showsHeader, startsWithRecord } from "./csv-header.ts";
import { filledCount } from "./csv-rows.ts";
import { findRecords, findStart } from "./csv-titles.ts";
import { findLabelRows } from "./csv-units.ts";

export interface DetectedLayout {
  readonly delimiter: string;
  /** The table's first row, which is either the header or a record. */
  readonly firstRow: readonly string[];
  readonly hasHeader: boolean;
  /** Whether the header is only assumed, since it names no column of numbers or dates. */
  readonly isHeaderAssumed: boolean;
  /** The line on which the first row starts. */
  readonly line: number;
  /** The comments at the top of a file, and the column names that one of them gives if there is no header. */
  readonly commentLines: number;
  readonly commentNames: readonly string[] | null;
  /** How the first line starts, if it is a header record that describes the file, above records with no names. */
  readonly headerCode: string | null;
  /** The rows of units or dashes below the header, and how many lines they take. */
  readonly unitRows: readonly HeadRow[];
  readonly linesAfterHeader: number;
  /** One of them that may be a record after all. */
  readonly doubtfulUnitRow: HeadRow | undefined;
  /** The first records, if they have words in place of all their numbers, and so may be units after all. */
  readonly labelRows: readonly HeadRow[];
  /** The rows above the table, which are skipped, if they look like records of their own. */
  readonly recordsAbove: readonly HeadRow[];
  /** The line on which the records start, and the number of characters before it. */
  readonly body: { readonly line: number; readonly offset: number };
}

export function detectLayout(head: SplitHead, noHeader: boolean): DetectedLayout {
  const { delimiter, comments, modal } = head;
  const headerCode = findHeaderCode(head);
  let rows = head.rows.slice(headerCode !== null ? 1 : modal.length > 0 && !noHeader ? findStart(head) : 0);
  const isRecord = noHeader || startsWithRecord(rows);
  const isCommentHeader =
    !noHeader &&
    rows[0] === head.rows[0] &&
    isHeaderComment(comments.at(-1), rows[0], isRecord, labelsTypedColumn(rows));
  if (isCommentHeader) rows = [comments.at(-1)!, ...rows];
  const [first = { cells: [], raw: "", line: 1, nextLine: 1, offset: 0 }] = rows;
  const commentNames = isCommentHeader ? null : namesInComments(head, first.cells, isRecord);
  const hasHeader = isCommentHeader || !(isRecord || commentNames);
  const { skipped: unitRows, loaded: labelRows, doubtful } = findLabelRows(hasHeader ? rows : []);
  const last = unitRows.at(-1) ?? first;
  return {
    delimiter,
    firstRow: first.cells,
    hasHeader,
    isHeaderAssumed: hasHeader && rows.length > 1 && unitRows.length + labelRows.length === 0 && !showsHeader(rows),
    line: first.line,
    // `csv.comment` would skip a header that starts with `#` too.
    commentLines: isCommentHeader ? 0 : comments.length,
    commentNames,
    headerCode,
    unitRows,
    labelRows: filledCount(labelRows[0]?.cells ?? []) < 2 ? [] : labelRows,
    doubtfulUnitRow: doubtful,
    recordsAbove: findRecords(head.rows.filter(({ line }) => line < first.line)),
    linesAfterHeader: last.nextLine - first.nextLine,
    body: hasHeader ? { line: last.nextLine, offset: last.offset + last.raw.length } : first,
  };
}

/** A header record is narrower than the others, or is the only one with its code among records of one other code. */
function findHeaderCode({ rows: [first, ...rest], comments, delimiter }: SplitHead): string | null {
  const code = first?.cells[0] ?? "";
  const isCoded =
    /^(?:H|HD|HDR|HEADER)$/.test(code) && first!.raw.startsWith(code + delimiter) && first!.cells.some(isTyped);
  if (!isCoded || comments.length > 0 || rest.some(({ cells }) => cells[0] === code)) return null;
  const records = rest.slice(0, -1);
  const hasOneCode = new Set(records.map(({ cells }) => (isTyped(cells[0]) ? "" : cells[0]))).size === 1;
  const isNarrower = records.length > 0 && records.every(({ cells }) => cells.length > first!.cells.length);
  return (hasOneCode || isNarrower) && startsWithRecord(rest) ? code + delimiter : null;
}
