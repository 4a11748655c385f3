// Finds the distinct values of a chunk, in the order of their first use, and stores each value's 32-bit index among
// them. Returns their number, or 0 if there are more than `limit` or too few values repeat.
//
// `slots` is an empty hash table of 2^`bits` words, with linear probing. A slot holds an entry's index plus one.

import { compareTexts } from "./bounds";
import { firstBytes } from "./vectors";

/** The repeat rate is checked at this many entries, and again at each doubling. */
const FIRST_CHECKPOINT = 4096;
/** Roughly the most distinct values for which a dictionary pays off. */
const MAX_CARDINALITY = 32_768;
/** Runs of this average length justify a dictionary, even if no value ever comes back. */
const LONG_RUN = 16;

/** Two odd 64-bit multipliers for hashing. They are in memory, because V8 would rebuild a constant for each use. */
const MULTIPLIERS = memory.data<u32>([0x7f4a7c15, 0x9e3779b9, 0x27d4eb4f, 0xc2b2ae3d]);

/**
 * Whether to give up rather than add an entry, after the indices from `indices` to `end`. Drawing n different values
 * from a population of p produces about n² / 2p repeats, so fewer repeats indicate a larger population. Adjacent ones
 * do not count, because compression removes them as well as a dictionary does.
 */
function isFutile(entries: i32, limit: i32, indices: usize, end: usize): bool {
  if (entries === limit) return true;
  if (entries < FIRST_CHECKPOINT || (entries & (entries - 1)) !== 0) return false;
  if (i32(end - indices) / (4 * LONG_RUN) >= entries) return false;
  let repeats: i64 = 1 - entries;
  for (let at = indices + 4; at < end; at += 4) repeats += i64(load<i32>(at) !== load<i32>(at - 4));
  return repeats * 2 * min(limit, MAX_CARDINALITY) < i64(entries) * entries;
}

/** The values and the `entries` have 64 bits each. */
export function indexNumbers(
  values: usize,
  count: i32,
  limit: i32,
  slots: usize,
  bits: i32,
  entries: usize,
  indices: usize,
): i32 {
  const multiplier = load<u64>(MULTIPLIERS);
  const shift = u64(64 - bits);
  let distinct = 0;
  for (let out = indices, end = indices + 4 * count; out < end; out += 4, values += 8) {
    const value = load<u64>(values);
    let slot = i32((value * multiplier) >> shift);
    let entry = load<i32>(slots + 4 * slot) - 1;
    while (entry >= 0 && load<u64>(entries + 8 * entry) !== value) {
      slot = (slot + 1) & ((1 << bits) - 1);
      entry = load<i32>(slots + 4 * slot) - 1;
    }
    if (entry < 0) {
      if (isFutile(distinct, limit, indices, out)) return 0;
      entry = distinct++;
      store<u64>(entries + 8 * entry, value);
      store<i32>(slots + 4 * slot, distinct);
    }
    store<i32>(out, entry);
  }
  return distinct;
}

/**
 * A text of up to this length has a key of 16 bytes, which is its PLAIN encoding padded with zeros. A longer one has a
 * hash in the second half of its key.
 */
const MAX_SHORT_LENGTH = 12;

/** Remembers the entries of recent long texts by their ids, as rows that share a text need not hash it again. */
const RECENT_BITS = 10;
const RECENT = memory.data(8 << RECENT_BITS);

/** `entries` receives the id of each distinct text, and `keys` its key. With `force`, it never gives up. */
export function indexTexts(
  texts: usize,
  ids: usize,
  count: i32,
  limit: i32,
  force: bool,
  slots: usize,
  bits: i32,
  keys: usize,
  entries: usize,
  indices: usize,
): i32 {
  memory.fill(RECENT, 0xff, 8 << RECENT_BITS);
  const multiplier = load<u64>(MULTIPLIERS);
  const highMultiplier = load<u64>(MULTIPLIERS, 8);
  const shift = u64(64 - bits);
  let distinct = 0;
  for (let out = indices, end = indices + 4 * count; out < end; out += 4, ids += 4) {
    const id = load<u32>(ids);
    const text = texts + id;
    const length = load<i32>(text);
    let low = load<u64>(text);
    let high = load<u64>(text, 8);
    let recent: usize = 0;
    if (length <= MAX_SHORT_LENGTH) {
      low &= load<u64>(firstBytes(4 + length));
      high &= load<u64>(firstBytes(4 + length), 8);
    } else {
      recent = RECENT + 8 * usize((u64(id) * multiplier) >> (64 - RECENT_BITS));
      if (load<u32>(recent) === id) {
        store<i32>(out, load<i32>(recent, 4));
        continue;
      }
      high = hashLongText(text, multiplier);
    }

    let slot = i32((rotl<u64>(low, 32) * multiplier + high * highMultiplier) >> shift);
    let entry = load<i32>(slots + 4 * slot) - 1;
    while (entry >= 0) {
      const isSameKey = ((load<u64>(keys + 16 * entry) ^ low) | (load<u64>(keys + 16 * entry, 8) ^ high)) === 0;
      if (isSameKey && (recent === 0 || compareTexts(text, texts + load<u32>(entries + 4 * entry)) === 0)) break;
      slot = (slot + 1) & ((1 << bits) - 1);
      entry = load<i32>(slots + 4 * slot) - 1;
    }
    if (entry < 0) {
      if (!force && isFutile(distinct, limit, indices, out)) return 0;
      entry = distinct++;
      store<u64>(keys + 16 * entry, low);
      store<u64>(keys + 16 * entry, high, 8);
      store<u32>(entries + 4 * entry, id);
      store<i32>(slots + 4 * slot, distinct);
    }
    if (recent !== 0) store<u64>(recent, u64(id) | (u64(entry) << 32));
    store<i32>(out, entry);
  }
  return distinct;
}

/** Hashes what follows the first half of the key. The last word ends with the text, so it may overlap another. */
function hashLongText(text: usize, multiplier: u64): u64 {
  const last = text + load<u32>(text) - 4;
  let hash: u64 = 0;
  for (let at = text + 8; at < last; at += 8) hash = rotl<u64>((hash ^ load<u64>(at)) * multiplier, 29);
  return rotl<u64>((hash ^ load<u64>(last)) * multiplier, 29);
}
