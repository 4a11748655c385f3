// Reads the fixed-width lines that have a sound length. Blank lines, comments and repeated headers are deferred, and so
// is any line with a tab or another control character.

import { batch, beginRecord, endRecord } from "./batch";
import { afterLineEnd, byteAt, HIGH_BITS, isLineEnd, lowestBit, ONES, sameBytes, startsWithBom } from "./bytes";
import { Byte, ColumnFlag, Origin } from "./codes";
import { ColumnPlan, newTextSpan, ShapePlan, TextSpan } from "./plan";
import { endRow, stageCommonValue } from "./values";

const SPACES: u64 = ONES * Byte.Space;

/** Its positions and lengths count characters. */
@unmanaged
class FixedLayout {
  fields: FixedField | null = null;
  /** Where the last field ends. Only spaces may follow. */
  width: usize = 0;
  minLength: usize = 0;
  maxLength: usize = 0;
  /** A line is deferred if it has fewer characters than this, yet as many bytes. */
  usualLength: usize = 0;
  /** A line that starts with one of these is deferred. */
  prefixes: TextSpan | null = null;
  /** The address of an array with the address of each character, for a line that is not ASCII. */
  characters: usize = 0;
}

@unmanaged
class FixedField {
  start: usize = 0;
  end: usize = 0;
  /** Null for a gap, which must be blank until it is ignored. */
  column: ColumnPlan | null = null;
  isIgnored: bool = false;
  nextField: FixedField | null = null;
}

export function addFixedLayout(width: usize, minLength: usize, maxLength: usize, usualLength: usize): FixedLayout {
  const layout = new FixedLayout();
  layout.width = width;
  layout.minLength = minLength;
  layout.maxLength = maxLength;
  layout.usualLength = usualLength;
  layout.characters = heap.alloc(4 * (width + 1));
  return layout;
}

/** Fields must be added in reverse order. */
export function addFixedField(layout: FixedLayout, start: usize, end: usize, shape: ShapePlan): FixedField {
  const field = new FixedField();
  field.start = start;
  field.end = end;
  field.column = shape.leaf;
  field.nextField = layout.fields;
  layout.fields = field;
  return field;
}

export function deferLines(layout: FixedLayout, start: usize, end: usize): void {
  layout.prefixes = newTextSpan(start, end, layout.prefixes);
}

export function ignoreGap(field: FixedField): void {
  field.isIgnored = true;
}

export function readFixedLines(layout: FixedLayout, maxRecords: i32): void {
  while (batch.records < maxRecords) {
    const end = readLine(layout, batch.end);
    if (end === 0) return;
    batch.line++;
    if (!endRecord(end, afterLineEnd(end))) return;
  }
}

/** Returns the position of the line's end, or 0 to defer the line. */
function readLine(layout: FixedLayout, start: usize): usize {
  const asciiEnd = skipPrintableAscii(start);
  let end = asciiEnd;
  while (byteAt(end) >= 0x80) end = skipPrintableAscii(end + 1);
  if (!isLineEnd(end) || mayBeSkipped(layout, start, end)) return 0;

  const isAscii = end === asciiEnd;
  const length = isAscii ? end - start : locateCharacters(layout, start, end);
  if (length < layout.minLength || length > layout.maxLength) return 0;
  if ((length < layout.usualLength && end - start >= layout.usualLength) || !beginRecord(start)) return 0;
  const characters: usize = isAscii ? 0 : layout.characters;
  const last = addressOf(min(layout.width, length), start, characters);
  if (trimEnd(last, end) !== last) return 0;

  for (let field = layout.fields; field; field = field!.nextField) {
    const from = addressOf(min(field.start, length), start, characters);
    const to = addressOf(min(field.end, length), start, characters);
    const column = field.column;
    if (column) {
      const mayBeCut = field.end > length && from < to && !(column.flags & ColumnFlag.Textual);
      if (mayBeCut || !stageCell(column, from, to)) return 0;
    } else if (!field.isIgnored && trimEnd(from, to) !== from) return 0;
  }
  return endRow(batch.tables) ? end : 0;
}

// @inline
function stageCell(column: ColumnPlan, start: usize, end: usize): bool {
  let from = start;
  let to = end;
  if (column.flags & ColumnFlag.TrimsCells) {
    to = trimEnd(from, to);
    if (from < to && byteAt(from) === Byte.Space) from = skipSpaces(from);
  }
  return stageCommonValue(column, from, to, Origin.Cell);
}

/** Whether the line may be blank, a comment or the header, or starts with a byte-order mark. */
function mayBeSkipped(layout: FixedLayout, start: usize, end: usize): bool {
  for (let prefix = layout.prefixes; prefix; prefix = prefix!.nextText) {
    if (sameBytes(prefix.start, start, prefix.end - prefix.start)) return true;
  }
  if (startsWithBom(start)) return true;
  for (let at = start; at < end; at++) {
    const byte = byteAt(at);
    // Unicode's other spaces start with one of these bytes.
    const mayBeSpace = byte === Byte.Space || u32(byte - 0x80) <= 0x42 || u32(byte - 0xe1) <= 2 || byte === 0xef;
    if (!mayBeSpace) return false;
  }
  return true;
}

/** Fills the layout's array of characters, and returns how many the line has. */
function locateCharacters(layout: FixedLayout, start: usize, end: usize): usize {
  let count: usize = 0;
  for (let at = start; at <= end; at++) {
    if ((byteAt(at) & 0xc0) === 0x80) continue;
    if (count <= layout.width) store<usize>(layout.characters + 4 * count, at);
    count++;
  }
  return count - 1;
}

/** `characters` is 0 for a line in which each is one byte. */
function addressOf(position: usize, start: usize, characters: usize): usize {
  return characters === 0 ? start + position : load<usize>(characters + 4 * position);
}

// These three take eight bytes at a time.

function skipPrintableAscii(from: usize): usize {
  let at = from - 8;
  let mask: u64 = 0;
  while (mask === 0) {
    at += 8;
    const word = load<u64>(at);
    mask = ((word - SPACES) | word) & HIGH_BITS;
  }
  return at + (lowestBit(mask) >> 3);
}

function skipSpaces(from: usize): usize {
  let at = from;
  while (load<u64>(at) === SPACES) at += 8;
  return at + (lowestBit(load<u64>(at) ^ SPACES) >> 3);
}

/** Returns the position after the last byte that is not a space, or `start` if there is none. */
// @inline
function trimEnd(start: usize, end: usize): usize {
  let at = end;
  while (at > start && load<u64>(at - 8) === SPACES) at -= 8;
  return max(start, at - usize(clz(load<u64>(at - 8) ^ SPACES) >> 3));
}
