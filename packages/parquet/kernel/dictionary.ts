// Finds the distinct values of a chunk, in the order of their first use, and stores each value's 32-bit index among
// them. Returns their number, or 0 if there are more than `limit` or too few values repeat.
//
// `slots` is an empty hash table of 2^`bits` words, with linear probing. A slot holds an entry's index plus one.

import { compareTexts } from "./bounds";

/** The repeat rate is checked at this many entries, and again at each doubling. */
const FIRST_CHECKPOINT = 4096;
/** Roughly the most distinct values for which a dictionary pays off. */
const MAX_CARDINALITY = 32_768;
/** Runs of this average length justify a dictionary, even if no value ever comes back. */
const LONG_RUN = 16;

/** Two odd multipliers. The top bits of a product depend on every bit of the other factor. */
const SCRAMBLE: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;
const MIX: u64 = (u64(0xc2b2ae3d) << 32) | 0x27d4eb4f;

/**
 * Whether to give up rather than add an entry. `runs` counts the values that differ from the one before them, since
 * compression removes adjacent repeats as well as a dictionary does. Drawing n different values from a population of p
 * produces about n² / 2p repeats, so fewer repeats indicate a larger population.
 */
function isFutile(entries: i32, limit: i32, seen: i32, runs: i32): bool {
  if (entries === limit) return true;
  if (entries < FIRST_CHECKPOINT || (entries & (entries - 1)) !== 0 || seen / LONG_RUN >= entries) return false;
  return i64(runs - entries) * 2 * min(limit, MAX_CARDINALITY) < i64(entries) * entries;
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
  const mask = (1 << bits) - 1;
  let distinct = 0;
  for (let seen = 0, runs = 0, previous = -1; seen < count; seen++) {
    const value = load<u64>(values + 8 * seen);
    let slot = i32((value * SCRAMBLE) >> u64(64 - bits));
    let entry = load<i32>(slots + 4 * slot) - 1;
    while (entry >= 0 && load<u64>(entries + 8 * entry) !== value) {
      slot = (slot + 1) & mask;
      entry = load<i32>(slots + 4 * slot) - 1;
    }
    if (entry < 0) {
      if (isFutile(distinct, limit, seen, runs)) return 0;
      entry = distinct++;
      store<u64>(entries + 8 * entry, value);
      store<i32>(slots + 4 * slot, distinct);
    }
    store<i32>(indices + 4 * seen, entry);
    runs += i32(entry !== previous);
    previous = entry;
  }
  return distinct;
}

/** The key of a text of up to this length is its PLAIN encoding, padded with zeros to 16 bytes. */
const MAX_SHORT_LENGTH: u32 = 12;
/** The 16 bytes that start at position `MAX_SHORT_LENGTH - n` select the bytes of a short text of length n. */
const KEY_MASKS = memory.data<i64>([-1, -1, 0, 0]);

/** Remembers the entries of recent long texts by their ids, as rows that share a text need not hash it again. */
const RECENT_BITS = 10;
const RECENT = memory.data(8 << RECENT_BITS);

/**
 * `entries` receives the id of each distinct text, and `keys` 16 bytes for each. The key of a long text has a hash in
 * its second half. With `force`, the rate of repeats does not matter.
 */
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
  const mask = (1 << bits) - 1;
  let distinct = 0;
  for (let seen = 0, runs = 0, previous = -1; seen < count; seen++) {
    const id = load<u32>(ids + 4 * seen);
    const text = texts + id;
    const length = load<u32>(text);
    const isLong = length > MAX_SHORT_LENGTH;
    let low = load<u64>(text);
    let high = load<u64>(text, 8);
    let entry = -1;
    if (!isLong) {
      low &= load<u64>(KEY_MASKS + MAX_SHORT_LENGTH - length);
      high &= load<u64>(KEY_MASKS + MAX_SHORT_LENGTH - length, 8);
    } else if (load<u32>(findRecent(id)) === id) entry = load<i32>(findRecent(id), 4);
    else high = hashLongText(text);

    if (entry < 0) {
      let slot = i32(((low * MIX + rotl<u64>(low, 29) + high) * SCRAMBLE) >> u64(64 - bits));
      for (; (entry = load<i32>(slots + 4 * slot) - 1) >= 0; slot = (slot + 1) & mask) {
        if (((load<u64>(keys + 16 * entry) ^ low) | (load<u64>(keys + 16 * entry, 8) ^ high)) !== 0) continue;
        if (!isLong || compareTexts(text, texts + load<u32>(entries + 4 * entry)) === 0) break;
      }
      if (entry < 0) {
        if (!force && isFutile(distinct, limit, seen, runs)) return 0;
        entry = distinct++;
        store<u64>(keys + 16 * entry, low);
        store<u64>(keys + 16 * entry, high, 8);
        store<u32>(entries + 4 * entry, id);
        store<i32>(slots + 4 * slot, distinct);
      }
      if (isLong) store<u64>(findRecent(id), u64(id) | (u64(entry) << 32));
    }
    store<i32>(indices + 4 * seen, entry);
    runs += i32(entry !== previous);
    previous = entry;
  }
  return distinct;
}

function findRecent(id: u32): usize {
  return RECENT + 8 * usize((u64(id) * SCRAMBLE) >> (64 - RECENT_BITS));
}

/** Hashes what follows the first half of the key. The last word ends with the text, so it may overlap another. */
function hashLongText(text: usize): u64 {
  const last = text + load<u32>(text) - 4;
  let hash: u64 = 0;
  for (let at = text + 8; at < last; at += 8) hash = rotl<u64>((hash ^ load<u64>(at)) * MIX, 29);
  return hash ^ load<u64>(last);
}
