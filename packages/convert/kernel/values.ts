// Trims, converts and stages one value, as the TypeScript readers do. Returning false defers the record.

import { batch, fill, fillMissing, fillNull, logRepairs } from "./batch";
import { byteAt, isBlank, sameBytes } from "./bytes";
import { HostAnswer, Byte, ColumnFlag, ParserKind, Origin, Repair } from "./codes";
import { convertValue } from "./host";
import { addMemo, findMemo } from "./memo";
import { readDouble, readExact, UNPARSED } from "./numbers";
import { ColumnPlan, TablePlan } from "./plan";
import { readTime } from "./times";

const answer = memory.data(8, 8);

/** A text is staged as its start and end addresses. */
function span(start: usize, end: usize): i64 {
  return i64(start) | (i64(end) << 32);
}

export function stageValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const isPlain = end - start > column.maxNullLength && min(byteAt(start), byteAt(end - 1)) > Byte.Space;
  if (!isPlain) return stageAnyValue(column, start, end, origin);
  const value =
    column.kind === ParserKind.Text && origin <= Origin.JsonString
      ? span(start, end)
      : parse(column, start, end, origin);
  return value === UNPARSED ? stageFromHost(column, start, end, origin) : fill(column, value, false);
}

function stageFromHost(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const repairs = convertInHost(column, start, end, origin);
  return (
    repairs !== HostAnswer.Defer && fill(column, load<i64>(answer), false) && logRepairs(column, repairs, start, end)
  );
}

/** Stages a value that may be missing, or may have spaces around it. */
function stageAnyValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const flags = column.flags;
  let from = start;
  let to = end;
  if (flags & (origin === Origin.Cell ? ColumnFlag.TrimsCells : ColumnFlag.TrimsQuoted)) {
    while (from < to && isBlank(byteAt(from))) from++;
    while (to > from && isBlank(byteAt(to - 1))) to--;
  }
  let repairs = to - from < end - start ? Repair.Trim : 0;
  if (to - from <= column.maxNullLength && meansMissing(column, from, to, origin)) {
    // Another of the column's source fields may still have a value.
    if (flags & ColumnFlag.Aliased) return true;
    if (!fillNull(column)) return false;
  } else {
    let value = parse(column, from, to, origin);
    if (value === UNPARSED) {
      const hostRepairs = convertInHost(column, from, to, origin);
      if (hostRepairs === HostAnswer.Defer) return false;
      value = load<i64>(answer);
      repairs |= hostRepairs;
    }
    if (!fill(column, value, false)) return false;
  }
  return repairs === 0 || logRepairs(column, repairs, start, end);
}

/** Completes a table's latest row with the captured columns, and with nulls for the missing ones. */
export function endRow(table: TablePlan): bool {
  if (table.filled === table.fieldCount) return true;
  for (let column = table.columns; column; column = column!.nextColumn) {
    const text = column.captured;
    if (text && !stageValue(column, text.start, text.end, Origin.Cell)) return false;
  }
  return table.filled === table.fieldCount || fillMissing(table);
}

function meansMissing(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  if (start === end)
    return (
      (column.flags & (origin === Origin.JsonString ? ColumnFlag.EmptyStringIsNull : ColumnFlag.EmptyCellIsNull)) !== 0
    );
  for (let text = column.nulls; text; text = text!.nextText) {
    if (text.end - text.start === end - start && sameBytes(text.start, start, end - start)) return true;
  }
  return false;
}

function parse(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  const kind = column.kind;
  const isText = origin <= Origin.JsonString;
  if (kind === ParserKind.Text) return isText || column.flags & ColumnFlag.Json ? span(start, end) : UNPARSED;
  if (kind === ParserKind.Host || origin > Origin.JsonNumber) return UNPARSED;
  if (kind === ParserKind.Double) return readDouble(column, start, end, origin);
  const value =
    kind === ParserKind.Exact
      ? readExact(column, start, end, origin)
      : isText
        ? readTime(column, start, end)
        : UNPARSED;
  return value >= column.min && value <= column.max ? value : UNPARSED;
}

/** Has the host's converter parse a value. Stores the result at `answer`, and returns the repairs. */
function convertInHost(column: ColumnPlan, start: usize, end: usize, origin: Origin): i32 {
  const owner = changetype<usize>(column) + origin;
  const cacheable = column.kind === ParserKind.Host;
  const memo = cacheable ? findMemo(owner, start, end - start) : null;
  if (memo) {
    store<i64>(answer, column.flags & ColumnFlag.Textual ? span(start, end) : memo.answer);
    return noteDelete(memo.detail);
  }
  store<i64>(answer, span(start, end));
  const bits = convertValue(column.id, start, end, origin, answer);
  if (bits === HostAnswer.Defer) return bits;
  const repairs = noteDelete(bits);
  // Repaired text is in the arena, which the next batch reuses, so it cannot be cached.
  const outlivesBatch = repairs === 0 || !(column.flags & ColumnFlag.Textual);
  if (cacheable && outlivesBatch && column.memosLeft > 0) {
    column.memosLeft--;
    addMemo(owner, start, end - start, load<i64>(answer), bits);
  }
  return repairs;
}

/** Notes whether the host's answer marks the record as a delete, and returns the repairs that are its other bits. */
function noteDelete(bits: i32): i32 {
  if (bits & HostAnswer.MarksDelete) batch.isDelete = true;
  return bits & ~HostAnswer.MarksDelete;
}
