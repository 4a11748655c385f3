import { jsonParser, type Token } from "stream-json/core/parser.js";
import { ValueStats } from "../values/value-stats.ts";
import { type FieldStats, MAX_TUPLE_LENGTH } from "./field-stats.ts";

/** An object or an array that has started and not yet ended. */
interface OpenContainer {
  /** Null when its content is not tracked. */
  readonly field: FieldStats | null;
  readonly isArray: boolean;
  /** It is the array of records, an object on the path to that array, or any other value. */
  readonly role: "records" | "wrapper" | "value";
  key: string;
  length: number;
}

/** The string that stands in for a bare `NaN`, which the parser would refuse. */
export const BARE_NAN = "\0NaN";

const PARSER_OPTIONS = { streamValues: false, jsonStreaming: true, maxDepth: 1000, maxPackedLength: 64_000_000 };

/** Adds JSON text to a field's statistics token by token, so that no value is ever built in memory. */
export class JsonScanner {
  /** How many top-level values have ended. */
  documentCount = 0;
  readonly #tokenise = jsonParser(PARSER_OPTIONS) as (text: string) => { values?: Token[] };
  readonly #stack: OpenContainer[] = [];
  readonly #target: FieldStats;
  readonly #recordsPath: readonly string[] | null;

  /** `target` receives the elements of the array at `recordsPath` or, if that is null, each top-level value. */
  constructor(target: FieldStats, recordsPath: readonly string[] | null) {
    this.#target = target;
    this.#recordsPath = recordsPath;
  }

  get isBetweenDocuments(): boolean {
    return this.#stack.length === 0;
  }

  /** Throws if the text is not JSON. */
  push(text: string): void {
    for (const token of this.#tokenise(text).values ?? []) {
      const parent = this.#stack.at(-1);
      if (token.name === "keyValue") parent!.key = token.value;
      else if (token.name === "endObject" || token.name === "endArray") {
        const { field, isArray, length } = this.#stack.pop()!;
        if (field && isArray) field.maxArrayLength = Math.max(field.maxArrayLength, length);
      } else this.#addValue(token, parent);
      if (this.isBetweenDocuments) this.documentCount++;
    }
  }

  #addValue(token: Token, parent: OpenContainer | undefined): void {
    const field = this.#fieldWithin(parent);
    const index = parent ? parent.length++ : 0;
    if (token.name === "startObject" || token.name === "startArray") {
      const isArray = token.name === "startArray";
      this.#stack.push({ field, isArray, role: this.#roleWithin(parent, isArray), key: "", length: 0 });
      if (field) field[isArray ? "arrayCount" : "objectCount"]++;
    }
    if (field === null) return;
    field.count++;
    if (token.name === "stringValue") {
      field.scalars.hasBareNaN ||= token.value === BARE_NAN;
      field.scalars.hasQuotedNaN ||= token.value === "NaN";
      field.scalars.addText(token.value === BARE_NAN ? "NaN" : token.value, "string");
    } else if (token.name === "trueValue" || token.name === "falseValue") field.scalars.jsonBooleans++;
    else if (token.name === "numberValue") {
      field.scalars.addNumber(token.value);
      if (parent?.isArray && parent.field && index < MAX_TUPLE_LENGTH) {
        (parent.field.numbersByIndex[index] ??= new ValueStats()).addNumber(token.value);
      }
    }
  }

  #fieldWithin(parent: OpenContainer | undefined): FieldStats | null {
    if (parent === undefined) return this.#recordsPath === null ? this.#target : null;
    if (parent.role === "records") return this.#target;
    return (parent.isArray ? parent.field?.trackElement() : parent.field?.trackKey(parent.key)) ?? null;
  }

  #roleWithin(parent: OpenContainer | undefined, isArray: boolean): OpenContainer["role"] {
    const path = this.#recordsPath;
    const depth = this.#stack.length;
    if (path === null || (parent && (parent.role !== "wrapper" || parent.key !== path[depth - 1]))) return "value";
    if (depth === path.length) return isArray ? "records" : "value";
    return isArray ? "value" : "wrapper";
  }
}
