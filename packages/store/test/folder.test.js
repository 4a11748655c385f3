import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { openStore } from "#store";
import { deleteIfUnchanged } from "../src/folder/delete.ts";
import { bytes, MB, scratchFolder, storeError, testStoreBehaviour, toArray } from "./suite.js";

describe("a folder", () => testStoreBehaviour("folder", () => join(scratchFolder(), "not/yet/made")));

describe("only in a folder", () => {
  let outside, root, store;
  const inRoot = (name) => join(root, name);
  const staged = () => fs.readdirSync(inRoot(".headrace-tmp"));

  beforeEach(async () => {
    outside = scratchFolder();
    root = join(outside, "root");
    fs.mkdirSync(root);
    store = await openStore(root);
  });
  afterEach(() => vi.restoreAllMocks());

  test.each(["../x", "a/../../x", "/x", "a//b", "a/", "./a", "", "a\0b", ".headrace-tmp/a"])(
    "the key %j is refused",
    async (key) => {
      await expect(store.create(key, bytes("x"))).rejects.toMatchObject(storeError("permanent"));
      await expect(store.read(key)).rejects.toMatchObject(storeError("permanent"));
      await expect(store.delete({ key, id: "" })).rejects.toMatchObject(storeError("permanent"));
      expect(fs.readdirSync(outside, { recursive: true })).toEqual(["root"]);
    },
  );

  test("the time is read once a minute, in the temporary folder if this one is read-only", async () => {
    const opened = vi.spyOn(fs, "openSync").mockImplementationOnce(() => {
      throw Object.assign(new Error("EROFS"), { code: "EROFS" });
    });
    const folders = () => opened.mock.calls.map(([path]) => dirname(path));
    const monotonic = vi.spyOn(performance, "now").mockReturnValue(0);
    vi.spyOn(Date, "now").mockReturnValue(0);
    const first = await store.now();
    monotonic.mockReturnValue(59_000);
    expect([await store.now(), folders()]).toEqual([first + 59_000, [root, tmpdir()]]);
    monotonic.mockReturnValue(61_000);
    await store.now();
    expect([folders(), fs.readdirSync(root)]).toEqual([[root, tmpdir(), root], []]);
  });

  test("a listing cannot leave the root", async () => {
    await expect(toArray(store.list("../"))).rejects.toMatchObject(storeError("permanent"));
  });

  test("a file comes in chunks of a megabyte", async () => {
    fs.writeFileSync(inRoot("a"), Buffer.alloc(2 * MB + 5));
    expect((await toArray(await store.read("a"))).map(({ length }) => length)).toEqual([MB, MB, 5]);
  });

  test.each([
    ["grows", (path) => fs.appendFileSync(path, "more")],
    ["shrinks", (path) => fs.truncateSync(path, MB)],
    ["is rewritten in place", (path) => fs.writeFileSync(path, Buffer.alloc(2 * MB, 1), { flag: "r+" })],
  ])("a file that %s while it is read fails before its next chunk", async (_, change) => {
    fs.writeFileSync(inRoot("a"), Buffer.alloc(2 * MB));
    fs.utimesSync(inRoot("a"), 1000, 1000);
    const chunks = (await store.read("a"))[Symbol.asyncIterator]();
    await chunks.next();
    change(inRoot("a"));
    await expect(chunks.next()).rejects.toMatchObject(storeError("gone", /changed/));
  });

  test("a file that gains a hard link while it is read is read to its end", async () => {
    fs.writeFileSync(inRoot("a"), "whole");
    const download = await store.read("a");
    fs.linkSync(inRoot("a"), inRoot("b"));
    expect(String(await buffer(download))).toBe("whole");
  });

  test("a delivery that keeps an old modification time is still ordered by its arrival", async () => {
    fs.writeFileSync(inRoot("a"), "one");
    const first = await store.stat("a");
    fs.utimesSync(inRoot("a"), 1000, 1000);
    const second = await store.stat("a");
    expect(second.modifiedAt).toBe(1_000_000);
    expect(second.order).toBeGreaterThanOrEqual(first.order);
  });

  test("follows links without listing a folder twice, and skips pipes and broken links", async () => {
    fs.mkdirSync(inRoot("2026"));
    fs.writeFileSync(inRoot("2026/a"), "a");
    fs.mkdirSync(join(outside, "vendor"));
    fs.writeFileSync(join(outside, "vendor/b"), "b");
    fs.symlinkSync(".", join(outside, "vendor/again"));
    const links = {
      latest: "2026",
      up: "..",
      vendor: "../vendor",
      file: "../vendor/b",
      broken: "nowhere",
      loop: "loop",
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, inRoot(name));
    execFileSync("mkfifo", [inRoot("pipe")]);

    expect(await toArray(store.list(""))).toEqual(["2026/a", "file", "vendor/b"]);
    for (const key of ["pipe", "broken", "loop", "2026"]) expect(await store.get(key)).toBeUndefined();
    await store.delete(await store.stat("file"));
    expect(await toArray(store.list(""))).toEqual(["2026/a", "vendor/b"]);
  });

  test.runIf(process.platform === "linux")("a name that is not UTF-8 is listed, read and deleted", async () => {
    fs.writeFileSync(Buffer.concat([bytes(`${root}/`), Buffer.from("café.csv", "latin1")]), "x");
    const [version] = JSON.parse(JSON.stringify(await toArray(store.listVersions(""))));
    expect(String(await store.get(version))).toBe("x");
    await store.delete(version);
    expect(fs.readdirSync(root)).toEqual([]);
  });

  test("a file with the longest name can be written and deleted", async () => {
    await store.delete(await store.create("n".repeat(255), bytes("x")));
    expect(await toArray(store.list(""))).toEqual([]);
  });

  test("an upload that arrives between a delete's stat and its rename is restored", async () => {
    fs.writeFileSync(inRoot("a"), "old");
    const seen = fs.statSync(inRoot("a"), { bigint: true });
    await store.replace("a", bytes("newer"));
    deleteIfUnchanged(inRoot("a"), seen);
    expect(fs.readFileSync(inRoot("a"), "utf8")).toBe("newer");
  });

  test("such an upload is restored even if it cannot be hard linked, as another user's cannot", async () => {
    fs.writeFileSync(inRoot("a"), "old");
    const seen = fs.statSync(inRoot("a"), { bigint: true });
    await store.replace("a", bytes("newer"));
    vi.spyOn(fs, "linkSync").mockImplementation(() => {
      throw Object.assign(new Error("EPERM"), { code: "EPERM" });
    });
    deleteIfUnchanged(inRoot("a"), seen);
    expect(fs.readFileSync(inRoot("a"), "utf8")).toBe("newer");
  });

  test("a second delete cannot move an upload onto the name that the first is about to unlink", () => {
    fs.writeFileSync(inRoot("a"), "old");
    const seen = fs.statSync(inRoot("a"), { bigint: true });
    const { renameSync, unlinkSync } = fs;
    vi.spyOn(fs, "unlinkSync").mockImplementationOnce((path) => {
      fs.writeFileSync(inRoot("a"), "newer");
      vi.spyOn(fs, "renameSync").mockImplementationOnce((from, to) => (renameSync(from, to), unlinkSync(path)));
      deleteIfUnchanged(inRoot("a"), seen);
    });
    deleteIfUnchanged(inRoot("a"), seen);
    expect(fs.readFileSync(inRoot("a"), "utf8")).toBe("newer");
  });

  test("a listing restores an upload that a crashed delete had renamed", async () => {
    fs.writeFileSync(inRoot(".headrace-deleting.1-2-3.a.csv"), "newer");
    await toArray(store.list(""));
    expect(fs.readdirSync(root)).toEqual(["a.csv"]);
  });

  test("a file being written is not listed, and an abort removes it", async () => {
    const reason = new Error("shutting down");
    const controller = new AbortController();
    async function* body() {
      yield bytes("half");
      expect(staged()).toHaveLength(1);
      expect(await toArray(store.list(""))).toEqual([]);
      controller.abort(reason);
    }
    await expect(store.create("a", body(), controller)).rejects.toBe(reason);
    expect(staged()).toEqual([]);
    expect(await store.stat("a")).toBeUndefined();
  });

  test("old staged files are removed, and recent ones are kept", async () => {
    fs.mkdirSync(inRoot(".headrace-tmp"));
    for (const name of ["dead", "live"]) fs.writeFileSync(inRoot(`.headrace-tmp/${name}`), "x");
    fs.utimesSync(inRoot(".headrace-tmp/dead"), 1000, 1000);
    await store.create("a", bytes("x"));
    await store.create("a", bytes("y"));
    expect(staged()).toEqual(["live"]);
  });

  test.each([
    ["writeFileSync", "ENOSPC", "full", /Free some space/],
    ["openSync", "EACCES", "denied", /permissions/],
    ["linkSync", "EPERM", "misconfigured", /hard links/],
    ["writeFileSync", "EIO", "transient", /Cannot write .*root\/a/],
  ])("%s failing with %s is %s", async (call, code, kind, message) => {
    vi.spyOn(fs, call).mockImplementationOnce(() => {
      throw Object.assign(new Error(code), { code, syscall: call.replace("Sync", "") });
    });
    await expect(store.create("a", bytes("x"))).rejects.toMatchObject(storeError(kind, message));
    expect(await store.stat("a")).toBeUndefined();
  });

  test("writers share a folder's sync, but not one that began before their file was linked", async () => {
    await store.create("a/first", bytes(""));
    const { openSync } = fs;
    const seenBySyncs = [];
    const lateWrites = [];
    vi.spyOn(fs, "openSync").mockImplementation((path, flags) => {
      if (path !== inRoot("a")) return openSync(path, flags);
      seenBySyncs.push(fs.readdirSync(path));
      if (lateWrites.length === 0) lateWrites.push(store.create("a/late", bytes("")));
      return openSync(path, flags);
    });
    await Promise.all(["a/x", "a/y"].map((key) => store.create(key, bytes(""))));
    await Promise.all(lateWrites);
    expect(seenBySyncs).toEqual([
      ["first", "x", "y"],
      ["first", "late", "x", "y"],
    ]);
  });

  test("a local file of many chunks is copied whole", async () => {
    const data = randomBytes(MB + 1000);
    fs.writeFileSync(join(outside, "large"), data);
    await store.create("a", [{ path: join(outside, "large"), start: 7 }]);
    expect(fs.readFileSync(inRoot("a")).equals(data.subarray(7))).toBe(true);
  });

  test("a write syncs each folder that gained an entry", async () => {
    await store.create("first", bytes("x"));
    const opened = vi.spyOn(fs, "openSync");
    await store.create("a/b/c", bytes("x"));
    const synced = opened.mock.calls.filter(([, flags]) => flags === "r").map(([path]) => path);
    expect(new Set(synced)).toEqual(new Set([root, inRoot("a"), inRoot("a/b")]));
  });

  test("a file where a folder is needed, or the reverse, is a permanent error", async () => {
    await store.create("a/b", bytes("x"));
    for (const key of ["a", "a/b/c"]) {
      await expect(store.create(key, bytes("x"))).rejects.toMatchObject(storeError("permanent", /in the way/));
    }
  });

  test("an input that is missing, or a file, is reported at start-up", async () => {
    await expect((await openStore(inRoot("x"))).checkReadable()).rejects.toMatchObject(
      storeError("misconfigured", /not exist/),
    );
    fs.writeFileSync(inRoot("x"), "");
    await expect((await openStore(inRoot("x"))).checkReadable()).rejects.toMatchObject(
      storeError("misconfigured", /not a folder/),
    );
  });
});

test.each(["relative/path", "gs://bucket/a", "s3://", "s3:///a", "https://example.com/a"])(
  "%s is refused as a location",
  async (location) => {
    await expect(openStore(location)).rejects.toMatchObject(storeError("misconfigured", /s3:\/\/bucket\/prefix/));
  },
);
