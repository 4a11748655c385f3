import { isAbsolute, resolve } from "node:path";
import type { S3Settings } from "#contract";
import { StoreError } from "./error.ts";
import { FolderStore } from "./folder/folder-store.ts";
import type { Store } from "./store.ts";

export { type Agents, createAgents } from "./agents.ts";
export { awsHttpOptions, closeIdleConnections } from "./aws-http.ts";
export { isGone, isLocked, StoreError, type StoreErrorKind, unlessGone, unlessLocked } from "./error.ts";
export * from "./store.ts";

/**
 * Opens `s3://bucket/prefix` or the absolute path of a folder, in any thread. It makes no request, and a store does not
 * need to be closed. The AWS SDK is loaded only for S3, and the stores of one thread share its connections.
 */
export async function openStore(location: string, s3?: S3Settings): Promise<Store> {
  if (isAbsolute(location)) return new FolderStore(resolve(location));

  const [, bucket, prefix] = /^s3:\/\/([\w.-]+)(?:\/(.*?)\/*)?$/s.exec(location) ?? [];
  if (!bucket) {
    throw new StoreError(
      "misconfigured",
      `${JSON.stringify(location)} is not a location. Write s3://bucket/prefix, or the absolute path of a folder.`,
    );
  }
  const { openS3Store } = await import("./s3/s3-store.ts");
  return openS3Store(bucket, prefix ?? "", undefined, s3);
}
