// Builds each record's `_extra` under `unknown_fields: keep`, as formats/json/unread.ts and formats/csv/cells.ts do.
//
// Text is only ever added at `extra.free`. A caller notes that position before an object or an array, which is opened
// by its first member. It may also return to a noted position, to take back a member that turned out to be empty.

import { byteAt, copyBytes, findSpecial, NULL, span } from "./bytes";
import { Byte } from "./codes";
import { StagingArea } from "./plan";

const EXTRA_BYTES: usize = 1 << 20;

@unmanaged
class Extra {
  /** It is 0 unless unknown fields are kept. */
  staged: StagingArea = 0;
  buffer: usize = 0;
  recordStart: usize = 0;
  free: usize = 0;
  /** Whether something could not be written, so that the record must be deferred. */
  hasFailed: bool = false;
}

export const extra = changetype<Extra>(memory.data(offsetof<Extra>()));

export function keepUnknownFields(staged: StagingArea): void {
  extra.staged = staged;
  extra.buffer = heap.alloc(EXTRA_BYTES + 64);
}

export function clearExtra(): void {
  extra.recordStart = extra.free = extra.buffer;
  extra.hasFailed = false;
}

/** Stages what was written for the record, which is an object or nothing. Returns false to defer the record. */
export function stageExtra(row: i32, capacity: i32): bool {
  const isNull = extra.free === extra.recordStart;
  store<i64>(extra.staged + 8 * row, isNull ? 0 : span(extra.recordStart, extra.free));
  store<bool>(extra.staged + 8 * capacity + row, isNull);
  extra.recordStart = extra.free;
  return !extra.hasFailed;
}

/** Starts a member of the object or array that begins at `container`, with a comma or else the `opening` bracket. */
export function beginMember(container: usize, opening: i32): void {
  putByte(extra.free === container ? opening : Byte.Comma);
}

/** `start` to `end` is the key, with its quotes. */
export function putKey(object: usize, start: usize, end: usize): void {
  beginMember(object, Byte.OpenObject);
  putBytes(start, end);
  putByte(Byte.Colon);
}

export function endObject(object: usize): void {
  if (extra.free !== object) putByte(Byte.CloseObject);
}

/** Makes these bytes the first member of the record's object. */
export function prependMember(start: usize, end: usize): void {
  const object = extra.recordStart;
  const size = extra.free - object;
  const length = end - start;
  if (grow(length + 1) === 0) return;
  memory.copy(object + length + 1, object, size);
  memory.copy(object + 1, start, length);
  store<u8>(object + length + 1, Byte.Comma);
}

export function putNull(): void {
  const to = grow(4);
  if (to !== 0) store<i32>(to, NULL);
}

/** Writes a text as `JSON.stringify` does. */
export function putString(start: usize, end: usize): void {
  putByte(Byte.Quote);
  for (let at = start; at < end; ) {
    const stop = min(findSpecial(at, Byte.Quote, Byte.Backslash), end);
    putBytes(at, stop);
    if (stop === end) break;
    putByte(Byte.Backslash);
    putByte(escapeLetter(byteAt(stop)));
    at = stop + 1;
  }
  putByte(Byte.Quote);
}

export function putBytes(start: usize, end: usize): void {
  const to = grow(end - start);
  if (to !== 0) copyBytes(to, start, end - start);
}

export function putByte(byte: i32): void {
  const to = grow(1);
  if (to !== 0) store<u8>(to, byte);
}

/** Returns the address of the added room, or 0 if there is none. */
function grow(length: usize): usize {
  const start = extra.free;
  if (start + length > extra.buffer + EXTRA_BYTES) {
    extra.hasFailed = true;
    return 0;
  }
  extra.free = start + length;
  return start;
}

/** The rarer control characters defer the record. */
function escapeLetter(byte: i32): i32 {
  if (byte === Byte.Lf) return Byte.N;
  if (byte === Byte.Cr) return Byte.R;
  if (byte === Byte.Tab) return Byte.T;
  if (byte < Byte.Space) extra.hasFailed = true;
  return byte;
}
