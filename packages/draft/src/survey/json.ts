// Surveys JSON and NDJSON samples, and finds the array of records inside a wrapper such as `{ "data": [...] }`.
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { DraftError, readText, type Sample } from "../sample.ts";
import { ValueStats } from "../values/value-stats.ts";
import { FieldStats, MAX_TUPLE_LENGTH } from "./field-stats.ts";

export interface JsonSample {
  readonly sample: Sample;
  readonly shape: "lines" | "array" | "object";
}

/** The path of the array of records in a document, and the wrapper's other fields, which are not loaded. */
export interface JsonWrapper {
  readonly keys: readonly string[];
  readonly otherFields: readonly string[];
}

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

const PARSER_OPTIONS = { streamValues: false, jsonStreaming: true, maxDepth: 1000, maxPackedLength: 64_000_000 };
const MAX_BOUNDING_BOX_LENGTH = 6;
const TRUNCATED = "ends inside a value, so the file was probably cut short";
const RECORDS_KEY = /^(?:data|records|results?|features|rows|values?|hits|entries|observations|docs)$/i;
const ID_KEY = /^(?!request|trace|batch|export|correlation|query|job|next)(?:.*[_-])?(?:id|no|number)$|[a-z]I[dD]$/;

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
    if (token.name === "stringValue") field.scalars.addText(token.value, "string");
    else if (token.name === "trueValue" || token.name === "falseValue") field.scalars.jsonBooleans++;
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

export async function surveyJson(
  { sample, shape }: JsonSample,
  encoding: string,
  record: FieldStats,
  wrapper: JsonWrapper | null,
): Promise<void> {
  const scanner = new JsonScanner(record, shape === "array" ? [] : shape === "object" && wrapper ? wrapper.keys : null);
  let line = 1;
  const invalid = (cause: string): DraftError => {
    const inLines = "is not one JSON value. Draft from a copy without it, and set max_bad to quarantine such lines.";
    const inDocument = `${cause}. Fix the file, because no contract can read past that.`;
    return new DraftError(sample, `Line ${line} ${shape === "lines" ? inLines : inDocument}`);
  };
  for await (const text of readText(sample, encoding)) {
    // The parser does not report positions, so feed it one line at a time.
    for (const piece of text.split(/(?<=\n)/)) {
      try {
        scanner.push(piece);
      } catch (error) {
        if (!(error instanceof RangeError)) throw invalid("is not JSON, which has no comments, NaN or trailing commas");
        throw new DraftError(sample, `Line ${line} has a value that is over 64 MB long or nested over 1,000 deep.`);
      }
      if (!piece.endsWith("\n")) continue;
      if (shape === "lines" && !scanner.isBetweenDocuments) throw invalid(TRUNCATED);
      line++;
    }
  }
  if (!scanner.isBetweenDocuments) throw invalid(TRUNCATED);
}

/** Returns null if each document is itself a record: it has its own id, or several arrays that all hold data. */
export async function findWrapper(documents: readonly JsonSample[], encoding: string): Promise<JsonWrapper | null> {
  const root = new FieldStats();
  for (const document of documents) await surveyJson(document, encoding, root, null);
  const arrays = [...findArrays(root, [])];
  const ofObjects = arrays.filter(({ field }) => field.element?.objectCount);
  const [first, second] = ofObjects.length > 0 ? ofObjects : arrays.filter(({ field }) => field.element === null);
  const wellNamed = ofObjects.filter(({ keys }) => RECORDS_KEY.test(keys.at(-1)!));
  const hasOwnId = root.children.keys().some((key) => ID_KEY.test(key));
  const chosen = wellNamed.length === 1 ? wellNamed[0] : second || hasOwnId ? undefined : first;
  if (chosen === undefined || chosen.field.arrayCount < root.objectCount) return null;
  // The real data may be in longer arrays of scalars, which the chosen array of objects only describes.
  const maxElements = Math.max(MAX_BOUNDING_BOX_LENGTH * root.objectCount, chosen.field.element?.count ?? 0);
  if (wellNamed.length !== 1 && arrays.some(({ field }) => (field.element?.count ?? 0) > maxElements)) return null;
  if (ofObjects.length === 0 && !RECORDS_KEY.test(chosen.keys.at(-1)!)) return null;

  const otherFields: string[] = [];
  let parent = root;
  for (const [depth, key] of chosen.keys.entries()) {
    const siblings = parent.children.keys().filter((sibling) => sibling !== key);
    otherFields.push(...siblings.map((sibling) => [...chosen.keys.slice(0, depth), sibling].join(".")));
    parent = parent.children.get(key)!;
  }
  return { keys: chosen.keys, otherFields };
}

function* findArrays(parent: FieldStats, path: readonly string[]): Generator<{ keys: string[]; field: FieldStats }> {
  for (const [key, field] of parent.children) {
    if (field.arrayCount > 0) yield { keys: [...path, key], field };
    else yield* findArrays(field, [...path, key]);
  }
}
