// The rules on values that the kernel applies itself. It only ever finds that a value passes, and leaves any other
// value to the converter.

import { reserve } from "./batch";
import { byteAt, firstBytes, GOLDEN_RATIO, HIGH_BITS, ONES } from "./bytes";
import { Automaton, Byte, ColumnFlag } from "./codes";
import { ColumnPlan } from "./plan";

const LIST_BITS = 16;

/** Whether a text is in the column's letter case, is of an allowed length, and matches the column's pattern. */
export function passesTextRules(column: ColumnPlan, start: usize, end: usize): bool {
  if (column.flags & ColumnFlag.Cased && caseChanges(column, start, end) !== 0) return false;
  // A character takes from one to four bytes.
  const bytes = i64(end - start);
  if (bytes > column.max || bytes < 4 * column.min) {
    const characters = countCharacters(start, end);
    if (characters > column.max || characters < column.min) return false;
  }
  return column.automaton === 0 || matches(column.automaton, start, end);
}

function countCharacters(start: usize, end: usize): i64 {
  let count = 0;
  for (let at = start; at < end; at++) count += i32((byteAt(at) & 0xc0) !== 0x80);
  return count;
}

function matches(automaton: usize, start: usize, end: usize): bool {
  let state: i32 = Automaton.Start;
  for (let at = start; at < end; at++) state = byteAt(automaton + Automaton.RowBytes * state + byteAt(at));
  return byteAt(automaton + Automaton.RowBytes * state + Automaton.Accepts) !== 0;
}

/** Copies an ASCII text in the wrong letter case to the arena, in the right one. Returns 0 for any other text. */
export function changeCase(column: ColumnPlan, start: usize, end: usize): usize {
  const changes = caseChanges(column, start, end);
  const copy: usize = changes === 0 || (changes & HIGH_BITS) !== 0 ? 0 : reserve(end - start + 8);
  if (copy === 0) return 0;
  for (let done: usize = 0; done < end - start; done += 8) {
    const word = load<u64>(start + done);
    store<u64>(copy + done, word ^ wrongCaseBits(column, word));
  }
  return copy;
}

/** Returns 0 if the text is ASCII in the column's case. If it is not ASCII, one of `HIGH_BITS` is set. */
function caseChanges(column: ColumnPlan, start: usize, end: usize): u64 {
  let changes: u64 = 0;
  for (let at = start; at < end; at += 8) {
    const word = firstBytes(at, min(end - at, 8));
    changes |= wrongCaseBits(column, word) | (word & HIGH_BITS);
  }
  return changes;
}

/** Sets `Byte.Lower` in each of the word's letters that is in the other case. The bytes before them must be ASCII. */
function wrongCaseBits(column: ColumnPlan, word: u64): u64 {
  const lower = column.flags & ColumnFlag.UpperCase ? word : word ^ (ONES * Byte.Lower);
  return ((lower + ONES * (0x80 - Byte.A)) & ~(lower + ONES * (0x7f - Byte.Z)) & HIGH_BITS) >> 2;
}

/** Starts the column's set of listed values. `unlisted` is the filter that any other value meets, or 0. */
export function addList(column: ColumnPlan, unlisted: i32): void {
  column.listed = heap.alloc(1 << (LIST_BITS - 3));
  column.unlisted = unlisted;
  memory.fill(column.listed, 0, 1 << (LIST_BITS - 3));
}

/** `key` is a number as it is staged, or the `textKey` of a text. */
export function addListed(column: ColumnPlan, key: u64): void {
  const bit = listBit(key);
  column.memosLeft++;
  store<u8>(column.listed + (bit >> 3), byteAt(column.listed + (bit >> 3)) | (1 << (bit & 7)));
}

/** The set is a Bloom filter, so it is also true of a few values that are not listed. */
export function mayBeListed(column: ColumnPlan, key: u64): bool {
  const bit = listBit(key);
  return ((byteAt(column.listed + (bit >> 3)) >> (bit & 7)) & 1) !== 0;
}

export function textKey(start: usize, end: usize): u64 {
  let key: u64 = 0;
  for (let at = start; at < end; at += 8) key = rotl(key * GOLDEN_RATIO, 29) + firstBytes(at, min(end - at, 8));
  return key;
}

function listBit(key: u64): i32 {
  return i32(((key ^ (key >> 32)) * GOLDEN_RATIO) >> (64 - LIST_BITS));
}
