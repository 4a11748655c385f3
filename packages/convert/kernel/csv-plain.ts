// The innermost loop for CSV. It takes the cells that have no mark inside them. A mark is the delimiter,
// a quote, an escape or a control character. Vector instructions turn a block of the input into one bit for
// each byte, so that finding the next mark needs no loop.

import { batch } from "./batch";
import { byteAt, isLineEnd, lowestBit, matchByte, matchSpecial, span } from "./bytes";
import { Byte, ColumnFlag, Origin, ParserKind } from "./codes";
import { parse } from "./conversion";
import { stageCell } from "./csv-cells";
import { CsvDialect } from "./csv-dialect";
import { UNPARSED } from "./numbers";
import { ShapePlan } from "./plan";
import { stageUnparsed, stageValue } from "./values";

const BLOCK_BYTES = 2048;
/** One load of 64 bits has at least 57 marks at any alignment. This bit stands for the last of those. */
const FAR: u64 = u64(1) << 56;
const MARKS = memory.data(BLOCK_BYTES / 8, 16);
const EMPTY_IS_NULL = ColumnFlag.EmptyCellIsNull | ColumnFlag.Nullable;

/** The start of the block whose marks are known. */
let markedBlock: usize = 0;
/** Where in the dialect's `cells` the last call of `stagePlainCells` stopped. */
export let nextCell: usize = 0;

/** Must be called whenever the input may have changed. */
export function forgetMarks(): void {
  markedBlock = 0;
}

/**
 * Stages the cells from `firstCell` on, which starts at `start`, for as long as they are plain. Returns the start of
 * `nextCell`, or 0 to defer the row. After the row's last cell, that is one byte past the delimiter or line end.
 */
export function stagePlainCells(dialect: CsvDialect, firstCell: usize, start: usize): usize {
  const delimiter = byteAt(dialect.delimiter);
  const last = dialect.cells + 4 * (dialect.width - 1);
  const table = batch.tables;
  const row = table.next - 1;
  let cell = firstCell;
  let at = start;
  let filled = 0;
  // A bit for each mark that is still to come, among the bytes from `base` on.
  let marks: u64 = 0;
  let base = start;
  for (; cell <= last; cell += 4) {
    const shape = load<ShapePlan | null>(cell);
    if (!shape) break;
    if (marks === 0) marks = marksFrom(dialect, (base = at));
    let from = at;
    let to = base + lowestBit(marks | FAR);
    marks &= marks - 1;
    let end = to;
    if (byteAt(to) !== delimiter) {
      if (byteAt(at) === dialect.quote) {
        from++;
        if (marks === 0) marks = marksFrom(dialect, (base = from));
        to = base + lowestBit(marks | FAR);
        end = to + 1;
        marks &= marks - 1;
        marks &= marks - 1;
        if (byteAt(to) !== dialect.quote) break;
      }
      if (byteAt(end) !== delimiter && !(cell === last && isLineEnd(end))) break;
    }
    const origin = from === at ? Origin.Cell : Origin.QuotedCell;
    const isEmpty = end === at;
    at = end + 1;
    const column = shape.leaf;
    if (!column) {
      if (!stageCell(shape, from, to, origin)) return 0;
      continue;
    }
    const flags = column.flags;
    let value: i64 = 0;
    if (
      to - from > column.maxSpecialLength &&
      min(byteAt(from), byteAt(to - 1)) > Byte.Space &&
      !(flags & ColumnFlag.Aliased)
    ) {
      value = column.kind === ParserKind.Text ? span(from, to) : parse(column, from, to, origin);
      if (value === UNPARSED) {
        if (!stageUnparsed(column, from, to, origin)) return 0;
        continue;
      }
    } else if (!isEmpty || (flags & (EMPTY_IS_NULL | ColumnFlag.Aliased)) !== EMPTY_IS_NULL) {
      if (!stageValue(column, from, to, origin)) return 0;
      continue;
    }
    // This is `fill`, for a column that no other cell feeds.
    column.filledSerial = table.serial;
    filled++;
    store<i64>(column.staged + 8 * row, value);
    store<bool>(column.staged + 8 * batch.capacity + row, isEmpty);
  }
  table.filled += filled;
  nextCell = cell;
  return at;
}

/** Returns a bit for each mark among the next bytes. */
function marksFrom(dialect: CsvDialect, from: usize): u64 {
  if (from - markedBlock >= usize(BLOCK_BYTES - 64)) markBlock(dialect, from);
  const index = from - markedBlock;
  return (load<u64>(index >> 3, MARKS) >> u64(index & 7)) & (FAR - 1);
}

/** The block may run past the end of the input, which is never the last thing in memory. */
function markBlock(dialect: CsvDialect, start: usize): void {
  const delimiter = byteAt(dialect.delimiter);
  const quote = dialect.quote;
  const escape = dialect.escape;
  markedBlock = start;
  for (let done: usize = 0; done < usize(BLOCK_BYTES); done += 64) {
    const at = start + done;
    const low = marksOf(at, delimiter, quote, escape) | (marksOf(at + 16, delimiter, quote, escape) << 16);
    const high = marksOf(at + 32, delimiter, quote, escape) | (marksOf(at + 48, delimiter, quote, escape) << 16);
    store<u64>(MARKS + (done >> 3), low | (high << 32));
  }
}

function marksOf(at: usize, delimiter: i32, quote: i32, escape: i32): u64 {
  const bytes = v128.load(at);
  return u32(i8x16.bitmask(v128.or(matchSpecial(bytes, quote, escape), matchByte(bytes, delimiter))));
}
