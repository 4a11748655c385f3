// Finds the records of a JSON or NDJSON file, and gives each the values of its envelope.

import { batch, beginRecord, endRecord } from "./batch";
import { afterLineEnd, byteAt, isLineEnd } from "./bytes";
import { Byte } from "./codes";
import { extra, prependMember } from "./extra";
import { readRecordValue, readValue } from "./json";
import { lexer, skipPunctuation, skipSpace } from "./json-syntax";
import { ShapePlan } from "./plan";
import { endRow } from "./values";

/** For columns with `from_document`: the JSON text that every record reads them from, and its shape. */
let envelope: usize = 0;
let envelopeShape: ShapePlan | null = null;
/** The member that the envelope adds to `_extra`. The host stores it for the records that add nothing themselves. */
let envelopeExtra: usize = 0;
let envelopeExtraEnd: usize = 0;

/** Starts the JSON part of a new plan. */
export function setUpJson(allowsNonFinite: bool): void {
  lexer.allowsNonFinite = allowsNonFinite;
  envelopeShape = null;
  setEnvelopeExtra(0, 0);
}

/** The host may change the text between batches. */
export function setEnvelope(shape: ShapePlan, text: usize): void {
  envelopeShape = shape;
  envelope = text;
}

export function setEnvelopeExtra(start: usize, end: usize): void {
  envelopeExtra = start;
  envelopeExtraEnd = end;
}

/** Reads NDJSON records. */
export function readLines(shape: ShapePlan, maxRecords: i32): void {
  lexer.multiline = false;
  while (batch.records < maxRecords) {
    const end = skipSpace(readRecord(shape, skipSpace(batch.end)));
    if (!isLineEnd(end)) return;
    batch.line++;
    if (!endRecord(end, afterLineEnd(end))) return;
  }
}

/** Reads records from a JSON array, starting just after one of its elements. */
export function readElements(shape: ShapePlan, maxRecords: i32): void {
  lexer.multiline = true;
  while (batch.records < maxRecords) {
    const end = readRecord(shape, skipPunctuation(batch.end, Byte.Comma));
    if (end === 0 || !endRecord(end, end)) return;
  }
}

/** Reads records that follow one another, with any white space between them or none. */
export function readDocuments(shape: ShapePlan, maxRecords: i32): void {
  lexer.multiline = true;
  while (batch.records < maxRecords) {
    const end = readRecord(shape, skipSpace(batch.end));
    if (end === 0 || !endRecord(end, end)) return;
  }
}

function readRecord(shape: ShapePlan, start: usize): usize {
  if (byteAt(start) !== Byte.OpenObject || !beginRecord(start)) return 0;
  if (envelopeShape) {
    const line = batch.line;
    if (readValue(envelopeShape!, batch.tables, envelope, 0) === 0) return 0;
    batch.line = line;
    extra.free = extra.recordStart;
  }
  const end = readRecordValue(shape, start);
  if (extra.free !== extra.recordStart && envelopeExtraEnd !== envelopeExtra)
    prependMember(envelopeExtra, envelopeExtraEnd);
  return end !== 0 && endRow(batch.tables) ? end : 0;
}
