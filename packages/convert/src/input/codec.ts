// What the decompressors share.
import type { Codec } from "#contract";
import { FileError } from "../errors.ts";

export const DECOMPRESSED_CHUNK_BYTES = 256 * 1024;

/** A decompressor keeps `stored` at the number of input bytes that its output so far came from. */
export interface Progress {
  stored: number;
}

export function badCompression(codec: Codec | "deflate", cause: string): FileError {
  const summary = `The ${codec} data is damaged or cut short, or is not ${codec} at all (${cause}).`;
  return new FileError("bad_compression", summary);
}
