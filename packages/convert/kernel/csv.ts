// Reads the CSV rows that have as many cells as the header. Blank rows, comments and repeated headers are deferred.

import { batch, beginRecord, endRecord, reserve } from "./batch";
import { afterLineEnd, byteAt, copyBytes, findSpecial, isBlank, isDigit, sameBytes } from "./bytes";
import { Byte, ColumnFlag, Origin } from "./codes";
import { readLeaf, readValue } from "./json";
import { lexer, skipSpace } from "./json-syntax";
import { ColumnPlan, ShapePlan } from "./plan";
import { endRow, stageValue } from "./values";

const BOM = 0xbfbbef;
const FINGERPRINT_LENGTH = 8;
export const NAME_FILTER_BYTES = 1 << 13;

@unmanaged
export class CsvDialect {
  /** The address of an array with each cell's shape. The shape is null if the cell must be empty. */
  cells: usize = 0;
  width: i32 = 0;
  delimiter: usize = 0;
  delimiterLength: usize = 0;
  /** Each of these is a byte, or -1 if the file has none. */
  quote: i32 = -1;
  escape: i32 = -1;
  comment: i32 = -1;
  /** A bit set of the fingerprints of possible header names, and how many leading cells are checked against it. */
  nameFilter: usize = 0;
  cellsToCheck: i32 = 0;
}

/** Whether the row is known not to be blank. */
let rowHasContent: bool = false;
// The span of the last quoted cell's text.
let textStart: usize = 0;
let textEnd: usize = 0;

export function readRows(dialect: CsvDialect, maxRecords: i32): void {
  lexer.multiline = true;
  while (batch.records < maxRecords) {
    const end = readRow(dialect, batch.end);
    if (end === 0) return;
    batch.line++;
    if (!endRecord(end, afterLineEnd(end))) return;
  }
}

/** Returns the position of the row's line end, or 0 to defer the row. */
function readRow(dialect: CsvDialect, start: usize): usize {
  if (byteAt(start) === dialect.comment || (load<u32>(start) & 0xffffff) === BOM || !beginRecord(start)) return 0;
  const delimiter = byteAt(dialect.delimiter);
  const quote = dialect.quote;
  const last = dialect.cells + 4 * (dialect.width - 1);
  const checkedEnd = dialect.cells + 4 * dialect.cellsToCheck;
  rowHasContent = false;
  let at = start;
  for (let cell = dialect.cells; ; cell += 4) {
    const shape = load<ShapePlan | null>(cell);
    const leaf = shape ? shape.leaf : null;
    const first = byteAt(at);
    // The common case is an unquoted cell, in a row that is already known not to be blank.
    if (leaf && rowHasContent && first > Byte.Space && first !== quote && cell >= checkedEnd) {
      const end = findSpecial(at, delimiter, delimiter);
      if (byteAt(end) === Byte.Tab && delimiter !== Byte.Tab) at = readCell(dialect, shape, at, false);
      else at = stageValue(leaf, at, end, Origin.Cell) ? end : 0;
    } else at = readCell(dialect, shape, at, cell < checkedEnd);
    if (cell === last) break;
    if (byteAt(at) !== delimiter) return 0;
    if (dialect.delimiterLength > 1 && !sameBytes(at, dialect.delimiter, dialect.delimiterLength)) return 0;
    at += dialect.delimiterLength;
  }
  return (byteAt(at) === Byte.Lf || byteAt(at) === Byte.Cr) && rowHasContent && endRow(batch.tables) ? at : 0;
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
    end = findSpecial(open, delimiter, delimiter);
    while (byteAt(end) === Byte.Tab && delimiter !== Byte.Tab) end = findSpecial(end + 1, delimiter, delimiter);
    to = end;
  }
  if (!rowHasContent) rowHasContent = startsWithContent(open, to);
  if (mayBeHeader && isInFilter(dialect.nameFilter, fingerprint(from, to))) return 0;
  if (!shape) return from === to ? end : 0;
  const leaf = shape.leaf;
  return (leaf ? stageValue(leaf, from, to, origin) : stageCell(shape, from, to, origin)) ? end : 0;
}

/** Returns the position after the closing quote, or 0 to defer the row. */
function readQuoted(dialect: CsvDialect, open: usize): usize {
  const quote = dialect.quote;
  const escape = dialect.escape;
  let escaped = false;
  let at = findSpecial(open + 1, quote, escape);
  for (; byteAt(at) !== quote || byteAt(at + 1) === quote; at = findSpecial(at + 1, quote, escape)) {
    const byte = byteAt(at);
    if (isEscape(dialect, at)) {
      escaped = true;
      at++;
    } else if (byte === 0) return 0;
    else if (byte === Byte.Lf || (byte === Byte.Cr && byteAt(at + 1) !== Byte.Lf)) batch.line++;
  }
  textStart = open + 1;
  textEnd = at;
  return !escaped || unescape(dialect) ? at + 1 : 0;
}

function isEscape(dialect: CsvDialect, at: usize): bool {
  const byte = byteAt(at);
  return (
    (byte === dialect.quote || byte === dialect.escape) && (byteAt(at + 1) === dialect.quote || byteAt(at + 1) === byte)
  );
}

/** Copies the last quoted cell to the arena, without its escape characters. */
function unescape(dialect: CsvDialect): bool {
  const end = textEnd;
  const text = reserve(end - textStart + 8);
  if (text === 0) return false;
  let to = text;
  for (let at = textStart; at < end; ) {
    const stop = findSpecial(at, dialect.quote, dialect.escape);
    copyBytes(to, at, stop - at);
    to += stop - at;
    if (stop === end) break;
    at = stop + usize(isEscape(dialect, stop));
    store<u8>(to++, byteAt(at++));
  }
  store<u8>(to, 0);
  textStart = text;
  textEnd = to;
  return true;
}

/** Stages a cell that holds JSON, or that feeds either no column or several. */
function stageCell(shape: ShapePlan, start: usize, end: usize, origin: Origin): bool {
  for (let ref = shape.columns; ref; ref = ref!.nextRef) {
    const column = ref.column;
    if (start === end || !(column.flags & ColumnFlag.Json)) {
      if (!stageValue(column, start, end, origin)) return false;
    } else if (mayBePaddedNull(column, start, end) || !stageJson(null, column, start, end)) return false;
  }
  const inside = shape.inside;
  return !inside || start === end || stageJson(inside, null, start, end);
}

/** Trimming the spaces around a null text is a repair that must be audited, unlike skipping those around JSON. */
function mayBePaddedNull(column: ColumnPlan, start: usize, end: usize): bool {
  return column.nulls !== null && (isBlank(byteAt(start)) || isBlank(byteAt(end - 1)));
}

/** Reads a cell's JSON into `shape` or, if that is null, into `column`. */
function stageJson(shape: ShapePlan | null, column: ColumnPlan | null, start: usize, end: usize): bool {
  const length = end - start;
  let text = start;
  if (byteAt(end) !== 0) {
    text = reserve(length);
    if (text === 0) return false;
    memory.copy(text, start, length);
  }
  // The line ends in the cell have already been counted.
  const line = batch.line;
  const after = skipSpace(
    shape ? readValue(shape, batch.tables, skipSpace(text), 1) : readLeaf(column!, skipSpace(text), 1),
  );
  batch.line = line;
  return after === text + length;
}

/** Whether a cell's first character is certainly not white space, which proves that its row is not blank. */
function startsWithContent(start: usize, end: usize): bool {
  const first = byteAt(start);
  // Unicode's other spaces, and the byte-order mark, start with one of these bytes.
  return start < end && first > Byte.Space && first !== 0xc2 && u32(first - 0xe1) > 2 && first !== 0xef;
}

/** Hashes the first few ASCII letters and digits in lower case, so that all spellings of a name hash alike. */
export function fingerprint(start: usize, end: usize): u32 {
  let hash: u32 = 0;
  for (let at = start, taken = 0; at < end && taken < FINGERPRINT_LENGTH; at++) {
    const lower = byteAt(at) | Byte.Lower;
    if (!isDigit(byteAt(at)) && u32(lower - Byte.A) > u32(Byte.Z - Byte.A)) continue;
    hash = (hash + lower) * 0x9e3779b1;
    taken++;
  }
  return hash >> 16;
}

function isInFilter(nameFilter: usize, hash: u32): bool {
  return ((byteAt(nameFilter + (hash >> 3)) >> (hash & 7)) & 1) !== 0;
}
