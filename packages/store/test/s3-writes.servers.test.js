import { expect, test, vi } from "vitest";
import { faults } from "../../../test/support/faulty-proxy.js";
import { describeWithServers, s3 } from "../../../test/support/servers.js";
import { Bucket, DEFAULT_RETRY_POLICY } from "../src/s3/bucket.ts";
import { connect } from "../src/s3/connection.ts";
import { copyInParts } from "../src/s3/copy.ts";
import { bytes, inChunks, MB, sha256, storeError, toArray } from "./suite.js";
import { method, useProxiedStore } from "./proxied-store.js";

const PUT = { when: method("PUT") };
const COMPLETE = { when: ({ method, query }) => method === "POST" && query.has("uploadId") };
const TWO_PARTS = Buffer.alloc(8 * MB + 9, "0123456");

describeWithServers("writes to S3", () => {
  useProxiedStore({ versioned: true });
  const listVersionIds = async (store) =>
    (await toArray(store.listVersions("", { includeDeleted: true }))).map(({ id }) => id);
  const listUnfinishedUploads = async ({ Bucket, Key }) =>
    (await s3.listMultipartUploads({ Bucket, Prefix: Key })).Uploads ?? [];

  test("each operation is one request", async ({ store, proxy }) => {
    const version = await store.create("a", [bytes("x"), bytes("y")]);
    await store.create("a", bytes("z"));
    await store.checkWritable("a", { smallObjectsOnly: true });
    await store.stat("a");
    await store.get(version);
    await store.delete(version);
    expect(proxy.requests.map(({ method }) => method)).toEqual(["PUT", "PUT", "PUT", "HEAD", "GET", "DELETE"]);
  });

  test("a copy is one request, or is made in parts if it is too large for one", async ({ store, proxy, address }) => {
    await store.create("a", TWO_PARTS);
    const before = proxy.requests.length;
    await store.copy("a", "whole", { size: TWO_PARTS.length });
    expect(proxy.requests.length - before).toBe(1);

    const { Bucket: name, Key } = address("");
    const bucket = new Bucket(name, Key.slice(0, -1), await connect(DEFAULT_RETRY_POLICY), DEFAULT_RETRY_POLICY);
    proxy.inject(faults.loseReply, COMPLETE);
    await copyInParts(bucket, { key: "a" }, "parts", { partBytes: 5 * MB });
    for (const key of ["whole", "parts"]) expect(sha256(await store.get(key))).toBe(sha256(TWO_PARTS));

    proxy.inject(faults.error(403, "AccessDenied"), PUT);
    await expect(copyInParts(bucket, { key: "a" }, "denied", {})).rejects.toMatchObject(storeError("denied"));
    expect(await listUnfinishedUploads(address("denied"))).toEqual([]);
  });

  test.for([
    ["a 503", faults.error(503, "SlowDown")],
    ["a 409", faults.error(409, "ConditionalRequestConflict")],
    ["a 400 for a slow body", faults.error(400, "RequestTimeout")],
    ["a reset", faults.reset],
    ["a lost reply", faults.loseReply],
  ])("after %s, a create tells its own object from another writer's", async ([, fault], { store, direct, proxy }) => {
    proxy.inject(fault, PUT);
    const version = await store.create("a", bytes("same"));
    expect(await listVersionIds(direct)).toEqual([version.id]);

    proxy.inject(fault, PUT);
    expect(await store.create("a", bytes("same"))).toBeUndefined();
  });

  test("a 412 caused by our own delayed write counts as a success", async ({ store, direct, proxy }) => {
    const retried = Promise.withResolvers();
    const applied = Promise.withResolvers();
    proxy.inject(
      faults.applyLate(() => retried.promise, applied.resolve),
      PUT,
    );
    proxy.inject(async (exchange) => {
      retried.resolve();
      await applied.promise;
      await faults.none(exchange);
    }, PUT);
    const version = await store.create("a", bytes("x"));
    expect(proxy.requests.map(({ method }) => method)).toEqual(["PUT", "HEAD", "PUT", "HEAD"]);
    expect(await listVersionIds(direct)).toEqual([version.id]);
  });

  test("a write that gets no answer times out and is sent again", async ({ open, proxy }) => {
    proxy.inject(faults.hang, PUT);
    const store = await open({ idleMs: 500, attempts: Infinity });
    expect(String(await store.get(await store.create("a", bytes("x"))))).toBe("x");
  });

  test("the retries end in a transient error", async ({ store, proxy }) => {
    proxy.inject(faults.error(503, "SlowDown"), { times: Infinity });
    await expect(store.create("a", bytes("x"))).rejects.toMatchObject(storeError("transient", /Cannot write .* 503/));
    expect(proxy.requests.map(({ method }) => method).join()).toBe("PUT,HEAD,PUT,HEAD,PUT,HEAD,PUT,HEAD");
  });

  test("a full store is not retried", async ({ store, proxy }) => {
    proxy.inject(faults.error(507, "XMinioStorageFull"));
    await expect(store.create("a", bytes("x"))).rejects.toMatchObject(storeError("full"));
  });

  test("a multipart upload survives a failed part and a lost final response", async ({ store, direct, proxy }) => {
    proxy.inject(faults.reset, { when: ({ query }) => query.get("partNumber") === "2" });
    proxy.inject(faults.loseReply, COMPLETE);
    const version = await store.create("big", inChunks(TWO_PARTS, MB));
    expect(await listVersionIds(direct)).toEqual([version.id]);
    expect(sha256(await direct.get("big"))).toBe(sha256(TWO_PARTS));
  });

  test("an error inside the 200 that completes an upload is retried", async ({ store, direct, proxy }) => {
    proxy.inject(faults.error(200, "InternalError"), COMPLETE);
    await store.create("big", TWO_PARTS);
    expect(await direct.stat("big")).toMatchObject({ size: TWO_PARTS.length });
  });

  test("a stalled upload takes only a few parts from its stream, and an abort leaves nothing", async ({
    store,
    proxy,
    address,
  }) => {
    const stalled = Promise.withResolvers();
    proxy.inject(faults.hang, { ...PUT, times: 2 });
    proxy.inject(() => stalled.resolve(), { ...PUT, times: Infinity });
    const chunk = Buffer.alloc(MB);
    let taken = 0;
    async function* endless() {
      for (; ; taken++) yield chunk;
    }
    const controller = new AbortController();
    const writing = store.create("big", endless(), controller);
    await stalled.promise;
    expect(await listUnfinishedUploads(address("big"))).toHaveLength(1);

    controller.abort();
    await expect(writing).rejects.toBe(controller.signal.reason);
    expect(taken).toBeLessThanOrEqual(32);
    expect(await listUnfinishedUploads(address("big"))).toEqual([]);
    await vi.waitUntil(() => proxy.openReplies() === 0, { timeout: 60_000 });
  });

  test("a 412 that a reset hides every time is still detected", async ({ store, direct, proxy }) => {
    await direct.create("a", bytes("theirs"));
    proxy.inject(faults.loseReply, { ...PUT, times: Infinity });
    expect(await store.create("a", bytes("ours"))).toBeUndefined();
  });

  test("a store that ignores If-None-Match is refused", async ({ store, proxy }) => {
    proxy.inject(({ reply }) => reply({ status: 200, headers: { etag: '"1"' } }), { times: Infinity });
    await expect(store.checkWritable("probe")).rejects.toMatchObject(
      storeError("misconfigured", /ignores If-None-Match/),
    );
  });

  test("a delete whose reply is lost is repeated, and deletes no other version", async ({ store, direct, proxy }) => {
    const old = await direct.create("a", bytes("old"));
    const newer = await direct.replace("a", bytes("newer"));
    proxy.inject(faults.loseReply);
    await store.delete(old);
    expect(await listVersionIds(direct)).toEqual([newer.id]);
  });
});

describeWithServers("deletes without versioning", () => {
  useProxiedStore();

  test("are not exact where If-Match is accepted and ignored", async ({ store, direct, proxy, address }) => {
    const ignoreCondition = async ({ request, reply }) => {
      await s3.deleteObject(address(request.path.split("/").at(-1)));
      reply({ status: 204 });
    };
    proxy.inject(ignoreCondition, { when: method("DELETE") });
    expect(await store.deletesExactly()).toBe(false);
    expect(await toArray(direct.list(""))).toEqual([]);
  });
});
