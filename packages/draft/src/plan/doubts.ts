// What a draft may have got wrong although it loads its samples. Each doubt names the flag or the key that settles it.
import { basename } from "node:path";
import type { CsvSurvey } from "../survey/csv.ts";
import { cellKind } from "../survey/cell-kinds.ts";
import type { FieldStats } from "../survey/field-stats.ts";
import type { Survey } from "../survey/survey.ts";
import { inlineYaml, quoteExample, shortList } from "../yaml-text.ts";

export function findDoubts({ record, csvFiles, wrapper, jsonFileCount, foldedLine, quoting }: Survey): string[] {
  const doubts = new Map<string, string>();
  for (const file of csvFiles) {
    const where = (line: number): string => `line ${line}${csvFiles.length > 1 ? ` of ${basename(file.name)}` : ""}`;
    for (const [kind, doubt] of doubtsOfFile(file, where)) if (!doubts.has(kind)) doubts.set(kind, doubt);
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

function* doubtsOfFile(file: CsvSurvey, where: (line: number) => string): Generator<[string, string]> {
  const { doubts, shortRow, labelRow } = file;
  if (file.isHeaderAssumed) {
    yield [
      "header",
      `Is ${where(file.line)} the header? It is taken for one. If it is a record, draft again with --no-header.`,
    ];
  }
  if (labelRow) {
    const advice =
      "It loads as a record. If it belongs to the header, set csv.skip_after_header: 1 and choose the types.";
    yield ["labels", `Why has ${where(labelRow.line)} words where the other rows have numbers? ${advice}`];
  }
  for (const [kind, { cells, line }] of doubts) {
    if (kind === "record") {
      yield [kind, `Is ${where(line)} a record of another table? It is skipped, as a line of csv.footer.`];
      continue;
    }
    if (kind === "second header") {
      yield [
        kind,
        `Does another table start at ${where(line)}? Its rows load under the first header, so split the file.`,
      ];
      continue;
    }
    const label = cells.find((cell) => cellKind(cell) === "text") ?? null;
    const column = quoteExample(file.keys[cells.indexOf(label ?? "")] ?? "");
    const advice = label === null ? "set csv.footer" : `give the column ${column} drop: ${inlineYaml([label])}`;
    yield [kind, `Is ${where(line)} a ${kind}? It loads as a record. To leave it out, ${advice}`];
  }
  if (shortRow) {
    const advice = "They are padded. If such rows are damaged, remove csv.short_rows.";
    yield ["short", `Do ${where(shortRow.line)} and other short rows lack only their last cells? ${advice}`];
  }
}
