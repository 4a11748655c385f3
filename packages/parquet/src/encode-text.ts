// Chooses and applies the encoding of a text column chunk, and computes its statistics. Only text that a committed row
// uses may reach the file, whether in a page or in a statistic. The other entries come from records that were rolled
// back, so writing one would leak a quarantined value.

import { ByteWriter, ScratchArray } from "./buffers.ts";
import { dictionaryEncoded, type EncodedValues, type MinMax, PAGE_BYTES } from "./encoded-values.ts";
import type { TextColumn } from "./text-column.ts";
import { TextDictionary, type TextEntries } from "./text-dictionary.ts";
import { format } from "./thrift.ts";

/** The size of a value's length prefix in PLAIN encoding, which is also used to estimate sizes. */
const LENGTH_BYTES = 4;

/** While a dictionary is built, its repeat rate is checked at this many entries, and again at each doubling. */
const FIRST_CHECKPOINT = 4096;
/**
 * Roughly the most distinct values for which a dictionary pays off. Drawing n different values from a population of
 * this size produces about n² / (2 × size) repeats, so fewer repeats than that indicate a larger population.
 */
const MAX_CARDINALITY = 32_768;

/** Longer bounds are truncated, because every reader loads the whole footer. A SHA-256 in hex just fits. */
const MAX_BOUND_BYTES = 64;
const MAX_CODE_POINT = 0x10ffff;

const usedScratch = new ScratchArray();
const dictionaryBytes = new ByteWriter();
const rebuilt = new TextDictionary();

/** The column must have at least one value, with the nulls already removed. */
export function encodeText(column: TextColumn, count: number): EncodedValues {
  const { entries, ids } = column;
  const dictionary = chooseDictionary(column, count);
  if (dictionary) {
    const page = { count: dictionary.count, body: plainBytes(dictionary) };
    return dictionaryEncoded(page, ids, count, textMinMax(dictionary, dictionary.count));
  }
  return {
    encoding: format.Encoding.PLAIN,
    bounds: column.heterogeneous ? undefined : textMinMax(entries, count, ids),
    writePage: (out, from) => writePlainPage(out, entries, ids, from, count),
  };
}

/** Returns the distinct texts in use and renumbers `ids` to match, or returns undefined if too few values repeat. */
function chooseDictionary(column: TextColumn, count: number): TextEntries | undefined {
  const { entries, ids, deduplicated } = column;
  if (column.heterogeneous && !deduplicated) return undefined;
  const size = entries.size + LENGTH_BYTES * entries.count;
  // Rows that share one long entry, as inherited values do, must not each get a copy of it.
  const shareEntries = valuesExceed(entries, ids, count, size * (deduplicated ? 1.25 : 16));
  if (!shareEntries && deduplicated) return undefined;
  const used = usedScratch.zeroed(entries.count);
  if (markUsed(used, entries.count, ids, count) && deduplicated) return entries;
  if (!rebuildDictionary(entries, used, shareEntries)) return undefined;
  for (let index = 0; index < count; index++) ids[index] = used[ids[index]!]!;
  return rebuilt;
}

/** Whether the values would take more than `limit` bytes without a dictionary. */
function valuesExceed({ offsets }: TextEntries, ids: Int32Array, count: number, limit: number): boolean {
  let bytes = 0;
  for (let index = 0; index < count && bytes <= limit; index++) {
    const id = ids[index]!;
    bytes += LENGTH_BYTES + offsets[id + 1]! - offsets[id]!;
  }
  return bytes > limit;
}

/** Sets `used` to 1 for each entry that a value refers to, and returns whether every entry is used. */
function markUsed(used: Int32Array, entries: number, ids: Int32Array, count: number): boolean {
  let unseen = entries;
  for (let index = 0; index < count && unseen > 0; index++) {
    const id = ids[index]!;
    unseen -= 1 - used[id]!;
    used[id] = 1;
  }
  return unseen === 0;
}

/**
 * Interns the used entries in `rebuilt`, and stores their new ids in `used`. Unless `force` is set, it returns false if
 * too few of them repeat.
 */
function rebuildDictionary({ view, offsets, count }: TextEntries, used: Int32Array, force: boolean): boolean {
  rebuilt.clear(Math.min(count, MAX_CARDINALITY));
  let checkpoint = force ? -1 : FIRST_CHECKPOINT;
  let seen = 0;
  for (let id = 0; id < count; id++) {
    if (used[id] === 0) continue;
    const newId = rebuilt.intern(view, offsets[id]!, offsets[id + 1]!);
    used[id] = newId;
    seen++;
    if (newId !== checkpoint) continue;
    if (seen - checkpoint < (checkpoint * checkpoint) / (2 * MAX_CARDINALITY)) return false;
    checkpoint *= 2;
  }
  return force || rebuilt.count < 0.8 * seen;
}

function plainBytes({ view, offsets, count }: TextEntries): Uint8Array {
  dictionaryBytes.clear();
  for (let id = 0; id < count; id++) {
    dictionaryBytes.littleEndian(offsets[id + 1]! - offsets[id]!, LENGTH_BYTES);
    dictionaryBytes.copy(view, offsets[id]!, offsets[id + 1]!);
  }
  return dictionaryBytes.written();
}

/** Returns the index of the value that starts the next page. */
function writePlainPage(out: ByteWriter, entries: TextEntries, ids: Int32Array, from: number, count: number): number {
  const { view, offsets } = entries;
  let index = from;
  for (; index < count && out.length < PAGE_BYTES; index++) {
    const id = ids[index]!;
    out.littleEndian(offsets[id + 1]! - offsets[id]!, LENGTH_BYTES);
    out.copy(view, offsets[id]!, offsets[id + 1]!);
  }
  return index;
}

/** Returns the bounds of the entries that `ids` refers to or, without `ids`, of the first `count` entries. */
function textMinMax(entries: TextEntries, count: number, ids?: Int32Array): MinMax | undefined {
  const [minId, maxId] = findMinMaxIds(entries, count, ids);
  const min = entries.bytes.subarray(entries.start(minId), entries.end(minId));
  const max = entries.bytes.subarray(entries.start(maxId), entries.end(maxId));
  const inexact = { min: min.length > MAX_BOUND_BYTES, max: max.length > MAX_BOUND_BYTES };
  const upper = inexact.max ? upperBoundOfPrefix(truncate(max)) : max;
  return upper && { min: inexact.min ? truncate(min) : min, max: upper, inexact };
}

function findMinMaxIds({ view, offsets }: TextEntries, count: number, ids: Int32Array | undefined): [number, number] {
  let minId = ids ? ids[0]! : 0;
  let maxId = minId;
  let minKey = sortKey(view, offsets[minId]!, offsets[minId + 1]!);
  let maxKey = minKey;
  for (let index = 1, previous = minId; index < count; index++) {
    const id = ids ? ids[index]! : index;
    if (id === previous) continue;
    previous = id;
    const key = sortKey(view, offsets[id]!, offsets[id + 1]!);
    if (key >= maxKey && compareEntries(view, offsets, id, maxId) > 0) {
      maxId = id;
      maxKey = key;
    } else if (key <= minKey && compareEntries(view, offsets, id, minId) < 0) {
      minId = id;
      minKey = key;
    }
  }
  return [minId, maxId];
}

/** Returns the first 8 bytes as a double. Rounding may make two keys equal, but never reverses their order. */
function sortKey(view: DataView, start: number, end: number): number {
  const length = end - start;
  if (length >= 8) return view.getUint32(start) * 2 ** 32 + view.getUint32(start + 4);
  if (length >= 4) return view.getUint32(start) * 2 ** 32 + leadingBytes(view.getInt32(start + 4), length - 4);
  return leadingBytes(view.getInt32(start), length) * 2 ** 32;
}

/** Keeps the first 0 to 3 bytes of a big-endian word, and zeroes the rest. */
function leadingBytes(word: number, bytes: number): number {
  return (word & ~(-1 >>> (8 * bytes))) >>> 0;
}

/** Orders two entries by their unsigned bytes, as Parquet does. */
function compareEntries(view: DataView, offsets: Int32Array, a: number, b: number): number {
  const startA = offsets[a]!;
  const startB = offsets[b]!;
  const lengthA = offsets[a + 1]! - startA;
  const lengthB = offsets[b + 1]! - startB;
  const shared = Math.min(lengthA, lengthB);
  for (let at = 0; at < shared; at += 4) {
    const wordA = view.getInt32(startA + at);
    const wordB = view.getInt32(startB + at);
    if (wordA === wordB) continue;
    if (at + (Math.clz32(wordA ^ wordB) >> 3) >= shared) break;
    return wordA >>> 0 < wordB >>> 0 ? -1 : 1;
  }
  return lengthA - lengthB;
}

/** Cuts between characters, because readers reject a bound that is not valid UTF-8. */
function truncate(text: Uint8Array): Uint8Array {
  let end = MAX_BOUND_BYTES;
  while (end > 0 && (text[end]! & 0xc0) === 0x80) end--;
  return text.subarray(0, end);
}

/** Returns a text that sorts after every text with this prefix, or undefined if there is none. */
function upperBoundOfPrefix(text: Uint8Array): Uint8Array | undefined {
  const points = Array.from(Buffer.from(text).toString(), (character) => character.codePointAt(0)!);
  const last = points.findLastIndex((point) => point < MAX_CODE_POINT);
  if (last < 0) return undefined;
  const next = points[last] === 0xd7ff ? 0xe000 : points[last]! + 1;
  return Buffer.from(String.fromCodePoint(...points.slice(0, last), next));
}
