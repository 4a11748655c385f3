// The ways in which a file of JSON documents goes wrong as a whole.
import { FileError, type FileErrorFacts } from "../../errors.ts";
import { type JsonSyntaxError, MAYBE_NON_FINITE } from "./lexer.ts";

export const MAYBE_STREAM = "If documents follow one another, set json.stream: true.";
const MAYBE_NDJSON = "If each line is a record, set format: ndjson.";
const MAYBE_UTF16 = { detail: "It holds a zero byte, as UTF-16 does: set encoding.", option: "encoding" } as const;

function badJson(summary: string, line: number, facts?: FileErrorFacts): FileError {
  return new FileError("bad_json", summary, { line, ...facts });
}

export function notJson({ at, expected, isNonFinite }: JsonSyntaxError, bytes: Buffer, line: number): FileError {
  const summary = `Line ${line} is not JSON: expected ${expected}.`;
  if (isNonFinite) return badJson(summary, line, { detail: MAYBE_NON_FINITE, option: "json.non_finite" });
  return badJson(summary, line, bytes[at] === 0 ? MAYBE_UTF16 : {});
}

export function cutShort(line: number): FileError {
  return badJson(`The JSON ends too soon, at line ${line}: the file was probably cut short.`, line);
}

export function textAfterJson(line: number): FileError {
  return badJson(`Line ${line} has text after the end of the JSON.`, line);
}

export function secondDocument(line: number, mayBeNdjson: boolean): FileError {
  const advice: FileErrorFacts = mayBeNdjson
    ? { detail: `${MAYBE_NDJSON} ${MAYBE_STREAM}`, option: "format" }
    : { detail: MAYBE_STREAM, option: "json.stream" };
  return badJson(`A second JSON document starts at line ${line}.`, line, advice);
}

export function recordsNotFound(path: readonly string[], line: number, detail = MAYBE_NDJSON): FileError {
  const field = path.join(".");
  const summary = `The document has no array at json.records, which is ${field}.`;
  return badJson(summary, line, { detail, field, option: "json.records" });
}

export function recordsAreNoArray(path: readonly string[], line: number): FileError {
  return recordsNotFound(path, line, "It has another kind of value there, as the reply to a failed request may.");
}

export function recordsComeTwice(path: readonly string[], line: number): FileError {
  return badJson(`The key at json.records comes a second time at line ${line}.`, line, { field: path.join(".") });
}

export function arrayOfPages(line: number): FileError {
  const summary = "The document is an array whose first element has records of its own, at json.records.";
  const detail = "Deliver the elements one after another, without the array around them, under json.stream: true.";
  return badJson(summary, line, { detail });
}
