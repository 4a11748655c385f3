// Gives files named `*.servers.test.js` a real Redis and a real MinIO. Importing this module points the process's AWS
// variables at MinIO, so that `openStore("s3://…")`, threads and child processes all reach it.
import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { describe, inject, onTestFinished } from "vitest";
import { createBucket, s3Client, startRedis } from "../../infra/servers/index.js";
import { startFaultyProxy } from "./faulty-proxy.js";

export { freePort } from "../../infra/servers/launch.js";

const servers = inject("servers");
if (servers === undefined) throw new Error("Name this file *.servers.test.js, so that the servers are started for it.");

/** Like `describe`, but its tests are skipped if the servers could not be started. */
export const describeWithServers = describe.skipIf(!servers);

/** All test files share this Redis, so use a `freshQueueName` and never flush it. */
export const redisUrl = servers?.redisUrl;

export const s3Env = servers?.s3Env;
Object.assign(process.env, s3Env);

/** The AWS SDK's client for MinIO, as in `s3.putObject({ Bucket, Key, Body })`. */
export const s3 = servers && (await s3Client(s3Env));

/** Resolves to the name of a new, empty bucket. Pass `{ versioned: true }` for versioning. */
export function freshBucket(options) {
  return createBucket(s3, options);
}

export function freshQueueName() {
  return `test-${randomUUID()}`;
}

/** Starts a Redis that only this test uses, and may flush or kill. Resolves to `{ url, kill(), start() }`. */
export async function privateRedis() {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  return redis;
}

/** Opens a client that disconnects when the test ends. It ignores errors, since a test may kill its Redis. */
export function connectRedis(url) {
  const client = new Redis(url).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return client;
}

/** Starts a faulty proxy in front of MinIO for this test. A command that is given the proxy's `env` goes through it. */
export async function startS3Proxy() {
  const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3);
  onTestFinished(() => proxy.close());
  return { ...proxy, env: { AWS_ENDPOINT_URL_S3: proxy.url } };
}
