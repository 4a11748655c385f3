import { afterEach, beforeAll, beforeEach, vi } from "vitest";
import { openStore } from "#store";
import { startFaultyProxy } from "../../../test/support/faulty-proxy.js";
import { freshBucket, s3Env } from "../../../test/support/servers.js";
import { DEFAULT_RETRY_POLICY } from "../src/s3/bucket.ts";
import { openS3Store } from "../src/s3/s3-store.ts";

/** Nothing times out on a slow machine, unless the test asks for a short timeout. */
const TEST_POLICY = { ...DEFAULT_RETRY_POLICY, backoffMs: 0, connectMs: 600_000, idleMs: 600_000, startUpMs: 600_000 };

export const method = (name) => (request) => request.method === name;

/**
 * Gives each test an empty prefix of a bucket. In the test's context, `store` reaches it through `proxy`, and `direct`
 * bypasses the proxy. `open` makes another proxied store with a different retry policy.
 */
export function useProxiedStore(bucketOptions) {
  let bucket;
  let count = 0;
  beforeAll(async () => {
    bucket = await freshBucket(bucketOptions);
  });
  beforeEach(async (context) => {
    const prefix = `test-${count++}`;
    const direct = await openStore(`s3://${bucket}/${prefix}`);
    const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3);
    context.onTestFinished(() => proxy.close());
    vi.stubEnv("AWS_ENDPOINT_URL_S3", proxy.url);
    const open = (retryPolicy) => openS3Store(bucket, prefix, { ...TEST_POLICY, ...retryPolicy });
    const address = (key) => ({ Bucket: bucket, Key: `${prefix}/${key}` });
    Object.assign(context, { direct, proxy, open, address, store: await open() });
  });
  afterEach(() => vi.unstubAllEnvs());
}
