// A file's payload is its bytes after decompression. The size limits apply to it, and the file's hash is taken over it.
import { createHash, type Hash } from "node:crypto";
import { type Codec, compressionByFirstBytes, compressionOf, type Contract, type Limits } from "#contract";
import type { InputFile, SharedSize } from "../conversion.ts";
import { limitExceeded } from "../errors.ts";
import { noteGarbage } from "../garbage.ts";
import { decompressBzip2 } from "./bzip2.ts";
import type { Progress } from "./codec.ts";
import { decompressZlib } from "./zlib.ts";

/** A smaller payload may expand by any ratio, since a harmless column of one repeated value does so. */
const EXPANSION_CHECKED_FROM_BYTES = 256_000_000;
const EXPANSION_SAMPLE_BYTES = 2_000_000;

type SizeLimits = Limits & { readonly checkShared?: SharedSize["check"] | undefined };

export interface PayloadDigest {
  readonly sha256: string;
  readonly size: number;
}

/** One read of a payload. A consumer may stop at any point, or never start, and the whole file can still be hashed. */
export class HashedPayload implements AsyncIterable<Uint8Array> {
  readonly #chunks: AsyncGenerator<Uint8Array>;
  readonly #hash: Hash | null;
  #size = 0;
  /** A generator that has thrown seems to have ended. Awaiting this again throws too, so no hash is of a part. */
  #latestRead: Promise<IteratorResult<Uint8Array>> | undefined;

  constructor(file: InputFile, { limits, formats }: Contract, needsHash: boolean) {
    this.#chunks = readPayload(file, limits, formats.length > 0);
    this.#hash = needsHash ? createHash("sha256") : null;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    await this.#latestRead;
    // `for await` would close the file when the consumer leaves its loop.
    for (let next; !(next = await (this.#latestRead = this.#chunks.next())).done; ) {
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
 *
 * With `sniffs`, gzip and zstd are also known by their first bytes. A conversion allows that only under `format`, and
 * otherwise refuses such a file, so every other reader may sniff and still agree with it on any file that loads.
 */
export async function* readPayload(file: InputFile, limits: Limits, sniffs = true): AsyncGenerator<Uint8Array> {
  let sampleStart: { size: number; stored: number } | null = { size: 0, stored: 0 };
  for await (const { chunk, size, stored } of readWithinLimits(file, limits, sniffs)) {
    if (sampleStart && size - sampleStart.size >= EXPANSION_SAMPLE_BYTES) {
      const isSuspect: boolean = size - sampleStart.size > (stored - sampleStart.stored) * limits.expansion;
      if (isSuspect) for await (const _ of readWithinLimits(file, limits, sniffs));
      sampleStart = isSuspect ? null : { size, stored };
    }
    yield chunk;
  }
}

/** Yields each chunk with the payload's size so far, and the number of stored bytes that it came from. */
async function* readWithinLimits(
  file: InputFile,
  limits: Limits,
  sniffs: boolean,
): AsyncGenerator<{ chunk: Uint8Array; size: number; stored: number }> {
  const opened = await file.open();
  // `x.csv.gz` stored with `Content-Encoding: gzip` is compressed only once, because both describe the same thing.
  const declared = compressionOf(file.name) ?? (/\bgzip\b/i.test(opened.contentEncoding ?? "") ? "gzip" : null);
  const progress = { stored: 0 };
  let bytes = declared ? decompress(opened.bytes, declared, progress) : opened.bytes;
  let found: Codec | null = null;
  // It may be a second layer: Firehose compresses what CloudWatch has compressed, and so does the archive.
  if (sniffs) [found, bytes] = await sniffCompression(bytes);
  if (found) bytes = decompress(bytes, found, declared ? { stored: 0 } : progress);
  const isCompressed = (declared ?? found) !== null;
  const knownSize = isCompressed ? 0 : (opened.size ?? 0);
  let size = 0;
  let lastBuffer: ArrayBufferLike | undefined;
  for await (const chunk of bytes) {
    size += chunk.length;
    const stored = isCompressed ? progress.stored : size;
    checkPayloadSize(Math.max(size, knownSize), Math.max(stored, knownSize), limits);
    file.sharedSize?.check(size);
    await file.sharedSize?.checkAhead();
    yield { chunk, size, stored };
    // A file in a folder is read into one buffer again and again, and leaves nothing to free.
    if (chunk.buffer !== lastBuffer) noteGarbage(chunk.length);
    lastBuffer = chunk.buffer;
  }
}

/** The limits for what a format unpacks from a file. In a zip, that counts towards what all the members share. */
export function limitsWithin({ sharedSize }: InputFile, limits: Limits): SizeLimits {
  return { ...limits, checkShared: sharedSize?.check };
}

/** Throws if a payload of `size` bytes, which came from `stored` bytes, exceeds a limit. */
export function checkPayloadSize(size: number, stored: number, limits: SizeLimits): void {
  const { sourceBytes, expansion, checkShared } = limits;
  checkShared?.(size);
  if (size > sourceBytes) throw limitExceeded("The file is too large", "source_bytes", sourceBytes);
  if (size > EXPANSION_CHECKED_FROM_BYTES && size > stored * expansion)
    throw limitExceeded("The file expands too many times when it is decompressed", "expansion", expansion);
}

export function decompress(
  chunks: AsyncIterable<Uint8Array>,
  codec: Codec | "deflate",
  progress: Progress,
): AsyncIterable<Uint8Array> {
  return codec === "bzip2" ? decompressBzip2(chunks, progress) : decompressZlib(chunks, codec, progress);
}

/** Returns the compression that a stream's first bytes show, and all of the stream, which the caller must iterate. */
async function sniffCompression(bytes: AsyncIterable<Uint8Array>): Promise<[Codec | null, AsyncIterable<Uint8Array>]> {
  const rest = (async function* () {
    yield* bytes;
  })();
  let head: Uint8Array = new Uint8Array();
  for (let next; head.length < 4 && !(next = await rest.next()).done; )
    head = head.length === 0 && next.value.length >= 4 ? next.value : Buffer.concat([head, next.value]);
  async function* whole(): AsyncGenerator<Uint8Array> {
    try {
      if (head.length > 0) yield head;
      yield* rest;
    } finally {
      await rest.return();
    }
  }
  return [compressionByFirstBytes(head), whole()];
}
