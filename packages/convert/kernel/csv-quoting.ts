// Reads CSV cells that are quoted or escaped, and notices the quotes that only the TypeScript reader can judge.

import { batch, isInArena, reserve } from "./batch";
import { byteAt, copyBytes, findBefore, findSpecial, isBlank, matchSpecial } from "./bytes";
import { Byte } from "./codes";
import { CsvDialect } from "./csv-dialect";

// The span of the last cell's text, without its quotes and escapes.
export let textStart: usize = 0;
export let textEnd: usize = 0;

/** Returns the position after the closing quote, or 0 to defer the row. */
export function readQuoted(dialect: CsvDialect, open: usize): usize {
  const quote = dialect.quote;
  const escape = dialect.escape;
  let escaped = false;
  let at = findSpecial(open + 1, quote, escape);
  const after = escape === quote && byteAt(at + 1) === quote ? readDoubled(quote, open + 1) : 0;
  if (after !== 0) return after;
  for (; byteAt(at) !== quote || byteAt(at + 1) === quote; at = findSpecial(at + 1, quote, escape)) {
    if (isEscape(dialect, at)) {
      escaped = true;
      at++;
    }
    if (!passByte(dialect, at)) return 0;
  }
  textStart = open + 1;
  textEnd = at;
  return !escaped || unescape(dialect, quote) ? at + 1 : 0;
}

/**
 * Copies a cell with doubled quotes to the arena in one pass, since embedded JSON has them every few bytes. Returns the
 * position after the closing quote, or 0 if the cell has a control character.
 */
function readDoubled(quote: i32, start: usize): usize {
  let to = batch.arenaFree;
  for (let at = start; isInArena(to + 64); ) {
    const block = at;
    let found = i8x16.bitmask(matchSpecial(v128.load(at), quote, quote));
    found |= i8x16.bitmask(matchSpecial(v128.load(at, 16), quote, quote)) << 16;
    while (at < block + 32) {
      const stop = block + ctz(found);
      v128.store(to, v128.load(at));
      v128.store(to, v128.load(at, 16), 16);
      to += stop - at;
      at = stop;
      if (found === 0) break;
      if (byteAt(stop) !== quote) return 0;
      if (byteAt(stop + 1) !== quote) {
        textStart = reserve(to - batch.arenaFree);
        textEnd = to;
        return stop + 1;
      }
      store<u8>(to++, quote);
      at += 2;
      found &= found - 1;
      found &= found - 1;
    }
  }
  return 0;
}

/** Reads an unquoted cell whose first backslash is at `backslash`. Returns the position after it, or 0 to defer. */
export function readEscaped(dialect: CsvDialect, start: usize, backslash: usize): usize {
  const delimiter = byteAt(dialect.delimiter);
  let at = backslash;
  while (byteAt(at) === Byte.Backslash) {
    if (byteAt(at + 1) === Byte.Cr || !passByte(dialect, at + 1)) return 0;
    at = findCellEnd(at + 2, delimiter, Byte.Backslash);
  }
  textStart = start;
  textEnd = at;
  if (!unescape(dialect, Byte.Backslash)) return 0;
  // White space at either end is trimmed or kept according to whether it was escaped.
  return min(byteAt(textStart), byteAt(textEnd - 1)) > Byte.Space ? at : 0;
}

/** Returns the position of the next delimiter, `stop` or control character other than a tab. */
export function findCellEnd(from: usize, delimiter: i32, stop: i32): usize {
  let end = findSpecial(from, delimiter, stop);
  while (byteAt(end) === Byte.Tab && delimiter !== Byte.Tab) end = findSpecial(end + 1, delimiter, stop);
  return end;
}

/** Passes a byte inside a value, counting a line end. Fails at a zero byte, or at a line end unless `multiline`. */
function passByte(dialect: CsvDialect, at: usize): bool {
  const byte = byteAt(at);
  if ((byte === Byte.Lf || byte === Byte.Cr) && !dialect.multiline) return false;
  if (byte === Byte.Lf || (byte === Byte.Cr && byteAt(at + 1) !== Byte.Lf)) batch.line++;
  return byte !== 0;
}

function isEscape(dialect: CsvDialect, at: usize): bool {
  const byte = byteAt(at);
  if (byte !== dialect.quote && byte !== dialect.escape) return false;
  return (
    byteAt(at + 1) === dialect.quote || byteAt(at + 1) === byte || (dialect.backslashes && byte === Byte.Backslash)
  );
}

/** Copies the last cell's text to the arena, with its escapes undone. `quote` is the byte that may be doubled. */
function unescape(dialect: CsvDialect, quote: i32): bool {
  const end = textEnd;
  const text = reserve(end - textStart + 16);
  if (text === 0) return false;
  let to = text;
  for (let at = textStart; at < end; ) {
    const stop = min(findSpecial(at, quote, dialect.escape), end);
    copyBytes(to, at, stop - at);
    to += stop - at;
    if (stop === end) break;
    at = stop + usize(isEscape(dialect, stop));
    const byte = dialect.backslashes && byteAt(stop) === Byte.Backslash ? escapedByte(byteAt(at)) : byteAt(at);
    if (byte === 0) return false;
    store<u8>(to++, byte);
    at++;
  }
  store<u8>(to, 0);
  textStart = text;
  textEnd = to;
  return true;
}

/**
 * Returns what a byte stands for after a backslash. Returns 0 to defer `\0`, `\N`, which may be a padded null, and
 * `\.`, which may end the dump.
 */
function escapedByte(byte: i32): i32 {
  if (byte === Byte.N) return Byte.Lf;
  if (byte === Byte.R) return Byte.Cr;
  if (byte === Byte.T) return Byte.Tab;
  if (byte === Byte.B) return 0x08;
  if (byte === Byte.F) return 0x0c;
  if (byte === Byte.V) return 0x0b;
  if (byte === Byte.Z - Byte.Lower) return 0x1a;
  return byte === Byte.Zero || byte === Byte.CapitalN || byte === Byte.Dot ? 0 : byte;
}

/** Whether the cell at `start` is a dump's `\N`, if a delimiter or a line end follows. */
export function startsWithNull(start: usize): bool {
  return byteAt(start) === Byte.Backslash && byteAt(start + 1) === Byte.CapitalN;
}

/** Whether an unquoted cell ends in a quote that may close one in the middle of an earlier cell of its row. */
export function mayCloseQuote(dialect: CsvDialect, start: usize, end: usize): bool {
  const quote = dialect.quote;
  const delimiter = byteAt(dialect.delimiter);
  let last = end;
  while (last > start && isBlank(byteAt(last - 1))) last--;
  if (last === start || byteAt(last - 1) !== quote) return false;
  const row = batch.recordStart;
  for (let at = findBefore(row, start, quote); at < start; at = findBefore(at + 1, start, quote)) {
    // In these dialects, the byte beside a quote may look like a delimiter and not be one.
    if (dialect.delimiterLength > 1 || dialect.backslashes) return true;
    const next = byteAt(at + 1);
    if (at > row && byteAt(at - 1) !== delimiter && next !== delimiter && !isBlank(next)) return true;
  }
  return false;
}

/** Whether a row that spans lines must be deferred, because it may be several rows between two stray quotes. */
export function mayBeFolded(dialect: CsvDialect, start: usize, end: usize): bool {
  const delimiter = byteAt(dialect.delimiter);
  let left = dialect.foldedDelimiters;
  if (usize(left) > end - start) return false;
  for (let at = findBefore(start, end, delimiter); at < end; at = findBefore(at + 1, end, delimiter)) left--;
  return left <= 0;
}
