/**
 * An envelope is what a document holds outside `json.records`. It is collected as JSON text that has only what the
 * contract needs, and each record then reads that text as it reads its own fields.
 */
import { Byte } from "../../bytes.ts";
import { FileError } from "../../errors.ts";
import type { Shape } from "../../records/shape.ts";
import type { TextContext } from "../text.ts";
import type { JsonLexer } from "./lexer.ts";
import { membersOf } from "./members.ts";

/** Every record repeats these bytes. */
export const MAX_ENVELOPE_BYTES = 1_000_000;
const MAX_NAME_LENGTH = 100;

/** Both are objects with the document's structure. An array on the way to a place is an object keyed by index. */
export interface Envelope {
  /** The places that columns read. */
  readonly read: string;
  /** Under `unknown_fields: keep`, all but the records. Otherwise it is the same as `read`. */
  readonly kept: string;
}

/** An object or array on the path to the records, with its members so far. */
interface Level {
  readonly name: string;
  readonly shape: Shape;
  readonly read: string[];
  readonly kept: string[];
}

/** Collects one document's envelope, and notes or refuses its unknown fields. */
export class EnvelopeBuilder {
  readonly #context: TextContext;
  readonly #lexer: JsonLexer;
  readonly #levels: Level[];
  readonly #keeps: boolean;
  readonly #notes: boolean;
  readonly #found = new Set<Shape>();
  #bytes = 0;

  /** `shape` has the places of `from_document` and of the records. A look ahead `notes` nothing in the tally. */
  constructor(context: TextContext, lexer: JsonLexer, shape: Shape, notes: boolean) {
    this.#context = context;
    this.#lexer = lexer;
    this.#levels = [{ name: "", shape, read: [], kept: [] }];
    this.#keeps = context.contract.unknownFields === "keep";
    this.#notes = notes;
  }

  /** Whether nothing in the rest of the document can add to the envelope. */
  get isComplete(): boolean {
    const found = [...this.#found].reduce((sum, { columns }) => sum + columns.length, 0);
    return !this.#keeps && found === this.#levels[0]!.shape.readers().length;
  }

  /** Goes into the next container on the path to the records. */
  enter(name: string): void {
    this.#levels.push({ name, shape: this.#levels.at(-1)!.shape.children.get(name)!, read: [], kept: [] });
  }

  leave(): void {
    const { name, read, kept } = this.#levels.pop()!;
    this.#levels.at(-1)!.read.push(...wrap(name, read));
    this.#levels.at(-1)!.kept.push(...wrap(name, kept));
  }

  /** Adds a checked member of the current container. */
  add(name: string, isElement: boolean, start: number, end: number): void {
    const { shape, read, kept } = this.#levels.at(-1)!;
    const members = this.#readMember(shape, name, isElement, start);
    read.push(...members);
    if (this.#keeps) kept.push(member(name, this.#lexer.source(start, end)));
    this.#bytes += Buffer.byteLength((this.#keeps ? kept.at(-1) : members[0]) ?? "");
    if (this.#bytes > MAX_ENVELOPE_BYTES) throw this.#tooLarge(shape.pathTo(name));
  }

  /** The envelope so far. */
  build(): Envelope {
    const textOf = (part: "read" | "kept"): string => {
      const inner = this.#levels
        .slice(1)
        .reduceRight<string[]>((all, level) => wrap(level.name, [...level[part], ...all]), []);
      return `{${[...this.#levels[0]![part], ...inner].join(",")}}`;
    };
    const read = textOf("read");
    return { read, kept: this.#keeps ? textOf("kept") : read };
  }

  /** Returns the member, with only the parts that columns read, or nothing if it is unread. */
  #readMember(parent: Shape, name: string, isElement: boolean, start: number): string[] {
    const lexer = this.#lexer;
    const { bytes } = lexer.buffer;
    const shape = parent.children.get(name);
    if (!shape) {
      // As in a record, all the elements after the last one that is read count as one unknown field.
      this.#noteUnknown(parent, isElement ? String(Math.min(Number(name), parent.indexCount)) : name);
      return [];
    }
    if (this.#found.has(shape)) {
      const summary = `The key ${shape.path}, which from_document reads, comes a second time at line ${lexer.line}.`;
      throw new FileError("bad_json", summary, { line: lexer.line, field: shape.path });
    }
    this.#found.add(shape);
    if (this.#notes) shape.noteKey(this.#context.tally);
    const isArray = bytes[start] === Byte.OpenArray;
    const isReadInside = isArray ? shape.keyedChildren.length === 0 : bytes[start] === Byte.OpenObject;
    if (shape.columns.length > 0 || !isReadInside)
      return [member(name, lexer.buffer.text(start, lexer.skipValue(bytes, start, 0)))];
    const inner: string[] = [];
    for (const child of membersOf(lexer, start))
      inner.push(...this.#readMember(shape, child.name, isArray, child.value));
    return wrap(name, inner);
  }

  #noteUnknown(parent: Shape, name: string): void {
    const { contract, tally } = this.#context;
    if (!this.#notes || !parent.noteUnreadKey(name, tally) || contract.unknownFields !== "refuse") return;
    const [field, { line }] = [shorten(parent.pathTo(name)), this.#lexer];
    const summary = `The document has ${field} beside json.records, and unknown_fields is refuse.`;
    const detail = "Read it into a column with from_document, or ignore or keep such fields.";
    throw new FileError("unknown_field", summary, { detail, line, field, option: "unknown_fields" });
  }

  #tooLarge(path: string): FileError {
    const field = shorten(path);
    const summary = `With ${field}, each record would repeat over 1MB of what lies beside json.records.`;
    const detail = this.#keeps
      ? "Set unknown_fields: ignore, and load it as the records of another dataset."
      : "Have from_document read only a part of it.";
    const option = this.#keeps ? "unknown_fields" : "column.from_document";
    return new FileError("limit_exceeded", summary, { detail, field, option });
  }
}

function member(name: string, value: string): string {
  return `${JSON.stringify(name)}:${value}`;
}

function wrap(name: string, members: readonly string[]): string[] {
  return members.length === 0 ? [] : [member(name, `{${members.join(",")}}`)];
}

function shorten(path: string): string {
  return path.slice(0, MAX_NAME_LENGTH).toWellFormed();
}
