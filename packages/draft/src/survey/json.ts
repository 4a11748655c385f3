// Surveys JSON and NDJSON samples, and finds the array of records inside a wrapper such as `{ "data": [...] }`.
import { DraftError, readText, type Sample } from "../sample.ts";
import { FieldStats } from "./field-stats.ts";
import { BARE_NAN, JsonScanner } from "./json-scanner.ts";

export interface JsonSample {
  readonly sample: Sample;
  readonly shape: "lines" | "array" | "object";
}

/** The contract's `json` keys of these names. */
export type JsonDialect = { readonly stream?: true; readonly non_finite?: true };

export interface JsonOptions {
  readonly encoding: string;
  readonly json: JsonDialect;
}

/** The path of the array of records in a document, and the wrapper's other fields, which are not loaded. */
export interface JsonWrapper {
  readonly keys: readonly string[];
  readonly otherFields: readonly string[];
  /** Those of them that are arrays of objects, and so may be records too. */
  readonly otherArrays: readonly string[];
}

const MAX_BOUNDING_BOX_LENGTH = 6;
/** A string, a bare word for a number that is not finite, or the start of either at the end of the text. */
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\[^][^"\\]*)*"|(NaN|-?Infinity)|("[^]*|-?[NI][a-z]*$|-$)/g;
const TRUNCATED = "ends inside a value, so the file was probably cut short";
const RECORDS_KEY = /^(?:data|records|results?|features|rows|values?|hits|entries|observations|docs)$/i;
const ID_KEY = /^(?!request|trace|batch|export|correlation|query|job|next)(?:.*[_-])?(?:id|no|number)$|[a-z]I[dD]$/;

/** The samples can be read only with one more of the contract's `json` keys, so the survey must start again. */
export class JsonDialectError extends Error {
  constructor(readonly key: keyof JsonDialect) {
    super(`The samples need json.${key}.`);
  }
}

export async function surveyJson(
  { sample, shape }: JsonSample,
  { encoding, json }: JsonOptions,
  record: FieldStats,
  wrapper: JsonWrapper | null,
): Promise<void> {
  const scanner = new JsonScanner(record, shape === "array" ? [] : shape === "object" && wrapper ? wrapper.keys : null);
  let [line, documentsAbove, previous] = [1, 0, ""];
  const invalid = (cause: string): DraftError => {
    const inLines = "is not one JSON value. Draft from a copy without it, and set max_bad to quarantine such lines.";
    const inDocument = `${cause}. Fix the file, because no contract can read past that.`;
    return new DraftError(sample, `Line ${line} ${shape === "lines" ? inLines : inDocument}`);
  };
  const texts = readText(sample, encoding);
  for await (const text of json.non_finite ? quoteNonFinite(texts) : texts) {
    // The parser does not report positions, so feed it one line at a time.
    for (const piece of splitAfterLines(text)) {
      try {
        scanner.push(piece);
      } catch (error) {
        if (error instanceof RangeError) {
          throw new DraftError(sample, `Line ${line} has a value that is over 64 MB long or nested over 1,000 deep.`);
        }
        if (!json.non_finite && /Na|Inf|[NI]n?$/.test(previous + piece)) throw new JsonDialectError("non_finite");
        throw invalid("is not JSON, which has no comments, single quotes or trailing commas");
      }
      previous = piece;
      if (!json.stream && scanner.documentCount > documentsAbove + 1) throw new JsonDialectError("stream");
      if (!piece.endsWith("\n")) continue;
      if (shape === "lines" && !scanner.isBetweenDocuments) throw invalid(TRUNCATED);
      if (shape === "lines") documentsAbove = scanner.documentCount;
      line++;
    }
  }
  if (!scanner.isBetweenDocuments) throw invalid(TRUNCATED);
}

function splitAfterLines(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf("\n", start) + 1 || text.length;
    pieces.push(text.slice(start, end));
  }
  return pieces;
}

/** Puts bare `NaN` and `Infinity` in quotes, since `json.non_finite` reads them like those texts. */
async function* quoteNonFinite(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const text of texts) {
    const whole = unfinished + text;
    unfinished = "";
    yield whole.replace(STRING_OR_NON_FINITE, (token, bare?: string, cut?: string) => {
      if (cut === undefined) return bare === undefined ? token : JSON.stringify(bare === "NaN" ? BARE_NAN : bare);
      unfinished = cut;
      return "";
    });
  }
  yield unfinished;
}

/** Returns null if each document is itself a record: it has its own id, or several arrays that all hold data. */
export async function findWrapper(documents: readonly JsonSample[], options: JsonOptions): Promise<JsonWrapper | null> {
  const root = new FieldStats();
  for (const document of documents) await surveyJson(document, options, root, null);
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
  const otherArrays = ofObjects.filter((array) => array !== chosen).map(({ keys }) => keys.join("."));
  return { keys: chosen.keys, otherFields, otherArrays };
}

function* findArrays(parent: FieldStats, path: readonly string[]): Generator<{ keys: string[]; field: FieldStats }> {
  for (const [key, field] of parent.children) {
    if (field.arrayCount > 0) yield { keys: [...path, key], field };
    else yield* findArrays(field, [...path, key]);
  }
}
