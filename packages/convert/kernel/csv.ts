// Reads the CSV rows that have a cell for each of the header's. Blank rows, comments and repeated headers are deferred.

import { batch, beginRecord, endRecord, logRepairs } from "./batch";
import { afterLineEnd, byteAt, isBlank, isLineEnd, sameBytes, startsWithBom } from "./bytes";
import { Byte, Origin, Repair } from "./codes";
import { completeRow, convertColumns, slotOf, splitRows } from "./csv-block";
import { stageCell, stageNullCell } from "./csv-cells";
import { CsvDialect, mayBeHeaderName, startsWithContent } from "./csv-dialect";
import {
  findCellEnd,
  mayBeFolded,
  mayCloseQuote,
  readEscaped,
  readQuoted,
  startsWithNull,
  textEnd,
  textStart,
} from "./csv-quoting";
import { endObject, extra } from "./extra";
import { lexer } from "./json-syntax";
import { ShapePlan } from "./plan";
import { endRow, stageValue } from "./values";
import { beginProbe, endProbe } from "./variants";

/** Whether the row is known not to be blank. */
let rowHasContent: bool = false;

export function readRows(dialect: CsvDialect, maxRecords: i32): void {
  lexer.multiline = true;
  const readsBlocks = dialect.delimiterLength === 1 && dialect.variants === 0;
  while (batch.records < maxRecords) {
    // Blocks grow with the batch, so a deferred row wastes no more work than was done before it.
    const wanted = min(min(max(batch.records, 4), dialect.blockRows), maxRecords - batch.records);
    const rows = readsBlocks ? splitRows(dialect, batch.end, wanted) : 0;
    if (rows > 0 && !readBlock(dialect, rows)) return;
    if (rows === wanted) continue;
    const end = dialect.variants ? readVariant(dialect, batch.end) : readRow(dialect, batch.end);
    if (end === 0 || (batch.line !== batch.recordLine && mayBeFolded(dialect, batch.end, end))) return;
    if (!endLine(dialect, end)) return;
  }
}

/** Returns false if a row is deferred. */
function readBlock(dialect: CsvDialect, rows: i32): bool {
  convertColumns(dialect, rows);
  for (let row = 0; row < rows; row++) {
    if (!beginLine(dialect, batch.end) || !completeRow(dialect, row)) return false;
    if (!endLine(dialect, slotOf(dialect, row, dialect.width).end)) return false;
  }
  return true;
}

function beginLine(dialect: CsvDialect, start: usize): bool {
  return byteAt(start) !== dialect.comment && !startsWithBom(start) && beginRecord(start);
}

// @inline
function endLine(dialect: CsvDialect, end: usize): bool {
  // In a dump, a CR that a backslash follows may be inside a value.
  if (dialect.backslashes && byteAt(end) === Byte.Cr && byteAt(end + 1) !== Byte.Lf) return false;
  batch.line++;
  endObject(extra.recordStart);
  return endRecord(end, afterLineEnd(end));
}

/** Reads the row twice: with the probe, to find its variant, and then with that variant's dialect. */
function readVariant(probe: CsvDialect, start: usize): usize {
  const table = batch.tables;
  beginProbe(table);
  const variant = endProbe(table, readRow(probe, start) !== 0, probe.variants);
  if (!variant) return 0;
  // The second reading begins the same row again.
  table.next--;
  return readRow(changetype<CsvDialect>(variant), start);
}

/** Reads a row of any kind, cell by cell. Returns the position of its line end, or 0 to defer it. */
function readRow(dialect: CsvDialect, start: usize): usize {
  if (!beginLine(dialect, start)) return 0;
  const delimiter = byteAt(dialect.delimiter);
  const last = dialect.cells + 4 * (dialect.width - 1);
  const checkedEnd = dialect.cells + 4 * dialect.cellsToCheck;
  rowHasContent = false;
  let at = start;
  for (let cell = dialect.cells; ; cell += 4) {
    at = readCell(dialect, load<ShapePlan | null>(cell), at, cell < checkedEnd);
    if (cell === last) break;
    if (byteAt(at) !== delimiter) return 0;
    if (dialect.delimiterLength > 1 && !sameBytes(at, dialect.delimiter, dialect.delimiterLength)) return 0;
    at += dialect.delimiterLength;
  }
  if (!isLineEnd(at)) return dialect.surplus ? cutRow(dialect, at) : 0;
  return rowHasContent && endRow(batch.tables) ? at : 0;
}

/** Completes a row that goes on at `from`, after its last column. Returns the position of its line end, or 0. */
function cutRow(dialect: CsvDialect, from: usize): usize {
  const length = dialect.delimiterLength;
  let at = from;
  for (let cells = dialect.width; !isLineEnd(at); cells++) {
    if (at === 0 || cells >= batch.maxKeys || !sameBytes(at, dialect.delimiter, length)) return 0;
    // Any of these cells may hold the name that shows the row to be a longer header.
    at = readCell(dialect, dialect.surplus, at + length, true);
  }
  const column = batch.tables.columns;
  if (!column || !rowHasContent || !endRow(batch.tables)) return 0;
  return logRepairs(column, Repair.LongRow, from + length, at) ? at : 0;
}

/** Reads a cell of any kind. Returns the position after it, or 0 to defer the row. */
function readCell(dialect: CsvDialect, shape: ShapePlan | null, start: usize, mayBeHeader: bool): usize {
  const delimiter = byteAt(dialect.delimiter);
  let from = start;
  let origin = Origin.Cell;
  let open = start;
  while (isBlank(byteAt(open)) && byteAt(open) !== delimiter) open++;
  let to: usize;
  let end: usize;
  if (byteAt(open) === dialect.quote) {
    end = readQuoted(dialect, open);
    if (end === 0) return 0;
    while (isBlank(byteAt(end)) && byteAt(end) !== delimiter) end++;
    from = open = textStart;
    to = textEnd;
    origin = Origin.QuotedCell;
  } else {
    to = end = findCellEnd(open, delimiter, dialect.backslashes ? Byte.Backslash : delimiter);
    if (dialect.backslashes && byteAt(end) === Byte.Backslash) {
      if (startsWithNull(start)) {
        if (shape) stageNullCell(shape);
        return shape ? start + 2 : 0;
      }
      end = readEscaped(dialect, start, end);
      if (end === 0) return 0;
      from = open = textStart;
      to = textEnd;
    }
    if (byteAt(end - 1) <= max<i32>(dialect.quote, Byte.Space) && mayCloseQuote(dialect, start, end)) return 0;
  }
  if (!rowHasContent) rowHasContent = startsWithContent(open, to);
  if (mayBeHeader && mayBeHeaderName(dialect, from, to)) return 0;
  if (!shape) return from === to ? end : 0;
  const leaf = shape.leaf;
  return (leaf ? stageValue(leaf, from, to, origin) : stageCell(shape, from, to, origin)) ? end : 0;
}
