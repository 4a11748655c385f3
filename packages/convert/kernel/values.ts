// Trims, converts and stages one value, as the TypeScript readers do. Returning false defers the record.

import { fill, fillEmpty, fillMissing, fillNull, logRepairs } from "./batch";
import { byteAt, findBefore, isBlank, sameBytes, span } from "./bytes";
import { HostAnswer, Byte, ColumnFlag, ParserKind, Origin, Repair } from "./codes";
import { ANSWER, convertUnparsed, parse } from "./conversion";
import { UNPARSED } from "./numbers";
import { ColumnPlan, PROBING, TablePlan } from "./plan";

export function stageValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  return stageCommonValue(column, start, end, origin);
}

/** The same as `stageValue`, for the innermost loops. Its code is copied into each caller. */
// @inline
export function stageCommonValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  if (!isBare(column, start, end)) return stageAnyValue(column, start, end, origin);
  const value =
    column.kind === ParserKind.Text && origin <= Origin.JsonString
      ? span(start, end)
      : parse(column, start, end, origin);
  return value === UNPARSED ? stageUnparsed(column, start, end, origin) : fill(column, value, false);
}

/** Whether a text is sure to be a value, with neither blanks nor a formula around it. */
export function isBare(column: ColumnPlan, start: usize, end: usize): bool {
  return end - start > column.maxSpecialLength && min(byteAt(start), byteAt(end - 1)) > Byte.Space;
}

/** Stages a value that has nothing around it, and that `parse` has left. */
export function stageUnparsed(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
  const repairs = convertUnparsed(column, start, end, origin);
  return (
    repairs !== HostAnswer.Defer && fill(column, load<i64>(ANSWER), false) && logRepairs(column, repairs, start, end)
  );
}

/** Stages a value that may be missing, or may have spaces or a spreadsheet's formula around it. */
export function stageAnyValue(column: ColumnPlan, start: usize, end: usize, origin: Origin): bool {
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
    if (!(from === to ? fillEmpty(column) : fillNull(column))) return false;
  } else {
    let value = parse(column, from, to, origin);
    if (value === UNPARSED) {
      const moreRepairs = convertUnparsed(column, from, to, origin);
      if (moreRepairs === HostAnswer.Defer) return false;
      value = load<i64>(ANSWER);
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
