// Parquet's hybrid of run-length encoding and bit-packing, which holds dictionary indices and definition levels.
import type { ByteWriter } from "./buffers.ts";

/** A shorter run saves too little space to justify interrupting the bit-packed values. */
const MIN_RUN_LENGTH = 24;

export function bitWidth(maxValue: number): number {
  return 32 - Math.clz32(maxValue);
}

/** Packs values of `width` bits (1 to 32), least significant bit first, and pads the last group of 8 with zeros. */
export function packBits(out: ByteWriter, values: Int32Array, from: number, to: number, width: number): void {
  const size = ((to - from + 7) >> 3) * width;
  out.reserve(size);
  const { view } = out;
  let at = out.length;
  let word = 0;
  let filled = 0;
  // Narrow values are combined two or four at a time, and then placed in the word together.
  const valuesPerStep = width <= 8 ? 4 : width <= 16 ? 2 : 1;
  for (let index = from; index < to; ) {
    let value = values[index++]!;
    let bits = width;
    if (valuesPerStep > 1 && index + 3 <= to) {
      value |= values[index++]! << width;
      if (valuesPerStep > 2) value |= (values[index++]! << (2 * width)) | (values[index++]! << (3 * width));
      bits *= valuesPerStep;
    }
    word |= value << filled;
    filled += bits;
    if (filled >= 32) {
      view.setInt32(at, word, true);
      at += 4;
      filled -= 32;
      word = (value >>> 1) >>> (bits - filled - 1);
    }
  }
  out.length += size;
  for (; at < out.length; at += 4, word = 0) view.setInt32(at, word, true);
}

/** Writes long runs of one value as runs, and everything between them as bit-packed groups of eight. */
export function writeHybrid(out: ByteWriter, values: Int32Array, from: number, to: number, width: number): void {
  let unwritten = from;
  let at = from;
  while (at + MIN_RUN_LENGTH <= to) {
    const end = findRunEnd(values, at, to);
    if (end - at < MIN_RUN_LENGTH) {
      at += 8;
      continue;
    }
    writePacked(out, values, unwritten, at, width);
    writeRun(out, values[at]!, end - at, width);
    unwritten = at = end;
  }
  writePacked(out, values, unwritten, to, width);
}

/** Returns the end of the run that begins at `start`, or `start` if a quick test shows that it is too short. */
function findRunEnd(values: Int32Array, start: number, to: number): number {
  const value = values[start]!;
  // The CPU predicts one test of several values far better than a test of each.
  const near = (values[start + 5]! ^ value) | (values[start + 11]! ^ value);
  const far = (values[start + 17]! ^ value) | (values[start + MIN_RUN_LENGTH - 1]! ^ value);
  if ((near | far) !== 0) return start;
  let end = start + 1;
  while (end < to && values[end] === value) end++;
  return end;
}

export function writeRun(out: ByteWriter, value: number, count: number, width: number): void {
  out.varint(2 * count);
  out.littleEndian(value, (width + 7) >> 3);
}

function writePacked(out: ByteWriter, values: Int32Array, from: number, to: number, width: number): void {
  if (from === to) return;
  out.varint(2 * ((to - from + 7) >> 3) + 1);
  packBits(out, values, from, to, width);
}

export function countNulls(nulls: Uint8Array, rows: number): number {
  if (!Buffer.from(nulls.buffer, 0, rows).includes(1)) return 0;
  const words = new Int32Array(nulls.buffer, 0, rows >> 2);
  let count = 0;
  // The top byte of the product is the sum of the word's four bytes.
  for (let index = 0; index < words.length; index++) count += Math.imul(words[index]!, 0x01010101) >>> 24;
  for (let row = rows & ~3; row < rows; row++) count += nulls[row]!;
  return count;
}

/** Starting at `row`, skips this many non-null values, and returns the row after the last. */
export function skipValues(nulls: Uint8Array, row: number, values: number): number {
  while (values > 0) values -= 1 - nulls[row++]!;
  return row;
}

/**
 * Writes a page's definition levels, preceded by their size in four bytes. Each row of an optional column has one bit,
 * which is 1 if the row has a value. `values` is the number of such rows.
 */
export function writeDefinitionLevels(out: ByteWriter, nulls: Uint8Array, values: number): void {
  const start = out.length;
  out.littleEndian(0, 4);
  if (values === 0 || values === nulls.length) writeRun(out, Math.sign(values), nulls.length, 1);
  else writePackedLevels(out, nulls);
  out.view.setInt32(start, out.length - start - 4, true);
}

function writePackedLevels(out: ByteWriter, nulls: Uint8Array): void {
  const groups = (nulls.length + 7) >> 3;
  out.varint(2 * groups + 1);
  out.reserve(groups);
  const view = new DataView(nulls.buffer, nulls.byteOffset, nulls.length);
  const { bytes, length } = out;
  const fullGroups = nulls.length >> 3;
  for (let group = 0; group < fullGroups; group++) {
    const flags = view.getInt32(8 * group, true) | (view.getInt32(8 * group + 4, true) << 4);
    // The multiplication gathers two bits from each of the word's bytes into its top byte, in row order.
    bytes[length + group] = ~(Math.imul(flags, 0x01020408) >>> 24);
  }
  let last = 0;
  for (let row = 8 * fullGroups; row < nulls.length; row++) last |= (1 - nulls[row]!) << (row & 7);
  bytes[length + fullGroups] = last;
  out.length += groups;
}
