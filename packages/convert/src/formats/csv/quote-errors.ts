// The ways in which quotes go wrong, for one record or for the whole file.
import type { CsvOptions } from "#contract";
import { FileError, RecordError } from "../../errors.ts";

const IF_NOT_QUOTED = 'If the file does not quote its cells, set csv.quote: "".';
const IF_ONE_LINE = "If no value spans lines, csv.multiline: false makes a stray quote cost only its record.";
const HOW_TO_ESCAPE =
  'A quote inside a quoted cell must be doubled; if the file escapes it another way set csv.escape, and if it does not quote, csv.quote: "".';

export const UNCLOSED_QUOTE = new RecordError(
  "bad_quote",
  `A quote does not close on its line, and csv.multiline is false. ${IF_NOT_QUOTED}`,
  "csv.quote",
);
export const TEXT_AFTER_QUOTE = new RecordError(
  "bad_quote",
  `A cell has text after its closing quote. ${HOW_TO_ESCAPE}`,
  "csv.escape",
);
export const LINE_BREAK_IN_VALUE = new RecordError(
  "bad_quote",
  "The line ends in a backslash, which would take its value on to the next line, and csv.multiline is false.",
  "csv.multiline",
);
export const LOST_DELIMITER = new RecordError(
  "bad_quote",
  `A quote opens in the middle of a cell and closes in a later one, so a delimiter was probably lost before it. ${IF_NOT_QUOTED}`,
  "csv.quote",
);

export function textAfterQuote(openingLine: number, line: number): FileError {
  const where = openingLine === line ? "" : `, which opened at line ${openingLine}`;
  const summary = `Line ${line} has text after the closing quote of a cell${where}, so no later row can be trusted.`;
  return new FileError("bad_quote", summary, { detail: `${HOW_TO_ESCAPE} ${IF_ONE_LINE}`, line, option: "csv.escape" });
}

export function unfinishedRow(line: number, { escapes, footer }: CsvOptions): FileError {
  const where = footer.length > 0 ? "does not close above the footer" : "never closes";
  const orBackslash = escapes === "backslash" ? ", or the file ends in a backslash" : "";
  const summary = `A quote in the row at line ${line} ${where}${orBackslash}.`;
  const ifFooter = footer.length > 0 ? "If it opens the footer, give csv.footer a pattern for each of its lines. " : "";
  const detail = `${ifFooter}${IF_NOT_QUOTED} ${IF_ONE_LINE}`;
  return new FileError("bad_quote", summary, { detail, line, option: "csv.quote" });
}

export function foldedRows(line: number, lastLine: number): FileError {
  const summary = `A quoted cell spans lines ${line} to ${lastLine}, yet each of them has the cells of a whole row.`;
  const detail = `${IF_NOT_QUOTED} If it does, and this is one value, set csv.quote: '"'.`;
  return new FileError("bad_quote", summary, { detail, line, option: "csv.quote" });
}
