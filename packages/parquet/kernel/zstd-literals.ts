// The literals section of a zstd block. Decimal and hexadecimal digits take four bits each, and anything else is raw.

import { reverse } from "./vectors";

/** Fewer literals than this do not pay for a Huffman table. */
const MIN_HUFFMAN_LITERALS = 256;

const ZERO = 0x30;
const UPPER_A = 0x41;
const LOWER_A = 0x61;

enum Literals {
  Raw = 0,
  Huffman = 2,
}

/** Returns where the section ends. It may overwrite the 16 bytes after the literals. */
export function writeLiterals(out: usize, literals: usize, count: i32): usize {
  if (count >= MIN_HUFFMAN_LITERALS) {
    if (areHexDigits(literals, count, LOWER_A)) return writeHexLiterals(out, literals, count, LOWER_A);
    if (areHexDigits(literals, count, UPPER_A)) return writeHexLiterals(out, literals, count, UPPER_A);
  }
  // The header's longest form has 20 bits for the count.
  store<u32>(out, Literals.Raw | (3 << 2) | (count << 4));
  memory.copy(out + 3, literals, count);
  return out + 3 + count;
}

/** Whether each literal is a decimal digit, or one of the six letters from `letterA`. */
function areHexDigits(literals: usize, count: i32, letterA: i32): bool {
  v128.store(literals + count, i8x16.splat(i8(ZERO)));
  for (let at = 0; at < count; at += 16) {
    const bytes = v128.load(literals + at);
    const isDigit = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(i8(ZERO))), i8x16.splat(10));
    const isLetter = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(i8(letterA))), i8x16.splat(6));
    if (!i8x16.all_true(v128.or(isDigit, isLetter))) return false;
  }
  return true;
}

/** The sixteen digits get equal Huffman weights, so the code of each is its value, in four bits. */
function writeHexLiterals(header: usize, literals: usize, count: i32, letterA: i32): usize {
  // The table lists a weight of four bits for each byte value before the last digit.
  const weights = letterA + 5;
  const table = header + 5;
  store<u8>(table, 127 + weights);
  memory.fill(table + 1, 0, weights / 2);
  memory.fill(table + 1 + ZERO / 2, 0x11, 5);
  store<u8>(table + 1 + letterA / 2, 0x01);
  store<u16>(table + 2 + letterA / 2, 0x1111);

  // Four streams follow the sizes of the first three.
  const sizes = table + 1 + weights / 2;
  const quarter = (count + 3) >> 2;
  let out = sizes + 6;
  for (let stream = 0; stream < 4; stream++) {
    const end = writeHexStream(out, literals + stream * quarter, min(quarter, count - stream * quarter));
    if (stream < 3) store<u16>(sizes + 2 * stream, end - out);
    out = end;
  }
  // The header's longest form has 18 bits for the count, and 18 for the size.
  store<u32>(header, Literals.Huffman | (3 << 2) | (count << 4) | (i32(out - table) << 22));
  store<u8>(header, (out - table) >> 10, 4);
  return out;
}

/** A stream is read from its end, so it holds the last digit first, and ends with a 1 bit. */
function writeHexStream(out: usize, digits: usize, count: i32): usize {
  for (let done = 0; done < count; done += 16) {
    const bytes = reverse(v128.load(digits + count - done - 16));
    const letters = v128.and(i8x16.gt_s(bytes, i8x16.splat(i8(ZERO + 9))), i8x16.splat(9));
    const values = v128.and(i8x16.add(bytes, letters), i8x16.splat(15));
    const pairs = v128.and(v128.or(values, i16x8.shr_u(values, 4)), i16x8.splat(255));
    v128.store64_lane(out + (done >> 1), i8x16.narrow_i16x8_u(pairs, pairs), 0);
  }
  const last = out + (count >> 1);
  store<u8>(last, count & 1 ? 16 | (load<u8>(last) & 15) : 1);
  return last + 1;
}
