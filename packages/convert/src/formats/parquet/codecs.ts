import { brotliDecompressSync, gunzipSync, zstdDecompressSync } from "node:zlib";
import type { CompressionCodec, Compressors } from "hyparquet";
import { decompressPage } from "./decoders.ts";
import { damaged, unsupported } from "./refusals.ts";

const MIN_MATCH = 4;

/** The output is made in one piece, and stops at the size that the page's header gives. */
const ofSize = (size: number): object => ({ maxOutputLength: size, chunkSize: size + 64 });

/** hyparquet has Snappy built in. */
const DECOMPRESSORS: Compressors = {
  GZIP: (bytes, size) => gunzipSync(bytes, ofSize(size)),
  ZSTD: (bytes, size) => zstdDecompressSync(bytes, ofSize(size)),
  BROTLI: (bytes, size) => brotliDecompressSync(bytes, ofSize(size)),
  LZ4_RAW: decompressLz4,
  // Hadoop frames its blocks, and some writers that use this name do not.
  LZ4: (bytes, size) => decompressHadoopLz4(bytes, size) ?? decompressLz4(bytes, size),
};

export function decompress(bytes: Uint8Array, size: number, codec: CompressionCodec): Buffer {
  if (codec !== "UNCOMPRESSED" && codec !== "SNAPPY" && !DECOMPRESSORS[codec])
    throw unsupported(`the compression ${codec ?? "of a newer version"}`);
  const page = size === 0 ? new Uint8Array() : decompressPage(bytes, size, codec, DECOMPRESSORS);
  return Buffer.from(page.buffer, page.byteOffset, page.length);
}

/** Returns null unless the bytes are frames, each with its two sizes before its block, that add up to `size`. */
function decompressHadoopLz4(bytes: Uint8Array, size: number): Uint8Array | null {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const output = new Uint8Array(size);
  let [at, written] = [0, 0];
  while (at + 8 < bytes.length) {
    const [length, end] = [view.getUint32(at), at + 8 + view.getUint32(at + 4)];
    if (end > bytes.length || written + length > size) return null;
    output.set(decompressLz4(bytes.subarray(at + 8, end), length), written);
    [at, written] = [end, written + length];
  }
  return at === bytes.length && written === size ? output : null;
}

/** An LZ4 block is a series of literal bytes and matches, which repeat earlier output. The last has no match. */
function decompressLz4(bytes: Uint8Array, size: number): Uint8Array {
  const output = new Uint8Array(size);
  let [at, written] = [0, 0];
  const readLength = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15; more && at < bytes.length; more = bytes[at++] === 255) length += bytes[at]!;
    return length;
  };
  while (at < bytes.length) {
    const token = bytes[at++]!;
    const literals = readLength(token >> 4);
    if (at + literals > bytes.length || written + literals > size) break;
    for (const end = at + literals; at < end; ) output[written++] = bytes[at++]!;
    if (at === bytes.length && written === size) return output;
    const distance = bytes[at++]! | (bytes[at++]! << 8);
    const end = written + MIN_MATCH + readLength(token & 15);
    if (distance === 0 || distance > written || end > size) break;
    for (; written < end; written++) output[written] = output[written - distance]!;
  }
  throw damaged("a page is not valid LZ4");
}
