// Parquet's hybrid of run-length encoding and bit-packing. A function that writes at `out` returns where it stopped.

/** A shorter run saves too little space to justify interrupting the bit-packed values. */
const MIN_RUN_LENGTH = 24;

/** Packs 32-bit values of `width` bits (1 to 28), least significant bit first, and pads the last group of 8. */
export function packBits(out: usize, values: usize, count: i32, width: i32): usize {
  const end = out + ((count + 7) >> 3) * width;
  const pairsEnd = values + 4 * (count & ~1);
  let pending: u64 = 0;
  let bits: u64 = 0;
  for (; values < pairsEnd; values += 8) {
    pending |= (u64(load<u32>(values)) | (u64(load<u32>(values, 4)) << u64(width))) << bits;
    store<u64>(out, pending);
    bits += u64(2 * width);
    out += usize(bits >> 3);
    pending >>= bits & 56;
    bits &= 7;
  }
  if (count & 1) pending |= u64(load<u32>(values)) << bits;
  for (; out < end; out += 8, pending = 0) store<u64>(out, pending);
  return end;
}

/** Writes long runs of one value as runs, and everything between them as bit-packed groups of eight. */
export function writeHybrid(out: usize, values: usize, count: i32, width: i32): usize {
  const end = values + 4 * count;
  let unwritten = values;
  for (let at = values; at + 4 * MIN_RUN_LENGTH <= end; ) {
    const runEnd = mayStartRun(at) ? findRunEnd(at, end) : at;
    if (runEnd - at < 4 * MIN_RUN_LENGTH) {
      at += 4 * 8;
      continue;
    }
    out = writePacked(out, unwritten, at, width);
    out = writeRun(out, load<i32>(at), i32(runEnd - at) >> 2, width);
    unwritten = at = runEnd;
  }
  return writePacked(out, unwritten, end, width);
}

/** The CPU predicts one test of several values far better than a test of each. */
function mayStartRun(at: usize): bool {
  const value = i32x4.splat(load<i32>(at));
  const near = v128.xor(v128.load(at, 4), value);
  const middle = v128.xor(v128.load(at, 2 * MIN_RUN_LENGTH), value);
  const far = v128.xor(v128.load(at, 4 * MIN_RUN_LENGTH - 16), value);
  return !v128.any_true(v128.or(near, v128.or(middle, far)));
}

/** Returns the address of the first 32-bit value that differs from the one at `start`, or `end`. */
export function findRunEnd(start: usize, end: usize): usize {
  const value = load<i32>(start);
  const values = i32x4.splat(value);
  let at = start;
  while (at + 16 <= end && !v128.any_true(v128.xor(v128.load(at), values))) at += 16;
  while (at < end && load<i32>(at) === value) at += 4;
  return at;
}

export function writeRun(out: usize, value: i32, count: i32, width: i32): usize {
  out = writeVarint(out, 2 * count);
  store<i32>(out, value);
  return out + ((width + 7) >> 3);
}

function writePacked(out: usize, from: usize, to: usize, width: i32): usize {
  const count = i32(to - from) >> 2;
  return count === 0 ? out : packBits(writePackedHeader(out, count), from, count, width);
}

export function writePackedHeader(out: usize, count: i32): usize {
  return writeVarint(out, 2 * ((count + 7) >> 3) + 1);
}

function writeVarint(out: usize, value: u32): usize {
  for (; value >= 128; value >>= 7) store<u8>(out++, value | 128);
  store<u8>(out, value);
  return out + 1;
}
