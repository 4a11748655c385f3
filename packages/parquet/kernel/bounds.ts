// The statistics of a chunk. Each function takes one value or more, and stores the least and the greatest at `out`.

import { firstBytes, reverse } from "./vectors";

export function findIntegerBounds(out: usize, values: usize, count: i32): void {
  let least = load<i64>(values);
  let greatest = least;
  for (const end = values + 8 * count; values < end; values += 8) {
    least = min(least, load<i64>(values));
    greatest = max(greatest, load<i64>(values));
  }
  store<i64>(out, least);
  store<i64>(out, greatest, 8);
}

/** Returns false if there is a NaN. Engines sort it above every number, and would skip a chunk whose bounds omit it. */
export function findDoubleBounds(out: usize, values: usize, count: i32): bool {
  let least = load<f64>(values);
  let greatest = least;
  for (const end = values + 8 * count; values < end; values += 8) {
    const value = load<f64>(values);
    if (value < least) least = value;
    else if (value > greatest) greatest = value;
    else if (isNaN(value)) return false;
  }
  // -0 and +0 compare as equal, so Parquet requires bounds that include both.
  store<f64>(out, least === 0 ? -0.0 : least);
  store<f64>(out, greatest === 0 ? 0.0 : greatest, 8);
  return true;
}

export function findInt128Bounds(out: usize, values: usize, count: i32): void {
  let least = values;
  let greatest = values;
  for (const end = values + 16 * count; values < end; values += 16) {
    if (isInt128Less(values, least)) least = values;
    else if (isInt128Less(greatest, values)) greatest = values;
  }
  v128.store(out, v128.load(least));
  v128.store(out, v128.load(greatest), 16);
}

function isInt128Less(a: usize, b: usize): bool {
  const highA = load<i64>(a, 8);
  const highB = load<i64>(b, 8);
  return highA === highB ? load<u64>(a) < load<u64>(b) : highA < highB;
}

const KEY_BYTES = 15;

/**
 * Stores the addresses of the two texts. It compares keys of 128 bits, which have a text's first bytes, big-endian and
 * padded with zeros, and then its length. Only longer texts can have the same key and still differ.
 */
export function findTextBounds(out: usize, texts: usize, ids: usize, count: i32): void {
  let least = texts + load<u32>(ids);
  let leastHigh = u64.MAX_VALUE;
  let leastLow = u64.MAX_VALUE;
  let greatest = least;
  let greatestHigh: u64 = 0;
  let greatestLow: u64 = 0;
  for (const end = ids + 4 * count; ids < end; ids += 4) {
    const text = texts + load<u32>(ids);
    const length = load<i32>(text);
    const key = reverse(v128.and(v128.load(text, 4), v128.load(firstBytes(min(length, KEY_BYTES)))));
    const high = u64(i64x2.extract_lane(key, 1));
    const low = u64(i64x2.extract_lane(key, 0)) | min(length, KEY_BYTES + 1);
    if (high > greatestHigh || (high === greatestHigh && low >= greatestLow)) {
      if (length <= KEY_BYTES || compareTexts(text, greatest) >= 0) greatest = text;
      greatestHigh = high;
      greatestLow = low;
    }
    if (high < leastHigh || (high === leastHigh && low <= leastLow)) {
      if (length <= KEY_BYTES || compareTexts(text, least) <= 0) least = text;
      leastHigh = high;
      leastLow = low;
    }
  }
  store<u32>(out, least);
  store<u32>(out, greatest, 4);
}

/** Orders two texts by their unsigned bytes, as Parquet does. */
export function compareTexts(a: usize, b: usize): i32 {
  const lengthA = load<i32>(a);
  const lengthB = load<i32>(b);
  const shared = min(lengthA, lengthB);
  for (let at = 0; at < shared; at += 8) {
    const difference = load<u64>(a + at, 4) ^ load<u64>(b + at, 4);
    if (difference === 0) continue;
    // This avoids a 64-bit `ctz`, which V8 implements on Arm as a call to C.
    at += 7 - (i32(clz(difference & -difference)) >> 3);
    if (at < shared) return i32(load<u8>(a + at, 4)) - i32(load<u8>(b + at, 4));
    break;
  }
  return lengthA - lengthB;
}
