// Copies an object on the server. Nobody else writes the destination, so a request whose outcome is unknown can simply
// be sent again, and any object that is found there is the copy.
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CopyObjectCommand,
  CreateMultipartUploadCommand,
  UploadPartCopyCommand,
} from "@aws-sdk/client-s3";
import { unlessGone } from "../error.ts";
import type { Abortable, CopyOptions } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { headObject, isImmutable, type ReadTarget, s3Version } from "./download.ts";
import { notS3Error } from "./errors.ts";

const MAX_SINGLE_COPY_BYTES = 5e9;
/** S3 allows 10,000 parts, so this allows over 5 TB. */
const PART_BYTES = 512 * 1024 * 1024;

export async function copyObject(bucket: Bucket, from: ReadTarget, to: string, options: CopyOptions): Promise<void> {
  const { signal } = options;
  const size = options.size ?? (await headObject(bucket, from, signal)).ContentLength!;
  if (size > MAX_SINGLE_COPY_BYTES) return copyInParts(bucket, from, to, { signal });

  const operation = bucket.operation("copy", from.key);
  // Copying the source's tags would need two more permissions.
  const input = { ...bucket.address(to), ...sourceParameters(bucket, from), TaggingDirective: "REPLACE" } as const;
  const { CopyObjectResult } = await bucket.send(operation, signal, new CopyObjectCommand(input));
  if (!CopyObjectResult?.ETag) throw notS3Error(operation);
}

export async function copyInParts(
  bucket: Bucket,
  from: ReadTarget,
  to: string,
  { signal, partBytes = PART_BYTES }: Abortable & { partBytes?: number },
): Promise<void> {
  // Every part must come from the same version.
  const head = await headObject(bucket, from, signal);
  const source = s3Version(from.key, head.ContentLength!, head);
  const operation = bucket.operation("copy", from.key);
  const { UploadId } = await bucket.send(operation, signal, new CreateMultipartUploadCommand(bucket.address(to)));
  const upload = { ...bucket.address(to), UploadId };
  try {
    const Parts: CompletedPart[] = [];
    for (let start = 0; start < source.size; start += partBytes) {
      const PartNumber = Parts.length + 1;
      const CopySourceRange = `bytes=${start}-${Math.min(start + partBytes, source.size) - 1}`;
      const input = { ...upload, ...sourceParameters(bucket, source), PartNumber, CopySourceRange };
      const { CopyPartResult } = await bucket.send(operation, signal, new UploadPartCopyCommand(input));
      Parts.push({ PartNumber, ETag: CopyPartResult?.ETag });
    }
    const complete = new CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } });
    await bucket.withRetries(signal, async (isRetry) => {
      // An upload cannot be completed twice.
      if (isRetry && (await unlessGone(() => headObject(bucket, { key: to }, signal)))) return;
      await bucket.sendOnce(operation, signal, complete);
    });
  } catch (error) {
    // S3 bills for parts until the upload is aborted. If the abort fails too, that is left to a lifecycle rule.
    const timeout = AbortSignal.timeout(bucket.retryPolicy.connectMs);
    await bucket.sendOnce(operation, timeout, new AbortMultipartUploadCommand(upload)).catch(() => {});
    throw error;
  }
}

function sourceParameters(
  bucket: Bucket,
  { key, versionId, etag }: ReadTarget,
): { CopySource: string; CopySourceIfMatch?: string } {
  const path = `${bucket.name}/${bucket.address(key).Key}`.split("/").map(encodeURIComponent).join("/");
  if (isImmutable(versionId)) return { CopySource: `${path}?versionId=${encodeURIComponent(versionId)}` };
  return { CopySource: path, CopySourceIfMatch: etag };
}
