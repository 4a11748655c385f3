// MinIO gives times in milliseconds and 1,000 entries a page. These tests serve pages as Amazon S3 documents them, with
// whole seconds, and put the page breaks where a listing is hardest to follow.
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "#store";
import { startFaultyProxy } from "../../../test/support/faulty-proxy.js";
import { partBytes, splitIntoParts } from "../src/s3/upload.ts";
import { inChunks, MB, sha256, toArray } from "./suite.js";

const xml = (tag, fields) =>
  `<${tag}>${Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join("")}</${tag}>`;
const time = (second) => `2026-01-01T00:00:0${second}.000Z`;
const version = (Key, VersionId, second = 0) =>
  xml("Version", { Key, VersionId, LastModified: time(second), ETag: "&quot;e&quot;", Size: 1 });
const marker = (Key, VersionId) => xml("DeleteMarker", { Key, VersionId, LastModified: time(0) });

async function servePages(root, pages) {
  const proxy = await startFaultyProxy(process.env.AWS_ENDPOINT_URL_S3);
  onTestFinished(() => proxy.close());
  for (const [entries, next] of pages) {
    const page = xml(root, { EncodingType: "url", IsTruncated: Boolean(next), ...next });
    proxy.inject(({ reply }) =>
      reply({ status: 200, body: page.replace(`</${root}>`, `${entries.join("")}</${root}>`) }),
    );
  }
  vi.stubEnv("AWS_ENDPOINT_URL_S3", proxy.url);
  const queryValues = (name) => proxy.requests.map(({ query }) => query.get(name));
  return { store: await openStore("s3://bucket/in"), queryValues };
}
afterEach(() => vi.unstubAllEnvs());

test("a key's versions are followed across pages, and keep the listing's order whatever their times", async () => {
  const key = "in/a+b%2B.csv";
  const { store, queryValues } = await servePages("ListVersionsResult", [
    [[version(key, "a4", 0), version(key, "a3", 1)], { NextKeyMarker: key, NextVersionIdMarker: "a3" }],
    [[version(key, "a2", 1), marker(key, "m"), version(key, "a1")], { NextKeyMarker: key, NextVersionIdMarker: "a1" }],
    [[marker("in/b", "m")], { NextKeyMarker: "in/b", NextVersionIdMarker: "m" }],
    [[version("in/b", "b1"), version("in/c", "c1")]],
  ]);
  const versions = await toArray(store.listVersions(""));
  const second = Date.parse(time(1)) * 1000;
  expect(versions.map(({ key, id, order }) => [key, id, order - second])).toEqual([
    ["a b+.csv", "a2", 0],
    ["a b+.csv", "a3", 1],
    ["a b+.csv", "a4", 2],
    ["c", "c1", -1_000_000],
  ]);
  expect(queryValues("key-marker")).toEqual([null, "in/a b+.csv", "in/a b+.csv", "in/b"]);
  expect(queryValues("version-id-marker")).toEqual([null, "a3", "a1", "m"]);
});

test("a plain listing goes on past an empty page", async () => {
  const { store, queryValues } = await servePages("ListBucketResult", [
    [[xml("Contents", { Key: "in/a+b", Size: 1 })], { NextContinuationToken: "t+1" }],
    [[], { NextContinuationToken: "t+2" }],
    [[xml("Contents", { Key: "in/c", Size: 0 })]],
  ]);
  expect(await toArray(store.list(""))).toEqual(["a b", "c"]);
  expect(queryValues("continuation-token")).toEqual([null, "t+1", "t+2"]);
});

test("part sizes stay within S3's limits, up to an object of 5 TiB", () => {
  const sizes = Array.from({ length: 10_000 }, (_, index) => partBytes(index));
  expect(Math.min(...sizes)).toBeGreaterThanOrEqual(5 * MB);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(5 * 1024 * MB);
  expect(sizes.reduce((sum, size) => sum + size)).toBeGreaterThan(5 * MB * MB);
});

test.each([
  [0, [0]],
  [8 * MB, [8 * MB]],
  [16 * MB + 1, [8 * MB, 8 * MB, 1]],
])("%i bytes are split into parts of %j", async (size, sizes) => {
  const data = Buffer.alloc(size, "0123456");
  const parts = await toArray(splitIntoParts(inChunks(data, 300_001)));
  expect(parts.map(({ bytes }) => bytes.length)).toEqual(sizes);
  expect(parts.findIndex(({ isLast }) => isLast)).toBe(sizes.length - 1);
  expect(sha256(Buffer.concat(parts.map(({ bytes }) => bytes)))).toBe(sha256(data));
});
