// JSON's grammar (RFC 8259), as in the TypeScript lexer. Each `skip` function returns the position after its token, or
// 0 if the token is not there. Memory starts with zeros, which match no token, so a failure carries through later
// calls.

import { batch, reserve } from "./batch";
import { byteAt, copyBytes, findSpecial, isBlank, isDigit, NULL } from "./bytes";
import { Byte } from "./codes";

@unmanaged
class Lexer {
  /** Whether line ends are white space. */
  multiline: bool = false;
  /** Whether the last string had an escape. */
  escaped: bool = false;
  /** Whether a bare NaN, Infinity or -Infinity is a value. */
  allowsNonFinite: bool = false;
  /** Set by one of those, and by a lone surrogate, which is valid JSON but not valid text. */
  sawOddity: bool = false;
  /** The end of the text that `unescape` last wrote. */
  unescapedEnd: usize = 0;
}

export const lexer = changetype<Lexer>(memory.data(offsetof<Lexer>()));

// Each of these is four letters as a little-endian word.
const TRUE = 0x65757274;
const ALSE = 0x65736c61;
const INFI = 0x69666e49;
const NITY = 0x7974696e;
/** This one has three. */
const NAN = 0x4e614e;

export function skipSpace(at: usize): usize {
  return byteAt(at) > Byte.Space ? at : skipMoreSpace(at);
}

function skipMoreSpace(from: usize): usize {
  let at = from;
  for (
    let byte = byteAt(at);
    isBlank(byte) || (lexer.multiline && (byte === Byte.Lf || byte === Byte.Cr));
    byte = byteAt(++at)
  ) {
    if (byte === Byte.Lf || (byte === Byte.Cr && byteAt(at + 1) !== Byte.Lf)) batch.line++;
  }
  return at;
}

/** Skips one punctuation character and the white space around it. */
export function skipPunctuation(from: usize, punctuation: i32): usize {
  const at = skipSpace(from);
  return byteAt(at) === punctuation ? skipSpace(at + 1) : 0;
}

export function skipString(open: usize): usize {
  if (byteAt(open) !== Byte.Quote) return 0;
  let at = findSpecial(open + 1, Byte.Quote, Byte.Backslash);
  lexer.escaped = byteAt(at) === Byte.Backslash;
  while (byteAt(at) === Byte.Backslash) {
    at = skipEscape(at);
    if (at !== 0) at = findSpecial(at, Byte.Quote, Byte.Backslash);
  }
  return byteAt(at) === Byte.Quote ? at + 1 : 0;
}

/** Skips a number, true, false or null. */
export function skipScalar(start: usize): usize {
  const unsigned = start + usize(byteAt(start) === Byte.Minus);
  if (isDigit(byteAt(unsigned))) return skipNumber(start);
  const word = load<i32>(start);
  if (word === TRUE || word === NULL) return start + 4;
  return byteAt(start) === Byte.F && load<i32>(start + 1) === ALSE ? start + 5 : skipNonFinite(start, unsigned);
}

// @inline
export function skipNumber(start: usize): usize {
  let at = byteAt(start) === Byte.Minus ? start + 1 : start;
  at = byteAt(at) === Byte.Zero ? at + 1 : skipDigits(at);
  if (byteAt(at) === Byte.Dot) at = skipDigits(at + 1);
  if ((byteAt(at) | Byte.Lower) !== Byte.E) return at;
  return skipDigits(byteAt(at + 1) === Byte.Plus || byteAt(at + 1) === Byte.Minus ? at + 2 : at + 1);
}

/** `word` is the position after any minus sign. */
function skipNonFinite(start: usize, word: usize): usize {
  if (!lexer.allowsNonFinite) return 0;
  lexer.sawOddity = true;
  if ((load<i32>(start) & 0xffffff) === NAN) return start + 3;
  return load<i32>(word) === INFI && load<i32>(word + 4) === NITY ? word + 8 : 0;
}

/** Skips any value. `depth` is the number of objects and arrays around it. */
export function skipValue(start: usize, depth: i32): usize {
  const first = byteAt(start);
  if (first === Byte.Quote) return skipString(start);
  if (first !== Byte.OpenObject && first !== Byte.OpenArray) return skipScalar(start);
  if (depth >= batch.maxDepth) return 0;
  const isObject = first === Byte.OpenObject;
  const close = isObject ? Byte.CloseObject : Byte.CloseArray;
  let at = skipSpace(start + 1);
  if (byteAt(at) === close) return at + 1;
  for (let keys = 1; at !== 0; keys++) {
    if (isObject) at = keys > batch.maxKeys ? 0 : skipPunctuation(skipString(at), Byte.Colon);
    at = skipSpace(skipValue(at, depth + 1));
    if (byteAt(at) === close) return at + 1;
    at = skipPunctuation(at, Byte.Comma);
  }
  return 0;
}

/** Unescapes a valid string with no lone surrogate into the arena. Returns its address, or 0 if there is no room. */
export function unescape(start: usize, end: usize): usize {
  const text = reserve(end - start + 16);
  if (text === 0) return 0;
  let to = text;
  for (let at = start; at < end; ) {
    const run = findSpecial(at, Byte.Quote, Byte.Backslash) - at;
    copyBytes(to, at, run);
    to += run;
    at += run;
    if (at === end) break;
    const next = skipEscape(at);
    let point = byteAt(at + 1) === Byte.U ? codeUnit(at + 2) : unescapedByte(byteAt(at + 1));
    if (next - at === 12) point = 0x10000 + ((point & 0x3ff) << 10) + (codeUnit(at + 8) & 0x3ff);
    to = putUtf8(to, point);
    at = next;
  }
  store<u8>(to, 0);
  lexer.unescapedEnd = to;
  return text;
}

/** A surrogate pair counts as one escape. */
function skipEscape(at: usize): usize {
  if (byteAt(at + 1) !== Byte.U) return unescapedByte(byteAt(at + 1)) < 0 ? 0 : at + 2;
  const unit = codeUnit(at + 2);
  if (unit < 0) return 0;
  if (unit >> 11 !== 0xd800 >> 11) return at + 6;
  const isPair =
    unit < 0xdc00 &&
    byteAt(at + 6) === Byte.Backslash &&
    byteAt(at + 7) === Byte.U &&
    codeUnit(at + 8) >> 10 === 0xdc00 >> 10;
  if (!isPair) lexer.sawOddity = true;
  return isPair ? at + 12 : at + 6;
}

/** Returns the byte that a backslash and this letter stand for, or -1. */
function unescapedByte(letter: i32): i32 {
  if (letter === Byte.Quote || letter === Byte.Backslash || letter === Byte.Slash) return letter;
  if (letter === Byte.N) return Byte.Lf;
  if (letter === Byte.R) return Byte.Cr;
  if (letter === Byte.T) return Byte.Tab;
  return letter === Byte.B ? 0x08 : letter === Byte.F ? 0x0c : -1;
}

/** Parses four hexadecimal digits, or returns -1. */
function codeUnit(at: usize): i32 {
  let unit = 0;
  for (let i = 0; i < 4; i++) {
    const byte = byteAt(at + i);
    const letter = (byte | Byte.Lower) - Byte.A;
    if (!isDigit(byte) && u32(letter) > 5) return -1;
    unit = (unit << 4) | (isDigit(byte) ? byte - Byte.Zero : letter + 10);
  }
  return unit;
}

function putUtf8(to: usize, point: i32): usize {
  const continuations = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  store<u8>(to, continuations === 0 ? point : (0xff80 >> continuations) | (point >> (6 * continuations)));
  for (let i = 1; i <= continuations; i++) store<u8>(to + i, 0x80 | ((point >> (6 * (continuations - i))) & 0x3f));
  return to + continuations + 1;
}

function skipDigits(start: usize): usize {
  let at = start;
  while (isDigit(byteAt(at))) at++;
  return at === start ? 0 : at;
}
