// Describes the notes under a table as `csv.footer` patterns. A pattern must fit the feed's other files, so it leaves
// dates, names and figures open. Where a figure is the count of records or a column's sum, the pattern has it checked.
import { cellKind, isTyped } from "./cell-kinds.ts";
import type { CellCollector } from "./csv-cells.ts";
import { END_OF_DUMP, ROUNDING_ERROR, totalLabel } from "./csv-notes.ts";
import { filledWidth, type Row } from "./csv-rows.ts";

/** One cell of a footer's line: a regular expression, or the index of the column whose sum it states. */
export type FooterCell = string | { readonly sumOf: number };

export interface FooterLine {
  /** The note that the line belongs to. */
  readonly row: Row;
  readonly texts: readonly string[];
  readonly cells: readonly FooterCell[];
}

const COUNT = String.raw`(?<records>\d+)`;
const COUNT_WORD =
  /rows?\b|records?\b|lines?\b|count|total|\bend\b|eof|trailer|trl|items|transactions|anzahl|^[a-z]{1,3}0\d+$/i;
/** What changes from file to file starts at a figure, at the name of a month or a day, or after a label. */
const VARIABLE =
  /\b\d|(?<=:)|(?<=\bby )|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*(?:day|ary|ber)|ch|il|e|y|ust|t)?\b/i;
const MAX_LITERAL_LENGTH = 30;

export function describeFooter(notes: readonly Row[], records: CellCollector): FooterLine[] {
  // A pattern's group names must differ, and no figure needs a second check.
  const checked = new Set<number | "records">();
  const claim = (figure: number | "records"): boolean => !checked.has(figure) && Boolean(checked.add(figure));

  function describeCell(texts: readonly string[], index: number): FooterCell {
    const text = texts[index]!;
    // Where one total is of rounded values, another is exact only by chance.
    const isRounded = texts.some(
      (other, at) => isTyped(other) && isNearSum(records.valuesAt(at)?.distanceFromSum(other)),
    );
    // Under one record, a row of totals also repeats its rates and its averages.
    const isProven = !isRounded && (records.rowCount > 1 || totalLabel(texts) === null);
    const isSumOf = (column: number): boolean => isProven && records.valuesAt(column)?.distanceFromSum(text) === 0;
    const isCount = /^\d+$/.test(text) && Number(text) === records.rowCount;
    if (cellKind(text) === "text") return textPattern(text, records.rowCount, () => claim("records"));
    if (!isTyped(text)) return text === "" ? "" : ".*";
    // A sum of 1 or 2 may equal the count by chance. Under a column that it adds up, it is the sum.
    const isAligned = texts.length > 2 || records.width === 2;
    const columns = isAligned && isSumOf(index) ? [index] : [];
    const isOwnSum = isAligned && records.valuesAt(index)?.distanceFromSum(text) === 0;
    if (!isOwnSum && isCount && claim("records")) return COUNT;
    if (columns.length === 0 && /[1-9]/.test(text) && !isCount)
      columns.push(...Array(records.width).keys().filter(isSumOf));
    const mayBeSum = totalLabel(texts) !== null || texts.length > 1;
    if (columns.length !== 1 || !mayBeSum || !claim(columns[0]!))
      return /^\d+$/.test(text) && texts.length === 1 ? String.raw`\d+` : ".*";
    records.valuesAt(columns[0]!)!.admit(text);
    return { sumOf: columns[0]! };
  }

  return notes.flatMap((row): FooterLine[] => {
    const { cells, raw } = row;
    if (raw === END_OF_DUMP) return [{ row, texts: [raw], cells: [escapePattern(raw)] }];
    // A footer is matched line by line, so the lines of a quoted note have its quotes.
    const lines = raw.split(/[\r\n]+/).filter((line) => /[^\s,;|]/.test(line));
    if (lines.length > 1) return lines.map((line) => ({ row, texts: [line], cells: [openEnded(line)] }));
    // A sentence that was not quoted falls into cells at its commas.
    const isSentence = cells.length > 1 && /^[^"]*\p{L} [^"]*[,;] /u.test(raw) && totalLabel(cells) === null;
    if (isSentence) return [{ row, texts: [raw], cells: [openEnded(raw)] }];
    const texts = cells.slice(0, filledWidth(cells));
    return [{ row, texts, cells: texts.map((_, index) => describeCell(texts, index)) }];
  });
}

function isNearSum(distance = Infinity): boolean {
  return distance > 0 && distance <= ROUNDING_ERROR;
}

export function textPattern(text: string, recordCount: number, claimCount: () => boolean): string {
  // A line that is drawn is as long as the day's widest values.
  if (/^[-+=_]{3,}$/.test(text)) return "[-+=_]+";
  const [number, another] = text.match(/\d+/g) ?? [];
  if (
    number !== undefined &&
    another === undefined &&
    Number(number) === recordCount &&
    COUNT_WORD.test(text) &&
    claimCount()
  ) {
    return escapePattern(text)
      .replace(/\b(row|record|line|item|transaction)s?\b/i, "$1s?")
      .replace(number, COUNT);
  }
  return text.length <= MAX_LITERAL_LENGTH && number === undefined && !VARIABLE.test(text.replace(/:$/, ""))
    ? escapePattern(text)
    : openEnded(text);
}

/** The words with which a text starts, and then anything. Figures among its first characters may be any figures. */
function openEnded(text: string): string {
  const start = /^\P{L}*/u.exec(text)![0].slice(0, MAX_LITERAL_LENGTH);
  const rest = Array.from(text.slice(start.length)).slice(0, MAX_LITERAL_LENGTH).join("");
  const variable = rest.search(VARIABLE);
  return `${escapePattern(start + (variable < 0 ? rest : rest.slice(0, variable))).replace(/\d+/g, String.raw`\d+`)}.*`;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("\t", "\\t");
}
