// Parquet's DELTA_BINARY_PACKED encoding, for integers of two words each. The values must lie within 2^51 of each
// other, so that a double holds their differences exactly.

import { bitWidth, packBits } from "./bit-packing.ts";
import type { ByteWriter } from "./buffers.ts";

export const MAX_DELTA_RANGE = 2 ** 51;

const BLOCK_SIZE = 128;
const MINIBLOCK_SIZE = 32;
const MINIBLOCKS = BLOCK_SIZE / MINIBLOCK_SIZE;

const deltas64 = new Float64Array(BLOCK_SIZE);
const deltas32 = new Int32Array(BLOCK_SIZE);

/** Returns the value at index `b` minus the value at index `a`. */
export function subtractValues(words: Int32Array, a: number, b: number): number {
  return (words[2 * b + 1]! - words[2 * a + 1]!) * 2 ** 32 + ((words[2 * b]! >>> 0) - (words[2 * a]! >>> 0));
}

/** `range` must be at least the largest value minus the smallest. */
export function writeDeltas(out: ByteWriter, words: Int32Array, from: number, to: number, range: number): void {
  const write = range < 2 ** 30 ? writeBlock32 : writeBlock64;
  out.varint(BLOCK_SIZE);
  out.varint(MINIBLOCKS);
  out.varint(to - from);
  writeFirstValue(out, words[2 * from]!, words[2 * from + 1]!);
  for (let at = from + 1; at < to; at += BLOCK_SIZE) write(out, words, at, Math.min(BLOCK_SIZE, to - at));
}

function writeFirstValue(out: ByteWriter, low: number, high: number): void {
  const value = (BigInt(high) << 32n) | BigInt(low >>> 0);
  let zigzag = (value << 1n) ^ (value >> 63n);
  for (; zigzag >= 128n; zigzag >>= 7n) out.byte(Number(zigzag & 127n) | 128);
  out.byte(Number(zigzag));
}

/** Writes a block whose values are so close together that their low words alone give the deltas. */
function writeBlock32(out: ByteWriter, words: Int32Array, from: number, count: number): void {
  let previous = words[2 * from - 2]!;
  let minDelta = (words[2 * from]! - previous) | 0;
  let maxDelta = minDelta;
  const into = deltas32;
  for (let index = 0, at = 2 * from; index < count; index++, at += 2) {
    const delta = (words[at]! - previous) | 0;
    previous = words[at]!;
    into[index] = delta;
    // This is min and max without branches, which the CPU would often mispredict.
    minDelta = (delta + (((minDelta - delta) | 0) & ((minDelta - delta) >> 31))) | 0;
    maxDelta = (maxDelta - (((maxDelta - delta) | 0) & ((maxDelta - delta) >> 31))) | 0;
  }
  const width = bitWidth(maxDelta - minDelta);
  out.zigzag(minDelta);
  out.littleEndian(width * 0x01010101, MINIBLOCKS);
  if (width === 0) return;
  const padded = Math.ceil(count / MINIBLOCK_SIZE) * MINIBLOCK_SIZE;
  if (count < padded) into.fill(minDelta, count);
  if (minDelta !== 0) for (let index = 0; index < padded; index++) into[index] = into[index]! - minDelta;
  packBits(out, into, 0, padded, width);
}

/** All the miniblocks of a block get the same bit width, which costs little space and saves a pass. */
function writeBlock64(out: ByteWriter, words: Int32Array, from: number, count: number): void {
  const base = words[2 * from - 1]!;
  let previous = words[2 * from - 2]! >>> 0;
  let minDelta = Infinity;
  let maxDelta = -Infinity;
  for (let index = 0, at = 2 * from; index < count; index++, at += 2) {
    const value = (words[at + 1]! - base) * 2 ** 32 + (words[at]! >>> 0);
    const delta = value - previous;
    previous = value;
    deltas64[index] = delta;
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
  }
  const padded = Math.ceil(count / MINIBLOCK_SIZE) * MINIBLOCK_SIZE;
  if (count < padded) deltas64.fill(minDelta, count);

  const spread = maxDelta - minDelta;
  // Above 32 bits the width is rounded up to whole bytes, which need no shifts. Compression removes the waste.
  const width = spread < 2 ** 32 ? bitWidth(spread) : 32 + 8 * Math.ceil(bitWidth(spread / 2 ** 32) / 8);
  out.zigzag(minDelta);
  out.littleEndian(width * 0x01010101, MINIBLOCKS);
  if (width > 32) writeByteAligned(out, padded, minDelta, width / 8);
  else if (width > 0) writeBitPacked(out, padded, minDelta, width);
}

function writeBitPacked(out: ByteWriter, count: number, minDelta: number, width: number): void {
  for (let index = 0; index < count; index++) deltas32[index] = deltas64[index]! - minDelta;
  packBits(out, deltas32, 0, count, width);
}

function writeByteAligned(out: ByteWriter, count: number, minDelta: number, size: number): void {
  out.reserve(count * size);
  const { view } = out;
  for (let index = 0, at = out.length; index < count; index++, at += size) {
    const excess = deltas64[index]! - minDelta;
    view.setInt32(at, excess, true);
    view.setInt32(at + 4, excess / 2 ** 32, true);
  }
  out.length += count * size;
}
