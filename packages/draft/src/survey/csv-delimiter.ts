// Finds the delimiter of a CSV file: the one that splits the most of its first rows into the same number of cells.
import { parse } from "csv-parse/sync";
import { formatBySuffix } from "#contract";
import { isHashedRecord, typedColumns } from "./cell-kinds.ts";
import { filledWidth, type Quoting } from "./csv-rows.ts";

/** One of a file's first rows that is not blank. `offset` is the number of characters before it. */
export interface HeadRow {
  readonly cells: string[];
  readonly raw: string;
  readonly line: number;
  readonly nextLine: number;
  readonly offset: number;
}

export interface SplitHead {
  readonly delimiter: string;
  /** The lines at the top that start with `#`, and the rows below them. */
  readonly comments: readonly HeadRow[];
  readonly rows: readonly HeadRow[];
  /** The rows that have the most common number of cells. None do in a file of one column. */
  readonly modal: readonly HeadRow[];
}

/** The first wins a tie, because it is the least likely to occur inside values. */
export const USUAL_DELIMITERS = ["\t", "|", ";", ","];
/** Hive and mainframes separate cells with control characters. */
const CONTROL_DELIMITERS = ["\x01", "\x1f", "\x14"];
/** These also occur in text, so they count only if they split every row alike. */
const RARE_DELIMITER = /(?:[~^¦§¬]|::|@@|##|\$\$)[~^¦§¬:@#$*]*/;
const MAX_HEAD_ROWS = 300;
const MAX_COMMENTS = 5000;
const MAX_ID_LENGTH = 32;

export function splitHead(head: string, quoting: Quoting, given: string | undefined): SplitHead {
  const texts = rowTexts(head, quoting);
  const split = (delimiter: string): SplitHead => splitRows(texts, delimiter, quoting);
  if (given !== undefined) return split(given);
  const candidates = [...CONTROL_DELIMITERS, ...USUAL_DELIMITERS].filter((delimiter) => head.includes(delimiter));
  const splits = [...new Set([...candidates, ","])].map(split);
  // Where two split as many rows, one that cuts through quoted cells loses. It leaves their quotes in the text.
  const quotesLeft = (one: SplitHead): number =>
    one.modal
      .flatMap(({ cells }) => cells)
      .join("")
      .split('"').length;
  const best = splits.reduce((a, b) =>
    (b.modal.length - a.modal.length || quotesLeft(a) - quotesLeft(b)) > 0 ? b : a,
  );
  const { rows, modal } = best;
  const hasColumns = modal.length > 1 ? !isOneColumn(rows, modal) : modal.length === 1 && modal[0] === rows[0];
  const isProse = modal.every(({ raw }) => !/,(?! )/.test(raw)) && best.delimiter === ",";
  if (!hasColumns || modal.length < rows.length || isProse) {
    const rare = RARE_DELIMITER.exec(rows[0]?.raw ?? "")?.[0];
    const other = [...(rare ? [split(rare)] : []), split(" ")].find((one) => isRegular(one, hasColumns));
    if (other) return other;
  }
  if (hasColumns) {
    const longer = longerDelimiter(best);
    return longer === null ? best : split(longer);
  }
  const unused = USUAL_DELIMITERS.findLast((one) => !splits.find(({ delimiter }) => delimiter === one)?.modal.length);
  return { ...(unused ? split(unused) : best), modal: [] };
}

/** The texts of the first rows, under any delimiter. They are split one by one, so a stray quote spoils only its own. */
function rowTexts(head: string, { quote }: Quoting): Omit<HeadRow, "cells">[] {
  const row = /(?:(?<=^|[,;|~^\p{Cc}] *)"(?:[^"]|"")*"(?= *(?:[,;|~^\p{Cc}]|$))|[^\r\n])*(?:\r\n?|\n|$)/uy;
  const texts: Omit<HeadRow, "cells">[] = [];
  let [line, offset, rowCount] = [1, 0, 0];
  while (offset < head.length && rowCount < MAX_HEAD_ROWS && texts.length < MAX_COMMENTS) {
    const isComment = head[offset] === "#";
    const pattern = quote === "" || (isComment && rowCount === 0) ? /[^\r\n]*(?:\r\n?|\n|$)/y : row;
    pattern.lastIndex = offset;
    const raw = pattern.exec(head)![0];
    const nextLine = line + (raw.match(/\r\n?|\n/g)?.length ?? 0);
    // A spreadsheet declares its delimiter in a line such as `sep=;`.
    if (!/^"?sep=."?\s*$/i.test(raw)) texts.push({ raw, line, nextLine, offset });
    if (!isComment || rowCount > 0) rowCount++;
    [line, offset] = [nextLine, offset + raw.length];
  }
  return texts;
}

function splitRows(texts: readonly Omit<HeadRow, "cells">[], delimiter: string, quoting: Quoting): SplitHead {
  const all = texts
    .map((text) => ({ ...text, cells: splitLeniently(text.raw, delimiter, quoting) }))
    .filter(({ cells }) => filledWidth(cells) > 0);
  const plain = all.find(({ raw }) => !raw.startsWith("#"));
  const commentCount = plain ? all.findIndex((row) => row === plain || isHashedRecord(row.cells, plain.cells)) : 0;
  const rows = all.slice(commentCount);
  const multiCell = rows.filter(({ cells }) => cells.length > 1);
  const modal = modalRows(multiCell, ({ cells }) => cells.length);
  return { delimiter, comments: all.slice(0, commentCount), rows, modal };
}

/** Most candidates are the wrong delimiter, so stray quotes are expected. A row whose quote never closes is one cell. */
function splitLeniently(raw: string, delimiter: string, { quote = '"', escape, escapes }: Quoting): string[] {
  // A dump's escaped delimiter must not split its cell, and its null must look empty.
  const text = escapes ? raw.replace(/\\(.)/gs, (_, escaped) => (escaped === "N" ? "" : "_")) : raw;
  const options = {
    delimiter,
    // The parser is slow to detect line ends.
    record_delimiter: ["\r\n", "\n", "\r"],
    quote: quote || null,
    escape: escape ?? '"',
    trim: delimiter !== " ",
    relax_quotes: true,
  };
  const [cells] = parse(text, { ...options, relax_column_count: true, skip_records_with_error: true, to: 1 });
  return cells ?? [raw.trim()];
}

/** The rows that have the most common width. The greater width wins a tie. */
export function modalRows(rows: readonly HeadRow[], widthOf: (row: HeadRow) => number): HeadRow[] {
  const groups = [...Map.groupBy(rows, widthOf)].sort(([a, rowsA], [b, rowsB]) => rowsB.length - rowsA.length || b - a);
  return groups[0]?.[1] ?? [];
}

/** Whether the file is a single column whose values sometimes contain the delimiter, or have decimal commas. */
function isOneColumn(rows: readonly HeadRow[], modal: readonly HeadRow[]): boolean {
  const [first, ...rest] = rows;
  if (first!.cells.length > 1) return false;
  const last = rows.indexOf(modal.at(-1)!);
  const singleCellRows = rows.slice(rows.indexOf(modal[0]!), last).filter(({ cells }) => cells.length === 1);
  return singleCellRows.length > modal.length || rest.every(({ raw }) => /^-?[\d.]+(?:,\d+)?\s*$/.test(raw));
}

/** Whether a delimiter splits every row alike. Words also split at spaces, so those must give a column of numbers too. */
function isRegular({ delimiter, rows, modal }: SplitHead, hasRival: boolean): boolean {
  if (modal.length < Math.max(2, rows.length)) return false;
  if (delimiter !== " ") return true;
  const isAligned = rows.some(({ cells, raw }) => cells.includes("") && /^ | {2}/.test(raw));
  const isMixed = hasRival && rows.some(({ cells }) => cells.some((cell) => /^\S*[\t|;,]\S+$/.test(cell)));
  return !isAligned && !isMixed && typedColumns(rows.slice(1), 0).length > 0;
}

/** A bar may be only the middle of the delimiter, as in `~|~` or `||`. Then every bar has the same marks around it. */
function longerDelimiter({ delimiter, modal }: SplitHead): string | null {
  if (delimiter !== "|") return null;
  const runs = modal.flatMap(({ raw }) => raw.match(/[|~^*@#!+:$]*\|[|~^*@#!+:$]*/g) ?? []);
  const shortest = runs.reduce((a, b) => (b.length < a.length ? b : a), runs[0] ?? "|");
  const isWhole = modal.every(({ raw }) => !raw.replaceAll(shortest, "").includes("|"));
  // In `id|$1|$2`, the dollars belong to the values.
  return shortest.length > 1 && isWhole && !/^\|[$+#@]$/.test(shortest) ? shortest : null;
}

/** Whether what seems to be one column is several that are padded to fixed widths. */
export function isAlignedTable({ rows, modal }: SplitHead): boolean {
  if (modal.length > 0 || rows.length < 3) return false;
  const padded = rows.filter(({ raw }) => /\S {2,}\S/.test(raw));
  const words = padded.map((row) => ({ ...row, cells: row.raw.trim().split(/ +/) }));
  const alike = modalRows(words, ({ cells }) => cells.length);
  return 2 * alike.length > rows.length && typedColumns(alike, 1 / 3).length > 0;
}

/** Whether most lines have one length, and seem to hold several values that no delimiter parts. */
export function hasFixedWidth({ rows, modal }: SplitHead, name: string): boolean {
  const alike = modalRows(rows, ({ raw }) => Array.from(raw.replace(/[\r\n]+$/, "")).length);
  if (alike.length < 2 || 2 * alike.length <= rows.length) return false;
  // Commas in names or numbers may split such lines too, but they leave padding inside a cell.
  const padded = alike.filter(({ cells }) => cells.some((cell) => /\S {2,}\S/.test(cell)));
  if (2 * modal.length > rows.length)
    return formatBySuffix(name) === null && 2 * padded.length > alike.length && !/["\t|;]/.test(alike[0]!.raw);
  // A list of long ids or hashes looks the same as packed values, unless it has a header or is hexadecimal.
  const isPacked = ({ raw }: HeadRow): boolean => raw.length > MAX_ID_LENGTH && !/^[\d-]*[a-f][\da-f-]*\s*$/i.test(raw);
  return padded.length > 0 || (alike.includes(rows[0]!) && alike.every(isPacked));
}
