import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { beginsWith, hashPrefixes } from "#convert/sampling";
import { convertFiles, makeContract, makeRequest } from "./conversions.js";

const contract = makeContract({ columns: { id: "int32" } });
const { limits } = contract;
const sha256 = (bytes) => hash("sha256", bytes);
const fileOf = (name, content, chunkBytes) => makeRequest(contract, { [name]: content }, { chunkBytes }).files[0];

test("a conversion gives each file's decompressed size, wherever it gives a hash", async () => {
  const keyed = makeContract({ columns: { id: "int32" }, table: { key: ["id"], on_duplicate: "keep_last" } });
  expect(await convertFiles(keyed, { "a.csv.gz": gzipSync("id\n1\n1\n") })).toMatchObject({
    status: "accepted",
    sizes: [7],
    isRejectsFile: false,
  });
  expect(await convertFiles(contract, { "a.csv": "x\n".repeat(100) }, { bounds: { scanBytes: 8 } })).toMatchObject({
    error: { code: "bad_header" },
    sizes: [200],
  });
  expect(await convertFiles(contract, { "a.csv.gz": "id\n1\n" })).toMatchObject({ hashes: null, sizes: null });
});

test.for([1, 3, 100])("hashes the first bytes of a payload that comes in chunks of %i", async (chunkBytes) => {
  const text = "id\n1\n22\n";
  const lengths = [5, 0, 9, 8, 3, 5];
  const expected = lengths.map((length) => (length > text.length ? null : sha256(text.slice(0, length))));
  expect(await hashPrefixes([fileOf("a.csv", text, chunkBytes)], limits, lengths)).toEqual(expected);
  expect(await hashPrefixes([fileOf("a.csv.gz", gzipSync(text), chunkBytes)], limits, lengths)).toEqual(expected);
});

test("reads no further than the greatest length", async () => {
  function* chunks() {
    yield Buffer.from("id\n1");
    throw new Error("The store failed.");
  }
  expect(await hashPrefixes([fileOf("a.csv", chunks)], limits, [3])).toEqual([sha256("id\n")]);
  await expect(hashPrefixes([fileOf("a.csv", chunks)], limits, [5])).rejects.toThrow("The store failed.");
});

test("a file with broken compression has not grown from any other", async () => {
  expect(await hashPrefixes([fileOf("a.csv.gz", "id\n1\n")], limits, [3])).toEqual([null]);
  expect(await beginsWith(fileOf("a.csv.gz", "id\n1\n"), limits, sha256("id\n"), 1)).toBe(false);
});

const encoders = {
  "utf-8": (text) => Buffer.from(text),
  "utf-16le": (text) => Buffer.from(text, "utf16le"),
  "utf-16be": (text) => Buffer.from(text, "utf16le").swap16(),
};

test.for(Object.keys(encoders))("finds an earlier file of unknown length at a line end in %s", async (encoding) => {
  const encode = encoders[encoding];
  for (const end of ["\n", "\r\n", "\r"]) {
    for (const chunkBytes of [1, 2, 5, 100]) {
      const whole = `id${end}1${end}22${end}333`;
      const file = fileOf("a.csv", encode(whole), chunkBytes);
      const grewFrom = (text, minLines) => beginsWith(file, limits, sha256(encode(text)), minLines);
      expect(await grewFrom(`id${end}1`, 2)).toBe(true);
      expect(await grewFrom(`id${end}1${end}`, 2)).toBe(true);
      expect(await grewFrom(`id${end}1${end}22${end}`, 1)).toBe(true);
      expect(await grewFrom("", 0)).toBe(true);
      expect(await grewFrom(whole, 4)).toBe(true);
      expect(await grewFrom(`id${end}1${end}`, 3)).toBe(false);
      expect(await grewFrom(`id${end}1${end}2`, 1)).toBe(false);
      expect(await grewFrom(`id${end}7${end}`, 1)).toBe(false);
    }
  }
});

test("the search skips to the given line, and gives up long before an endless file does", async () => {
  const chunk = Buffer.from("1\n".repeat(50_000));
  function* endless() {
    for (;;) yield chunk;
  }
  const earlier = sha256("1\n".repeat(1_000_000));
  expect(await beginsWith(fileOf("a.csv", endless), limits, earlier, 999_990)).toBe(true);
  expect(await beginsWith(fileOf("a.csv", endless), limits, earlier, 1)).toBe(false);
});
