// Reads a block of regular CSV rows in three tight loops, which is how most of a file is read.
//
// `splitRows` finds where the cells end. `convertColumns` then stages the plain values one column at a time, so that
// the CPU can predict the branches, and notes every other cell as pending. `completeRow` stages a row's pending cells
// in their order, so that its repairs and filters come as they would if it were read cell by cell.

import { batch } from "./batch";
import { afterLineEnd, byteAt, isLineEnd, lowestBit, matchByte, matchSpecial } from "./bytes";
import { ColumnFlag, Origin, ParserKind } from "./codes";
import { parse, parseAs } from "./conversion";
import { stageCell } from "./csv-cells";
import { CsvDialect, mayBeHeaderName, startsWithContent } from "./csv-dialect";
import { UNPARSED } from "./numbers";
import { ColumnPlan, ShapePlan } from "./plan";
import { endRow, isBare, stageAnyValue, stageUnparsed, stageValue } from "./values";

/** A block of this many cells stays in the CPU's first cache, with its text. */
const BLOCK_CELLS = 2048;
const EMPTY_IS_NULL = ColumnFlag.EmptyCellIsNull | ColumnFlag.Nullable;

/**
 * Each row has one slot before its cells, and then one for each cell. The first slot's `end` is the position before the
 * row, and its `nextPending` is the row's first pending cell.
 */
@unmanaged
class Slot {
  /** The position of the delimiter or line end after the cell. */
  end: usize = 0;
  /** The number of the row's next pending cell, from 1, or 0 if there is none. */
  nextPending: i32 = 0;
}

const SLOT_BYTES = offsetof<Slot>();

/** The row of the staging areas that the block's first row was converted into. */
let firstRow = 0;
/** How many columns `convertColumns` has staged. */
let convertedColumns = 0;

export function setUpBlocks(dialect: CsvDialect): void {
  dialect.blockRows = max(1, BLOCK_CELLS / dialect.width);
  // A row is found to be too long only after the 64 bytes in which that happens.
  dialect.slots = heap.alloc(SLOT_BYTES * (dialect.blockRows * (dialect.width + 1) + 66));
}

/** `cell` counts from 1. */
export function slotOf(dialect: CsvDialect, row: i32, cell: i32): Slot {
  return changetype<Slot>(dialect.slots + SLOT_BYTES * (row * (dialect.width + 1) + cell));
}

/**
 * Splits up to `maxRows` rows, and returns how many were regular. A regular row has the header's width, and no escape
 * or control character. Its only quotes are around whole cells.
 */
export function splitRows(dialect: CsvDialect, start: usize, maxRows: i32): i32 {
  const delimiter = byteAt(dialect.delimiter);
  const quote = dialect.quote;
  const rowBytes = SLOT_BYTES * dialect.width;
  let rows = 0;
  let slot = dialect.slots;
  let lastSlot = slot + rowBytes;
  // Eight bytes set both the slot's `end` and its empty list of pending cells.
  store<u64>(slot, start - 1);
  // The byte that ends a cell: the delimiter, or -1 inside quotes.
  let cellEnder = delimiter;
  for (let base = start; slot < lastSlot; base += 64) {
    for (let marks = findMarks(base, delimiter, quote, dialect.escape); marks !== 0; marks &= marks - 1) {
      const at = base + lowestBit(marks);
      const byte = byteAt(at);
      if (byte === cellEnder) store<usize>((slot += SLOT_BYTES), at);
      else if (byte === quote) {
        // A quote must open a cell at its first byte, or close it at its last.
        const opens = cellEnder >= 0;
        if (opens ? at - 1 !== load<usize>(slot) : byteAt(at + 1) !== delimiter && !isLineEnd(at + 1)) return rows;
        cellEnder = opens ? -1 : delimiter;
      } else if (byte !== delimiter && at !== load<usize>(slot)) {
        // Any other mark must be the line end after the row's last cell.
        if (cellEnder < 0 || !isLineEnd(at) || slot + SLOT_BYTES !== lastSlot) return rows;
        store<usize>(lastSlot, at);
        if (++rows === maxRows) return rows;
        slot = lastSlot + SLOT_BYTES;
        lastSlot = slot + rowBytes;
        // After a CRLF this is the LF, whose mark is therefore passed over.
        store<u64>(slot, afterLineEnd(at) - 1);
      }
    }
  }
  return rows;
}

/** Returns a bit for each of 64 bytes that is one of these three, or a control character. */
// @inline
function findMarks(at: usize, a: i32, b: i32, c: i32): u64 {
  const low = marksIn(at, a, b, c) | (marksIn(at + 16, a, b, c) << 16);
  return low | (marksIn(at + 32, a, b, c) << 32) | (marksIn(at + 48, a, b, c) << 48);
}

function marksIn(at: usize, a: i32, b: i32, c: i32): u64 {
  const bytes = v128.load(at);
  return u32(i8x16.bitmask(v128.or(matchSpecial(bytes, a, b), matchByte(bytes, c))));
}

/** It goes from the last cell to the first, because it puts each pending cell at the front of its row's list. */
export function convertColumns(dialect: CsvDialect, rows: i32): void {
  firstRow = batch.tables.next;
  convertedColumns = 0;
  for (let cell = dialect.width; cell > 0; cell--) {
    const shape = shapeOf(dialect, cell);
    const column = soleColumnOf(shape);
    if (!column) {
      if (shape && !shape.columns && !shape.inside && !shape.extraKey) continue;
      for (let row = 0; row < rows; row++) addPending(slotOf(dialect, row, cell), cell);
      continue;
    }
    convertedColumns++;
    const kind = column.flags & ColumnFlag.Cached ? ParserKind.Host : column.kind;
    if (kind === ParserKind.Text) convertCells(dialect, rows, cell, column, ParserKind.Text);
    else if (kind === ParserKind.Exact) convertCells(dialect, rows, cell, column, ParserKind.Exact);
    else if (kind === ParserKind.Date || kind === ParserKind.Timestamp)
      convertCells(dialect, rows, cell, column, ParserKind.Timestamp);
    else convertCells(dialect, rows, cell, column, ParserKind.Host);
  }
}

/** `kind` is a constant, so each copy of this loop has only that kind's parser. `Host` stands for any kind. */
// @inline
function convertCells(dialect: CsvDialect, rows: i32, cell: i32, column: ColumnPlan, kind: ParserKind): void {
  const quote = dialect.quote;
  const emptyIsNull = (column.flags & EMPTY_IS_NULL) === EMPTY_IS_NULL;
  const stride = SLOT_BYTES * (dialect.width + 1);
  const values = column.staged;
  const nulls = values + 8 * batch.capacity;
  let slot = changetype<usize>(slotOf(dialect, 0, cell));
  for (let row = firstRow, end = row + rows; row < end; row++, slot += stride) {
    let from = load<usize>(slot - SLOT_BYTES) + 1;
    let to = load<usize>(slot);
    const isEmpty = from === to;
    let origin = Origin.Cell;
    if (byteAt(from) === quote) {
      from++;
      to--;
      origin = Origin.QuotedCell;
    }
    let value = isEmpty && emptyIsNull ? 0 : UNPARSED;
    if (isBare(column, from, to))
      value = kind === ParserKind.Host ? parse(column, from, to, origin) : parseAs(kind, column, from, to, origin);
    if (value === UNPARSED) addPending(changetype<Slot>(slot), cell);
    store<i64>(values + 8 * row, value);
    store<bool>(nulls + row, isEmpty);
  }
}

function addPending(slot: Slot, cell: i32): void {
  const first = changetype<Slot>(changetype<usize>(slot) - SLOT_BYTES * cell);
  slot.nextPending = first.nextPending;
  first.nextPending = cell;
}

/** Completes one of the block's rows, whose record has been begun. Returns false to defer it. */
// @inline
export function completeRow(dialect: CsvDialect, row: i32): bool {
  const table = batch.tables;
  if (mayBeNoRecord(dialect, row)) return false;
  // The rows after a filtered one close the gap.
  if (table.next - 1 !== firstRow + row) moveRow(firstRow + row, table.next - 1);
  table.filled = convertedColumns;
  for (let cell = slotOf(dialect, row, 0).nextPending; cell !== 0; cell = slotOf(dialect, row, cell).nextPending) {
    if (!stagePending(dialect, row, cell)) return false;
  }
  if (table.filled === table.fieldCount) return true;
  // `convertColumns` did not mark its columns as filled, and `endRow` would take them for missing.
  for (let cell = 1; cell <= dialect.width; cell++) {
    const column = soleColumnOf(shapeOf(dialect, cell));
    if (column) column.filledSerial = table.serial;
  }
  return endRow(table);
}

/** Whether the row may be blank, or a header. */
function mayBeNoRecord(dialect: CsvDialect, row: i32): bool {
  let hasContent: bool = false;
  for (let cell = 1; cell <= dialect.width && (!hasContent || cell <= dialect.cellsToCheck); cell++) {
    const start = slotOf(dialect, row, cell - 1).end + 1;
    const quotes = usize(byteAt(start) === dialect.quote);
    const end = slotOf(dialect, row, cell).end - quotes;
    if (cell <= dialect.cellsToCheck && mayBeHeaderName(dialect, start + quotes, end)) return true;
    hasContent = hasContent || startsWithContent(start + quotes, end);
  }
  return !hasContent;
}

function moveRow(from: i32, to: i32): void {
  const nulls = 8 * batch.capacity;
  for (let column = batch.tables.columns; column; column = column!.nextColumn) {
    store<i64>(column.staged + 8 * to, load<i64>(column.staged + 8 * from));
    store<u8>(column.staged + nulls + to, load<u8>(column.staged + nulls + from));
  }
}

function stagePending(dialect: CsvDialect, row: i32, cell: i32): bool {
  const start = slotOf(dialect, row, cell - 1).end + 1;
  const quotes = usize(byteAt(start) === dialect.quote);
  const end = slotOf(dialect, row, cell).end - quotes;
  const origin = quotes === 0 ? Origin.Cell : Origin.QuotedCell;
  const shape = shapeOf(dialect, cell);
  if (!shape) return start + quotes === end;
  const leaf = shape.leaf;
  if (!leaf) return stageCell(shape, start + quotes, end, origin);
  if (!soleColumnOf(shape)) return stageValue(leaf, start + quotes, end, origin);
  // It has been counted among the converted columns.
  batch.tables.filled--;
  return isBare(leaf, start + quotes, end)
    ? stageUnparsed(leaf, start + quotes, end, origin)
    : stageAnyValue(leaf, start + quotes, end, origin);
}

function shapeOf(dialect: CsvDialect, cell: i32): ShapePlan | null {
  return load<ShapePlan | null>(dialect.cells + 4 * (cell - 1));
}

/** The column that a cell feeds, if it feeds no other and no other cell feeds it. */
function soleColumnOf(shape: ShapePlan | null): ColumnPlan | null {
  const leaf = shape ? shape.leaf : null;
  return leaf && !(leaf.flags & ColumnFlag.Aliased) ? leaf : null;
}
