import { compressionOf, type Limits } from "#contract";
import type { InputFile } from "../conversion.ts";
import { limitExceeded } from "../errors.ts";
import { decompress } from "./decompress.ts";
import { sweepAfter } from "../sweep.ts";

/** Small files may expand as much as they like: a column of one value does so honestly. */
const EXPANSION_JUDGED_FROM = 256_000_000;
const STRETCH_BYTES = 2_000_000;

/**
 * A file's bytes after decompression, which are what its hash is taken over. Refuses a file that is past a size limit.
 *
 * Reading records from a bomb until it is known to be one could take minutes. So at the first stretch that expands too
 * far, the whole file is decompressed once with nothing else done, which settles it in a moment.
 */
export async function* payloadOf(file: InputFile, limits: Limits): AsyncGenerator<Uint8Array> {
  let stretch: { size: number; stored: number } | null = { size: 0, stored: 0 };
  for await (const { chunk, size, stored } of withinLimits(file, limits)) {
    if (stretch && size - stretch.size >= STRETCH_BYTES) {
      const isSuspect: boolean = size - stretch.size > (stored - stretch.stored) * limits.expansion;
      if (isSuspect) for await (const _ of withinLimits(file, limits));
      stretch = isSuspect ? null : { size, stored };
    }
    yield chunk;
  }
}

/** Each chunk, with the size so far and the stored bytes that it came from. */
async function* withinLimits(
  file: InputFile,
  limits: Limits,
): AsyncGenerator<{ chunk: Uint8Array; size: number; stored: number }> {
  const opened = await file.open();
  // `x.csv.gz` stored with `Content-Encoding: gzip` is compressed once: both say the same thing.
  const codec = compressionOf(file.name) ?? (/\bgzip\b/i.test(opened.contentEncoding ?? "") ? "gzip" : null);
  const knownSize = codec ? 0 : (opened.size ?? 0);
  const progress = { stored: 0 };
  let size = 0;
  for await (const chunk of codec ? decompress(opened.bytes, codec, progress) : opened.bytes) {
    size += chunk.length;
    const stored = codec ? progress.stored : size;
    if (Math.max(size, knownSize) > limits.sourceBytes)
      throw limitExceeded("The file is too large", "source_bytes", limits.sourceBytes);
    if (size > EXPANSION_JUDGED_FROM && size > stored * limits.expansion) {
      throw limitExceeded("The file expands too many times when it is decompressed", "expansion", limits.expansion);
    }
    yield { chunk, size, stored };
    sweepAfter(chunk.length);
  }
}
