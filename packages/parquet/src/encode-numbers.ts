// Chooses the encoding of a numeric column chunk, and computes its statistics. Each encoder takes the address of at
// least one value, with the nulls already removed, and may change the values in place.

import {
  dictionaryIndices,
  type EncodedValues,
  fixedSizePages,
  MAX_DICTIONARY_ENTRIES,
  type MinMax,
  type Values,
} from "./encoded-values.ts";
import { format } from "./thrift.ts";
import type { Pointer, Workspace } from "./workspace.ts";

const { PLAIN } = format.Encoding;

/** A dictionary pays off if each of its numbers is used this many times, on average. */
const MIN_USES = 4;

/** The values have 64 bits, and are written in `size` bytes. */
export function encodeIntegers(space: Workspace, values: Pointer, count: number, size: 4 | 8): EncodedValues {
  return encodeNumbers(space, values, count, size, (distinct, entries) => {
    const out = space.allocate(16);
    space.kernel.findIntegerBounds(out, distinct, entries);
    return { min: space.read(out, size), max: space.read(out + 8, size) };
  });
}

export function encodeDoubles(space: Workspace, values: Pointer, count: number): EncodedValues {
  return encodeNumbers(space, values, count, 8, (distinct, entries) => {
    const out = space.allocate(16);
    if (!space.kernel.findDoubleBounds(out, distinct, entries)) return undefined;
    return { min: space.read(out, 8), max: space.read(out + 8, 8) };
  });
}

export function encodeBooleans(space: Workspace, values: Pointer, count: number): EncodedValues {
  const { kernel } = space;
  const out = space.allocate(16);
  kernel.findIntegerBounds(out, values, count);
  kernel.narrowIntegers(values, count);
  return {
    bounds: { min: space.read(out, 1), max: space.read(out + 8, 1) },
    values: {
      count,
      encoding: PLAIN,
      findPageEnd: fixedSizePages(count, 1),
      write: (page, from, to) => kernel.packBits(page, values + 4 * from, to - from, 1),
    },
  };
}

/** Parquet has these as 16 big-endian bytes each. */
export function encodeInt128(space: Workspace, values: Pointer, count: number): EncodedValues {
  const out = space.allocate(32);
  space.kernel.findInt128Bounds(out, values, count);
  space.kernel.reverseInt128(out, 2);
  space.kernel.reverseInt128(values, count);
  return {
    bounds: { min: space.read(out, 16), max: space.read(out + 16, 16) },
    values: plainNumbers(space, values, count, 16),
  };
}

/** Uses a dictionary if enough values repeat, and otherwise PLAIN. */
function encodeNumbers(
  space: Workspace,
  values: Pointer,
  count: number,
  size: 4 | 8,
  findBounds: (values: Pointer, count: number) => MinMax | undefined,
): EncodedValues {
  const limit = Math.min(MAX_DICTIONARY_ENTRIES, Math.floor(count / MIN_USES));
  const { slots, bits } = space.allocateSlots(Math.max(limit, 1));
  const entries = space.allocate(8 * limit);
  const indices = space.allocate(4 * count);
  const distinct = space.kernel.indexNumbers(values, count, limit, slots, bits, entries, indices);

  const [numbers, length] = distinct > 0 ? [entries, distinct] : [values, count];
  const bounds = findBounds(numbers, length);
  if (size === 4) space.kernel.narrowIntegers(numbers, length);
  const plain = plainNumbers(space, numbers, length, size);
  if (distinct === 0) return { values: plain, bounds };
  return { values: dictionaryIndices(space, indices, count, distinct), bounds, dictionary: plain };
}

function plainNumbers({ bytes }: Workspace, values: Pointer, count: number, size: number): Values {
  return {
    count,
    encoding: PLAIN,
    stride: size,
    findPageEnd: fixedSizePages(count, 8 * size),
    write(out, from, to) {
      bytes.set(bytes.subarray(values + size * from, values + size * to), out);
      return out + size * (to - from);
    },
  };
}
