import { createRequire } from "node:module";
import { constants, createZstdCompress, gzipSync } from "node:zlib";
import { PAGE_BYTES } from "./encoded-values.ts";
import { type Format, format } from "./thrift.ts";
import type { Pointer, Workspace } from "./workspace.ts";

export type Compression = "zstd" | "snappy" | "gzip" | "none";

/** Says that a page lies in a workspace, and that from `start` on it probably has values of `stride` bytes each. */
export interface PageLayout {
  space: Workspace;
  start: Pointer;
  stride: number;
}

export interface Codec {
  id: Format.CompressionCodec;
  /** The result is valid only until the next call. */
  compress(body: Uint8Array, layout?: PageLayout): Uint8Array;
}

const require = createRequire(import.meta.url);
const { GZIP, SNAPPY, UNCOMPRESSED, ZSTD } = format.CompressionCodec;

export const CODECS: Record<Compression, Codec> = {
  zstd: { id: ZSTD, compress: zstd },
  snappy: { id: SNAPPY, compress: (body) => (require("snappy") as typeof import("snappy")).compressSync(body) },
  gzip: { id: GZIP, compress: (body) => gzipSync(body) },
  none: { id: UNCOMPRESSED, compress: (body) => body },
};

const ZSTD_MAGIC = 0xfd2fb528;

function zstd(body: Uint8Array, layout?: PageLayout): Uint8Array {
  if (body.length < 256) return uncompressedZstdFrame(body);
  return (layout && stridedZstdFrame(body, layout)) ?? generalZstdFrame(body);
}

/** The internals of one of Node's compression streams. Node does not document them, so a test checks them. */
interface SyncCompressor {
  readonly destroyed: boolean;
  /** Its first element is the number of output bytes that the last call left unused. */
  readonly _writeState: Uint32Array;
  readonly _handle: {
    writeSync(flush: number, from: Uint8Array, start: 0, length: number, to: Uint8Array, at: 0, room: number): void;
  };
}

/** Matches of under seven bytes save little in a column of numbers, and are slow to find and encode. */
const ZSTD_PARAMS = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_minMatch]: 7 };

let compressor: SyncCompressor | undefined;
const ordinaryFrame = Buffer.allocUnsafeSlow(2 * PAGE_BYTES);

/**
 * Reuses one compressor and one buffer. `zstdCompressSync` would make new ones for each page, which takes 6% of the
 * time of a wide table. Each call writes a whole frame, so its bytes do not depend on earlier pages.
 */
function generalZstdFrame(body: Uint8Array): Uint8Array {
  // With room for the worst case, zstd compresses in one step, and copies neither the input nor the output.
  const room = body.length + (body.length >> 8) + 128;
  const frame = room <= ordinaryFrame.length ? ordinaryFrame : Buffer.allocUnsafeSlow(room);
  compressor ??= createZstdCompress({ params: ZSTD_PARAMS }).on("error", () => {}) as unknown as SyncCompressor;
  compressor._handle.writeSync(constants.ZSTD_e_end, body, 0, body.length, frame, 0, room);
  if (!compressor.destroyed) return frame.subarray(0, room - compressor._writeState[0]!);
  compressor = undefined;
  throw new Error("zstd could not compress a page");
}

/** Wraps a tiny page in a zstd frame, uncompressed, because there is too little to save. */
function uncompressedZstdFrame(body: Uint8Array): Uint8Array {
  const frame = Buffer.allocUnsafe(9 + body.length);
  frame.writeUInt32LE(ZSTD_MAGIC, 0);
  frame[4] = 0x20; // a single segment, with its size in one byte
  frame[5] = body.length;
  frame.writeUIntLE((body.length << 3) | 1, 6, 3); // the last block, raw
  frame.set(body, 9);
  return frame;
}

const SAMPLE_VALUES = 512;
/** How much larger than the general compressor's estimated result a strided frame may be. */
const TOLERANCE = 1.1;
/** The largest block, which is how far the kernel may write beyond its limit. */
const BLOCK_BYTES = 2 ** 17;

/**
 * Compresses values that differ in only a few bytes, as kernel/zstd-blocks.ts describes. Returns undefined if they do
 * not, or if a sample shows that the general compressor would do clearly better.
 */
function stridedZstdFrame(body: Uint8Array, { space, start, stride }: PageLayout): Uint8Array | undefined {
  const { kernel, view, free } = space;
  const end = body.byteOffset + body.length;
  const sample = space.read(start, SAMPLE_VALUES * stride);
  if (end - start < 4 * sample.length || body.length > 1.5 * PAGE_BYTES) return undefined;
  const varying = kernel.findVaryingBytes(start, stride);
  if (varying === 0) return undefined;

  const ratio = Math.min(1, (TOLERANCE * generalZstdFrame(sample).length) / sample.length);
  const budget = Math.floor(start - body.byteOffset + ratio * (end - start));
  const frame = space.allocate(budget + BLOCK_BYTES);
  space.free = free;
  view.setUint32(frame, ZSTD_MAGIC, true);
  view.setUint8(frame + 4, 0x80); // the content's size is given in four bytes
  view.setUint8(frame + 5, (Math.log2(BLOCK_BYTES) - 10) << 3); // the window
  view.setUint32(frame + 6, body.length, true);
  const units = start + (varying & 255);
  const frameEnd = kernel.writeStridedBlocks(
    frame + 10,
    frame + budget,
    body.byteOffset,
    end,
    units,
    stride,
    varying >> 8,
  );
  return frameEnd === 0 ? undefined : space.bytes.subarray(frame, frameEnd);
}
