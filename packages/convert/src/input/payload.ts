// A file's payload is its bytes after decompression. The size limits apply to it, and the file's hash is taken over it.
import { createHash, type Hash } from "node:crypto";
import type { Transform } from "node:stream";
import { createGunzip, createZstdDecompress, type Zlib } from "node:zlib";
import { compressionOf, type Limits } from "#contract";
import type { InputFile } from "../conversion.ts";
import { FileError, limitExceeded } from "../errors.ts";
import { noteGarbage } from "../garbage.ts";

/** A smaller payload may expand by any ratio, since a harmless column of one repeated value does so. */
const EXPANSION_CHECKED_FROM_BYTES = 256_000_000;
const EXPANSION_SAMPLE_BYTES = 2_000_000;
const DECOMPRESSED_CHUNK_BYTES = 256 * 1024;

export interface PayloadDigest {
  readonly sha256: string;
  readonly size: number;
}

/** One read of a payload. A consumer may stop at any point, or never start, and the whole file can still be hashed. */
export class HashedPayload implements AsyncIterable<Uint8Array> {
  readonly #chunks: AsyncGenerator<Uint8Array>;
  readonly #hash: Hash | null;
  #size = 0;

  constructor(file: InputFile, limits: Limits, needsHash: boolean) {
    this.#chunks = readPayload(file, limits);
    this.#hash = needsHash ? createHash("sha256") : null;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    // `for await` would close the file when the consumer leaves its loop.
    for (let next; !(next = await this.#chunks.next()).done; ) {
      this.#hash?.update(next.value);
      this.#size += next.value.length;
      yield next.value;
    }
  }

  /** Reads whatever is left of the payload, and returns the hash and the size of all of it. */
  async readDigest(): Promise<PayloadDigest> {
    for await (const _ of this);
    return { sha256: this.#hash!.digest("hex"), size: this.#size };
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }
}

/**
 * Streams a file's payload, and throws a `FileError` if it exceeds a size limit. Converting a compression bomb's
 * records until it reaches the limit could take minutes. So at the first sample that expands too far, the whole file is
 * decompressed once with no other work, which finds a bomb in a moment.
 */
export async function* readPayload(file: InputFile, limits: Limits): AsyncGenerator<Uint8Array> {
  let sampleStart: { size: number; stored: number } | null = { size: 0, stored: 0 };
  for await (const { chunk, size, stored } of readWithinLimits(file, limits)) {
    if (sampleStart && size - sampleStart.size >= EXPANSION_SAMPLE_BYTES) {
      const isSuspect: boolean = size - sampleStart.size > (stored - sampleStart.stored) * limits.expansion;
      if (isSuspect) for await (const _ of readWithinLimits(file, limits));
      sampleStart = isSuspect ? null : { size, stored };
    }
    yield chunk;
  }
}

/** Yields each chunk with the payload's size so far, and the number of stored bytes that it came from. */
async function* readWithinLimits(
  file: InputFile,
  { sourceBytes, expansion }: Limits,
): AsyncGenerator<{ chunk: Uint8Array; size: number; stored: number }> {
  const opened = await file.open();
  // `x.csv.gz` stored with `Content-Encoding: gzip` is compressed only once, because both describe the same thing.
  const codec = compressionOf(file.name) ?? (/\bgzip\b/i.test(opened.contentEncoding ?? "") ? "gzip" : null);
  const knownSize = codec ? 0 : (opened.size ?? 0);
  const progress = { stored: 0 };
  let size = 0;
  for await (const chunk of codec ? decompress(opened.bytes, codec, progress) : opened.bytes) {
    size += chunk.length;
    const stored = codec ? progress.stored : size;
    if (Math.max(size, knownSize) > sourceBytes)
      throw limitExceeded("The file is too large", "source_bytes", sourceBytes);
    if (size > EXPANSION_CHECKED_FROM_BYTES && size > stored * expansion)
      throw limitExceeded("The file expands too many times when it is decompressed", "expansion", expansion);
    yield { chunk, size, stored };
    noteGarbage(chunk.length);
  }
}

/**
 * Decompresses every gzip member or zstd frame, and keeps `progress` at the number of input bytes used. zlib stops
 * silently at bytes that start no member, which would truncate a file unnoticed. So the input is fed by hand, and
 * anything but zero padding after the last member is refused.
 */
async function* decompress(
  chunks: AsyncIterable<Uint8Array>,
  codec: "gzip" | "zstd",
  progress: { stored: number },
): AsyncGenerator<Uint8Array> {
  const createDecoder = codec === "gzip" ? createGunzip : createZstdDecompress;
  const decoder: Transform & Zlib = createDecoder({ chunkSize: DECOMPRESSED_CHUNK_BYTES });
  const broken = (cause: string): FileError =>
    new FileError(
      "bad_compression",
      `The ${codec} data is damaged or cut short, or is not ${codec} at all (${cause}).`,
    );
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
    if (!sourceFailure) throw broken((error as Error).message);
  } finally {
    isWanted = false;
    decoder.destroy();
  }
  if (sourceFailure) throw sourceFailure.error;
  if (decoder.bytesWritten < nonZeroEnd) throw broken("other bytes follow its end");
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
