// Turns a text that is trimmed and not missing into its column's value: in the kernel if it can, and else in the host.

import { batch } from "./batch";
import { byteAt, isDigit, span } from "./bytes";
import { ColumnFlag, HostAnswer, Origin, ParserKind, Repair } from "./codes";
import { convertValue } from "./host";
import { addMemo, findMemo } from "./memo";
import { makePlain, plainEnd, plainRepairs, plainStart } from "./notation";
import { readDouble, readExact, UNPARSED } from "./numbers";
import { ColumnPlan } from "./plan";
import { changeCase, mayBeListed, passesTextRules, textKey } from "./rules";
import { readTime } from "./times";

/** Where `convertUnparsed` leaves its value. */
export const ANSWER = memory.data(8, 8);

/** Returns the value of a text that needs nothing more than to be stored, or `UNPARSED`. */
// @inline
export function parse(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  return column.flags & ColumnFlag.Cached ? recall(column, start, end, origin) : parsePlain(column, start, end, origin);
}

/** Reads a value in its plainest form, and applies every rule but the column's lists. */
function parsePlain(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  return column.origins & (1 << origin) ? parseAs(column.kind, column, start, end, origin) : UNPARSED;
}

/** `kind` is the column's, and the column must accept the origin. */
// @inline
export function parseAs(kind: ParserKind, column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  let value: i64;
  if (kind === ParserKind.Exact) value = readExact(column, column.scale, start, end, origin);
  else if (kind === ParserKind.Date || kind === ParserKind.Timestamp) value = readTime(column, start, end);
  else if (kind === ParserKind.Double) return readDouble(column, start, end, origin);
  else return kind === ParserKind.Text || passesTextRules(column, start, end) ? span(start, end) : UNPARSED;
  return value >= column.min && value <= column.max ? value : UNPARSED;
}

function recall(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  const memo = findMemo(changetype<usize>(column) + origin, start, end - start);
  if (!memo || memo.detail !== 0) return UNPARSED;
  return column.flags & ColumnFlag.Textual ? span(start, end) : memo.answer;
}

/** Stores at `ANSWER` a value that `parse` has left. Returns its repairs and any filter, or `HostAnswer.Defer`. */
export function convertUnparsed(column: ColumnPlan, start: usize, end: usize, origin: Origin): i32 {
  const cased: usize =
    column.flags & ColumnFlag.Cased && column.origins & (1 << origin) ? changeCase(column, start, end) : 0;
  const from = cased === 0 ? start : cased;
  const to = from + (end - start);
  let bits: i32 = HostAnswer.Defer;
  // A text in another case has not been tried yet.
  if (!(column.flags & ColumnFlag.Cached)) bits = convertItself(column, from, to, origin, cased !== 0);
  if (bits === HostAnswer.Defer) bits = convertWithCache(column, from, to, origin);
  return cased === 0 ? bits : bits | Repair.Case;
}

/** Returns `HostAnswer.Defer` for a value that only the host can convert. */
function convertItself(column: ColumnPlan, start: usize, end: usize, origin: Origin, mayBePlain: bool): i32 {
  const kind = column.kind;
  let value = mayBePlain ? parsePlain(column, start, end, origin) : UNPARSED;
  let repairs = 0;
  const isNumber = kind === ParserKind.Exact || kind === ParserKind.Double;
  if (value === UNPARSED && isNumber && origin <= Origin.JsonString && makePlain(column, start, end)) {
    value = parsePlain(column, plainStart, plainEnd, origin);
    repairs = plainRepairs;
  }
  // A list may name a value by its text, too.
  const isListed =
    column.listed !== 0 &&
    (mayBeListed(column, textKey(start, end)) || (kind !== ParserKind.RuledText && mayBeListed(column, value)));
  store<i64>(ANSWER, value);
  return value === UNPARSED || isListed ? HostAnswer.Defer : repairs | column.unlisted;
}

function convertWithCache(column: ColumnPlan, start: usize, end: usize, origin: Origin): i32 {
  const owner = changetype<usize>(column) + origin;
  const kind = column.kind;
  // A double that does not end in a digit is NaN or infinite, and those have few spellings.
  const cacheable =
    (column.flags & ColumnFlag.Cached) !== 0 ||
    kind === ParserKind.RuledText ||
    (kind === ParserKind.Double && !isDigit(byteAt(end - 1)));
  const memo = cacheable ? findMemo(owner, start, end - start) : null;
  if (memo) {
    store<i64>(ANSWER, column.flags & ColumnFlag.Textual ? span(start, end) : memo.answer);
    return noteDelete(memo.detail);
  }
  const own = column.listed === 0 ? HostAnswer.Defer : convertItself(column, start, end, origin, true);
  if (own !== HostAnswer.Defer) {
    if (column.unlistedMemosLeft > 0) {
      column.unlistedMemosLeft--;
      addMemo(owner, start, end - start, load<i64>(ANSWER), own);
    }
    return own;
  }
  store<i64>(ANSWER, span(start, end));
  const bits = convertValue(column.id, start, end, origin, ANSWER);
  if (bits === HostAnswer.Defer) return bits;
  // Text whose case has changed is in the arena, which the next batch reuses, so it cannot be cached.
  if (cacheable && !(bits & Repair.Case) && column.memosLeft > 0) {
    column.memosLeft--;
    addMemo(owner, start, end - start, load<i64>(ANSWER), bits);
  }
  return noteDelete(bits);
}

/** Notes whether the host's answer marks the record as a delete, and returns its other bits. */
function noteDelete(bits: i32): i32 {
  if (bits & HostAnswer.MarksDelete) batch.isDelete = true;
  return bits & ~HostAnswer.MarksDelete;
}
