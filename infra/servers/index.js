// Provides a real Redis and MinIO for the tests and the demo. Existing servers can be named only in the HEADRACE_TEST_*
// variables, because REDIS_URL and the AWS variables may point to production.
import { randomUUID } from "node:crypto";
import { devNull } from "node:os";
import { REDIS_PACKAGE } from "./install.js";
import { launchServer } from "./launch.js";

/** Starts a new, empty Redis that nothing else uses. */
export async function startRedis() {
  const { port, start, kill, stop } = await launchServer("redis");
  return { url: `redis://127.0.0.1:${port}`, start, kill, stop };
}

async function findOrStartRedis({ HEADRACE_TEST_REDIS_URL: url }) {
  return url && !REDIS_PACKAGE ? { url } : startRedis();
}

async function findOrStartMinio(env) {
  if (env.HEADRACE_TEST_S3_ENDPOINT) {
    const {
      HEADRACE_TEST_S3_ENDPOINT: endpoint,
      HEADRACE_TEST_S3_ACCESS_KEY: user,
      HEADRACE_TEST_S3_SECRET_KEY: password,
    } = env;
    if (user && password) return { endpoint, user, password };
    throw new Error("HEADRACE_TEST_S3_ENDPOINT needs HEADRACE_TEST_S3_ACCESS_KEY and HEADRACE_TEST_S3_SECRET_KEY.");
  }
  const { port, user, password, stop } = await launchServer("minio");
  return { endpoint: `http://127.0.0.1:${port}`, user, password, stop };
}

/** Resolves to `{ redisUrl, s3Env, stop }`, where `s3Env` holds the AWS variables that point to this MinIO. */
export async function startServers() {
  const results = await Promise.allSettled([findOrStartRedis(process.env), findOrStartMinio(process.env)]);
  const [redis, s3] = results.map(({ value }) => value);
  const stop = () => Promise.all([redis?.stop?.(), s3?.stop?.()]);
  if (!redis || !s3) {
    await stop();
    throw new Error(results.flatMap(({ reason }) => reason?.message ?? []).join("\n"));
  }
  return { redisUrl: redis.url, s3Env: awsVariables(s3), stop };
}

export function awsVariables({ endpoint, user, password }) {
  return {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: user,
    AWS_SECRET_ACCESS_KEY: password,
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
  };
}

/** Removes the AWS and Redis variables, so that neither this process nor its children can reach production. */
export function removeProductionVariables() {
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_|REDIS_URL$|REDIS_SENTINELS$)/.test(name)) delete process.env[name];
  }
  // A developer's proxy cannot reach the servers on loopback. It stays set, since installing them may need it.
  const { env } = process;
  const noProxy = env.no_proxy || env.NO_PROXY;
  if ((env.http_proxy || env.HTTP_PROXY) && noProxy !== "*") env.no_proxy = `127.0.0.1,localhost,${noProxy ?? ""}`;
}

/** Creates an AWS SDK client, for preparing and inspecting buckets without Headrace's own code. */
export async function s3Client(s3Env) {
  const { S3 } = await import("@aws-sdk/client-s3");
  return new S3({
    endpoint: s3Env.AWS_ENDPOINT_URL_S3,
    region: s3Env.AWS_REGION,
    credentials: { accessKeyId: s3Env.AWS_ACCESS_KEY_ID, secretAccessKey: s3Env.AWS_SECRET_ACCESS_KEY },
    forcePathStyle: true,
  });
}

/** Creates an empty bucket, and resolves to its name. */
export async function createBucket(s3, { versioned = false } = {}) {
  const Bucket = `headrace-${randomUUID().slice(0, 13)}`;
  await s3.createBucket({ Bucket });
  if (versioned) await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } });
  return Bucket;
}
