import { REASONS_FIELD } from "#contract";
import { Byte } from "../../bytes.ts";
import { RecordError } from "../../errors.ts";
import type { ColumnReader } from "../../records/column-reader.ts";
import type { RowReader } from "../../records/row-reader.ts";
import type { Shape } from "../../records/shape.ts";
import { Origin } from "../../values/converter.ts";
import { LONE_SURROGATE } from "../../values/text.ts";
import type { TextContext } from "../text.ts";
import { isContainer, type JsonLexer } from "./lexer.ts";
import { findScalars, scalarOrigin } from "./scalars.ts";

const REPEATED_KEY = new RecordError("duplicate_field", "The key comes twice in one object.");
export const UNKNOWN_FIELD = new RecordError(
  "unknown_field",
  "The contract does not read this field, and unknown_fields is refuse. Add a column for it, or ignore or keep such fields.",
  "unknown_fields",
);

/**
 * Scans a JSON value and fills the columns that its shape names, without building any object. As in the lexer, each
 * method returns the position after its value, and `depth` counts the containers around that value.
 */
export class JsonWalker {
  /** Whether the last object that was finished had a key that the contract reads. */
  sawKnownKey = false;
  /** Whether the last walk met a field that the contract does not read. */
  sawUnknownField = false;
  /** The shape that the last walk chose for each element with variants, by where the element starts. */
  readonly chosen = new Map<number, Shape>();
  readonly #lexer: JsonLexer;
  readonly #context: TextContext;
  #objectSerial = 0;

  constructor(lexer: JsonLexer, context: TextContext) {
    this.#lexer = lexer;
    this.#context = context;
  }

  walk(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    this.sawUnknownField = false;
    if (this.chosen.size > 0) this.chosen.clear();
    return this.#value(shape, bytes, start, depth);
  }

  #value(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const first = bytes[start]!;
    let end: number;
    if (first === Byte.OpenObject && shape.children.size > 0) end = this.#object(shape, bytes, start, depth);
    else if (first === Byte.OpenArray && shape.hasInnerShapes) end = this.#array(shape, bytes, start, depth);
    else {
      end = this.#lexer.skipValue(bytes, start, depth);
      if (first !== Byte.N) for (const child of shape.children.values()) markBlocked(child.readers());
    }
    if (first !== Byte.OpenArray && first !== Byte.N) markBlocked(shape.tables);
    for (const reader of shape.columns) this.#offer(reader, first, start, end);
    return end;
  }

  #object(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const lexer = this.#lexer;
    const serial = ++this.#objectSerial;
    let sawKnownKey = false;
    let at = lexer.firstMember(bytes, start + 1, Byte.CloseObject, depth + 1);
    for (let keys = 1; at >= 0; keys++) {
      lexer.checkKeyCount(keys);
      const keyEnd = lexer.skipKey(bytes, at);
      const name = lexer.decodeString(at, keyEnd);
      const child = shape.children.get(name);
      at = lexer.skipColon(bytes, keyEnd);
      if (!child) at = this.#unreadValue(shape, name, bytes, at, depth + 1);
      else if (child.seenInObject === serial) {
        for (const reader of child.readers()) reader.report(REPEATED_KEY, null);
        at = lexer.skipValue(bytes, at, depth + 1);
      } else {
        sawKnownKey = true;
        child.noteKey(this.#context.tally);
        child.seenInObject = serial;
        at = this.#value(child, bytes, at, depth + 1);
      }
      at = lexer.nextMember(bytes, at, Byte.CloseObject);
    }
    this.sawKnownKey = sawKnownKey;
    return -at;
  }

  #array(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const lexer = this.#lexer;
    const { element, tables } = shape;
    for (const row of tables) row.filledInRow = row.owner.rowSerial;
    for (const child of shape.keyedChildren) markBlocked(child.readers());
    let at = lexer.firstMember(bytes, start + 1, Byte.CloseArray, depth + 1);
    for (let index = 0; at >= 0; index++) {
      const { line } = lexer;
      // All the elements after the last one that is read count as one unknown field, named after the first of them.
      const name = String(Math.min(index, shape.indexCount));
      const indexed = shape.children.get(name);
      let end = indexed ? this.#value(indexed, bytes, at, depth + 1) : -1;
      indexed?.noteKey(this.#context.tally);
      if (element !== null) {
        lexer.line = line;
        for (const row of tables) this.#context.recorder.addElement(row.table, index + 1);
        const variant = element.hasVariants ? this.#chooseVariant(element, at, depth + 1) : element;
        end = this.#value(variant, bytes, at, depth + 1);
        for (const row of variant.rows) row.finish();
      } else if (!indexed) {
        // An element is noted only once it is checked, because the window may end between the brackets of `[]`.
        end = lexer.skipValue(bytes, at, depth + 1);
        this.#noteUnread(shape, name);
      }
      at = lexer.nextMember(bytes, end, Byte.CloseArray);
    }
    return -at;
  }

  #chooseVariant(element: Shape, start: number, depth: number): Shape {
    const shape = element.chooseVariant(({ column }) => findScalars(this.#lexer, start, column.fieldPaths, depth));
    this.chosen.set(start, shape);
    return shape;
  }

  /** Gives a column a value whose syntax has been checked. `first` is the value's first byte. */
  #offer(reader: ColumnReader, first: number, start: number, end: number): void {
    const { buffer } = this.#lexer;
    if (first === Byte.N) return reader.noteEmpty(null);
    if (reader.column.type === "json" || isContainer(first))
      return reader.offer(this.#lexer.source(start, end), Origin.JsonSource);
    if (first !== Byte.Quote) return reader.offer(buffer.text(start, end), scalarOrigin(buffer.bytes, start));
    const text = this.#lexer.decodeString(start, end);
    if (text.isWellFormed()) reader.offer(text, Origin.JsonString);
    else reader.report(LONE_SURROGATE, buffer.text(start + 1, end - 1));
  }

  #noteUnread(parent: Shape, name: string, isNull = false): void {
    const { tally, contract, recorder } = this.#context;
    if (parent.noteUnreadKey(name, tally)) {
      this.sawUnknownField = true;
      // A key may be customers' data, so it is reported as the problem's value, and not as its field or in its message.
      if (contract.unknownFields === "refuse" && !(isNull && parent.variantKeys.has(name)))
        recorder.verdict.report(recorder.tables[0]!, null, UNKNOWN_FIELD, parent.pathTo(name).toWellFormed());
    }
  }

  #unreadValue(parent: Shape, name: string, bytes: Buffer, start: number, depth: number): number {
    this.#noteUnread(parent, name, bytes[start] === Byte.N);
    const end = this.#lexer.skipValue(bytes, start, depth);
    if (name === REASONS_FIELD && parent.path === "" && bytes[start] === Byte.Quote)
      this.#context.recorder.reasons ||= this.#lexer.decodeString(start, end);
    return end;
  }
}

/** Marks columns and tables whose path runs into a value of the wrong kind, such as a string in place of an object. */
function markBlocked(readers: readonly (ColumnReader | RowReader)[]): void {
  for (const reader of readers) reader.blockedInRow = reader.owner.rowSerial;
}
