// Writes zstd blocks (RFC 8878) for values of one size that differ from their neighbours in only a few bytes, such as
// counters, amounts and numbered ids. A general compressor spends 15 to 40 ns on each to find that out. Here the page
// is read as units of `stride` bytes: `varying` literals, and then a match with the unit before. All the sequences of a
// block are then alike, so zstd's RLE mode stores them in no bits at all. Whatever breaks the pattern is stored raw.

import { firstBytes } from "./vectors";
import { writeLiterals } from "./zstd-literals";

/** Beyond these limits, a sequence's lengths would need bits of their own. */
const MAX_LITERALS = 15;
const MIN_MATCH = 3;
const MAX_MATCH = 32;

const MAX_BLOCK_BYTES: usize = 128 << 10;
const MAX_BLOCK_UNITS = 2048;
/** Fewer units than this do not pay for a block's headers. */
const MIN_BLOCK_UNITS = 4;

/** A byte varies if it changes in this many of `SAMPLE_UNITS`. Rarer changes just interrupt a block. */
const MIN_CHANGES = 10;
const SAMPLE_UNITS = 255;

enum Block {
  Raw = 0,
  Compressed = 2,
}

/** A sequence's offset is its distance plus 3, or this for the distance of the last match. */
const SAME_OFFSET = 1;
/** Says that the literal length, the offset and the match length each have one code for the whole block. */
const RLE_MODES = 0b01_01_01_00;

const LITERALS = memory.data(16 + MAX_BLOCK_UNITS * MAX_LITERALS + 16) + 16;

/**
 * Samples the first values, of which there must be more than `SAMPLE_UNITS`. Returns the position of the first byte
 * that varies, plus 256 times the number of bytes up to the last, or 0 if no block can describe such values.
 */
export function findVaryingBytes(values: usize, stride: i32): i32 {
  if (stride > MAX_LITERALS + MAX_MATCH) return 0;
  let first = -1;
  let varying = 0;
  for (let position = 0; position < stride; position++) {
    let changes = 0;
    for (let unit = 0, at = values + position; unit < SAMPLE_UNITS; unit++, at += stride) {
      changes += i32(load<u8>(at) !== load<u8>(at + stride));
    }
    if (changes < MIN_CHANGES) continue;
    if (first < 0) first = position;
    varying = position - first + 1;
  }
  const fits = varying > 0 && varying <= MAX_LITERALS && stride - varying >= MIN_MATCH && stride - varying <= MAX_MATCH;
  return fits ? first + 256 * varying : 0;
}

/**
 * Writes the blocks of the page from `start` to `end`, whose first unit is at `units`. Returns where they end, or 0 if
 * that is after `limit`, beyond which it may have written up to a block.
 */
export function writeStridedBlocks(
  out: usize,
  limit: usize,
  start: usize,
  end: usize,
  units: usize,
  stride: i32,
  varying: i32,
): usize {
  let unwritten = start;
  let offset = stride + 3;
  for (let at = units + stride; at + stride <= end; ) {
    if (out + (at - unwritten) > limit) return 0;
    // The first match has a block to itself, because it alone spells out its offset.
    const wanted = offset === SAME_OFFSET ? min(MAX_BLOCK_UNITS, i32(end - at) / stride) : 1;
    const count = gatherLiterals(at, wanted, stride, varying);
    if (count < min(wanted, MIN_BLOCK_UNITS)) {
      at += (count + 1) * stride;
      continue;
    }
    out = writeSequenceBlock(writeRawBlocks(out, unwritten, at), count, varying, stride - varying, offset);
    offset = SAME_OFFSET;
    unwritten = at += count * stride;
  }
  if (out + (end - unwritten) > limit) return 0;
  out = writeRawBlocks(out, unwritten, end);
  // An empty block ends the frame.
  store<u32>(out, 1);
  return out + 3;
}

/** Copies the literals of up to `wanted` units, until one does not match the unit before. Returns how many did. */
function gatherLiterals(at: usize, wanted: i32, stride: i32, varying: i32): i32 {
  const lowMask = v128.load(firstBytes(stride - varying));
  const highMask = v128.load(firstBytes(stride - varying), 16);
  const low = v128.load(at - stride + varying);
  const high = v128.load(at - stride + varying, 16);
  let count = 0;
  for (let into = LITERALS; count < wanted; count++, at += stride, into += varying) {
    const lowChanges = v128.and(v128.xor(v128.load(at + varying), low), lowMask);
    const highChanges = v128.and(v128.xor(v128.load(at + varying, 16), high), highMask);
    if (v128.any_true(v128.or(lowChanges, highChanges))) break;
    v128.store(into, v128.load(at));
  }
  return count;
}

function writeRawBlocks(out: usize, from: usize, to: usize): usize {
  for (; from < to; from += MAX_BLOCK_BYTES) {
    const size = min(to - from, MAX_BLOCK_BYTES);
    memory.copy(out + 3, from, size);
    out = finishBlock(out, out + 3 + size, Block.Raw);
  }
  return out;
}

function writeSequenceBlock(block: usize, count: i32, literalLength: i32, matchLength: i32, offset: i32): usize {
  let out = writeLiterals(block + 3, LITERALS, count * literalLength);
  if (count >= 128) store<u8>(out++, 128 + (count >> 8));
  store<u8>(out, count);
  store<u8>(out, RLE_MODES, 1);
  store<u8>(out, literalLength, 2);
  store<u8>(out, 31 - clz(offset), 3);
  store<u8>(out, matchLength - MIN_MATCH, 4);
  // The bit stream has the offset's low bits, and its top bit serves as the stream's end mark.
  store<u8>(out, offset, 5);
  return finishBlock(block, out + 6, Block.Compressed);
}

function finishBlock(block: usize, end: usize, type: Block): usize {
  const header = (i32(end - block - 3) << 3) | (type << 1);
  store<u16>(block, header);
  store<u8>(block, header >> 16, 2);
  return end;
}
