// Puts a row together from its leaves, as JSON. A field's first leaf says if it is null, and how long a list is.
import { Byte } from "../../bytes.ts";
import type { LeafCursor } from "./cursor.ts";
import { JsonText } from "./json-text.ts";
import { type Field, leavesOf, type List, type MapField } from "./schema.ts";

/** Writes a field's next value. `repetition` is the level that the first entry of each of its leaves must have. */
export type FieldWriter = (out: JsonText, repetition: number) => void;

/** How a file's fields are written, where the contract decides that. */
export interface RowStyle {
  /** A map is an object, unless it is here. It is then an array of objects with a `key` and a `value`. */
  readonly mapsAsLists: ReadonlySet<Field>;
  /** A value of the JSON type is written as it is, unless it is here. It is then a string. */
  readonly jsonAsText: ReadonlySet<Field>;
}

export function fieldWriter(field: Field, cursors: readonly LeafCursor[], style: RowStyle): FieldWriter {
  const write = valueWriterOf(field, cursors, style);
  if (!field.isOptional) return write;
  const own = leavesOf(field).map(({ index }) => cursors[index]!);
  const [first, ifNull] = [own[0]!, field.definition - 1];
  return (out, repetition) => {
    if (first.definition !== ifNull) return write(out, repetition);
    for (const cursor of own) cursor.skip(ifNull, repetition);
    out.ascii("null");
  };
}

function valueWriterOf(field: Field, cursors: readonly LeafCursor[], style: RowStyle): FieldWriter {
  if (field.kind === "leaf") {
    const cursor = cursors[field.index]!;
    return (out, repetition) => cursor.write(out, repetition);
  }
  if (field.kind === "struct") {
    const keys = field.fields.map(({ name }, at) => JsonText.of(`${at === 0 ? "{" : ","}${JSON.stringify(name)}:`));
    const writers = field.fields.map((child) => fieldWriter(child, cursors, style));
    return (out, repetition) => {
      for (let at = 0; at < writers.length; at++) {
        out.copy(keys[at]!, 0, keys[at]!.length);
        writers[at]!(out, repetition);
      }
      out.byte(Byte.CloseObject);
    };
  }
  if (field.kind === "list" || !isWrittenAsObject(field, style))
    return entriesWriter(field, cursors, "[]", fieldWriter(field.element, cursors, style));
  const [writeKey, writeValue] = field.element.fields.map((child) => fieldWriter(child, cursors, style));
  return entriesWriter(field, cursors, "{}", (out, repetition) => {
    const start = out.length;
    writeKey!(out, repetition);
    if (out.bytes[start] !== Byte.Quote) {
      const key = out.text(start, out.length);
      out.length = start;
      out.utf8(JSON.stringify(key));
    }
    out.byte(Byte.Colon);
    writeValue!(out, repetition);
  });
}

/** A struct or a list cannot be an object's key. */
export function isWrittenAsObject(map: MapField, { mapsAsLists }: RowStyle): boolean {
  return map.element.fields[0]!.kind === "leaf" && !mapsAsLists.has(map);
}

function entriesWriter(
  field: List | MapField,
  cursors: readonly LeafCursor[],
  brackets: string,
  writeEntry: FieldWriter,
): FieldWriter {
  const own = leavesOf(field).map(({ index }) => cursors[index]!);
  const [first, ifEmpty, ifMore] = [own[0]!, field.definition, field.repetition + 1];
  return (out, repetition) => {
    out.byte(brackets.charCodeAt(0));
    if (first.definition === ifEmpty) for (const cursor of own) cursor.skip(ifEmpty, repetition);
    else {
      writeEntry(out, repetition);
      while (first.repetition === ifMore) {
        out.byte(Byte.Comma);
        writeEntry(out, ifMore);
      }
    }
    out.byte(brackets.charCodeAt(1));
  };
}
