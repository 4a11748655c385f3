// What a bad row of a CSV file looks like: a total, a note, or the units of its columns.
import type { Column, Contract } from "#contract";
import type { FileLayout } from "#convert";
import { hasRecordsOf, normalizeHeader } from "#convert/sampling";
import { splitCells } from "../excerpt.ts";
import type { BadRecord } from "../survey.ts";
import { isAbsent } from "./nulls.ts";

export interface Row extends BadRecord {
  readonly record: number;
  readonly delimiter: string;
  readonly cells: readonly string[];
  /** The column that reads each cell of the header, if one does. */
  readonly columns: readonly (Column | undefined)[];
  /** Its first cell that is not empty. */
  readonly label: { readonly text: string; readonly column: Column | undefined };
}

/** No label or note is longer, and the patterns below are not meant for more. */
const MAX_CELL_LENGTH = 2000;

const TOTAL =
  "(?:sub-? ?|sous-)?total(?:s|e|es)?|sum|(?:gesamt|zwischen)?summe|(?:ins)?gesamt|totaal|合計|小計|合计|합계|итого";
export const HAS_TOTAL = new RegExp(TOTAL, "iu");
/** `Total for March` and `North Total` are labels. `Total Wine` and `Lump sum` are values. */
const TOTAL_LABEL = new RegExp(
  String.raw`^[\s*=-]*(?:.{1,40} totals?|(?:${TOTAL})(?: (?:for|of|all|amount|due|g[eé]n[eé]ral|\d+)\b.*| ?\(.*\))?)[\s*=:.-]*$`,
  "iu",
);
const NOTE_WORD =
  "end(?: of \\w+)?|eof|trailer|trl|confidential|copyright|(?:generated|exported|printed)(?: \\w+)?|sources?|notes?|(?:total )?(?:row|record)s?(?: count)?";
const NOTE = new RegExp(String.raw`^(?:[©*†]|[-=_]{3}|\(?\d+ (?:rows?|records?)\b|(?:${NOTE_WORD})\b)`, "i");
const NOTE_LABEL = new RegExp(`^(?:${NOTE_WORD}):?$`, "i");
const UNIT =
  /^[([].+[)\]]$|^[\p{L} ]*[%°µ²³\p{Sc}][\p{L}/ ]*$|^deg|^\p{L}{1,4}\/\p{L}{1,4}\d?$|^y{2,4}\W?m|^(?:[kcm]?[mg]|[km]?wh?|hpa|m?s|usd|eur|gbp|pcs)$/iu;
/** A digit that is not an exponent, as that of `m2` or `s-1` is. */
const FIGURE = /(?<!\p{L}[-^]?)\d|\d\d/u;

/** Returns null unless the record is from this file, the file is CSV, and the row could be other than a record. */
export function rowOf(bad: BadRecord, contract: Contract, file: FileLayout): Row | null {
  const { tables, layout } = file;
  const { record, raw } = bad.problems[0]!;
  if (layout?.format !== "csv" || !hasRecordsOf(file, bad.problems[0]!)) return null;
  const { columns: own } = contract.tables.find(({ name }) => name === tables[0])!;
  const byHeader = new Map(
    own.flatMap((column) => column.fieldPaths.map(({ text }) => [normalizeHeader(text), column])),
  );
  const columns = layout.names.map((name) => byHeader.get(normalizeHeader(name)));
  const cells = splitCells(raw, layout.delimiter, contract.csv.quote);
  if (cells.some((cell) => cell.length > MAX_CELL_LENGTH)) return null;
  const first = cells.findIndex(Boolean);
  return {
    ...bad,
    record,
    delimiter: layout.delimiter,
    cells,
    columns,
    label: { text: cells[first] ?? "", column: columns[first] },
  };
}

/** A row that has all its values, and only a wrong one besides its label, may be a record whose category is `Total`. */
export function isLabelledTotal({ label, cells, columns, problems }: Row): boolean {
  const lacksValues = cells.length < columns.length || cells.some((cell) => /^-*$/.test(cell));
  return TOTAL_LABEL.test(label.text) && (lacksValues || problems.some(({ column }) => column === label.column?.name));
}

export function isSparse({ cells, columns }: Row): boolean {
  return cells.filter(Boolean).length === 1 && (columns.length > 1 || columns[0]?.type !== "string");
}

export function isNote(row: Row): boolean {
  const { label, cells, columns } = row;
  if (isSparse(row)) return NOTE.test(label.text) || label.text.split(" ").length > 5;
  // A sentence that is not quoted falls into cells at its commas.
  const isSentence = NOTE.test(label.text) && label.text.split(" ").length > 2;
  return cells.filter(Boolean).length < columns.length && (isSentence || NOTE_LABEL.test(label.text));
}

export function isUnits({ cells, columns }: Row): boolean {
  if (cells.every((cell) => /^[-=_+ ]*$/.test(cell))) return cells.some((cell) => cell.length > 2);
  const typed = cells.filter((cell, at) => cell !== "" && columns[at] && columns[at].type !== "string");
  return typed.some((cell) => UNIT.test(cell) && !isAbsent(cell)) && !typed.some((cell) => FIGURE.test(cell));
}
