// The tests that every back end must pass, and the helpers that the store's tests share.
import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { compareKeys, openStore, StoreError, unlessGone } from "#store";

export const MB = 1024 * 1024;
export const bytes = (text) => Buffer.from(text);
export const toArray = (items) => Array.fromAsync(items);
export const sha256 = (data) => createHash("sha256").update(data).digest("hex");
/** A pattern for `toMatchObject`. */
export const storeError = (kind, message = /./) => ({
  constructor: StoreError,
  kind,
  message: expect.stringMatching(message),
});

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "headrace-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function* inChunks(data, size) {
  for (let start = 0; start < data.length; start += size) yield data.subarray(start, start + size);
}

/** `freshLocation` returns an empty location for each test. */
export function testStoreBehaviour(kind, freshLocation) {
  let store;
  beforeEach(async () => {
    store = await openStore(await freshLocation());
  });
  const readText = async (object) => (await store.get(object))?.toString();
  const createAll = (keys) => Promise.all(keys.map((key) => store.create(key, bytes(key))));

  test("the store says which back end it is", () => {
    expect(store.kind).toBe(kind);
  });

  test("the time is that of the store's objects, even if this machine's clock is a year ahead", async () => {
    const writeTime = async (key) => (await store.stat(await store.create(key, []))).modifiedAt;
    const before = await writeTime("before");
    const clock = vi.spyOn(Date, "now").mockReturnValue(before + 365 * 86_400_000);
    const now = await store.now().finally(() => clock.mockRestore());
    expect(now).toBeGreaterThan(before - 1000);
    expect(now).toBeLessThan((await writeTime("after")) + 2000);
    expect(await toArray(store.list(""))).toEqual(["after", "before"]);
  });

  test("a listing of versions can start after any key, and end at one", async () => {
    await createAll(["a", "a-1", "a.gz", "b/c", "b/d", "e"]);
    const keysOf = async (...args) => (await toArray(store.listVersions(...args))).map(({ key }) => key);
    expect(await keysOf("a", { through: "a" })).toEqual(["a"]);
    expect(await keysOf("b", { through: "b" })).toEqual([]);
    expect(await keysOf("a", { through: "a.f" })).toEqual(["a", "a-1"]);
    expect(await keysOf("", { after: "a-1", through: "b/c" })).toEqual(["a.gz", "b/c"]);
    expect(await keysOf("", { after: "b/cc" })).toEqual(["b/d", "e"]);
    expect(await keysOf("", { after: "b/" })).toEqual(["b/c", "b/d", "e"]);
  });

  test("a missing key is undefined for stat and get, and a gone error for read", async () => {
    expect(await store.stat("no/such")).toBeUndefined();
    expect(await store.get("no/such")).toBeUndefined();
    await expect(store.read("no/such")).rejects.toMatchObject(storeError("gone"));
    expect(await toArray(store.list("no/"))).toEqual([]);
    expect(await toArray(store.listVersions(""))).toEqual([]);
  });

  test("exactly one of several concurrent creates succeeds, and its bytes are kept", async () => {
    const results = await Promise.all([0, 1, 2, 3, 4, 5].map((n) => store.create("a/b/c", bytes(`writer ${n}`))));
    expect(results.filter(Boolean)).toHaveLength(1);
    expect(await store.create("a/b/c", bytes("late"))).toBeUndefined();
    expect(await readText("a/b/c")).toBe(`writer ${results.findIndex(Boolean)}`);
    expect(await toArray(store.list(""))).toEqual(["a/b/c"]);
  });

  test("replace writes whether or not the key exists", async () => {
    await store.replace("a", bytes("one"));
    expect(await readText(await store.replace("a", bytes("three")))).toBe("three");
  });

  test("a copy has the bytes of its source, and outlives it", async () => {
    const key = "a b/100%25+é?.csv";
    await store.create(key, bytes("one"));
    await store.copy(await store.stat(key), "new/by version");
    await store.copy(key, "new/by key", { size: 3 });
    await store.replace(key, bytes("other"));
    await store.delete(await store.stat(key));
    expect([await readText("new/by version"), await readText("new/by key")]).toEqual(["one", "one"]);
  });

  test("a copy of a missing object is a gone error, and that of a version never has a newer upload's bytes", async () => {
    await expect(store.copy("no/such", "b")).rejects.toMatchObject(storeError("gone"));
    await expect(store.copy("no/such", "b", { size: 1 })).rejects.toMatchObject(storeError("gone"));
    await store.create("a", bytes("old"));
    const old = await store.stat("a");
    await store.replace("a", bytes("newer"));
    await unlessGone(() => store.copy(old, "b", old));
    expect(await readText("b")).toBe(await readText(old));
  });

  test("an empty object can be written and read", async () => {
    await store.create("_SUCCESS", []);
    expect(await store.stat("_SUCCESS")).toMatchObject({ size: 0 });
    expect(await readText("_SUCCESS")).toBe("");
  });

  test("a body may join bytes and ranges of files", async () => {
    const path = join(scratchFolder(), "digits");
    writeFileSync(path, "0123456789");
    await store.create("a", [
      bytes("<"),
      { path, start: 2, end: 5 },
      { path, start: 8 },
      { path },
      new Uint8Array([62]),
    ]);
    expect(await readText("a")).toBe("<234890123456789>");

    for (const range of [{ path, end: 11 }, { path: `${path}-missing` }]) {
      await expect(store.create("b", [range])).rejects.toMatchObject(storeError("transient"));
    }
    expect(await store.stat("b")).toBeUndefined();
  });

  test("a long stream of unknown length is written whole, and only once", async () => {
    const data = randomBytes(8 * MB + 1);
    const version = await store.create("big", inChunks(data, 700_001));
    expect(await store.create("big", inChunks(Buffer.alloc(data.length), MB))).toBeUndefined();
    expect(sha256(await store.get(version))).toBe(sha256(data));
  });

  test("a stream's own error passes through, and nothing is written", async () => {
    const error = new Error("bad gzip");
    async function* broken() {
      yield bytes("half");
      throw error;
    }
    await expect(store.create("a", broken())).rejects.toBe(error);
    expect(await toArray(store.list(""))).toEqual([]);
  });

  test("listings are sorted by UTF-8 bytes, and match the prefix as plain text", async () => {
    const keys = ["A", "a b", "a-b/x", "a.b", "a/b/c", "a/c", "a0", "é", "\uff5e", "😀"];
    await createAll(keys.toReversed());
    expect(keys.toReversed().sort(compareKeys)).toEqual(keys);
    expect(await toArray(store.list(""))).toEqual(keys);
    expect((await toArray(store.listVersions(""))).map(({ key }) => key)).toEqual(keys);
    expect(await toArray(store.list("a/"))).toEqual(["a/b/c", "a/c"]);
    for (const [index, after] of keys.entries()) {
      expect(await toArray(store.list("", { after, pageSize: 3 }))).toEqual(keys.slice(index + 1));
    }
    expect(await toArray(store.list("a/b"))).toEqual(["a/b/c"]);
  });

  test("keys with special characters are listed and read as they were written", async () => {
    const keys = [
      "a+b c.csv",
      "100%25 %.csv",
      "q?x=1&y#z",
      `<a>"b"'c'`,
      " padded ",
      "tab\tline\n\u0001",
      "日本/語.csv",
      "e\u0301",
    ];
    await createAll(keys);
    expect(await toArray(store.list(""))).toEqual(keys.toSorted(compareKeys));
    const versions = await toArray(store.listVersions(""));
    expect(await Promise.all(versions.map(readText))).toEqual(keys.toSorted(compareKeys));
  });

  test("a location does not list a sibling folder whose name starts the same way", async () => {
    await createAll(["orders/a", "orders_old/b"]);
    const orders = await openStore(`${store.location}/orders/`);
    expect(orders.location).toBe(`${store.location}/orders`);
    expect(orders.url("a")).toBe(store.url("orders/a"));
    expect(await toArray(orders.list(""))).toEqual(["a"]);
  });

  test("a version has one id from a listing, stat and read, and survives JSON", async () => {
    await store.create("a", bytes("hello"));
    const [listed] = JSON.parse(JSON.stringify(await toArray(store.listVersions(""))));
    expect(listed).toMatchObject({ key: "a", size: 5 });
    expect(Math.abs(listed.modifiedAt - Date.now())).toBeLessThan(600_000);
    expect(Number.isSafeInteger(listed.order)).toBe(true);

    const download = await store.read(listed, { start: 1 });
    for (const version of [download.version, await store.stat("a"), await store.stat(listed)]) {
      expect(version).toMatchObject({ id: listed.id, size: 5 });
    }
    expect(String(await buffer(download))).toBe("ello");
  });

  test("reading a specific version never returns a newer upload's bytes", async () => {
    await store.create("a", bytes("old"));
    const old = await store.stat("a");
    await store.replace("a", bytes("newer"));
    const isKept = old.versionId !== undefined && old.versionId !== "null";
    expect(await readText(old)).toBe(isKept ? "old" : undefined);
    expect((await store.stat(old))?.id).toBe(isKept ? old.id : undefined);
  });

  test("reads byte ranges, including empty ones and those past the end", async () => {
    await store.create("a", bytes("0123456789"));
    for (const [start, end] of [[0, 1], [3, 7], [7], [undefined, 4], [5, 5], [8, 99], [10], [99]]) {
      expect(String(await buffer(await store.read("a", { start, end })))).toBe("0123456789".slice(start, end));
    }
  });

  test("deleting what a create returned leaves nothing, and may be repeated", async () => {
    const claim = await store.create("claims/a", bytes("x"));
    await store.delete(claim);
    await store.delete(claim);
    expect(await toArray(store.listVersions("", { includeDeleted: true }))).toEqual([]);
    expect(await store.create("claims/a", bytes("y"))).toBeDefined();
  });

  test("deletesExactly tells whether a delete keeps a newer upload", async () => {
    await store.create("a", bytes("old"));
    const [old] = await toArray(store.listVersions(""));
    await store.replace("a", bytes("newer"));
    const refusal = await store.delete(old, { exactly: true }).catch((error) => error);
    if (refusal) expect(refusal.message).toContain("versioning has been suspended");
    const kept = refusal || (await store.deletesExactly()) ? ["newer"] : [];
    expect(await Promise.all((await toArray(store.listVersions(""))).map(readText))).toEqual(kept);
  });

  test("the start-up checks pass, and can be repeated", async () => {
    await store.checkWritable("probe");
    await store.checkWritable("probe");
    await store.checkReadable();
    expect(await toArray(store.list(""))).toEqual(["probe"]);
  });

  test("the permission checks and the test write leave no object behind", async () => {
    await store.checkPermission("write", "a/");
    await store.checkPermission("delete", "a/");
    await store.probeWrite("a/");
    expect(await toArray(store.listVersions("", { includeDeleted: true }))).toEqual([]);
  });

  test("an aborted operation rejects with the signal's reason", async () => {
    await store.create("a", randomBytes(2 * MB));
    const reason = new Error("shutting down");
    const controller = new AbortController();
    const { signal } = controller;
    const reading = async () => {
      for await (const _ of await store.read("a", { signal })) controller.abort(reason);
    };
    await expect(reading()).rejects.toBe(reason);
    await expect(store.create("b", bytes("x"), { signal })).rejects.toBe(reason);
    await expect(store.stat("a", { signal })).rejects.toBe(reason);
    await expect(toArray(store.listVersions("", { signal }))).rejects.toBe(reason);
    expect(await toArray(store.list(""))).toEqual(["a"]);
  });
}
