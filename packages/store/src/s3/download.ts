import type { Readable } from "node:stream";
import {
  GetObjectCommand,
  type GetObjectOutput,
  HeadObjectCommand,
  type HeadObjectOutput,
  type HeadObjectRequest,
} from "@aws-sdk/client-s3";
import { StoreError } from "../error.ts";
import type { Download, ObjectVersion, ReadOptions, VersionRef } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { httpStatus } from "./errors.ts";

type GetResponse = Omit<GetObjectOutput, "Body"> & { Body?: Readable };

/** The version id of an object written without versioning. It is the only version that can be overwritten. */
export const NULL_VERSION = "null";

/** The version to read. With only a key, it is the key's current version. */
export type ReadTarget = Pick<VersionRef, "key" | "versionId" | "etag">;

type VersionHeaders = Pick<HeadObjectOutput, "VersionId" | "ETag" | "LastModified">;

export function toReadTarget(object: string | VersionRef): ReadTarget {
  return typeof object === "string" ? { key: object } : object;
}

export function isImmutable(versionId: string | undefined): versionId is string {
  return versionId !== undefined && versionId !== NULL_VERSION;
}

export function s3Version(key: string, size: number, { VersionId, ETag, LastModified }: VersionHeaders): ObjectVersion {
  const modifiedAt = LastModified!.getTime();
  // Headers give whole seconds while a listing may give fractions, and both must produce the same id.
  const id = isImmutable(VersionId) ? VersionId : `${ETag}-${size}-${Math.floor(modifiedAt / 1000)}`;
  return { key, id, size, modifiedAt, order: modifiedAt * 1000, versionId: VersionId ?? NULL_VERSION, etag: ETag };
}

/** Streams an object with one GET. If the body is cut off, it requests the rest of the same version by `Range`. */
export async function download(bucket: Bucket, target: ReadTarget, options: ReadOptions): Promise<Download> {
  const { start = 0, end, signal } = options;
  let response = await getRange(bucket, target, options);
  const size = response.ContentRange ? Number(response.ContentRange.split("/")[1]) : response.ContentLength!;
  const version = s3Version(target.key, size, response);
  // A version id needs `s3:GetObjectVersion`, so a read by key resumes by its ETag alone.
  const sameBytes = { key: target.key, versionId: target.versionId, etag: version.etag };
  const stop = Math.min(end ?? size, size);
  const operation = bucket.operation("read", target.key);
  let closed = false;

  function close(): void {
    closed = true;
    // An unread body would keep its socket open.
    response.Body?.destroy();
  }

  async function* chunks(): AsyncGenerator<Buffer> {
    let position = start;
    let failures = 0;
    try {
      while (response.Body) {
        try {
          for await (const chunk of response.Body as AsyncIterable<Buffer>) {
            signal?.throwIfAborted();
            position += chunk.length;
            failures = 0;
            yield chunk;
          }
          if (position < stop) throw new Error("the body ended early");
        } catch (error) {
          signal?.throwIfAborted();
          if (closed) throw new Error(`${bucket.url(target.key)} was read after it was closed.`);
          if (position < stop) await bucket.backOff(bucket.toStoreError(error, operation), ++failures, signal);
        }
        if (position >= stop) return;
        response = await getRange(bucket, sameBytes, { start: position, end: stop, signal });
      }
    } finally {
      close();
    }
  }

  return { version, contentEncoding: response.ContentEncoding, close, [Symbol.asyncIterator]: chunks };
}

/** Requests a byte range. HTTP cannot express an empty range, so for that it returns the headers of a HEAD. */
async function getRange(bucket: Bucket, target: ReadTarget, options: ReadOptions): Promise<GetResponse> {
  const { start = 0, end, signal } = options;
  if (end !== undefined && end <= start) return headObject(bucket, target, signal);
  const Range = start === 0 && end === undefined ? undefined : `bytes=${start}-${end === undefined ? "" : end - 1}`;

  let response: GetResponse;
  try {
    const command = new GetObjectCommand({ ...versionParameters(bucket, target), Range });
    response = (await bucket.send(bucket.operation("read", target.key), signal, command)) as GetResponse;
  } catch (error) {
    if (httpStatus(error) === 416) return headObject(bucket, target, signal);
    throw error;
  }

  // The body may fail before anyone reads it. This prevents a crash, and the reader still gets the error.
  response.Body!.on("error", () => {});
  try {
    checkEtag(bucket, target, response);
    if (Range && response.ContentLength !== 0 && !response.ContentRange?.startsWith(`bytes ${start}-`)) {
      throw new StoreError(
        "misconfigured",
        `Cannot read a range of ${bucket.url(target.key)}: the store ignores Range.`,
      );
    }
  } catch (error) {
    response.Body!.destroy();
    throw error;
  }
  return response;
}

/** Returns the parameters that restrict a GET or a HEAD to one version. */
function versionParameters(bucket: Bucket, { key, versionId, etag }: ReadTarget): HeadObjectRequest {
  return { ...bucket.address(key), VersionId: versionId, IfMatch: isImmutable(versionId) ? undefined : etag };
}

/** Compares the ETags here too, in case the store ignored `If-Match`. */
function checkEtag(bucket: Bucket, { key, versionId, etag }: ReadTarget, { ETag }: VersionHeaders): void {
  if (!isImmutable(versionId) && etag !== undefined && ETag !== etag) {
    throw new StoreError("gone", `Cannot read ${bucket.url(key)}: it was replaced.`);
  }
}

/** Fails as `gone` if the version does not exist. */
export async function headObject(bucket: Bucket, target: ReadTarget, signal?: AbortSignal): Promise<HeadObjectOutput> {
  const command = new HeadObjectCommand(versionParameters(bucket, target));
  const response = await bucket.send(bucket.operation("read", target.key), signal, command);
  checkEtag(bucket, target, response);
  return response;
}
