// The checks that Headrace makes of a bucket at start-up, and in `doctor`.
import { hash } from "node:crypto";
import { GetObjectLockConfigurationCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { isTransient, StoreError } from "../error.ts";
import type { VersionRef } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { isBadDigest } from "./errors.ts";
import { Upload, writtenVersion } from "./upload.ts";

/** Fails unless the store refuses a second create of `key`, which exists, when that is made as a multipart upload. */
export async function checkMultipartCreate(bucket: Bucket, key: string, signal: AbortSignal): Promise<void> {
  if (await new Upload(bucket, key, "create", signal).sendAsMultipart(Buffer.alloc(1))) {
    throw ignoresConditionsError(bucket, " when it completes a multipart upload");
  }
}

export function ignoresConditionsError(bucket: Bucket, when = ""): StoreError {
  return new StoreError(
    "misconfigured",
    `The store behind ${bucket.url("").slice(0, -1)} ignores If-None-Match${when}, so two workers could overwrite ` +
      "each other. Use one with conditional writes, such as Amazon S3 or a current MinIO.",
  );
}

/**
 * Tests the permission to write without creating an object, which the caller might not be allowed to delete. S3 checks
 * permissions before it reads the body, so a `BadDigest` error proves that the write was allowed. Returns the new
 * version if a store accepts the body anyway.
 */
export function putWithBadChecksum(bucket: Bucket, key: string, signal: AbortSignal): Promise<VersionRef | undefined> {
  const input = { ...bucket.address(key), Body: "probe", ContentMD5: hash("md5", "other", "base64"), IfNoneMatch: "*" };
  return bucket.withRetries(signal, async () => {
    try {
      const response = await bucket.sendOnce(bucket.operation("write", key), signal, new PutObjectCommand(input));
      return writtenVersion(key, response);
    } catch (error) {
      if (isBadDigest(error)) return undefined;
      throw error;
    }
  });
}

/** A bucket without Object Lock answers with an error, and so does one whose owner does not let the caller ask. */
export async function hasDefaultRetention(bucket: Bucket, signal: AbortSignal | undefined): Promise<boolean> {
  const command = new GetObjectLockConfigurationCommand({ Bucket: bucket.name });
  try {
    const { ObjectLockConfiguration } = await bucket.send(bucket.operation("inspect", ""), signal, command);
    return ObjectLockConfiguration?.Rule?.DefaultRetention !== undefined;
  } catch (error) {
    if (!(error instanceof StoreError) || isTransient(error)) throw error;
    return false;
  }
}
