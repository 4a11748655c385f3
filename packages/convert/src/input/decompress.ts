import type { Transform } from "node:stream";
import { createGunzip, createZstdDecompress, type Zlib } from "node:zlib";
import { FileError } from "../errors.ts";

const CHUNK_BYTES = 256 * 1024;

/**
 * Decompresses every member or frame. zlib stops without a word at bytes that start no member, which would cut a file
 * short unnoticed; so the input is fed by hand, and anything but zero padding after the last member is refused.
 * `progress` is kept at the input that has been used.
 */
export async function* decompress(
  chunks: AsyncIterable<Uint8Array>,
  codec: "gzip" | "zstd",
  progress: { stored: number },
): AsyncGenerator<Uint8Array> {
  const decoder: Transform & Zlib = (codec === "gzip" ? createGunzip : createZstdDecompress)({
    chunkSize: CHUNK_BYTES,
  });
  const broken = (cause: string): FileError =>
    new FileError(
      "bad_compression",
      `The ${codec} data is damaged or cut short, or is not ${codec} at all (${cause}).`,
    );
  let fed = 0;
  let contentEnd = 0;
  let wanted = true;
  let sourceFailure: { error: unknown } | undefined;

  async function feed(): Promise<void> {
    for await (const chunk of chunks) {
      if (!wanted) return;
      const last = chunk.findLastIndex((byte) => byte !== 0);
      if (last >= 0) contentEnd = fed + last + 1;
      fed += chunk.length;
      if (!decoder.destroyed) await write(decoder, chunk);
    }
    // A file of no bytes is an empty file, whatever its suffix says.
    if (fed === 0) decoder.push(null);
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
    if (!sourceFailure) throw broken((error as Error).message);
  } finally {
    wanted = false;
    decoder.destroy();
  }
  if (sourceFailure) throw sourceFailure.error;
  if (decoder.bytesWritten < contentEnd) throw broken("other bytes follow its end");
}

/** Settles when the decoder has used the chunk, or never will. */
function write(decoder: Transform, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      decoder.off("close", done);
      resolve();
    };
    decoder.once("close", done).write(chunk, done);
  });
}
