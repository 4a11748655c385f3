import { createRequire } from "node:module";
import { constants, gzipSync, zstdCompressSync } from "node:zlib";
import { type Format, format } from "./thrift.ts";

export type Compression = "zstd" | "snappy" | "gzip" | "none";

export interface Codec {
  id: Format.CompressionCodec;
  compress(body: Uint8Array): Uint8Array;
}

const require = createRequire(import.meta.url);
const { GZIP, SNAPPY, UNCOMPRESSED, ZSTD } = format.CompressionCodec;

export const CODECS: Record<Compression, Codec> = {
  zstd: { id: ZSTD, compress: zstd },
  snappy: { id: SNAPPY, compress: (body) => (require("snappy") as typeof import("snappy")).compressSync(body) },
  gzip: { id: GZIP, compress: (body) => gzipSync(body) },
  none: { id: UNCOMPRESSED, compress: (body) => body },
};

function zstd(body: Uint8Array): Uint8Array {
  if (body.length < 256) return uncompressedZstdFrame(body);
  // The compressor's last output buffer is only freed by a full garbage collection, so it is kept small.
  const chunkSize = Math.min(body.length + 64, 16 * 1024);
  return zstdCompressSync(body, { chunkSize, params: { [constants.ZSTD_c_compressionLevel]: 1 } });
}

/** Wraps a tiny page in a zstd frame, because setting up a compressor costs far more than it could save. */
function uncompressedZstdFrame(body: Uint8Array): Uint8Array {
  const frame = Buffer.allocUnsafe(9 + body.length);
  frame.writeUInt32LE(0xfd2fb528, 0); // the magic number
  frame[4] = 0x20; // a single segment, with its size in one byte
  frame[5] = body.length;
  frame.writeUIntLE((body.length << 3) | 1, 6, 3); // the last block, raw
  frame.set(body, 9);
  return frame;
}
