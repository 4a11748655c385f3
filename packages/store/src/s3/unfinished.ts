// A writer that is killed during a multipart upload leaves its parts in the bucket, where no listing of objects shows them.
import { AbortMultipartUploadCommand, ListMultipartUploadsCommand } from "@aws-sdk/client-s3";
import { StoreError } from "../error.ts";
import type { Abortable, ObjectVersion } from "../store.ts";
import type { Bucket } from "./bucket.ts";

/** Asks for one whole key, because MinIO does not list uploads by prefix. The size of an upload is not known. */
export async function listUploads(bucket: Bucket, key: string, { signal }: Abortable): Promise<ObjectVersion[]> {
  const { Bucket, Key } = bucket.address(key);
  const uploads: ObjectVersion[] = [];
  for (let cursor: { KeyMarker?: string; UploadIdMarker?: string } | undefined = {}; cursor; ) {
    const command: ListMultipartUploadsCommand = new ListMultipartUploadsCommand({ Bucket, Prefix: Key, ...cursor });
    const page = await bucket.send(bucket.operation("list the uploads to", key), signal, command);
    for (const upload of page.Uploads ?? []) {
      const modifiedAt = upload.Initiated?.getTime() ?? 0;
      if (upload.Key === Key)
        uploads.push({ key, id: upload.UploadId!, size: 0, modifiedAt, order: modifiedAt * 1000 });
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
