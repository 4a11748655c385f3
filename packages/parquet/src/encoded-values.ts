import { bitWidth } from "./bit-packing.ts";
import { type Format, format } from "./thrift.ts";
import type { Pointer, Workspace } from "./workspace.ts";

/** The approximate size of a page before compression. */
export const PAGE_BYTES = 2 ** 19;

export const MAX_DICTIONARY_ENTRIES = 65_536;

/** A chunk's statistics, in PLAIN encoding. Each bound is an actual value unless it is marked inexact. */
export interface MinMax {
  min: Uint8Array;
  max: Uint8Array;
  inexact?: { min: boolean; max: boolean };
}

/** A list of values in the workspace, and the way to write a part of it. */
export interface Values {
  count: number;
  encoding: Format.Encoding;
  /** The size of the first value, if the others are likely to have the same. */
  stride?: number;
  /** Returns the index that starts the page after the one that starts at `from`. */
  findPageEnd(from: number): number;
  /** Returns where the values end. */
  write(out: Pointer, from: number, to: number): Pointer;
}

/** The encoding of one chunk's non-null values. */
export interface EncodedValues {
  values: Values;
  bounds: MinMax | undefined;
  /** The entries that `values` has the indices of. They form one page. */
  dictionary?: Values;
}

/** Makes a `findPageEnd` that puts the same number of values in each page, given the `bits` that one takes. */
export function fixedSizePages(count: number, bits: number): Values["findPageEnd"] {
  const perPage = Math.floor((8 * PAGE_BYTES) / Math.max(bits, 8));
  return (from) => Math.min(count, from + perPage);
}

/** `indices` has a word for each value, and refers to a dictionary of this many `entries`. */
export function dictionaryIndices(
  { kernel, bytes }: Workspace,
  indices: Pointer,
  count: number,
  entries: number,
): Values {
  const width = Math.max(1, bitWidth(entries - 1));
  return {
    count,
    encoding: format.Encoding.RLE_DICTIONARY,
    findPageEnd: fixedSizePages(count, width),
    write(out, from, to) {
      bytes[out] = width;
      return kernel.writeHybrid(out + 1, indices + 4 * from, to - from, width);
    },
  };
}
