// Turns the CSV of rejects-template.ts back into the rows that it stands for, so that each value means what it did.
import { type Column, REASONS_FIELD } from "#contract";
import { FileError, RecordError } from "../../errors.ts";
import { unescapeFormula } from "../../rejects/formula-escape.ts";
import { Origin } from "../../values/converter.ts";
import { converterFor } from "../../values/index.ts";
import { nameByPosition } from "../csv/header.ts";
import { CellSplitter, UNFINISHED } from "../csv/splitter.ts";
import type { ReadContext } from "../format.ts";
import { readText } from "../read-text.ts";
import type { TextContext, TextScanner } from "../text.ts";
import { readersOf } from "./binding.ts";
import { BYTES_MARK, isJson } from "./json-text.ts";
import { rejectsEncoding } from "./rejects-template.ts";
import { JsonRows } from "./rows.ts";
import { findTypeNote, LIKE_JSON, type TypeNote } from "./type-note.ts";

const PLAIN_CSV = { quote: '"', escape: null, escapes: "none", multiline: true } as const;
/** A spreadsheet may save the file with another delimiter. */
const DELIMITER = new RegExp(String.raw`^[^\r\n]*?${REASONS_FIELD}"?([,;\t])|([,;\t])"?${REASONS_FIELD}`);
const HEAD_BYTES = 64 * 1024;

/** `firstNote` stands for the whole file, and for any row that someone has added. */
export function readFixedRejects(context: ReadContext, firstNote: TypeNote): Promise<void> {
  const contract = { ...context.contract, encoding: rejectsEncoding(context.contract) };
  return readText(
    { ...context, contract },
    class extends FixedRejectsScanner {
      constructor(textContext: TextContext) {
        super(textContext, firstNote);
      }
    },
  );
}

class FixedRejectsScanner implements TextScanner {
  readonly endlessRecordHint = "A quote that never closes has that effect.";
  readonly #context: TextContext;
  readonly #firstNote: TypeNote;
  #splitter: CellSplitter | null = null;
  #rows: JsonRows | null = null;
  #header: { readonly name: string; readonly readers: readonly Column[] }[] | null = null;

  constructor(context: TextContext, firstNote: TypeNote) {
    this.#context = context;
    this.#firstNote = firstNote;
  }

  scan(): void {
    const { window, recorder } = this.#context;
    const limit = window.wholeLinesEnd();
    while (window.start < limit) {
      const { buffer, start, line } = window;
      const splitter = (this.#splitter ??= this.#createSplitter(limit));
      Object.assign(splitter, { line, limit });
      const { cells, end } = splitter.readRow(buffer.bytes, start, Infinity);
      if (end === UNFINISHED && !window.isFinal) return;
      if (end === UNFINISHED)
        throw new FileError("bad_quote", `A quote in the row at line ${line} never closes.`, { line });
      const texts = cells.map(({ text }) => unescapeFormula(text));
      if (texts.every((text) => text === "")) recorder.skip("blank", window, start, end, line);
      else if (this.#header) this.#readRow(texts);
      else this.#readHeader(texts);
      window.advance(end, splitter.line - line);
    }
  }

  #createSplitter(limit: number): CellSplitter {
    const { window, contract } = this.#context;
    const [, after, before] =
      DELIMITER.exec(window.buffer.text(window.start, Math.min(limit, window.start + HEAD_BYTES))) ?? [];
    return new CellSplitter(window.buffer, after ?? before ?? ",", { ...contract.csv, ...PLAIN_CSV });
  }

  #readHeader(names: readonly string[]): void {
    const { recorder, setLayout, window } = this.#context;
    const { texts, spellings } = this.#firstNote;
    if (!names.includes(REASONS_FIELD)) {
      const facts = { detail: "Keep the header that headrace rejects wrote as the first line.", line: window.line };
      throw new FileError("bad_header", `The header has no ${REASONS_FIELD}.`, facts);
    }
    this.#header = names.map((name) => ({ name, readers: readersOf(recorder.tables[0]!.spec, name) }));
    const layout = { format: "parquet", names, texts, spellings } as const;
    setLayout(layout);
    this.#rows = new JsonRows(this.#context, layout);
  }

  #readRow(cells: readonly string[]): void {
    const { window, recorder } = this.#context;
    const [header, rows] = [this.#header!, this.#rows!];
    const note = findTypeNote(cells[header.findIndex(({ name }) => name === REASONS_FIELD)] ?? "");
    const members = cells.map((text, at) => {
      const { name, readers } = header[at] ?? { name: nameByPosition("", at + 1), readers: [] };
      const isEmptyText = note?.empties.includes(name) ?? false;
      const isText = name === REASONS_FIELD || (note ?? this.#firstNote).texts.includes(name);
      return `${JSON.stringify(name)}:${text === "" && !isEmptyText ? "null" : toJson(text, isText, readers)}`;
    });
    rows.window.line = window.line;
    rows.window.append(Buffer.from(`{${members.join()}}\n`));
    rows.readOne(() => {
      if (cells.length === header.length) return this.#reportShortened(cells);
      const message = `The row has ${cells.length} fields, and the header has ${header.length}.`;
      recorder.reportMalformed(new RecordError("field_count", message));
    });
  }

  /** A spreadsheet saves a long number as its first digits, which would pass for a typed number. */
  #reportShortened(cells: readonly string[]): void {
    const { verdict, tables } = this.#context.recorder;
    for (const [at, text] of cells.entries()) {
      for (const column of /\dE\+\d+$/.test(text) ? this.#header![at]!.readers : []) {
        const error = converterFor(column, false).convert(text, Origin.Cell, []);
        if (error instanceof RecordError && error.option === "column.exponents")
          verdict.report(tables[0]!, column.name, error, text, this.#header![at]!.name);
      }
    }
  }
}

/** `readers` are the columns that take the cell. */
function toJson(text: string, isText: boolean, readers: readonly Column[]): string {
  if (text.startsWith(BYTES_MARK)) return asUnloadable(text.slice(BYTES_MARK.length));
  const isForStrings = readers.length > 0 && readers.every(({ type }) => type === "string");
  const isNested = /^[[{]/.test(text);
  if (isText || !LIKE_JSON.test(text) || (isForStrings && !(isNested && isJson(text)))) return JSON.stringify(text);
  return isJson(text) ? text.replace(/[\r\n]/g, " ") : asUnloadable(text);
}

function asUnloadable(text: string): string {
  return `"${BYTES_MARK}${JSON.stringify(text).slice(1)}`;
}
