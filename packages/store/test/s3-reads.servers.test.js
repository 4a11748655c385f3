import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { openStore } from "#store";
import { faults } from "../../../test/support/faulty-proxy.js";
import { describeWithServers, freshBucket, s3 } from "../../../test/support/servers.js";
import { bytes, MB, sha256, storeError, toArray } from "./suite.js";
import { useProxiedStore } from "./proxied-store.js";

const DATA = randomBytes(100_000);
const RETRYABLE_LATER = storeError(expect.not.stringMatching(/gone|permanent/));

/** A fault that overwrites the object, and then cuts off the response that holds the old version. */
const cutAndReplace =
  (direct) =>
  async ({ forward, start }) => {
    const reply = await forward();
    await direct.replace("a", randomBytes(DATA.length));
    (await start(reply, 1000)).end();
  };

describeWithServers("reads from a versioned bucket", () => {
  useProxiedStore({ versioned: true });

  test("a download resumes the same version for as long as it makes progress", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    // A cut discards the bytes that are still unread, so each one waits until the download has made progress.
    let progress;
    const cutAfterProgress = async ({ forward, start }) => {
      progress = Promise.withResolvers();
      const socket = await start(await forward(), 1000);
      await progress.promise;
      socket.end();
    };
    proxy.inject(cutAfterProgress, { times: 9 });
    const download = await store.read(await direct.stat("a"));
    await direct.replace("a", randomBytes(DATA.length));
    const chunks = [];
    for await (const chunk of download) {
      chunks.push(chunk);
      progress.resolve();
    }
    expect(sha256(Buffer.concat(chunks))).toBe(sha256(DATA));
    expect(proxy.requests).toHaveLength(10);
    expect(proxy.requests.at(-1).headers.range).toMatch(/^bytes=[1-9]\d*-99999$/);
  });

  test("a get of a key that is overwritten meanwhile names no version id", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    proxy.inject(cutAndReplace(direct));
    expect(sha256(await store.get("a"))).toBe(sha256(await direct.get("a")));
    expect(proxy.requests.map(({ query }) => query.get("versionId"))).toEqual([null, null, null]);
  });

  test("a gateway's own 404 does not mean that the object has gone", async ({ store, direct, proxy }) => {
    const version = await direct.create("a", DATA);
    const pages = { "text/plain": "404 page not found\n", "text/html": "<html><h1>404 Not Found</h1></html>" };
    for (const [type, body] of Object.entries(pages)) {
      proxy.inject(({ reply }) => reply({ status: 404, headers: { "content-type": type }, body }), { times: 2 });
      await expect(store.get(version)).rejects.toMatchObject(RETRYABLE_LATER);
      await expect(store.delete(version)).rejects.toMatchObject(RETRYABLE_LATER);
    }
  });

  test("a range resumes within the range", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    proxy.inject(faults.cutBody(10));
    expect(await buffer(await store.read("a", { start: 50, end: 90 }))).toEqual(DATA.subarray(50, 90));
  });

  test("a body that stalls times out and resumes", async ({ open, direct, proxy }) => {
    await direct.create("a", DATA);
    proxy.inject(faults.stallBody(1000));
    const store = await open({ idleMs: 500, attempts: Infinity });
    expect(sha256(await store.get("a"))).toBe(sha256(DATA));
  });

  test("a download that makes no progress fails instead of ending early", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    proxy.inject(faults.cutBody(0), { times: Infinity });
    await expect(store.get("a")).rejects.toMatchObject(storeError("transient"));
  });

  test("an abort ends a stalled body, and close frees an unread body's socket", async ({ store, direct, proxy }) => {
    await direct.create("a", Buffer.alloc(MB));
    proxy.inject(faults.stallBody(1000));
    const controller = new AbortController();
    const reading = buffer(await store.read("a", controller));
    controller.abort();
    await expect(reading).rejects.toBe(controller.signal.reason);

    const closed = Promise.withResolvers();
    proxy.inject(async ({ forward, start }) => {
      const socket = await start(await forward(), 1000);
      if (socket.destroyed) closed.resolve();
      socket.once("close", closed.resolve);
    });
    (await store.read("a")).close();
    await closed.promise;
  });

  test("Content-Encoding is reported, and the bytes stay compressed", async ({ store, address }) => {
    const Body = gzipSync("id\n1\n");
    await s3.putObject({ ...address("a.csv"), Body, ContentEncoding: "gzip" });
    const download = await store.read("a.csv");
    expect(download.contentEncoding).toBe("gzip");
    expect(await buffer(download)).toEqual(Body);
  });

  test("an object in Glacier is not retried", async ({ store, proxy }) => {
    proxy.inject(faults.error(403, "InvalidObjectState"));
    await expect(store.get("a")).rejects.toMatchObject(storeError("permanent", /Glacier/));
    expect(proxy.requests).toHaveLength(1);
  });

  test("a 400 without an error code is not permanent", async ({ store, proxy }) => {
    proxy.inject(faults.error(400, "ExpiredToken"));
    await expect(store.stat("a")).rejects.toMatchObject(RETRYABLE_LATER);
  });

  test("a 403 never means that an object is absent", async ({ store, proxy }) => {
    proxy.inject(faults.error(403, "AccessDenied"), { times: 2 });
    await expect(store.stat("a")).rejects.toMatchObject(storeError("denied", /s3:ListBucket/));
    await expect(store.get("a")).rejects.toMatchObject(storeError("denied"));
  });

  test("versions come oldest first, without folder placeholders or deleted versions", async ({
    store,
    proxy,
    address,
  }) => {
    const put = (key, Body) => s3.putObject({ ...address(key), Body });
    for (const key of ["back", "deleted", "kept"]) await put(key, `${key} 1`);
    for (const key of ["back", "deleted"]) await s3.deleteObject(address(key));
    for (const [key, n] of [
      ["back", 2],
      ["back", 3],
      ["kept", 2],
    ])
      await put(key, `${key} ${n}`);
    await put("folder/", Buffer.alloc(0));
    proxy.inject(faults.cutBody(300));

    const texts = async (options) =>
      Promise.all(
        (await toArray(store.listVersions("", options))).map(async (version) => String(await store.get(version))),
      );
    expect(await texts()).toEqual(["back 2", "back 3", "kept 1", "kept 2"]);
    expect(await texts({ includeDeleted: true })).toEqual([
      "back 1",
      "back 2",
      "back 3",
      "deleted 1",
      "kept 1",
      "kept 2",
    ]);
    expect(await toArray(store.list(""))).toEqual(["back", "kept"]);
  });
});

describeWithServers("reads without versioning", () => {
  useProxiedStore();

  test("a resumed download fails as gone if the object was replaced", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    proxy.inject(cutAndReplace(direct));
    await expect(store.read("a").then(buffer)).rejects.toMatchObject(storeError("gone"));
  });

  test("a store that ignores Range or If-Match gives no wrong bytes", async ({ store, direct, proxy }) => {
    await direct.create("a", DATA);
    const version = await direct.stat("a");
    const whole =
      (etag) =>
      ({ reply }) =>
        reply({ status: 200, headers: { etag }, body: DATA });
    proxy.inject(whole(version.etag));
    await expect(store.read(version, { start: 5 })).rejects.toMatchObject(storeError("misconfigured", /ignores Range/));
    proxy.inject(whole('"another"'));
    await expect(store.read(version)).rejects.toMatchObject(storeError("gone"));
  });

  test("an object from before versioning keeps its id, and is deleted alone", async () => {
    const Bucket = await freshBucket();
    const store = await openStore(`s3://${Bucket}`);
    await store.create("a", bytes("before"));
    const [before] = await toArray(store.listVersions(""));
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } });
    const after = await store.replace("a", bytes("after"));

    const ids = async () => (await toArray(store.listVersions(""))).map(({ id }) => id);
    expect(await ids()).toEqual([before.id, after.id]);
    expect(String(await store.get(before))).toBe("before");
    await store.delete(before);
    expect(await ids()).toEqual([after.id]);
  });
});

describeWithServers("start-up says what to fix", () => {
  useProxiedStore();

  async function expectBothChecks(store, kind, message) {
    const error = storeError(kind, message);
    await expect(store.checkReadable()).rejects.toMatchObject(error);
    await expect(store.checkWritable("probe")).rejects.toMatchObject(error);
  }

  test.for([
    [{ AWS_REGION: undefined }, "misconfigured", /Set AWS_REGION/],
    [{ AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined }, "denied", /no usable AWS credentials/],
    [{ AWS_ACCESS_KEY_ID: "nobody" }, "denied", /credentials were refused/],
    [{ AWS_SECRET_ACCESS_KEY: "wrong" }, "denied", /credentials were refused/],
  ])("with %o", async ([env, kind, message], { open }) => {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    await expectBothChecks(await open(), kind, message);
  });

  test("with a missing bucket", async () => {
    await expectBothChecks(await openStore("s3://no-such-bucket/a"), "misconfigured", /bucket does not exist/);
  });

  test("with the wrong region", async ({ store, proxy }) => {
    proxy.inject(faults.error(301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-2" }), { times: 3 });
    await expectBothChecks(store, "misconfigured", /region to eu-west-2/);
  });

  test("with nothing at the endpoint", async ({ open }) => {
    vi.stubEnv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1");
    await expectBothChecks(
      await open(),
      "transient",
      /S3 at http:\/\/127.0.0.1:\d+ cannot be reached \(ECONNREFUSED\)/,
    );
  });

  test("with an endpoint that never answers", async ({ open, proxy }) => {
    proxy.inject(faults.hang, { times: Infinity });
    await expectBothChecks(await open({ startUpMs: 100 }), "transient", /cannot be reached \(timed out\)/);
  });

  test("with an endpoint that is a web site", async ({ store, proxy }) => {
    const page = { status: 200, headers: { "content-type": "text/html" }, body: "<html><body>Log in</body></html>" };
    proxy.inject(({ reply }) => reply(page), { times: Infinity });
    await expectBothChecks(store, "misconfigured", /address of S3's API/);
  });

  test("with an endpoint that is not a URL", async ({ open }) => {
    vi.stubEnv("AWS_ENDPOINT_URL_S3", "127.0.0.1:9000");
    await expect(open()).rejects.toMatchObject(storeError("misconfigured", /not a URL/));
  });
});
