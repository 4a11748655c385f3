// Trims, converts and stages one value, as the TypeScript readers do. Returning false defers the record.

import { batch, fill, fillMissing, fillNull, logRepairs } from "./batch";
import { byteAt, findBefore, isBlank, isDigit, sameBytes } from "./bytes";
import { HostAnswer, Byte, ColumnFlag, ParserKind, Origin, Repair } from "./codes";
import { convertValue } from "./host";
import { addMemo, findMemo } from "./memo";
import { makePlain, plainEnd, plainRepairs, plainStart } from "./notation";
import { readDouble, readExact, UNPARSED } from "./numbers";
import { ColumnPlan, PROBING, TablePlan } from "./plan";
import { readTime } from "./times";

const answer = memory.data(8, 8);

/** A text is staged as its start and end addresses. */
export function span(start: usize, end: usize): i64 {
  return i64(start) | (i64(end) << 32);
}

export function stageValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  return stageCommonValue(column, start, end, origin);
}

/** The same as `stageValue`, for the innermost loops. Its code is copied into each caller. */
// @inline
export function stageCommonValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const isPlain = end - start > column.maxSpecialLength && min(byteAt(start), byteAt(end - 1)) > Byte.Space;
  if (!isPlain) return stageAnyValue(column, start, end, origin);
  const value =
    column.kind === ParserKind.Text && origin <= Origin.JsonString
      ? span(start, end)
      : parse(column, start, end, origin);
  return value === UNPARSED ? stageUnparsed(column, start, end, origin) : fill(column, value, false);
}

function stageUnparsed(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const repairs = convertUnparsed(column, start, end, origin);
  return (
    repairs !== HostAnswer.Defer && fill(column, load<i64>(answer), false) && logRepairs(column, repairs, start, end)
  );
}

/** Stages a value that may be missing, or may have spaces or a spreadsheet's formula around it. */
function stageAnyValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const flags = column.flags;
  let from = start;
  let to = end;
  if (flags & (origin === Origin.Cell ? ColumnFlag.TrimsCells : ColumnFlag.TrimsQuoted)) {
    while (from < to && isBlank(byteAt(from))) from++;
    while (to > from && isBlank(byteAt(to - 1))) to--;
  }
  let repairs = to - from < end - start ? Repair.Trim : 0;
  if (
    flags & ColumnFlag.ExcelText &&
    to - from > 2 &&
    byteAt(from) === Byte.Equals &&
    byteAt(from + 1) === Byte.Quote
  ) {
    from += 2;
    to--;
    if (findBefore(from, to + 1, Byte.Quote) !== to || isBlank(byteAt(from)) || isBlank(byteAt(to - 1))) return false;
    repairs |= Repair.ExcelText;
  }
  if (to - from <= column.maxSpecialLength && meansMissing(column, from, to, origin)) {
    // Another of the column's source fields may still have a value.
    if (flags & ColumnFlag.Aliased) return true;
    if (!fillNull(column)) return false;
  } else {
    let value = parse(column, from, to, origin);
    if (value === UNPARSED) {
      const moreRepairs = convertUnparsed(column, from, to, origin);
      if (moreRepairs === HostAnswer.Defer) return false;
      value = load<i64>(answer);
      repairs |= moreRepairs;
    }
    if (!fill(column, value, false)) return false;
  }
  return repairs === 0 || logRepairs(column, repairs, start, end);
}

/** Completes a table's latest row with the captured columns, and with nulls for the missing ones. */
export function endRow(table: TablePlan): bool {
  if (table.filled === table.fieldCount || table.serial & PROBING) return true;
  for (let column = table.columns; column; column = column!.nextColumn) {
    const text = column.captured;
    if (text && !stageValue(column, text.start, text.end, Origin.Cell)) return false;
  }
  return table.filled === table.fieldCount || fillMissing(table);
}

function meansMissing(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  if (start === end) {
    const ifQuoted = origin === Origin.QuotedCell ? ColumnFlag.EmptyQuotedIsNull : ColumnFlag.EmptyStringIsNull;
    return (column.flags & (origin === Origin.Cell ? ColumnFlag.EmptyCellIsNull : ifQuoted)) !== 0;
  }
  for (let text = column.nulls; text; text = text!.nextText) {
    if (text.end - text.start === end - start && sameBytes(text.start, start, end - start)) return true;
  }
  return false;
}

export function parse(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  const kind = column.kind;
  if (kind === ParserKind.Host) return recall(column, start, end, origin);
  if (!(column.origins & (1 << origin))) return UNPARSED;
  if (kind === ParserKind.Text) return span(start, end);
  if (kind === ParserKind.Double) return readDouble(column, start, end, origin);
  const value =
    kind === ParserKind.Exact ? readExact(column, column.scale, start, end, origin) : readTime(column, start, end);
  return value >= column.min && value <= column.max ? value : UNPARSED;
}

/** Returns the converter's earlier result for this text, if that needed nothing more than to be stored. */
function recall(column: ColumnPlan, start: usize, end: usize, origin: Origin): i64 {
  const memo = findMemo(changetype<usize>(column) + origin, start, end - start);
  if (!memo || memo.detail !== 0) return UNPARSED;
  return column.flags & ColumnFlag.Textual ? span(start, end) : memo.answer;
}

/** Converts a value that is not in its plainest form. Stores the result at `answer`, and returns the repairs. */
function convertUnparsed(column: ColumnPlan, start: usize, end: usize, origin: Origin): i32 {
  const isNumber = column.kind === ParserKind.Exact || column.kind === ParserKind.Double;
  if (isNumber && origin <= Origin.JsonString && makePlain(column, start, end)) {
    const value = parse(column, plainStart, plainEnd, origin);
    store<i64>(answer, value);
    if (value !== UNPARSED) return plainRepairs;
  }
  return convertInHost(column, start, end, origin);
}

function convertInHost(column: ColumnPlan, start: usize, end: usize, origin: Origin): i32 {
  const owner = changetype<usize>(column) + origin;
  // A double that does not end in a digit is NaN or infinite, and those have few spellings.
  const cacheable = column.kind === ParserKind.Host || (column.kind === ParserKind.Double && !isDigit(byteAt(end - 1)));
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
