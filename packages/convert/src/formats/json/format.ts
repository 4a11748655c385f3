import { REASONS_FIELD } from "#contract";
import { afterBom, findLineEnd, isLineEnd } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import type { InputFormat } from "../format.ts";
import { readText, type TextContext, type TextScanner } from "../text.ts";
import { JsonDocumentScanner } from "./document.ts";
import { JsonLexer, JsonSyntaxError } from "./lexer.ts";
import { JsonRecords } from "./walker.ts";

export const jsonFormat: InputFormat = {
  read: (context) => readText(context, JsonDocumentScanner),
  rejectsTemplate: () => ({
    start: "[",
    record: (raw, reasons, isFirst) => `${isFirst ? "" : ","}\n${withReasons(raw, reasons)}`,
    reasonsIn,
    end: "\n]\n",
  }),
};

export const ndjsonFormat: InputFormat = {
  read: (context) => readText(context, NdjsonScanner),
  rejectsTemplate: () => ({
    start: "",
    record: (raw, reasons) => `${withReasons(raw, reasons)}\n`,
    reasonsIn,
    end: "",
  }),
};

const MAYBE_ONE_DOCUMENT = "If the file is one JSON document, set format: json.";
const REASONS_MEMBER = new RegExp(String.raw`"${REASONS_FIELD}"\s*:\s*"((?:[^"\\]|\\.){0,100000})"`);
const EARLIER_REASONS = new RegExp(String.raw`^\s*${REASONS_MEMBER.source}\s*,?`);
/** Holds the text of a record that is not an object. It is no contract's field, so that record stays bad until fixed. */
const RECORD_FIELD = "_rejected_record";

/** The record may not be valid JSON, so it is searched and not parsed. */
function reasonsIn(raw: string): string | undefined {
  return REASONS_MEMBER.exec(raw)?.[1];
}

/** Makes the reasons an object's first key. Any other record is put inside an object, as it too needs its mark. */
function withReasons(raw: string, reasons: string): string {
  if (!raw.startsWith("{")) return JSON.stringify({ [REASONS_FIELD]: reasons, [RECORD_FIELD]: raw });
  const members = raw.slice(1).replace(EARLIER_REASONS, "");
  return `{"${REASONS_FIELD}":${JSON.stringify(reasons)}${/^\s*\}/.test(members) ? "" : ","}${members}`;
}

/** In NDJSON each line is a record, so a syntax error costs only that line. */
class NdjsonScanner implements TextScanner {
  readonly endlessRecordHint = MAYBE_ONE_DOCUMENT;
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #records: JsonRecords;

  constructor(context: TextContext) {
    this.#context = context;
    this.#lexer = new JsonLexer(context.window.buffer, context.contract.limits, false);
    this.#records = new JsonRecords(context, this.#lexer, "readLines");
    context.setLayout({ format: "ndjson" });
  }

  scan(): void {
    const { window, recorder } = this.#context;
    const limit = window.wholeLinesEnd();
    const { bytes } = window.buffer;
    while (this.#records.fastPath.read(limit)) {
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
      if (!isLineEnd(bytes[end]!)) throw this.#lexer.syntaxError(end, "the end of the line");
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      end = findLineEnd(bytes, start);
      const message = `Not JSON: expected ${error.expected} at byte ${error.at - start + 1} of the line.`;
      const isLoneBracket = error.at === end && end - start === 1;
      if (isLoneBracket)
        recorder.reportMalformed(new RecordError("bad_json", `${message} ${MAYBE_ONE_DOCUMENT}`, "format"));
      else recorder.reportMalformed(new RecordError("bad_json", message));
    }
    recorder.end(end);
    return end;
  }
}
