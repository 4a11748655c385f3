import { type Contract, REASONS_FIELD } from "#contract";
import { Byte, ByteBuffer } from "../../bytes.ts";
import type { ParquetLayout } from "../../conversion.ts";
import { escapeFormula } from "../../rejects/formula-escape.ts";
import type { RejectsTemplate } from "../format.ts";
import { JsonLexer, JsonSyntaxError } from "../json/lexer.ts";
import { membersOf } from "../json/members.ts";
import { BYTES_MARK } from "./json-text.ts";
import { formatTypeNote, LIKE_JSON } from "./type-note.ts";

interface RejectCell {
  readonly name: string;
  readonly text: string;
  readonly isString: boolean;
}

/** Plain CSV, whatever the contract's `csv` says, with a column for each top-level field. Nested values are JSON. */
export function rejectsTemplate({ names, texts, spellings }: ParquetLayout, contract: Contract): RejectsTemplate {
  const lexer = new JsonLexer(new ByteBuffer(), contract, false);
  const formatRow = (cells: readonly string[]): string => `${cells.map(formatCell).join()}\r\n`;
  const isReasons = ({ name }: RejectCell): boolean => name === REASONS_FIELD;
  return {
    start: formatRow([REASONS_FIELD, ...names.filter((name) => name !== REASONS_FIELD)]),
    record(raw, reasons) {
      const cells = cellsOf(raw, lexer).filter((cell) => !isReasons(cell));
      const namesWhere = (test: (cell: RejectCell) => boolean): string[] => cells.filter(test).map(({ name }) => name);
      const note = formatTypeNote({
        // A null in a field of text is listed too, since someone may fill it in.
        texts: namesWhere(({ name, text, isString }) =>
          isString ? texts.includes(name) || LIKE_JSON.test(text) : texts.includes(name) && text === "",
        ),
        empties: namesWhere(({ text, isString }) => isString && text === ""),
        spellings,
      });
      const mark = reasons.lastIndexOf("[load ");
      return formatRow([`${reasons.slice(0, mark)}${note} ${reasons.slice(mark)}`, ...cells.map(({ text }) => text)]);
    },
    reasonsIn: (raw) => cellsOf(raw, lexer).find(isReasons)?.text,
    end: "",
  };
}

/** Parquet's text may have any character. A mark is the same bytes in UTF-8 as in any other encoding but UTF-16. */
export function rejectsEncoding({ encoding }: Contract): string {
  return encoding.startsWith("utf-16") ? encoding : "utf-8";
}

/** An excerpt of a row may stop short, and then gives the cells that it has whole. */
function cellsOf(raw: string, lexer: JsonLexer): RejectCell[] {
  const { buffer } = lexer;
  const cells: RejectCell[] = [];
  buffer.setText(raw);
  try {
    for (const { name, value } of membersOf(lexer, 0)) {
      const source = buffer.text(value, lexer.skipValue(buffer.bytes, value, 1));
      const isString = buffer.bytes[value] === Byte.Quote;
      const text = isString ? (JSON.parse(source) as string) : source === "null" ? "" : source;
      // Half a surrogate pair cannot be written, and its escape keeps the value bad until someone replaces it.
      cells.push({ name, text: text.isWellFormed() ? text : BYTES_MARK + text.replace(/^\p{Cs}/u, ""), isString });
    }
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
  }
  return cells;
}

function formatCell(text: string): string {
  const safe = escapeFormula(text);
  return /[",\r\n]|^\s|\s$/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
