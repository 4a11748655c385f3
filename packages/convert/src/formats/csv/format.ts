import { type Contract, fullMatchRegExp, REASONS_FIELD } from "#contract";
import { ByteBuffer, findLineEnd, isBlank, isLineEnd } from "../../bytes.ts";
import type { CsvLayout } from "../../conversion.ts";
import { FileError } from "../../errors.ts";
import { escapeFormula, unescapeFormula } from "../../rejects/formula-escape.ts";
import type { InputFormat, RejectsTemplate } from "../format.ts";
import { readText, type TextContext, type TextScanner } from "../text.ts";
import { findHeader, USUAL_DELIMITERS } from "./find-header.ts";
import { CsvRows } from "./rows.ts";
import { type Cell, CellSplitter } from "./splitter.ts";

export const csvFormat: InputFormat = { read: (context) => readText(context, CsvScanner), rejectsTemplate };

/** DOS programs end a file with this byte. */
const CTRL_Z = 0x1a;

/** Reads the parts of a CSV file: any lines above the header, the header, the rows, and the contract's footer. */
class CsvScanner implements TextScanner {
  readonly endlessRecordHint = "A quote that never closes has that effect.";
  readonly #context: TextContext;
  /** These are set once the header is found. */
  #rows: CsvRows | null = null;
  #delimiter = "";
  #footer: string | null = null;

  constructor(context: TextContext) {
    this.#context = context;
  }

  scan(): void {
    const { window } = this.#context;
    if (window.isFinal) this.#checkLastByte();
    const limit = window.wholeLinesEnd();
    this.#rows ??= this.#readHeader(limit);
    if (this.#rows === null) return;
    // Any line may turn out to be the footer, so the last line so far is held back.
    const isFinished = this.#rows.read(this.#footer === null ? limit : this.#lastLineStart(limit));
    if (!window.isFinal) return;
    if (!isFinished) {
      const summary = `A quote in the row at line ${window.line} never closes.`;
      const detail = 'If the file does not quote its cells, set csv.quote: "".';
      throw new FileError("bad_quote", summary, { detail, line: window.line, option: "csv.quote" });
    }
    if (this.#footer === null) return;
    this.#readFooter(fullMatchRegExp(this.#footer), limit);
    this.#rows.read(limit);
  }

  /** A final Ctrl-Z or zero byte would otherwise become part of the last cell. */
  #checkLastByte(): void {
    const { window } = this.#context;
    const last = window.end > window.start ? window.buffer.bytes[window.end - 1] : undefined;
    if (last === CTRL_Z) window.setEnd(window.end - 1);
    if (last !== 0) return;
    const summary =
      "The file ends in a zero byte: it was only partly written, or it is UTF-16 and encoding must say so.";
    throw new FileError("bad_encoding", summary, { option: "encoding" });
  }

  #readHeader(limit: number): CsvRows | null {
    const found = findHeader(this.#context, limit);
    if (found === null) return null;
    const { span, delimiter, header } = found;
    const rows = new CsvRows(this.#context, found);
    const dialect = { delimiter, headerLine: span?.line ?? null };
    this.#context.setLayout({ format: "csv", ...dialect, names: header.names }, dialect);
    this.#delimiter = delimiter;
    // A file of rejects has no footer.
    this.#footer = header.reasonsCell < 0 && !this.#context.tally.isFix ? this.#context.contract.csv.footer : null;
    if (span !== null) {
      rows.skipAboveHeader(span.start);
      this.#context.window.advance(span.end, span.lastLine - span.line);
    }
    return rows;
  }

  /** Returns the start of the last line before `limit` that holds more than white space and delimiters. */
  #lastLineStart(limit: number): number {
    const { buffer, start } = this.#context.window;
    const delimiter = Buffer.from(this.#delimiter);
    const isFiller = (byte: number): boolean =>
      isBlank(byte) || isLineEnd(byte) || byte === CTRL_Z || delimiter.includes(byte);
    let at = limit;
    while (at > start && isFiller(buffer.bytes[at - 1]!)) at--;
    while (at > start && !isLineEnd(buffer.bytes[at - 1]!)) at--;
    return at;
  }

  #readFooter(pattern: RegExp, limit: number): void {
    const { window, recorder } = this.#context;
    const end = window.start < limit ? findLineEnd(window.buffer.bytes, window.start) : window.start;
    const match = (window.start < limit ? this.#footerVariants(end) : [])
      .map((text) => pattern.exec(text))
      .find(Boolean);
    if (!match) {
      const summary =
        "The last line does not match csv.footer: the file was probably cut short, or its footer has changed.";
      throw new FileError("bad_footer", summary, { option: "csv.footer" });
    }
    const stated = match.groups?.records;
    const records = recorder.record - 1;
    if (stated !== undefined && !(/^\s*\d+\s*$/.test(stated) && Number(stated) === records)) {
      const shown = /^\s*\d{1,15}\s*$/.test(stated) ? Number(stated) : "another number of";
      const summary = `The footer counts ${shown} records, and the file holds ${records}: some were lost or added on the way.`;
      throw new FileError("bad_footer", summary);
    }
    recorder.skip("footer", window, window.start, end, window.line);
    window.advance(end, 0);
  }

  /** Returns the line as it is, and as it may have been before a spreadsheet quoted, padded or re-delimited it. */
  #footerVariants(end: number): string[] {
    const { window, contract } = this.#context;
    const splitter = new CellSplitter(window.buffer, this.#delimiter, contract.csv);
    splitter.limit = end + 1;
    const row = splitter.tryReadRow(window.buffer.bytes, window.start, contract.limits.fields);
    const cells = row?.end === end ? row.cells.map(({ text }) => text.trim()) : [];
    const filled = cells.slice(0, cells.findLastIndex((text) => text !== "") + 1);
    const delimiters = filled.length > 0 ? [this.#delimiter, ...USUAL_DELIMITERS] : [];
    return [window.buffer.text(window.start, end), ...delimiters.map((delimiter) => filled.join(delimiter))];
  }
}

/** The reasons are the first column, where a row with too few or too many cells cannot shift them. */
function rejectsTemplate({ delimiter, names }: CsvLayout, { csv }: Contract): RejectsTemplate {
  const { quote } = csv;
  const buffer = new ByteBuffer();
  const splitter = new CellSplitter(buffer, delimiter, csv);
  const earlierReasonsCell = names.indexOf(REASONS_FIELD);
  const escape = csv.escape ?? quote ?? "";
  const needsEscape = new RegExp(`[${RegExp.escape(`${quote ?? ""}${escape}`)}]`, "g");
  const formatCell = ({ text, quoted }: Cell): string => {
    const safe = escapeFormula(text);
    return quoted && quote !== null ? quote + safe.replace(needsEscape, (found) => escape + found) + quote : safe;
  };
  // Without a quote character, a text of our own must be stripped of anything that would end its cell.
  const toCell = (text: string): Cell =>
    quote === null
      ? { text: text.replaceAll(delimiter, delimiter === " " ? "_" : " ").replace(/[\r\n]/g, "_"), quoted: false }
      : { text, quoted: [delimiter, quote, "\r", "\n"].some((special) => text.includes(special)) };
  const formatRow = (first: string, cells: Cell[]): string =>
    `${[toCell(first), ...cells.filter((_, at) => at !== earlierReasonsCell)].map(formatCell).join(delimiter)}\r\n`;
  const split = (raw: string): Cell[] => {
    splitter.limit = buffer.setText(`${raw}\n`);
    return splitter.readRow(buffer.bytes, 0, Infinity).cells;
  };

  return {
    start: formatRow(REASONS_FIELD, names.map(toCell)),
    record(raw, reasons) {
      const cells = split(raw);
      const unescaped = (cell: Cell): Cell => ({ ...cell, text: unescapeFormula(cell.text) });
      return formatRow(reasons, earlierReasonsCell < 0 ? cells : cells.map(unescaped));
    },
    reasonsIn: (raw) => split(raw)[earlierReasonsCell]?.text,
    end: "",
  };
}
