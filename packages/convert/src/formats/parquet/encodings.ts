/**
 * Decodes the levels and values of a page with hyparquet's decoders. Those trust the counts that they read, so each
 * count is checked first. Values stay as bytes, since a JavaScript value for each would take ten times the room.
 */
import type { DataReader, Encoding, SchemaElement } from "hyparquet";
import { byteStreamSplit, deltaBinaryUnpack, readRleBitPackedHybrid, readVarInt } from "./decoders.ts";
import { damaged, tooLarge, unsupported } from "./refusals.ts";
import { readerOf } from "./thrift.ts";
import { widthOf } from "./value-types.ts";

/** DuckDB, whose pages are the largest, ends one at 100 MiB. */
const MAX_PAGE_BYTES = 128 * 1024 * 1024;
/** hyparquet loses the high bits of wider runs. It is enough for a dictionary of 16 million values. */
const MAX_RUN_WIDTH = 24;
/** hyparquet makes an object for each split value that is not a number. */
const OBJECT_BYTES = 128;

/** Values in Parquet's plain form. Each is `width` bytes or, if that is 0, stops at its place in `ends`. */
export interface Values {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly count: number;
  readonly width: number;
  readonly ends: Int32Array | null;
  /** The bytes before each value of varying width, which hold its length. */
  readonly gap: number;
}

export function startOf({ width, ends, gap }: Values, index: number): number {
  return ends ? (index === 0 ? 0 : ends[index - 1]!) + gap : index * width;
}

export function endOf({ width, ends }: Values, index: number): number {
  return ends ? ends[index]! : (index + 1) * width;
}

export function checkPageSize(bytes: number): void {
  if (bytes > MAX_PAGE_BYTES)
    throw tooLarge("A page of the Parquet file is over 128 MiB when decoded.", "Ask for smaller pages or row groups.");
}

/** Fills `output` from Parquet's mix of repeated and bit-packed runs. */
export function decodeRuns<T extends Uint8Array | Int32Array>(bytes: Uint8Array, width: number, output: T): T {
  if (width === 0 || output.length === 0) return output;
  if (width > MAX_RUN_WIDTH) throw unsupported(`dictionary indexes of over ${MAX_RUN_WIDTH} bits`);
  const reader = readerOf(bytes);
  for (let left = output.length; left > 0; ) {
    const header = readVarInt(reader) >>> 0;
    const [count, isPacked] = [header >>> 1, header & 1];
    if (count === 0 || (!isPacked && count > left)) throw damaged("a run does not fit its page");
    reader.offset += isPacked ? count * width : (width + 7) >> 3;
    left -= isPacked ? 8 * count : count;
  }
  readRleBitPackedHybrid(readerOf(bytes), width, output, bytes.length);
  return output;
}

export function decodeValues(bytes: Buffer, count: number, encoding: Encoding, element: SchemaElement): Values {
  const type = element.type!;
  const width = widthOf(element);
  checkPageSize(count * (width || 4));
  if (count === 0) return fixedValues(bytes, 0, 1);
  const reader = readerOf(bytes);
  if (type === "BOOLEAN" && encoding === "RLE")
    return fixedValues(decodeRuns(bytes.subarray(4), 1, new Uint8Array(count)), count, 1);
  if (type === "BOOLEAN" && encoding === "PLAIN") {
    const bits = new Uint8Array(count).map((_, at) => (reader.view.getUint8(at >> 3) >> (at & 7)) & 1);
    return fixedValues(bits, count, 1);
  }
  if (encoding === "PLAIN") return width > 0 ? fixedValues(bytes, count, width) : plainByteArrays(bytes, count);
  if (encoding === "BYTE_STREAM_SPLIT") {
    if (bytes.length !== count * width) throw damaged("a page does not have its number of values");
    if (type === "FIXED_LEN_BYTE_ARRAY") checkPageSize(count * OBJECT_BYTES);
    const values = byteStreamSplit(reader, count, type, width);
    return fixedValues(Array.isArray(values) ? Buffer.concat(values as Uint8Array[]) : values, count, width);
  }
  if (encoding === "DELTA_BINARY_PACKED" && (type === "INT32" || type === "INT64"))
    return fixedValues(decodeDeltas(reader, new (width === 4 ? Int32Array : BigInt64Array)(count)), count, width);
  if (encoding !== "DELTA_LENGTH_BYTE_ARRAY" && encoding !== "DELTA_BYTE_ARRAY")
    throw unsupported(`the encoding ${encoding ?? "of a newer version"} for ${type}`);
  const prefixes = encoding === "DELTA_BYTE_ARRAY" ? decodeDeltas(reader, new Int32Array(count)) : null;
  const lengths = decodeDeltas(reader, new Int32Array(count));
  const values = deltaByteArrays(bytes.subarray(reader.offset), lengths, prefixes);
  if (width > 0 && values.ends!.some((end, at) => end !== (at + 1) * width)) throw damaged("a value has a wrong size");
  return values;
}

export function fixedValues({ buffer, byteOffset, byteLength }: ArrayBufferView, count: number, width: number): Values {
  if (count * width > byteLength) throw damaged("a page does not have its number of values");
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  return { bytes, view: readerOf(bytes).view, count, width, ends: null, gap: 0 };
}

export function plainByteArrays(bytes: Buffer, count: number): Values {
  const { view } = readerOf(bytes);
  const ends = new Int32Array(count);
  for (let index = 0, at = 0; index < count; index++) {
    at += 4 + view.getUint32(at, true);
    if (at > bytes.length) throw damaged("a value runs past the end of its page");
    ends[index] = at;
  }
  return { bytes, view, count, width: 0, ends, gap: 4 };
}

/** With `prefixes`, each value starts with that many bytes of the one before, and goes on with its `lengths` bytes. */
function deltaByteArrays(suffixes: Buffer, lengths: Int32Array, prefixes: Int32Array | null): Values {
  const ends = new Int32Array(lengths.length);
  let [total, stored, previous] = [0, 0, 0];
  for (const [at, length] of lengths.entries()) {
    const prefix = prefixes?.[at] ?? 0;
    stored += length;
    if (length < 0 || prefix < 0 || prefix > previous || stored > suffixes.length)
      throw damaged("a value runs past the end of its page");
    previous = prefix + length;
    ends[at] = total += previous;
  }
  checkPageSize(total);
  const bytes = prefixes ? Buffer.allocUnsafeSlow(total) : suffixes;
  for (let at = 0, from = 0, to = 0; prefixes && at < ends.length; at++) {
    for (let byte = ends[at - 2] ?? 0, end = to + prefixes[at]!; to < end; ) bytes[to++] = bytes[byte++]!;
    while (to < ends[at]!) bytes[to++] = suffixes[from++]!;
  }
  return { bytes, view: readerOf(bytes).view, count: ends.length, width: 0, ends, gap: 0 };
}

function decodeDeltas<T extends Int32Array | BigInt64Array>(reader: DataReader, output: T): T {
  const header = { ...reader };
  const [blockSize, miniblocks, count] = [readVarInt(header), readVarInt(header), readVarInt(header)];
  const isValid = miniblocks > 0 && miniblocks < reader.view.byteLength + 64 && blockSize > 0;
  if (!isValid || blockSize % (8 * miniblocks) !== 0 || count !== output.length)
    throw damaged("a page's deltas do not fit it");
  deltaBinaryUnpack(reader, count, output);
  return output;
}
