import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { ListObjectsV2Command, ListObjectVersionsCommand, type ListObjectVersionsRequest } from "@aws-sdk/client-s3";
import { compareKeys, type ListOptions, type ListVersionsOptions, type ObjectVersion } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { s3Version } from "./download.ts";
import { notS3Error } from "./errors.ts";

/** A listing that ends at a given key is usually short, so it starts with a page of this many versions. */
const SHORT_PAGE = 50;

/** XML cannot represent every key, so listings ask for URL-encoded keys, which the SDK does not decode. */
function decodeKey(key: string, { EncodingType }: { EncodingType?: string | undefined }): string {
  return EncodingType === "url" ? decodeURIComponent(key.replaceAll("+", " ")) : key;
}

/** Whether this is the empty object that S3 consoles create to represent a folder. */
function isFolderPlaceholder(fullKey: string, size: number | undefined): boolean {
  return fullKey.endsWith("/") && !size;
}

function listParameters(bucket: Bucket, prefix: string): { Bucket: string; Prefix: string; EncodingType: "url" } {
  return { Bucket: bucket.name, Prefix: bucket.prefix + prefix, EncodingType: "url" };
}

/** Every page that S3 returns has `IsTruncated`. */
function checkPage(bucket: Bucket, { IsTruncated }: { IsTruncated?: boolean | undefined }): void {
  if (IsTruncated === undefined) throw notS3Error(bucket.operation("list", ""));
}

/** Makes the smallest request that needs the same permissions as `listVersions`. */
export async function checkListable(bucket: Bucket, signal: AbortSignal): Promise<void> {
  const command = new ListObjectVersionsCommand({ ...listParameters(bucket, ""), MaxKeys: 1 });
  checkPage(bucket, await bucket.send(bucket.operation("list", ""), signal, command));
}

export async function* listKeys(bucket: Bucket, prefix: string, options: ListOptions): AsyncGenerator<string> {
  const { signal, after, pageSize } = options;
  const range = { StartAfter: after && bucket.prefix + after, MaxKeys: pageSize };
  let ContinuationToken: string | undefined;
  do {
    const command = new ListObjectsV2Command({ ...listParameters(bucket, prefix), ...range, ContinuationToken });
    const page = await bucket.send(bucket.operation("list", prefix), signal, command);
    checkPage(bucket, page);
    for (const { Key, Size } of page.Contents ?? []) {
      const key = decodeKey(Key!, page);
      if (!isFolderPlaceholder(key, Size)) yield key.slice(bucket.prefix.length);
    }
    ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
  } while (ContinuationToken);
}

export async function* listVersions(
  bucket: Bucket,
  prefix: string,
  { after, through, includeDeleted, signal }: ListVersionsOptions,
): AsyncGenerator<ObjectVersion> {
  let cursor: Partial<ListObjectVersionsRequest> | undefined = {
    KeyMarker: after ? bucket.prefix + after : undefined,
    MaxKeys: through === undefined ? undefined : SHORT_PAGE,
  };
  // S3 lists a key's versions newest first, and they may span several pages.
  let key: string | undefined;
  let history: ObjectVersion[] = [];
  let deleted = false;

  while (cursor) {
    const command = versionsWithMarkers({ ...listParameters(bucket, prefix), ...cursor });
    const page = await bucket.send(bucket.operation("list", prefix), signal, command);
    checkPage(bucket, page);
    for (const entry of page.Versions ?? []) {
      const fullKey = decodeKey(entry.Key!, page);
      if (fullKey !== key) {
        yield* oldestFirst(history);
        if (through !== undefined && compareKeys(fullKey, bucket.prefix + through) > 0) return;
        [key, history, deleted] = [fullKey, [], false];
      }
      // Only a delete marker has no ETag.
      if (!entry.ETag) deleted = true;
      else if ((includeDeleted || !deleted) && !isFolderPlaceholder(fullKey, entry.Size)) {
        history.push(s3Version(fullKey.slice(bucket.prefix.length), entry.Size!, entry));
      }
    }
    cursor = page.IsTruncated
      ? { KeyMarker: decodeKey(page.NextKeyMarker!, page), VersionIdMarker: page.NextVersionIdMarker || undefined }
      : undefined;
  }
  yield* oldestFirst(history);
}

/**
 * Reverses a key's versions, and makes their `order` agree with the listing. The times alone cannot be trusted, because
 * S3 gives whole seconds, and gives a multipart upload the time at which it started.
 */
function oldestFirst(history: ObjectVersion[]): ObjectVersion[] {
  let previous = -Infinity;
  for (const version of history.reverse()) previous = version.order = Math.max(version.order, previous + 1);
  return history;
}

/**
 * The SDK splits versions and delete markers into two lists, which loses their order within a second. This command
 * renames the markers in the XML before it is parsed, so that the SDK returns one list in the store's order.
 */
function versionsWithMarkers(input: ListObjectVersionsRequest): ListObjectVersionsCommand {
  const command = new ListObjectVersionsCommand(input);
  command.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as { body: Readable | Uint8Array };
      const xml = await text(response.body as Readable);
      response.body = Buffer.from(xml.replace(/<(\/?)DeleteMarker>/g, "<$1Version>"));
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
  return command;
}
