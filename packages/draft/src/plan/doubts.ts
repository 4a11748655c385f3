// What a draft may have got wrong although it loads its samples. Each doubt names the flag or the key that settles it.
import { basename } from "node:path";
import type { CsvSurvey } from "../survey/csv.ts";
import { isTyped } from "../survey/cell-kinds.ts";
import type { FieldStats } from "../survey/field-stats.ts";
import type { RowDoubt } from "../survey/csv-sorter.ts";
import type { TotalRow } from "../survey/csv-totals.ts";
import type { Survey } from "../survey/survey.ts";
import { inlineYaml, quoteExample, shortList } from "../yaml-text.ts";

/** `pinsHeader` says that a load would take some line above the header for a record or an older header. */
export function findDoubts(survey: Survey, pinsHeader: boolean): string[] {
  const { record, csvFiles, wrapper, jsonFileCount, foldedLine, quoting } = survey;
  const doubts = new Map<string, string>();
  for (const file of csvFiles) {
    const where = (line: number): string => `line ${line}${csvFiles.length > 1 ? ` of ${basename(file.name)}` : ""}`;
    for (const [kind, doubt] of doubtsOfFile(file, where, pinsHeader)) if (!doubts.has(kind)) doubts.set(kind, doubt);
  }
  if (foldedLine !== undefined) {
    const advice =
      quoting.quote === ""
        ? `It is read as text. If it does, set csv.quote: '"'`
        : 'It is read so. If it is text, set csv.quote: ""';
    doubts.set("quote", `Does the quote on line ${foldedLine} open a value of several lines? ${advice}`);
  }
  const shared = [...record.children.values()].filter(({ csvFileCount }) => csvFileCount === csvFiles.length);
  if (csvFiles.length > 1 && 2 * shared.length < record.children.size) {
    doubts.set("feeds", "The samples share few columns. If they are different feeds, draft each one separately.");
  }
  if (wrapper && wrapper.otherArrays.length > 0) {
    const arrays = shortList(wrapper.otherArrays);
    doubts.set(
      "arrays",
      `Are there records in ${arrays} too? They are not loaded, and need a contract with their own json.records.`,
    );
  }
  const keyed = record.count === jsonFileCount ? findKeyedEntries(record) : null;
  if (keyed !== null) {
    const advice =
      "Each file loads as one record, since a contract reads records only from an array. To load each, export them as an array.";
    doubts.set("keyed", `Are the entries of ${keyed} records? ${advice}`);
  }
  return [...doubts.values()];
}

/** Names the document, or one of its fields, if that holds many objects by key. */
function findKeyedEntries(record: FieldStats): string | null {
  if (record.hasKeyedEntries) return "the document";
  const [key] = record.children.entries().find(([, field]) => field.hasKeyedEntries || field.overflowed) ?? [];
  return key === undefined ? null : quoteExample(key);
}

function* doubtsOfFile(
  file: CsvSurvey,
  where: (line: number) => string,
  pinsHeader: boolean,
): Generator<[string, string]> {
  const { doubts, shortRow, labelRows, recordsAbove, totals, headerCode } = file;
  if (recordsAbove.length > 0 || (pinsHeader && file.commentLines < file.line - 1)) {
    const advice = "They are skipped. If some are records, split the file, and draft each table separately.";
    yield ["above", `Are the lines above ${where(file.line)} only titles? ${advice}`];
  }
  if (headerCode !== null && file.hasTextsFirst) {
    const advice = "csv.comment skips every line that does, and not only the header record.";
    yield ["code", `Can a record start with ${quoteExample(headerCode)}? ${advice}`];
  }
  if (file.isHeaderAssumed) {
    yield [
      "header",
      `Is ${where(file.line)} the header? It is taken for one. If it is a record, draft again with --no-header.`,
    ];
  }
  if (file.doubtfulUnitRow) {
    const advice = "It is skipped. If it is a record, lower csv.skip_after_header and change the types.";
    yield ["units", `Does ${where(file.doubtfulUnitRow.line)} belong to the header? ${advice}`];
  }
  if (labelRows.length > 0) {
    const lines = file.linesAfterHeader + labelRows.at(-1)!.nextLine - labelRows[0]!.line;
    const advice = `It loads as a record. If it belongs to the header, set csv.skip_after_header: ${lines} and choose the types.`;
    yield ["labels", `Why has ${where(labelRows[0]!.line)} words where the other rows have numbers? ${advice}`];
  }
  if (totals.length > 0) {
    const first = where(totals[0]!.row.line);
    const question =
      totals.length > 1
        ? `Are ${totals.length} rows totals, starting with ${first}? They load as records. To leave them out`
        : `Is ${first} a total? It loads as a record. To leave it out`;
    yield ["total", `${question}, ${howToLeaveOut(file, totals)}`];
  }
  for (const [kind, row] of doubts) {
    const orDrop = `It loads as a record. To leave it out, ${howToLeaveOut(file, [{ row, above: [] }])}`;
    const questions: Record<RowDoubt, string> = {
      heading: `Is ${where(row.line)} a heading? ${orDrop}`,
      note: `Is ${where(row.line)} a note under the table? ${orDrop}`,
      "second header": `Does another table start at ${where(row.line)}? Its rows load under the first header, so split the file.`,
      footer: `Is ${where(row.line)} a record, of this table or another? It is skipped, as a line of csv.footer.`,
      comment: `Is ${where(row.line)} a record? It is skipped, with every other line that starts with csv.comment.`,
    };
    yield [kind, questions[kind]];
  }
  if (shortRow) {
    const advice = "They are padded. If such rows are damaged, remove csv.short_rows.";
    yield ["short", `Do ${where(shortRow.line)} and other short rows lack only their last cells? ${advice}`];
  }
}

/** `drop` needs a column in which each of the rows has a label, and not the value of the record above it. */
function howToLeaveOut({ keys }: CsvSurvey, rows: readonly TotalRow[]): string {
  const column = keys.findIndex((_, at) =>
    rows.every(({ row: { cells }, above }) => Boolean(cells[at]) && !isTyped(cells[at]) && cells[at] !== above[at]),
  );
  if (column < 0) return rows.length > 1 ? "ask for a file without them." : "set csv.footer if it is the last.";
  const labels = new Set(rows.map(({ row }) => row.cells[column]!));
  return `give the column ${quoteExample(keys[column]!)} drop: ${inlineYaml([...labels])}`;
}
