// Chooses the encoding of a text column chunk, and computes its statistics. Only text that a committed row uses may
// reach the file, whether in a page or in a statistic. The other entries come from records that were rolled back, so
// writing one would leak a quarantined value. Entries are therefore only ever reached through the rows' ids.

import {
  dictionaryIndices,
  type EncodedValues,
  MAX_DICTIONARY_ENTRIES,
  type MinMax,
  PAGE_BYTES,
  type Values,
} from "./encoded-values.ts";
import type { TextColumn } from "./text-column.ts";
import { LENGTH_BYTES } from "./text-entries.ts";
import { format } from "./thrift.ts";
import type { Pointer, Workspace } from "./workspace.ts";

/** A dictionary pays off if each of its texts is used this many times, on average. */
const MIN_USES = 2;
const MAX_HETEROGENEOUS_ENTRIES = 1024;
/**
 * Rows that share one long entry, as inherited values do, could take far more space in PLAIN than in memory. Values
 * that would exceed this size get a dictionary, however many are distinct.
 */
const MAX_PLAIN_BYTES = 2 ** 27;

/** Longer bounds are truncated, because every reader loads the whole footer. A SHA-256 in hex just fits. */
const MAX_BOUND_BYTES = 64;
const MAX_CODE_POINT = 0x10ffff;

/** Texts in the workspace. Each id is the position of an entry, from the address `texts`. */
interface TextList {
  texts: Pointer;
  ids: Pointer;
  count: number;
}

/** There must be at least one id, with the nulls already removed. */
export function encodeText(space: Workspace, column: TextColumn, ids: Pointer, count: number): EncodedValues {
  const { entries, heterogeneous } = column;
  const all = { texts: space.copy(entries.bytes, entries.size), ids, count };
  const maxEntries = heterogeneous ? MAX_HETEROGENEOUS_ENTRIES : MAX_DICTIONARY_ENTRIES;
  const encoded = encodeWithDictionary(space, all, Math.min(maxEntries, Math.floor(count / MIN_USES)));
  if (encoded) return encoded;
  if (space.kernel.measureTexts(all.texts, ids, count) > MAX_PLAIN_BYTES) return encodeWithDictionary(space, all)!;
  return { values: plainTexts(space, all), bounds: heterogeneous ? undefined : findBounds(space, all) };
}

/** Returns undefined if there are more than `limit` distinct texts, or too few repeat. With no limit, it succeeds. */
function encodeWithDictionary(space: Workspace, all: TextList, limit?: number): EncodedValues | undefined {
  const { kernel, free } = space;
  const { texts, ids, count } = all;
  const room = limit ?? count;
  const { slots, bits } = space.allocateSlots(Math.max(room, 1));
  const keys = space.allocate(16 * room);
  const entries = space.allocate(4 * room);
  const indices = space.allocate(4 * count);
  // Where every row has the same entry, as in most columns of the audit, one lookup is enough.
  const lookUps = kernel.isConstant(ids, count) ? 1 : count;
  const found = kernel.indexTexts(texts, ids, lookUps, room, limit === undefined, slots, bits, keys, entries, indices);
  if (found === 0) {
    space.free = free;
    return undefined;
  }
  space.bytes.fill(0, indices + 4 * lookUps, indices + 4 * count);
  const distinct = { texts, ids: entries, count: found };
  return {
    values: dictionaryIndices(space, indices, count, found),
    bounds: findBounds(space, distinct),
    dictionary: plainTexts(space, distinct),
  };
}

function plainTexts({ kernel, view }: Workspace, { texts, ids, count }: TextList): Values {
  return {
    count,
    encoding: format.Encoding.PLAIN,
    stride: LENGTH_BYTES + view.getInt32(texts + view.getInt32(ids, true), true),
    findPageEnd: (from) => from + kernel.findTextPageEnd(texts, ids + 4 * from, count - from, PAGE_BYTES),
    write: (out, from, to) => kernel.writeTexts(out, texts, ids + 4 * from, to - from),
  };
}

function findBounds(space: Workspace, { texts, ids, count }: TextList): MinMax | undefined {
  const out = space.allocate(8);
  space.kernel.findTextBounds(out, texts, ids, count);
  const textAt = (entry: Pointer): Uint8Array => space.read(entry + LENGTH_BYTES, space.view.getInt32(entry, true));
  const min = textAt(space.view.getInt32(out, true));
  const max = textAt(space.view.getInt32(out + 4, true));
  const inexact = { min: min.length > MAX_BOUND_BYTES, max: max.length > MAX_BOUND_BYTES };
  const upper = inexact.max ? upperBoundOfPrefix(truncate(max)) : max;
  return upper && { min: inexact.min ? truncate(min) : min, max: upper, inexact };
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
