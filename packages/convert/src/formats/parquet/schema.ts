// Turns a file's schema into the values, structs, lists and maps that it stands for, old ways of writing them included.
import type { SchemaElement } from "hyparquet";
import type { Limits } from "#contract";
import { limitExceeded } from "../../errors.ts";
import { damaged, tooLarge } from "./refusals.ts";
import { type ValueType, valueTypeOf } from "./value-types.ts";

/** A level must fit in a byte. */
const MAX_DEPTH = 250;
/** Every row repeats the names. */
const MAX_NAME_LENGTH = 1000;

export type Field = Leaf | Struct | List | MapField;

interface Levels {
  readonly name: string;
  readonly isOptional: boolean;
  /** The definition level from which it is not null. A list or a map has entries from the next. */
  readonly definition: number;
  /** How many lists and maps are around it. */
  readonly repetition: number;
}

export interface Leaf extends Levels {
  readonly kind: "leaf";
  /** Its place among a row group's chunks. */
  readonly index: number;
  readonly element: SchemaElement;
  readonly type: ValueType;
}

export interface Struct extends Levels {
  readonly kind: "struct";
  readonly fields: readonly Field[];
}

export interface List extends Levels {
  readonly kind: "list";
  readonly element: Field;
}

/** An entry's two fields are named `key` and `value`, whatever the file calls them. */
export interface MapField extends Levels {
  readonly kind: "map";
  readonly element: Struct;
}

interface SchemaNode {
  readonly element: SchemaElement;
  readonly children: readonly SchemaNode[];
  readonly index: number;
  /** Whether it is part of a `VARIANT`, whose bytes are never text. */
  readonly isInVariant: boolean;
}

export function parseSchema(schema: readonly SchemaElement[], limits: Limits): Struct {
  let [next, leaves] = [0, 0];
  function readNode(depth: number, isInVariant: boolean): SchemaNode {
    const element = schema[next++];
    if (element?.name === undefined) throw damaged("its schema is not complete");
    if (depth > MAX_DEPTH) throw tooLarge("The Parquet file's schema is over 250 levels deep.", "Ask for it flatter.");
    if (element.name.length > MAX_NAME_LENGTH)
      throw tooLarge("A name in the Parquet file's schema is over 1,000 characters long.", "Ask for a shorter one.");
    const children: SchemaNode[] = [];
    while (children.length < (element.num_children ?? 0))
      children.push(readNode(depth + 1, isInVariant || element.logical_type?.type === "VARIANT"));
    if (depth > 0 && children.length === 0 && ++leaves > limits.fields)
      throw limitExceeded("The Parquet file has too many columns", "fields", limits.fields);
    return { element, children, index: leaves - 1, isInVariant };
  }
  const fields = readNode(0, false).children.map((child) => toField(child, 0, 0));
  if (next < schema.length) throw damaged("its schema has fields that belong nowhere");
  return { kind: "struct", name: "", isOptional: false, definition: 0, repetition: 0, fields };
}

export function leavesOf(field: Field): Leaf[] {
  if (field.kind === "leaf") return [field];
  return field.kind === "struct" ? field.fields.flatMap(leavesOf) : leavesOf(field.element);
}

/** `definition` and `repetition` are the levels of its parent. */
function toField(node: SchemaNode, definition: number, repetition: number): Field {
  const { name, repetition_type: presence } = node.element;
  if (!presence) throw damaged("its schema does not say whether a field is required");
  const isOptional = presence === "OPTIONAL";
  const levels = { name, isOptional, definition: definition + Number(isOptional), repetition };
  if (presence !== "REPEATED") return toValue(node, levels);
  return { ...levels, kind: "list", element: toValue(node, levelsOfEntry(levels)) };
}

/** What one occurrence of a node is, whether the node is repeated or not. */
function toValue(node: SchemaNode, levels: Levels): Field {
  const { element, children, index } = node;
  if (children.length === 0)
    return { ...levels, kind: "leaf", index, element, type: valueTypeOf(element, node.isInVariant) };
  const annotation = element.logical_type?.type ?? element.converted_type;
  const repeated = children.length === 1 && isRepeated(children[0]!) ? children[0]! : null;
  if (!repeated || !["LIST", "MAP", "MAP_KEY_VALUE"].includes(annotation ?? "")) {
    const fields = children.map((child) => toField(child, levels.definition, levels.repetition));
    return { ...levels, kind: "struct", fields };
  }
  const entry = levelsOfEntry(levels);
  const inside = (child: SchemaNode): Field => toField(child, entry.definition, entry.repetition);
  if (annotation !== "LIST" && repeated.children.length === 2) {
    const fields = repeated.children.map((child, at) => ({ ...inside(child), name: at === 0 ? "key" : "value" }));
    return { ...levels, kind: "map", element: { ...entry, kind: "struct", fields } };
  }
  // The format's rules for telling an old list of two levels from one of three.
  const isElement =
    repeated.children.length !== 1 ||
    isRepeated(repeated.children[0]!) ||
    ["array", `${element.name}_tuple`].includes(repeated.element.name);
  return { ...levels, kind: "list", element: isElement ? toValue(repeated, entry) : inside(repeated.children[0]!) };
}

function levelsOfEntry({ name, definition, repetition }: Levels): Levels {
  return { name, isOptional: false, definition: definition + 1, repetition: repetition + 1 };
}

function isRepeated({ element }: SchemaNode): boolean {
  return element.repetition_type === "REPEATED";
}
