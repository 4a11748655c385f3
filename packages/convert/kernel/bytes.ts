// Scans bytes eight at a time in a 64-bit word (SWAR). A matching byte has its top bit set in the mask, but only the
// first match is reliable, because a borrow can set later ones. A zero and at least 32 readable bytes follow all text.

import { Byte } from "./codes";

export const ONES: u64 = u64.MAX_VALUE / 255;
const HIGH_BITS: u64 = ONES * 0x80;

export function byteAt(at: usize): i32 {
  return load<u8>(at);
}

export function isDigit(byte: i32): bool {
  return u32(byte - Byte.Zero) < 10;
}

export function isBlank(byte: i32): bool {
  return byte === Byte.Space || byte === Byte.Tab;
}

/** The position after the LF, CR or CRLF at `at`. */
export function afterLineEnd(at: usize): usize {
  return byteAt(at) === Byte.Cr && byteAt(at + 1) === Byte.Lf ? at + 2 : at + 1;
}

/** Returns the position of the first `a`, `b` or control character at or after `from`. */
export function findSpecial(from: usize, a: i32, b: i32): usize {
  const allA = ONES * u64(a);
  const allB = ONES * u64(b);
  let at = from - 8;
  let mask: u64 = 0;
  while (mask === 0) {
    at += 8;
    const word = load<u64>(at);
    const notA = word ^ allA;
    const notB = word ^ allB;
    mask = (((notA - ONES) & ~notA) | ((notB - ONES) & ~notB) | ((word - ONES * Byte.Space) & ~word)) & HIGH_BITS;
  }
  return at + firstMatch(mask);
}

/** Returns the position of the first `byte` between `start` and `end`, or `end` if there is none. */
export function findBefore(start: usize, end: usize, byte: i32): usize {
  for (let at = start; at < end; at += 8) {
    const other = load<u64>(at) ^ (ONES * u64(byte));
    const mask = (other - ONES) & ~other & HIGH_BITS;
    if (mask !== 0) return min(at + firstMatch(mask), end);
  }
  return end;
}

/** Uses `clz`, because on Arm V8 implements a 64-bit `ctz` as a call to C. */
function firstMatch(mask: u64): usize {
  return usize((63 - clz(mask & -mask)) >> 3);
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

/** Copies whole words, so it may overwrite up to 7 bytes past the end. */
export function copyBytes(to: usize, from: usize, length: usize): void {
  for (let done: usize = 0; done < length; done += 8) store<u64>(to + done, load<u64>(from + done));
}
