// S3 may apply a write whose response was lost, at once or later, and a retry then finds that the key exists. To tell
// its own object from another writer's, each write puts a random token in the object's metadata, and reads the token
// back after any attempt whose outcome is unknown.
import { randomUUID } from "node:crypto";
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  HeadObjectCommand,
  type HeadObjectOutput,
  PutObjectCommand,
  type PutObjectOutput,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import { readBody } from "../chunks.ts";
import { isTransient, StoreError, unlessGone } from "../error.ts";
import type { Body, VersionRef } from "../store.ts";
import type { Bucket, S3Command } from "./bucket.ts";
import { httpStatus, notS3Error, type S3Operation } from "./errors.ts";

const TOKEN_METADATA_KEY = "headrace-write";
const FIRST_PART_BYTES = 8 * 1024 * 1024;
const PARTS_IN_FLIGHT = 3;
const ChecksumAlgorithm = "CRC32";

type WriteResponse = Pick<PutObjectOutput, "VersionId" | "ETag">;

interface UploadPart {
  bytes: Buffer;
  isLast: boolean;
}

type UploadParts = AsyncIterable<UploadPart> | Iterable<UploadPart>;

/** S3 has answered 409 to the completion of a multipart upload, which can then never be completed. */
class UploadConflict extends StoreError {}

export function writtenVersion(key: string, { VersionId, ETag }: WriteResponse): VersionRef {
  return { key, id: VersionId ?? ETag!, versionId: VersionId, etag: ETag };
}

/** Returns a new key for a test write. It is a hidden name, so that discovery never takes the object for a source. */
export function probeKey(prefix: string): string {
  return `${prefix}.headrace-probe-${randomUUID()}`;
}

/** One write to S3. It is a single PUT if the body fits in one part, and a multipart upload otherwise. */
export class Upload {
  readonly #bucket: Bucket;
  readonly #key: string;
  readonly #address: { Bucket: string; Key: string };
  readonly #operation: S3Operation;
  readonly #condition: { IfNoneMatch?: "*" };
  readonly #signal: AbortSignal | undefined;
  readonly #metadata = { [TOKEN_METADATA_KEY]: randomUUID() };
  /** Whether an earlier attempt to create the object failed, and so may yet be applied. */
  #isRetry = false;

  constructor(bucket: Bucket, key: string, mode: "create" | "replace", signal: AbortSignal | undefined) {
    this.#bucket = bucket;
    this.#key = key;
    this.#address = bucket.address(key);
    this.#operation = bucket.operation("write", key);
    this.#condition = mode === "create" ? { IfNoneMatch: "*" } : {};
    this.#signal = signal;
  }

  /** Returns undefined if the mode is `create` and another writer's object is already there. */
  async send(body: Body): Promise<VersionRef | undefined> {
    for (let failures = 0; ; ) {
      try {
        return await this.#sendOnce(body);
      } catch (error) {
        // A stream cannot be read again, so its new upload is left to the caller's own retry.
        if (!(error instanceof UploadConflict) || Symbol.asyncIterator in body) throw error;
        await this.#bucket.backOff(error, ++failures, this.#signal);
      }
    }
  }

  /** Like `send`, for a test of the store with a body that would fit in a PUT. */
  async sendAsMultipart(bytes: Buffer): Promise<VersionRef | undefined> {
    const written = await this.#putMultipart({ bytes, isLast: true }, []);
    return written && writtenVersion(this.#key, written);
  }

  async #sendOnce(body: Body): Promise<VersionRef | undefined> {
    const parts = splitIntoParts(readBody(body, { signal: this.#signal }));
    try {
      const first = (await parts.next()).value as UploadPart;
      const written = await (first.isLast ? this.#put(first.bytes) : this.#putMultipart(first, parts));
      return written && writtenVersion(this.#key, written);
    } finally {
      await parts.return(undefined);
    }
  }

  #put(Body: Buffer): Promise<WriteResponse | undefined> {
    const input = { ...this.#address, ...this.#condition, Body, Metadata: this.#metadata, ChecksumAlgorithm } as const;
    return this.#commit(new PutObjectCommand(input));
  }

  async #putMultipart(first: UploadPart, rest: UploadParts): Promise<WriteResponse | undefined> {
    const begin = new CreateMultipartUploadCommand({ ...this.#address, Metadata: this.#metadata, ChecksumAlgorithm });
    const { UploadId } = await this.#bucket.send(this.#operation, this.#signal, begin);
    const upload = { ...this.#address, UploadId };
    let written: WriteResponse | undefined;
    try {
      const MultipartUpload = { Parts: await this.#sendParts(UploadId, first, rest) };
      const complete = new CompleteMultipartUploadCommand({ ...upload, ...this.#condition, MultipartUpload });
      written = await this.#commit(complete);
      return written;
    } finally {
      // S3 bills for parts until the upload is aborted. If the abort fails too, that is left to a lifecycle rule.
      if (!written) {
        const timeout = AbortSignal.timeout(this.#bucket.retryPolicy.connectMs);
        await this.#bucket.sendOnce(this.#operation, timeout, new AbortMultipartUploadCommand(upload)).catch(() => {});
      }
    }
  }

  /** Waits for every request to end, even after a failure, because a part that arrived late would survive the abort. */
  async #sendParts(UploadId: string | undefined, first: UploadPart, rest: UploadParts): Promise<CompletedPart[]> {
    const failed = new AbortController();
    const signal = AbortSignal.any(this.#signal ? [this.#signal, failed.signal] : [failed.signal]);
    const completed: CompletedPart[] = [];
    const sending: Promise<void>[] = [];
    const start = ({ bytes }: UploadPart): void => {
      const PartNumber = sending.length + 1;
      const input = { ...this.#address, UploadId, PartNumber, Body: bytes, ChecksumAlgorithm } as const;
      const sent = this.#bucket.send(this.#operation, signal, new UploadPartCommand(input));
      sending.push(
        sent.then(
          ({ ETag, ChecksumCRC32 }) => void (completed[PartNumber - 1] = { PartNumber, ETag, ChecksumCRC32 }),
          (error) => failed.abort(error),
        ),
      );
    };

    try {
      start(first);
      for await (const part of rest) {
        await sending.at(-PARTS_IN_FLIGHT);
        signal.throwIfAborted();
        start(part);
      }
    } catch (error) {
      failed.abort(error);
    }
    await Promise.all(sending);
    signal.throwIfAborted();
    return completed;
  }

  /** Sends the request that creates the object, until it is known who wrote it. A 409 leaves that unknown. */
  async #commit(command: S3Command<WriteResponse>): Promise<WriteResponse | undefined> {
    for (let failures = 0; ; this.#isRetry = true) {
      try {
        return await this.#commitOnce(command);
      } catch (error) {
        if (command instanceof CompleteMultipartUploadCommand && httpStatus(error) === 409) {
          throw new UploadConflict("transient", (error as StoreError).message);
        }
        await this.#bucket.backOff(error, ++failures, this.#signal);
      }
    }
  }

  async #commitOnce(command: S3Command<WriteResponse>): Promise<WriteResponse | undefined> {
    try {
      const written = await this.#bucket.sendOnce(this.#operation, this.#signal, command);
      if (!written.ETag) throw notS3Error(this.#operation);
      return written;
    } catch (error) {
      const preconditionFailed = httpStatus(error) === 412;
      if (preconditionFailed && !this.#isRetry) return undefined;
      if (!preconditionFailed && !isTransient(error)) throw error;

      // A store may refuse a large body by resetting the connection, so resets can hide a 412 on every attempt.
      const existing = await this.#headOnce().catch((headError: unknown) => {
        throw preconditionFailed ? headError : error;
      });
      if (existing?.Metadata?.[TOKEN_METADATA_KEY] === this.#metadata[TOKEN_METADATA_KEY]) return existing;
      if (preconditionFailed || (existing && this.#condition.IfNoneMatch)) return undefined;
      throw error;
    }
  }

  /** Makes only one attempt, because `#commit` retries the whole write. */
  #headOnce(): Promise<HeadObjectOutput | undefined> {
    const operation = this.#bucket.operation("read", this.#key);
    return unlessGone(() => this.#bucket.sendOnce(operation, this.#signal, new HeadObjectCommand(this.#address)));
  }
}

/** S3 allows 10,000 parts. Doubling the size every 1,000 parts allows over 5 TB, with memory in proportion. */
export function partBytes(index: number): number {
  return FIRST_PART_BYTES * 2 ** Math.floor(index / 1000);
}

/**
 * Splits a stream into one or more parts, each held in memory so that it can be sent again. It copies each chunk on
 * arrival, so the stream may reuse its buffers.
 */
export async function* splitIntoParts(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<UploadPart> {
  let index = 0;
  let part = Buffer.alloc(0);
  let filled = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      if (filled === partBytes(index)) {
        yield { bytes: part, isLast: false };
        part = Buffer.allocUnsafe(partBytes(++index));
        filled = 0;
      }
      const taken = chunk.subarray(0, partBytes(index) - filled);
      if (filled + taken.length > part.length) {
        // Most objects are small, so the buffer of the first part grows only as needed.
        part = Buffer.concat([part], Math.min(partBytes(index), Math.max(filled + taken.length, part.length * 4)));
      }
      part.set(taken, filled);
      filled += taken.length;
      chunk = chunk.subarray(taken.length);
    }
  }
  yield { bytes: part.subarray(0, filled), isLast: true };
}
