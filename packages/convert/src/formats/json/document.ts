import { afterBom, Byte } from "../../bytes.ts";
import type { FileError } from "../../errors.ts";
import type { KernelFormat } from "../../fast-path/driver.ts";
import type { TextContext } from "../text.ts";
import {
  arrayOfPages,
  cutShort,
  notJson,
  recordsAreNoArray,
  recordsComeTwice,
  recordsNotFound,
  secondDocument,
  textAfterJson,
} from "./document-errors.ts";
import type { EnvelopeBuilder } from "./envelope.ts";
import { isContainer, type JsonLexer, JsonSyntaxError } from "./lexer.ts";
import { hasPlace } from "./members.ts";

export const ENDLESS_DOCUMENT_HINT = "If the records are an array inside the document, name that in json.records.";

/** What is done with the parts of a file's documents. */
export interface DocumentVisitor {
  /** Starts a document that has `json.records`. */
  beginEnvelope(): EnvelopeBuilder;
  /** Returns false if the envelope's records cannot be read yet. */
  beginRecords(envelope: EnvelopeBuilder): boolean;
  endEnvelope(envelope: EnvelopeBuilder): void;
  /** Whether a checked object that lacks `json.records` is one record. */
  isBareRecord(start: number): boolean;
  /** Whether a checked element of an array is a document with records of its own. */
  isPage(start: number): boolean;
  /** May move the window past any number of whole records. */
  readBatches(read: KernelFormat["read"]): void;
  /** Returns the position after the record, which does not count until `endRecord`. */
  readRecord(bytes: Buffer, start: number): number;
  endRecord(end: number): void;
}

/** An open object or array on the path to the records, or the array that holds them. */
interface Container {
  readonly close: number;
  readonly holdsRecords: boolean;
  members: number;
  /** Whether the next key of `json.records` has been found in it. */
  hasNextKey: boolean;
}

/**
 * Finds the records of one JSON document, or under `json.stream` of any number. A document is an array of records, an
 * object that holds that array at `json.records`, or a single record. The parser takes one member a step. A step changes
 * nothing until it is whole, so one that meets the window's end can be retried.
 */
export class DocumentParser {
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #visitor: DocumentVisitor;
  readonly #recordsPath: readonly string[];
  readonly #stack: Container[] = [];
  #envelope: EnvelopeBuilder | null = null;
  #needsEnvelope = false;
  /** The line on which the first document starts, or 0 before that. */
  #firstLine = 0;

  constructor(context: TextContext, lexer: JsonLexer, visitor: DocumentVisitor) {
    this.#context = context;
    this.#lexer = lexer;
    this.#visitor = visitor;
    this.#recordsPath = context.contract.json.records?.keys ?? [];
  }

  /** Reads as much of the window as it can. Returns false if it stopped because `beginRecords` did. */
  parse(): boolean {
    const { window } = this.#context;
    const { bytes } = window.buffer;
    const lexer = this.#lexer;
    try {
      for (;;) {
        if (this.#needsEnvelope && !this.#visitor.beginRecords(this.#envelope!)) return false;
        this.#needsEnvelope = false;
        if (this.#stack.length > 0) this.#step(bytes, this.#stack.at(-1)!);
        else if (!this.#beginDocument(bytes)) return true;
      }
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      if (error.at < window.end) throw notJson(error, bytes, lexer.line);
      if (!window.isFinal) return true;
      throw cutShort(lexer.line);
    }
  }

  /** Returns false if the window has no further document. */
  #beginDocument(bytes: Buffer): boolean {
    const { window, contract } = this.#context;
    const lexer = this.#lexer;
    const hasBegun = this.#firstLine > 0;
    if (contract.json.stream && this.#recordsPath.length === 0) this.#visitor.readBatches("readDocuments");
    lexer.line = window.line;
    let start = lexer.skipSpace(bytes, window.start);
    if (contract.json.stream) {
      // Each of the files that were joined may have had a byte-order mark, which may not have arrived whole.
      if (!window.isFinal && window.end - start < 3) return false;
      start = lexer.skipSpace(bytes, afterBom(bytes, start));
    }
    if (start >= window.end && (hasBegun || contract.json.stream)) return false;
    if (hasBegun && !contract.json.stream) throw this.#somethingFollows(bytes[start]!);
    const { line } = lexer;
    if (bytes[start] === Byte.OpenArray) this.#enter(bytes, start, true);
    else if (bytes[start] === Byte.OpenObject && this.#recordsPath.length > 0 && !this.#isBareRecord(bytes, start)) {
      this.#envelope = this.#visitor.beginEnvelope();
      this.#enter(bytes, start, false);
    } else this.#readRecord(bytes, start);
    this.#firstLine ||= line;
    return true;
  }

  /** The object stays in the window until it shows the place of the records, ends, or is too long for a record. */
  #isBareRecord(bytes: Buffer, start: number): boolean {
    const { window, contract } = this.#context;
    const lexer = this.#lexer;
    const { line } = lexer;
    let isBare = false;
    try {
      isBare = !hasPlace(lexer, start, this.#recordsPath);
      lexer.line = line;
      isBare &&= lexer.skipValue(bytes, start, 0) - start <= contract.limits.recordBytes;
    } catch (error) {
      if (!(error instanceof JsonSyntaxError) || window.end - start <= contract.limits.recordBytes) throw error;
      isBare = false;
    }
    if (isBare && !this.#visitor.isBareRecord(start)) throw recordsNotFound(this.#recordsPath, this.#lexer.line);
    lexer.line = line;
    return isBare;
  }

  #step(bytes: Buffer, container: Container): void {
    const { window } = this.#context;
    if (container.holdsRecords && container.members > 0) this.#visitor.readBatches("readElements");
    this.#lexer.line = window.line;
    const at =
      container.members === 0
        ? this.#lexer.firstMember(bytes, window.start, container.close, 0)
        : this.#lexer.nextMember(bytes, window.start, container.close);
    if (at < 0) return this.#leave(container, -at);
    if (container.holdsRecords) this.#readRecord(bytes, at);
    else this.#readEnvelopeMember(bytes, at, container);
    container.members++;
  }

  #readRecord(bytes: Buffer, start: number): void {
    const end = this.#requireArrived(this.#visitor.readRecord(bytes, start));
    const isFirstElement = this.#envelope === null && this.#stack[0]?.members === 0;
    if (isFirstElement && this.#visitor.isPage(start)) throw arrayOfPages(this.#lexer.line);
    this.#visitor.endRecord(end);
    this.#advance(end);
  }

  /** Collects a member of a container around the records, or enters it if it is on the path to them. */
  #readEnvelopeMember(bytes: Buffer, start: number, container: Container): void {
    const [lexer, path, depth] = [this.#lexer, this.#recordsPath, this.#stack.length];
    const keyEnd = container.close === Byte.CloseObject ? lexer.skipKey(bytes, start) : null;
    const name = keyEnd === null ? String(container.members) : lexer.decodeString(start, keyEnd);
    const value = this.#requireArrived(keyEnd === null ? start : lexer.skipColon(bytes, keyEnd));
    if (name !== path[depth - 1]) {
      const { line } = lexer;
      const end = this.#requireArrived(lexer.skipValue(bytes, value, depth));
      this.#advance(end);
      lexer.line = line;
      return this.#envelope!.add(name, keyEnd === null, value, end);
    }
    if (container.hasNextKey) throw recordsComeTwice(path, lexer.line);
    const isLast = depth === path.length;
    if (bytes[value] !== Byte.OpenArray && (isLast || bytes[value] !== Byte.OpenObject))
      throw recordsAreNoArray(path, lexer.line);
    container.hasNextKey = true;
    this.#envelope!.enter(name);
    this.#needsEnvelope = isLast;
    this.#enter(bytes, value, isLast);
  }

  #enter(bytes: Buffer, start: number, holdsRecords: boolean): void {
    const close = bytes[start] === Byte.OpenArray ? Byte.CloseArray : Byte.CloseObject;
    this.#stack.push({ close, holdsRecords, members: 0, hasNextKey: false });
    this.#advance(start + 1);
  }

  #leave(container: Container, end: number): void {
    if (!container.holdsRecords && !container.hasNextKey) throw recordsNotFound(this.#recordsPath, this.#lexer.line);
    this.#stack.pop();
    this.#advance(end);
    if (this.#stack.length > 0) this.#envelope!.leave();
    else if (this.#envelope) {
      this.#visitor.endEnvelope(this.#envelope);
      this.#envelope = null;
    }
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

  #somethingFollows(first: number): FileError {
    const [{ line }, { window }] = [this.#lexer, this.#context];
    if (!isContainer(first)) return textAfterJson(line);
    const fillsOneLine = window.line === this.#firstLine && line > window.line;
    return secondDocument(line, fillsOneLine && first === Byte.OpenObject && this.#recordsPath.length === 0);
  }
}
