// A writer that is killed during a multipart upload leaves its parts in the bucket, where no listing of objects shows them.
import { AbortMultipartUploadCommand, ListMultipartUploadsCommand } from "@aws-sdk/client-s3";
import { StoreError } from "../error.ts";
import type { Abortable, ObjectVersion } from "../store.ts";
import type { Bucket } from "./bucket.ts";

/**
 * MinIO does not list uploads by prefix, so this asks for one whole key or, if `key` ends in `/`, for the whole bucket.
 * The size of an upload is not known.
 */
export async function listUploads(bucket: Bucket, key: string, { signal }: Abortable): Promise<ObjectVersion[]> {
  const { Bucket, Key } = bucket.address(key);
  const isFolder = key.endsWith("/");
  const Prefix = isFolder ? undefined : Key;
  const uploads: ObjectVersion[] = [];
  for (let cursor: { KeyMarker?: string; UploadIdMarker?: string } | undefined = {}; cursor; ) {
    const command: ListMultipartUploadsCommand = new ListMultipartUploadsCommand({ Bucket, Prefix, ...cursor });
    const page = await bucket.send(bucket.operation("list the uploads to", key), signal, command);
    for (const upload of page.Uploads ?? []) {
      const modifiedAt = upload.Initiated?.getTime() ?? 0;
      if (isFolder ? !upload.Key!.startsWith(Key) : upload.Key !== Key) continue;
      const own = upload.Key!.slice(bucket.prefix.length);
      uploads.push({ key: own, id: upload.UploadId!, size: 0, modifiedAt, order: modifiedAt * 1000 });
    }
    cursor = page.IsTruncated ? { KeyMarker: page.NextKeyMarker, UploadIdMarker: page.NextUploadIdMarker } : undefined;
  }
  return uploads;
}

export function abortUpload(bucket: Bucket, { key, id }: ObjectVersion, { signal }: Abortable): Promise<void> {
  const command = new AbortMultipartUploadCommand({ ...bucket.address(key), UploadId: id });
  return bucket.withRetries(signal, async () => {
    try {
      await bucket.sendOnce(bucket.operation("abort the upload to", key), signal, command);
    } catch (error) {
      const hasEnded = error instanceof StoreError && (error.cause as Error | undefined)?.name === "NoSuchUpload";
      if (!hasEnded) throw error;
    }
  });
}
