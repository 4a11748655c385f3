// Chooses and applies the encoding of a numeric column chunk. Each encoder needs at least one value, with the nulls
// already removed. PLAIN pages are copied from typed arrays, so the machine must be little-endian, as x86-64 and Arm
// are.

import { bitWidth, packBits } from "./bit-packing.ts";
import { ScratchArray } from "./buffers.ts";
import { dictionaryEncoded, type EncodedValues, fixedSizePages, type MinMax } from "./encoded-values.ts";
import { format } from "./thrift.ts";

const { PLAIN } = format.Encoding;

const MAX_DICTIONARY_ENTRIES = 65_536;
/** Flipping this bit makes a signed comparison order words as if they were unsigned. */
const SIGN_BIT = 1 << 31;

const lowScratch = new ScratchArray();
const slotScratch = new ScratchArray();
const entryScratch = new ScratchArray();
const indexScratch = new ScratchArray();

export function encodeIntegers(words: Int32Array, count: number, size: 4 | 8): EncodedValues {
  const distinct = buildDictionary(words, count, dictionaryLimit(count));
  const candidates = distinct ?? { words, count };
  const [minAt, maxAt] = findMinMaxIndices(candidates.words, candidates.count);
  const bounds = {
    min: plainBytes(candidates.words, minAt, minAt + 1, size).slice(),
    max: plainBytes(candidates.words, maxAt, maxAt + 1, size).slice(),
  };
  if (distinct) {
    const dictionary = { count: distinct.count, body: plainBytes(distinct.words, 0, distinct.count, size) };
    return dictionaryEncoded(dictionary, distinct.indices, count, bounds);
  }
  return plainEncoded(words, count, size, bounds);
}

export function encodeDoubles(words: Int32Array, count: number): EncodedValues {
  const values = new Float64Array(words.buffer, words.byteOffset, count);
  let min = Infinity;
  let max = -Infinity;
  let hasNaN = false;
  for (let index = 0; index < count; index++) {
    const value = values[index]!;
    if (value < min) min = value;
    if (value > max) max = value;
    if (Number.isNaN(value)) hasNaN = true;
  }
  // Engines sort NaN above every number, and would skip it in a chunk with bounds that leave it out.
  // -0 and +0 compare as equal, so Parquet requires bounds that include both.
  const bounds = hasNaN ? undefined : { min: doubleBytes(min === 0 ? -0 : min), max: doubleBytes(max === 0 ? 0 : max) };
  const distinct = buildDictionary(words, count, dictionaryLimit(count));
  if (!distinct) return plainEncoded(words, count, 8, bounds);
  const dictionary = { count: distinct.count, body: plainBytes(distinct.words, 0, distinct.count, 8) };
  return dictionaryEncoded(dictionary, distinct.indices, count, bounds);
}

export function encodeBooleans(words: Int32Array, count: number): EncodedValues {
  const bits = lowWords(words, 0, count);
  const bounds = { min: Uint8Array.of(bits.includes(0) ? 0 : 1), max: Uint8Array.of(bits.includes(1) ? 1 : 0) };
  return {
    encoding: PLAIN,
    bounds,
    writePage: fixedSizePages(count, 1, (out, from, to) => packBits(out, bits, from, to, 1)),
  };
}

/** Encodes integers of four words as 16 big-endian bytes each. */
export function encodeInt128(words: Int32Array, count: number): EncodedValues {
  let minAt = 0;
  let maxAt = 0;
  for (let index = 1; index < count; index++) {
    if (isInt128Less(words, index, minAt)) minAt = index;
    else if (isInt128Less(words, maxAt, index)) maxAt = index;
  }
  const bigEndian = (from: number, to: number): Uint8Array => {
    const bytes = new DataView(lowScratch.take(4 * (to - from)).buffer);
    // Flipping the two low bits of a word's index reverses the order of its value's four words.
    for (let word = 0; word < 4 * (to - from); word++) bytes.setInt32(4 * word, words[4 * from + (word ^ 3)]!);
    return new Uint8Array(bytes.buffer, 0, 16 * (to - from));
  };
  const bounds = { min: bigEndian(minAt, minAt + 1).slice(), max: bigEndian(maxAt, maxAt + 1).slice() };
  return {
    encoding: PLAIN,
    bounds,
    writePage: fixedSizePages(count, 128, (out, from, to) => out.write(bigEndian(from, to))),
  };
}

function dictionaryLimit(count: number): number {
  return Math.min(MAX_DICTIONARY_ENTRIES, count >> 3);
}

function findMinMaxIndices(words: Int32Array, count: number): [number, number] {
  let minAt = 0;
  let maxAt = 0;
  let minLow = words[0]! ^ SIGN_BIT;
  let minHigh = words[1]!;
  let maxLow = minLow;
  let maxHigh = minHigh;
  for (let index = 1; index < count; index++) {
    const low = words[2 * index]! ^ SIGN_BIT;
    const high = words[2 * index + 1]!;
    if (high > maxHigh || (high === maxHigh && low > maxLow)) {
      maxAt = index;
      maxLow = low;
      maxHigh = high;
    } else if (high < minHigh || (high === minHigh && low < minLow)) {
      minAt = index;
      minLow = low;
      minHigh = high;
    }
  }
  return [minAt, maxAt];
}

function isInt128Less(words: Int32Array, a: number, b: number): boolean {
  let wordIndex = 3;
  while (wordIndex > 0 && words[4 * a + wordIndex] === words[4 * b + wordIndex]) wordIndex--;
  const wordA = words[4 * a + wordIndex]!;
  const wordB = words[4 * b + wordIndex]!;
  return wordIndex === 3 ? wordA < wordB : wordA >>> 0 < wordB >>> 0;
}

function plainEncoded(words: Int32Array, count: number, size: 4 | 8, bounds: MinMax | undefined): EncodedValues {
  const writePage = fixedSizePages(count, 8 * size, (out, from, to) => out.write(plainBytes(words, from, to, size)));
  return { encoding: PLAIN, bounds, writePage };
}

/** Returns values in PLAIN encoding, as a view of `words` or of scratch memory. */
function plainBytes(words: Int32Array, from: number, to: number, size: 4 | 8): Uint8Array {
  const values = size === 8 ? words.subarray(2 * from, 2 * to) : lowWords(words, from, to);
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

function lowWords(words: Int32Array, from: number, to: number): Int32Array {
  const lows = lowScratch.take(to - from).subarray(0, to - from);
  for (let index = from; index < to; index++) lows[index - from] = words[2 * index]!;
  return lows;
}

function doubleBytes(value: number): Uint8Array {
  return new Uint8Array(Float64Array.of(value).buffer);
}

interface NumberDictionary {
  /** The distinct values, two words each, in the order of their first use. */
  words: Int32Array;
  count: number;
  indices: Int32Array;
}

/** Finds the distinct values among `count` values of two words. Returns undefined if there are more than `limit`. */
function buildDictionary(words: Int32Array, count: number, limit: number): NumberDictionary | undefined {
  if (limit < 1) return undefined;
  const bits = bitWidth(limit) + 1;
  const mask = (1 << bits) - 1;
  /** Each slot of the hash table holds an entry's index plus one, or 0 if it is free. */
  const slots = slotScratch.zeroed(mask + 1);
  const entries = entryScratch.take(2 * limit);
  const indices = indexScratch.take(count);
  let distinct = 0;
  for (let index = 0; index < count; index++) {
    const low = words[2 * index]!;
    const high = words[2 * index + 1]!;
    let slot = Math.imul(low ^ (low >>> 15) ^ Math.imul(high ^ (high >>> 15), 0x85ebca6b), 0x9e3779b1) >>> (32 - bits);
    let entry = slots[slot]! - 1;
    while (entry >= 0 && (entries[2 * entry] !== low || entries[2 * entry + 1] !== high)) {
      slot = (slot + 1) & mask;
      entry = slots[slot]! - 1;
    }
    if (entry < 0) {
      if (distinct === limit) return undefined;
      entry = distinct++;
      entries[2 * entry] = low;
      entries[2 * entry + 1] = high;
      slots[slot] = distinct;
    }
    indices[index] = entry;
  }
  return { words: entries, count: distinct, indices };
}
