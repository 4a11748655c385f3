import { zstdCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { makeZip } from "../../../test/support/zip.js";
import { Zip } from "../src/input/zip.ts";
import { makeContract } from "./conversions.js";

const { limits } = makeContract({ columns: { id: "string" } });
const rangesOf = (bytes) => ({ size: bytes.length, read: async (start, end) => bytes.subarray(start, end) });

async function unzip(bytes, given) {
  const zip = await Zip.open(rangesOf(bytes), { ...limits, ...given });
  const texts = {};
  for (const entry of zip.entries) texts[entry.name] = Buffer.concat(await Array.fromAsync(zip.read(entry))).toString();
  return texts;
}

const PAIR = { "a.csv": "id\n1\n", "in/b.csv": "" };
const one = (headers) => makeZip([{ name: "a.csv", content: "id\n1\n", ...headers }]);

function patched(bytes, at, value) {
  bytes[at < 0 ? bytes.length + at : at] = value;
  return bytes;
}

test.for([
  ["plain", makeZip({ "in/": "", ...PAIR })],
  ["zip64", makeZip(PAIR, { zip64: true })],
  ["with data descriptors", makeZip(PAIR, { streamed: true })],
  ["with both", makeZip(PAIR, { zip64: true, streamed: true })],
  ["padded with zeros", Buffer.concat([makeZip(PAIR), Buffer.alloc(9000)])],
  ["followed by a line end", Buffer.concat([makeZip(PAIR), Buffer.from("\r\n")])],
  ["with backslashes", makeZip({ "a.csv": "id\n1\n", "in\\b.csv": "" })],
])("reads a zip that is %s", async ([, bytes]) => {
  expect(await unzip(bytes)).toEqual(PAIR);
});

test("reads members that are stored, or compressed with zstd", async () => {
  for (const headers of [{ method: 0 }, { method: 93, stored: zstdCompressSync("id\n1\n") }])
    expect(await unzip(one(headers))).toEqual({ "a.csv": "id\n1\n" });
});

test("a name is UTF-8 if it can be, and otherwise code page 437", async () => {
  const names = ["café.csv", Buffer.from("f\x81r.csv", "latin1"), "../../up.csv"];
  const texts = await unzip(makeZip(names.map((name) => ({ name }))));
  expect(Object.keys(texts)).toEqual(["café.csv", "für.csv", "../../up.csv"]);
});

test.for([
  ["not a zip at all", Buffer.from("id\n1\n")],
  ["does not end in a list", makeZip(PAIR).subarray(0, -30)],
  ["fails its CRC", one({ crc: 1 })],
  ["does not have the size", one({ size: 2 })],
  ["does not have the size", one({ size: 20 })],
  ["cannot be decompressed", one({ stored: Buffer.from([0xff, 0xff]) })],
  ["is encrypted", one({ flags: 1 })],
  ["Deflate64", one({ method: 9 })],
  ["another name", patched(one(), 30, 0x62)],
  ["more members than it counts", patched(makeZip(PAIR), -12, 1)],
  ["another zip is joined", Buffer.concat([one(), one({ content: "id\n2\n" })])],
  ["another zip is joined", Buffer.concat(Array(2).fill(makeZip(PAIR, { zip64: true })))],
  ["overlap", makeZip([{ name: "a.csv" }, { name: "a.csv", offset: 0 }])],
  ["over 1024 bytes", one({ name: "a".repeat(1025) })],
])("refuses a zip, and says: %s", async ([words, bytes]) => {
  await expect(unzip(bytes)).rejects.toMatchObject({
    code: "bad_compression",
    message: expect.stringContaining(words),
  });
});

test("the members share the limits", async () => {
  const bytes = makeZip({ a: "12345", b: "12345" });
  await expect(unzip(bytes, { members: 2, sourceBytes: 10 })).resolves.toEqual({ a: "12345", b: "12345" });
  await expect(unzip(bytes, { members: 1 })).rejects.toThrow("limits.members is 1.");
  await expect(unzip(bytes, { sourceBytes: 9 })).rejects.toThrow("limits.source_bytes is 9.");
  const bombs = await Zip.open(rangesOf(makeZip(["a", "b"].map((name) => ({ name, size: 200e6 })))), limits);
  expect(() => bombs.admit(bombs.entries)).toThrow("limits.expansion is 500.");
});

test("a failure to read is not blamed on the zip", async () => {
  const bytes = makeZip(PAIR);
  const failure = new Error("disk");
  for (let healthy = 0; healthy < 12; healthy++) {
    let reads = 0;
    const read = async (start, end) => (reads++ < healthy ? bytes.subarray(start, end) : Promise.reject(failure));
    const reading = Zip.open({ size: bytes.length, read }, limits).then((zip) =>
      Array.fromAsync(zip.read(zip.entries[0])),
    );
    await expect(reading).rejects.toBe(failure);
  }
});
