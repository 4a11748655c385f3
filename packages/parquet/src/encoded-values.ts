import { bitWidth, writeHybrid, writeRun } from "./bit-packing.ts";
import type { ByteWriter } from "./buffers.ts";
import { type Format, format } from "./thrift.ts";

/** The approximate size of a page before compression. */
export const PAGE_BYTES = 2 ** 20;

/** A chunk's statistics, in PLAIN encoding. Each bound is an actual value unless it is marked inexact. */
export interface MinMax {
  min: Uint8Array;
  max: Uint8Array;
  inexact?: { min: boolean; max: boolean };
}

export interface DictionaryPage {
  count: number;
  /** The entries, in PLAIN encoding. */
  body: Uint8Array;
}

/** The encoding of one chunk's non-null values. It may use scratch memory, so write it before making another. */
export interface EncodedValues {
  encoding: Format.Encoding;
  bounds: MinMax | undefined;
  dictionary?: DictionaryPage;
  /** Writes one page of at least one value, starting at index `from`. Returns the index that starts the next page. */
  writePage(out: ByteWriter, from: number): number;
}

/** Makes a `writePage` that puts the same number of values in each page, given the most `bits` that one takes. */
export function fixedSizePages(
  count: number,
  bits: number,
  write: (out: ByteWriter, from: number, to: number) => void,
): EncodedValues["writePage"] {
  const perPage = Math.floor((8 * PAGE_BYTES) / Math.max(bits, 8));
  return (out, from) => {
    const to = Math.min(count, from + perPage);
    write(out, from, to);
    return to;
  };
}

export function dictionaryEncoded(
  dictionary: DictionaryPage,
  indices: Int32Array,
  count: number,
  bounds: MinMax | undefined,
): EncodedValues {
  const width = Math.max(1, bitWidth(dictionary.count - 1));
  const writePage = fixedSizePages(count, width, (out, from, to) => {
    out.byte(width);
    if (dictionary.count === 1) writeRun(out, 0, to - from, width);
    else writeHybrid(out, indices, from, to, width);
  });
  return { encoding: format.Encoding.RLE_DICTIONARY, bounds, dictionary, writePage };
}
