// Where Amazon S3, or a store like it, answers differently from MinIO.
import { randomUUID } from "node:crypto";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { awsError, notAuthorized, startAwsProxy } from "../../../test/support/aws-proxy.js";
import { faults } from "../../../test/support/faulty-proxy.js";
import { workspace } from "../../../test/support/headrace.js";
import { describeWithServers, freshBucket, s3 } from "../../../test/support/servers.js";
import { DEFAULT_RETRY_POLICY } from "../src/s3/bucket.ts";
import { openS3Store } from "../src/s3/s3-store.ts";
import { bytes, storeError, toArray } from "./suite.js";

const PATIENT = { ...DEFAULT_RETRY_POLICY, backoffMs: 0, connectMs: 600_000, idleMs: 600_000, startUpMs: 600_000 };
const isCompletion = ({ method, query }) => method === "POST" && query.has("uploadId");
const listEverything = (store) => toArray(store.listVersions("", { includeDeleted: true }));
const replyWith =
  (error) =>
  ({ reply }) =>
    reply(error);

/** Opens a fresh prefix below `folder`. `store` reaches it through the proxy, and `direct` does not. */
async function open(bucket, folder, options) {
  const prefix = `${folder}/${randomUUID()}`;
  const [aws, direct] = [await startAwsProxy(options), await openS3Store(bucket, prefix, PATIENT)];
  vi.stubEnv("AWS_ENDPOINT_URL_S3", aws.url);
  return { aws, direct, store: await openS3Store(bucket, prefix, PATIENT) };
}

describeWithServers("under Amazon S3's rules", () => {
  const buckets = {};
  beforeAll(async () => {
    for (const Status of ["Off", "Enabled", "Suspended"]) {
      const Bucket = (buckets[Status] = await freshBucket());
      if (Status !== "Off") await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
    }
  });
  afterEach(() => vi.unstubAllEnvs());

  test.for(["Off", "Suspended"])("the pruner deletes what it may not read, with versioning %s", async (status) => {
    const { store, direct } = await open(buckets[status], "archive", { role: "pruner" });
    await direct.create("a", bytes("x"));
    await store.delete((await listEverything(store))[0]);
    expect(await listEverything(direct)).toEqual([]);
  });

  test("without versioning, a worker deletes a source and never a newer upload", async () => {
    const { store, direct } = await open(buckets.Off, "raw", { role: "worker" });
    expect(await store.deletesExactly()).toBe(true);
    await direct.create("a", bytes("old"));
    const old = await direct.stat("a");
    await direct.replace("a", bytes("newer"));
    await store.delete(old, { exactly: true });
    const [newer, ...others] = await listEverything(direct);
    expect([newer.size, others]).toEqual([5, []]);
    await store.delete(newer, { exactly: true });
    expect(await listEverything(direct)).toEqual([]);
  });

  test("while versioning is suspended, no delete is exact, but one that is known to be stale is not sent", async () => {
    const { store, direct } = await open(buckets.Suspended, "raw", { role: "worker" });
    expect(await store.deletesExactly()).toBe(false);
    await direct.create("a", bytes("old"));
    const old = await direct.stat("a");
    await direct.replace("a", bytes("newer"));
    await store.delete(old);
    expect(await listEverything(direct)).toMatchObject([{ key: "a", size: 5 }]);
  });

  test.for(["Off", "Enabled"])("the producer resumes a download, with versioning %s", async (status) => {
    const { store, direct, aws } = await open(buckets[status], "processed/_headrace/shop/index", { role: "producer" });
    await direct.create("a", bytes("0123456789"));
    aws.inject(faults.cutBody(4));
    expect(String(await store.get("a"))).toBe("0123456789");
    expect(aws.requests).toHaveLength(2);
    await expect(store.get(await direct.stat("a"))).rejects.toThrow("s3:GetObjectVersion");
  });

  test("deletes stay right when versioning is turned on, and then suspended, under a running process", async () => {
    const Bucket = await freshBucket();
    const setVersioning = (Status) => s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
    const { store, direct } = await open(Bucket, "raw", { role: "worker" });
    for (const key of ["first", "own", "source"]) await direct.create(key, bytes("old"));
    const [first, own, source] = await listEverything(direct);
    await store.deletesExactly();
    await store.delete(first);

    await setVersioning("Enabled");
    const newer = await direct.replace("own", bytes("newer"));
    await store.delete(own);
    await store.delete(source, { exactly: true });
    expect(await listEverything(direct)).toMatchObject([{ id: newer.id }]);
    expect(await toArray(direct.list(""))).toEqual(["own"]);

    await setVersioning("Suspended");
    await direct.create("source", bytes("newer"));
    const refusal = storeError("misconfigured", /suspended/);
    await expect(store.delete(source, { exactly: true })).rejects.toMatchObject(refusal);
    expect(await direct.get("source")).toEqual(bytes("newer"));
  });

  test("a store that ignores If-None-Match only when completing an upload is refused", async () => {
    const { store, direct, aws } = await open(buckets.Enabled, "processed");
    const body = '<CompleteMultipartUploadResult><ETag>"1-1"</ETag></CompleteMultipartUploadResult>';
    aws.inject(replyWith({ status: 200, body }), { when: isCompletion });
    const refusal = storeError("misconfigured", /ignores If-None-Match when it completes a multipart upload/);
    await expect(store.probeWrite("claims/")).rejects.toMatchObject(refusal);
    expect(await listEverything(direct)).toEqual([]);
  });

  test("Object Lock keeps a deleted version, but its key can be created again", async () => {
    const Bucket = `headrace-${randomUUID()}`;
    await s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
    const Rule = { DefaultRetention: { Mode: "GOVERNANCE", Days: 1 } };
    await s3.putObjectLockConfiguration({ Bucket, ObjectLockConfiguration: { ObjectLockEnabled: "Enabled", Rule } });
    // `direct` gets MinIO's own refusal, and `store` gets Amazon's.
    const { store, direct } = await open(Bucket, "processed", { isLocked: true });
    const unlocked = await openS3Store(buckets.Enabled, "", PATIENT);
    expect([await store.locksNewObjects(), await unlocked.locksNewObjects()]).toEqual([true, false]);
    const locked = storeError("locked", /Object Lock protects it/);

    const first = await store.create("a", bytes("first"));
    await expect(direct.delete(first)).rejects.toMatchObject(locked);
    expect(await toArray(store.list(""))).toEqual([]);
    const second = await store.create("a", bytes("second"));
    expect(await store.create("a", bytes("third"))).toBeUndefined();
    await expect(store.delete(first)).rejects.toMatchObject(locked);
    await expect(store.delete(second, { exactly: true })).rejects.toMatchObject(locked);
    expect(String(await store.get("a"))).toBe("second");
    expect(await listEverything(store)).toHaveLength(2);
  });

  describe("a refusal gives the server's reason", () => {
    const KEY_ARN = "arn:aws:kms:eu-west-1:111122223333:key/1234";
    const noKms = "because no identity-based policy allows the kms:Decrypt action";

    test.for([
      [notAuthorized("worker", "kms:Decrypt", KEY_ARN, noKms), /not authorized to perform: kms:Decrypt on .*key\/1234/],
      [awsError(400, "ExpiredToken", "The provided token has expired."), /session token is invalid or has expired/],
      [awsError(403, "AllAccessDisabled", "All access to this object has been disabled"), /has been disabled/],
    ])("%#", async ([error, message]) => {
      const { store, aws } = await open(buckets.Enabled, "raw");
      aws.inject(replyWith(error));
      const refusal = await store.get("a").catch((thrown) => thrown);
      expect(refusal).toMatchObject(storeError("denied", message));
      expect(refusal.message).not.toContain("s3:GetObject");
    });

    test("for an explicit deny, and names the actions only where there is none", async () => {
      const { store, aws } = await open(buckets.Enabled, "processed/_audit", { role: "publisher" });
      await expect(store.get("a")).rejects.toMatchObject(storeError("denied", /with an explicit deny in an identity/));
      const noReason = storeError("denied", /no reason given. The credentials need s3:GetObject/);
      await expect(store.stat("a")).rejects.toMatchObject(noReason);
      aws.inject(replyWith({ status: 403, body: "<html><h1>403 Forbidden</h1><hr>nginx</html>" }));
      await expect(store.get("a")).rejects.toMatchObject(noReason);
    });

    test.for([
      [403, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity"],
      [400, "InvalidIdentityToken", "No OpenIDConnect provider found in your account"],
    ])("when STS answers %s %s", async ([status, code, message]) => {
      const aws = await startAwsProxy();
      const body = `<ErrorResponse>${awsError(status, code, message).body}</ErrorResponse>`;
      aws.inject(replyWith({ status, body }), { times: Infinity });
      const env = {
        AWS_ACCESS_KEY_ID: undefined,
        AWS_SECRET_ACCESS_KEY: undefined,
        AWS_ENDPOINT_URL_STS: aws.url,
        AWS_ROLE_ARN: "arn:aws:iam::111122223333:role/worker",
        AWS_WEB_IDENTITY_TOKEN_FILE: `${workspace({ token: "test" }).folder}/token`,
      };
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
      const store = await openS3Store(buckets.Enabled, "", PATIENT);
      const refusal = storeError("denied", new RegExp(`STS gave no credentials .*${message}.* trust policy`));
      await expect(store.checkReadable()).rejects.toMatchObject(refusal);
    });
  });
});
