import { type Contract, type CsvOptions, REASONS_FIELD } from "#contract";
import { afterBom, ByteBuffer, trimBlanks } from "../../bytes.ts";
import type { CsvLayout } from "../../conversion.ts";
import { escapeFormula, unescapeFormula } from "../../rejects/formula-escape.ts";
import type { RejectsTemplate } from "../format.ts";
import type { Cell } from "./cell.ts";
import { normalizeHeader } from "./header.ts";
import { SHEET_DIALECT } from "./sheet-dialect.ts";
import { CellSplitter } from "./splitter.ts";

/**
 * The header is the first line, with no lines to skip around it and no footer. The reasons are the first column, where a
 * row with too few or too many cells cannot shift them. A record's cells stay as they were written, so that one with a
 * stray quote is still bad until someone fixes it.
 */
export function rejectsTemplate(layout: CsvLayout, { csv, tables }: Contract): RejectsTemplate {
  const [{ names }, isSheet] = [layout, "sheet" in layout];
  const delimiter = (isSheet && csv.delimiter) || layout.delimiter;
  const buffer = new ByteBuffer();
  const splitter = new CellSplitter(buffer, layout.delimiter, isSheet ? { ...csv, ...SHEET_DIALECT } : csv);
  const earlierReasonsCell = names.indexOf(REASONS_FIELD);
  const formatRow = (first: string, cells: string[]): string => {
    // Without quotes, the reasons are stripped of delimiters, as an escaped space would break the mark.
    const reasons = csv.quote === null ? first.replaceAll(delimiter, delimiter === " " ? "_" : " ") : first;
    const rest = cells.filter((_, at) => at !== earlierReasonsCell);
    return `${[formatText(reasons, delimiter, csv), ...rest].join(delimiter)}\r\n`;
  };
  const split = (raw: string): Cell[] => {
    splitter.limit = buffer.setText(`${raw}\r\n`);
    return splitter.readRow(buffer.bytes, afterBom(buffer.bytes, 0), Infinity).cells;
  };
  const copyCell = (cell: Cell): string => {
    const written = buffer.text(cell.start, cell.end);
    let textStart = Number(cell.quoted);
    while (cell.error && written[textStart] === csv.quote) textStart++;
    const text = cell.error ? written.slice(textStart) : cell.text;
    const isSafe = escapeFormula(earlierReasonsCell < 0 ? text : unescapeFormula(text)) === text;
    return isSafe ? written : `${written.slice(0, textStart)}'${written.slice(textStart)}`;
  };
  // A workbook's rows are audited in a dialect of their own, and must come back in the contract's.
  const untrimmed = tables.flatMap(({ columns }) =>
    columns.flatMap((one) => (one.trim === false ? one.fieldPaths : [])),
  );
  const rewriteCell = ({ text, quoted }: Cell, at: number): string => {
    // Quotes protect a string's spaces, so a cell must keep them, and may gain them only once it is trimmed.
    const bare = trimBlanks(text);
    const written = formatText(text, delimiter, csv, quoted && bare !== text);
    if (quoted || bare === text || written[0] !== csv.quote) return written;
    const keepsSpaces = untrimmed.some((path) => normalizeHeader(path.text) === normalizeHeader(names[at] ?? ""));
    return keepsSpaces ? written : formatText(bare, delimiter, csv);
  };
  const rewriteCells = (cells: readonly Cell[]): string[] => [
    ...cells.map(rewriteCell),
    ...(csv.trailingDelimiter ? [""] : []),
  ];

  return {
    start: formatRow(
      REASONS_FIELD,
      names.map((name) => formatText(name, delimiter, csv)),
    ),
    record: (raw, reasons) => formatRow(reasons, isSheet ? rewriteCells(split(raw)) : split(raw).map(copyCell)),
    reasonsIn: (raw) => split(raw)[earlierReasonsCell]?.text,
    end: "",
  };
}

/** Writes a text as one cell. */
function formatText(
  text: string,
  delimiter: string,
  { quote, escape, escapes, multiline }: CsvOptions,
  mustQuote = false,
): string {
  let safe = escapeFormula(text);
  if (escapes === "backslash") {
    safe = safe.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
    if (quote === null) return safe.replaceAll(delimiter, () => `\\${delimiter}`);
  } else if (quote === null || !multiline) safe = safe.replace(/[\r\n]/g, "_");
  if (quote === null) return safe;
  if (!mustQuote && ![delimiter, quote, "\r", "\n"].some((special) => safe.includes(special))) return safe;
  if (escapes === "backslash") return quote + safe.replaceAll(quote, () => `\\${quote}`) + quote;
  const needsEscape = new RegExp(`[${RegExp.escape(quote + (escape ?? ""))}]`, "g");
  return quote + safe.replace(needsEscape, (found) => (escape ?? quote) + found) + quote;
}
