import { REASONS_FIELD } from "#contract";
import { afterBom, Byte, findLineEnd, isLineEnd } from "../../bytes.ts";
import { type ContractOption, RecordError } from "../../errors.ts";
import { withFirstMember } from "../../rejects/json-member.ts";
import type { InputFormat } from "../format.ts";
import { readText } from "../read-text.ts";
import type { LineScanner, TextContext, TextScanner } from "../text.ts";
import { MAYBE_STREAM } from "./document-errors.ts";
import { DocumentScanner } from "./document-scanner.ts";
import { isContainer, JsonLexer, JsonSyntaxError, MAYBE_NON_FINITE } from "./lexer.ts";
import { JsonRecords } from "./records.ts";

export const jsonFormat: InputFormat = {
  read: (context) => readText(context, DocumentScanner),
  rejectsTemplate: () => ({
    start: "[",
    *record(raw, reasons, isFirst) {
      yield isFirst ? "\n" : ",\n";
      yield* withReasons(raw, reasons);
    },
    reasonsIn,
    end: "\n]\n",
  }),
};

export const ndjsonFormat: InputFormat = {
  read: (context) => readText(context, context.contract.json.stream ? DocumentScanner : NdjsonScanner),
  rejectsTemplate: () => ({
    start: "",
    *record(raw, reasons) {
      yield* withReasons(raw, reasons);
      yield "\n";
    },
    reasonsIn,
    end: "",
  }),
};

const END_OF_LINE = "the end of the line";
const MAYBE_ONE_DOCUMENT = "If the file is one JSON document, set format: json.";
const REASONS_MEMBER = new RegExp(String.raw`"${REASONS_FIELD}"\s*:\s*"((?:[^"\\]|\\.){0,100000})"`);
const EARLIER_REASONS = new RegExp(String.raw`^\s*${REASONS_MEMBER.source}\s*,?`);

/** The record may not be valid JSON, so it is searched and not parsed. */
function reasonsIn(raw: string): string | undefined {
  return REASONS_MEMBER.exec(raw)?.[1];
}

/** Makes the reasons the record's first key. */
function withReasons(raw: string, reasons: string): Generator<string> {
  const record = raw.startsWith("{") ? `{${raw.slice(1).replace(EARLIER_REASONS, "")}` : raw;
  return withFirstMember(record, REASONS_FIELD, JSON.stringify(reasons));
}

/** In NDJSON each line is a record, so a syntax error costs only that line. */
export class NdjsonScanner implements TextScanner {
  readonly endlessRecordHint = MAYBE_ONE_DOCUMENT;
  readonly lines: LineScanner = { findCut: (text) => text.lastIndexOf(Byte.Lf) + 1, totals: [] };
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #records: JsonRecords;

  constructor(context: TextContext) {
    this.#context = context;
    this.#lexer = new JsonLexer(context.window.buffer, context.contract, false);
    this.#records = new JsonRecords(context, this.#lexer);
    context.setLayout({ format: "ndjson" });
  }

  scan(): void {
    const { window, recorder } = this.#context;
    const limit = window.wholeLinesEnd();
    const { bytes } = window.buffer;
    while (this.#records.readBatches("readLines", limit)) {
      this.#lexer.line = window.line;
      const start = this.#lexer.skipSpace(bytes, afterBom(bytes, window.start));
      if (isLineEnd(bytes[start]!)) {
        recorder.skip("blank", window, window.start, start, window.line);
        window.advance(start, 0);
      } else window.advance(this.#readLine(bytes, start), 0);
    }
  }

  /** Returns the position of the line's end. */
  #readLine(bytes: Buffer, start: number): number {
    const { recorder } = this.#context;
    let end: number;
    try {
      end = this.#lexer.skipSpace(bytes, this.#records.read(bytes, start));
      if (!isLineEnd(bytes[end]!)) throw this.#lexer.syntaxError(end, END_OF_LINE);
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      end = findLineEnd(bytes, start);
      const message = `Not JSON: expected ${error.expected} at byte ${error.at - start + 1} of the line.`;
      const isLoneBracket = error.at === end && end - start === 1;
      const report = (hint: string, option: ContractOption): void =>
        recorder.reportMalformed(new RecordError("bad_json", `${message} ${hint}`, option));
      if (isLoneBracket) report(MAYBE_ONE_DOCUMENT, "format");
      else if (error.isNonFinite) report(MAYBE_NON_FINITE, "json.non_finite");
      else if (error.expected === END_OF_LINE && isContainer(bytes[error.at]!)) report(MAYBE_STREAM, "json.stream");
      else recorder.reportMalformed(new RecordError("bad_json", message));
    }
    recorder.end(end);
    return end;
  }
}
