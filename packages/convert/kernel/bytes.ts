// Scans bytes sixteen at a time in a vector, or eight at a time in a 64-bit word. A scan may read up to 64 bytes past a
// text, so every buffer has that much padding. The input ends in a zero byte, which stops any scan that has no `end`.

import { Byte } from "./codes";

export const ONES: u64 = u64.MAX_VALUE / 255;
export const HIGH_BITS: u64 = ONES * 0x80;
/** The letters of `null`, as a little-endian word. */
export const NULL = 0x6c6c756e;
const BOM = 0xbfbbef;
/** The multiplier of the kernel's hashes. */
export const GOLDEN_RATIO: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

export function byteAt(at: usize): i32 {
  return load<u8>(at);
}

/** A text is staged as its start and end addresses. */
export function span(start: usize, end: usize): i64 {
  return i64(start) | (i64(end) << 32);
}

export function isDigit(byte: i32): bool {
  return u32(byte - Byte.Zero) < 10;
}

export function isBlank(byte: i32): bool {
  return byte === Byte.Space || byte === Byte.Tab;
}

export function isLineEnd(at: usize): bool {
  return byteAt(at) === Byte.Lf || byteAt(at) === Byte.Cr;
}

export function startsWithBom(at: usize): bool {
  return (load<u32>(at) & 0xffffff) === BOM;
}

/** The position after the LF, CR or CRLF at `at`. */
export function afterLineEnd(at: usize): usize {
  return byteAt(at) === Byte.Cr && byteAt(at + 1) === Byte.Lf ? at + 2 : at + 1;
}

/** Returns the position of the first `a`, `b` or control character at or after `from`. */
export function findSpecial(from: usize, a: i32, b: i32): usize {
  let at = from - 16;
  let low: u64 = 0;
  let high: u64 = 0;
  while ((low | high) === 0) {
    at += 16;
    const found = matchSpecial(v128.load(at), a, b);
    low = i64x2.extract_lane(found, 0);
    high = i64x2.extract_lane(found, 1);
  }
  // On Arm, reading the two halves takes less time than `bitmask`.
  return at + select(lowestBit(low) >> 3, 8 + (lowestBit(high) >> 3), low !== 0);
}

/** Sets the lanes that hold `a`, `b` or a control character. */
export function matchSpecial(bytes: v128, a: i32, b: i32): v128 {
  return v128.or(v128.or(matchByte(bytes, a), matchByte(bytes, b)), i8x16.lt_u(bytes, i8x16.splat(Byte.Space as i8)));
}

export function matchByte(bytes: v128, byte: i32): v128 {
  return i8x16.eq(bytes, i8x16.splat(i8(byte)));
}

/** Returns the position of the first `byte` between `start` and `end`, or `end` if there is none. */
export function findBefore(start: usize, end: usize, byte: i32): usize {
  for (let at = start; at < end; at += 16) {
    const found = i8x16.bitmask(matchByte(v128.load(at), byte));
    if (found !== 0) return min(at + ctz(found), end);
  }
  return end;
}

/** The index of the lowest bit that is set. It uses `clz`, because V8 on Arm calls into C for a 64-bit `ctz`. */
export function lowestBit(bits: u64): usize {
  return usize(63 - clz(bits & -bits));
}

/** Replaces each digit in a word by its value. Any other byte becomes a greater number. */
export function digitValues(word: u64): u64 {
  return word ^ (ONES * Byte.Zero);
}

/** Sets the top bit of each byte above 9. A byte that is not ASCII may also set that of the next one. */
export function nonDigits(values: u64): u64 {
  return (values | (values + ONES * (0x7f - 9))) & HIGH_BITS;
}

/** Loads `length` bytes, from 1 to 8, into the top of a word. */
export function firstBytes(at: usize, length: usize): u64 {
  return load<u64>(at) << u64(64 - 8 * length);
}

/** `length` must be at least 1. It stops reading at the first word that differs. */
export function sameBytes(a: usize, b: usize, length: usize): bool {
  let done: usize = 0;
  for (; done + 8 < length; done += 8) if (load<u64>(a + done) !== load<u64>(b + done)) return false;
  return firstBytes(a + done, length - done) === firstBytes(b + done, length - done);
}

/** Copies whole vectors, so it may overwrite up to 15 bytes past the end. */
export function copyBytes(to: usize, from: usize, length: usize): void {
  for (let done: usize = 0; done < length; done += 16) v128.store(to + done, v128.load(from + done));
}
