import { Byte } from "../../bytes.ts";
import { FileError, type FileErrorFacts } from "../../errors.ts";
import type { TextContext, TextScanner } from "../text.ts";
import { JsonLexer, JsonSyntaxError } from "./lexer.ts";
import { JsonRecords } from "./walker.ts";

const MAYBE_NDJSON = "If each line is a record, set format: ndjson.";
const MAYBE_UTF16 = { detail: "It holds a zero byte, as UTF-16 does: set encoding.", option: "encoding" } as const;

/** An open object or array on the path to the records, or the array that holds them. */
interface Container {
  readonly close: number;
  readonly holdsRecords: boolean;
  members: number;
  /** Whether the next key of `json.records` has been found in it. */
  hasNextKey: boolean;
}

/**
 * Reads one JSON document: an array of records, an object that holds that array at `json.records`, or a single record.
 * It takes one member a step. A step changes nothing until it is whole, so one that meets the window's end can be
 * retried.
 */
export class JsonDocumentScanner implements TextScanner {
  readonly endlessRecordHint = "If the records are an array inside the document, name that in json.records.";
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #records: JsonRecords;
  readonly #recordsPath: readonly string[];
  readonly #stack: Container[] = [];
  #hasBegun = false;

  constructor(context: TextContext) {
    this.#context = context;
    this.#lexer = new JsonLexer(context.window.buffer, context.contract.limits, true);
    this.#records = new JsonRecords(context, this.#lexer, "readElements");
    this.#recordsPath = context.contract.json.records?.keys ?? [];
    context.setLayout({ format: "json" });
  }

  scan(): void {
    const { window } = this.#context;
    const { bytes } = window.buffer;
    const lexer = this.#lexer;
    lexer.line = window.line;
    try {
      if (!this.#hasBegun) this.#begin(bytes, lexer.skipSpace(bytes, window.start));
      while (this.#stack.length > 0) this.#step(bytes, this.#stack.at(-1)!);
      this.#checkNothingFollows(bytes, lexer.skipSpace(bytes, window.start));
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      if (error.at < window.end) {
        const advice = bytes[error.at] === 0 ? MAYBE_UTF16 : {};
        throw this.#badJson(`Line ${lexer.line} is not JSON: expected ${error.expected}.`, advice);
      }
      if (window.isFinal)
        throw this.#badJson(`The JSON ends too soon, at line ${lexer.line}: the file was probably cut short.`);
    }
  }

  #begin(bytes: Buffer, start: number): void {
    if (bytes[start] === Byte.OpenArray) this.#enter(bytes, start, true);
    else if (bytes[start] === Byte.OpenObject && this.#recordsPath.length > 0) this.#enter(bytes, start, false);
    else this.#readRecord(bytes, start);
    this.#hasBegun = true;
  }

  #step(bytes: Buffer, container: Container): void {
    const { window } = this.#context;
    if (container.holdsRecords && container.members > 0) this.#records.fastPath.read(window.end);
    this.#lexer.line = window.line;
    const at =
      container.members === 0
        ? this.#lexer.firstMember(bytes, window.start, container.close, 0)
        : this.#lexer.nextMember(bytes, window.start, container.close);
    if (at < 0) {
      if (!container.holdsRecords && !container.hasNextKey) throw this.#recordsNotFound();
      this.#stack.pop();
      return this.#advance(-at);
    }
    if (container.holdsRecords) this.#readRecord(bytes, at);
    else this.#readEnvelopeMember(bytes, at, container);
    container.members++;
  }

  #readRecord(bytes: Buffer, start: number): void {
    const end = this.#requireArrived(this.#records.read(bytes, start));
    this.#context.recorder.end(end);
    this.#advance(end);
  }

  /** Skips a member of a container around the records, or enters it if it is on the path to them. */
  #readEnvelopeMember(bytes: Buffer, start: number, container: Container): void {
    const [lexer, path, depth] = [this.#lexer, this.#recordsPath, this.#stack.length];
    const keyEnd = container.close === Byte.CloseObject ? lexer.skipKey(bytes, start) : null;
    const name = keyEnd === null ? String(container.members) : lexer.decodeString(start, keyEnd);
    const value = this.#requireArrived(keyEnd === null ? start : lexer.skipColon(bytes, keyEnd));
    if (name !== path[depth - 1]) return this.#advance(this.#requireArrived(lexer.skipValue(bytes, value, depth)));
    if (container.hasNextKey)
      throw this.#badJson(`The key at json.records comes a second time at line ${lexer.line}.`, {
        field: path.join("."),
      });
    const isLast = depth === path.length;
    if (bytes[value] !== Byte.OpenArray && (isLast || bytes[value] !== Byte.OpenObject)) throw this.#recordsNotFound();
    container.hasNextKey = true;
    this.#enter(bytes, value, isLast);
  }

  #checkNothingFollows(bytes: Buffer, at: number): void {
    const { line } = this.#lexer;
    if (at >= this.#context.window.end) return;
    if (bytes[at] === Byte.OpenObject || bytes[at] === Byte.OpenArray)
      throw this.#badJson(`A second JSON document starts at line ${line}.`, { detail: MAYBE_NDJSON, option: "format" });
    throw this.#badJson(`Line ${line} has text after the end of the JSON.`);
  }

  #enter(bytes: Buffer, start: number, holdsRecords: boolean): void {
    const close = bytes[start] === Byte.OpenArray ? Byte.CloseArray : Byte.CloseObject;
    this.#stack.push({ close, holdsRecords, members: 0, hasNextKey: false });
    this.#advance(start + 1);
  }

  /** Throws at the window's end, because a value such as a number may continue in the bytes that are still to come. */
  #requireArrived(end: number): number {
    const { window } = this.#context;
    if (end >= window.end && !(window.isFinal && this.#stack.length === 0)) throw this.#lexer.syntaxError(end, "more");
    return end;
  }

  #advance(to: number): void {
    this.#context.window.start = to;
    this.#context.window.line = this.#lexer.line;
  }

  #badJson(summary: string, facts?: FileErrorFacts): FileError {
    return new FileError("bad_json", summary, { line: this.#lexer.line, ...facts });
  }

  #recordsNotFound(): FileError {
    const field = this.#recordsPath.join(".");
    const summary = `The document has no array at json.records, which is ${field}.`;
    return new FileError("bad_json", summary, { detail: MAYBE_NDJSON, field, option: "json.records" });
  }
}
