import type { Transform } from "node:stream";
import { createGunzip, createInflateRaw, createZstdDecompress, type Zlib } from "node:zlib";
import { badCompression, DECOMPRESSED_CHUNK_BYTES, type Progress } from "./codec.ts";

const DECODERS = { gzip: createGunzip, zstd: createZstdDecompress, deflate: createInflateRaw };

/**
 * Decompresses every gzip member or zstd frame, and keeps `progress` at the number of input bytes used. zlib stops
 * silently at bytes that start no member, which would truncate a file unnoticed. So the input is fed by hand, and
 * anything but zero padding after the last member is refused.
 */
export async function* decompressZlib(
  chunks: AsyncIterable<Uint8Array>,
  codec: keyof typeof DECODERS,
  progress: Progress,
): AsyncGenerator<Uint8Array> {
  const decoder: Transform & Zlib = DECODERS[codec]({ chunkSize: DECOMPRESSED_CHUNK_BYTES });
  let fedBytes = 0;
  let nonZeroEnd = 0;
  let isWanted = true;
  let sourceFailure: { error: unknown } | undefined;

  async function feed(): Promise<void> {
    for await (const chunk of chunks) {
      if (!isWanted) return;
      const last = chunk.findLastIndex((byte) => byte !== 0);
      if (last >= 0) nonZeroEnd = fedBytes + last + 1;
      fedBytes += chunk.length;
      if (!decoder.destroyed) await writeChunk(decoder, chunk);
    }
    // A file of no bytes is an empty file, whatever its suffix says.
    if (fedBytes === 0) decoder.push(null);
    else decoder.end();
  }
  const feeding = feed().catch((error: unknown) => {
    sourceFailure = { error };
    decoder.destroy();
  });

  try {
    for await (const chunk of decoder) {
      progress.stored = decoder.bytesWritten;
      yield chunk as Uint8Array;
    }
    await feeding;
  } catch (error) {
    if (!sourceFailure) throw badCompression(codec, (error as Error).message);
  } finally {
    isWanted = false;
    decoder.destroy();
  }
  if (sourceFailure) throw sourceFailure.error;
  if (decoder.bytesWritten < nonZeroEnd) throw badCompression(codec, "other bytes follow its end");
}

/** Resolves when the decoder has used the chunk, or has closed and never will. */
function writeChunk(decoder: Transform, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      decoder.off("close", done);
      resolve();
    };
    decoder.once("close", done).write(chunk, done);
  });
}
