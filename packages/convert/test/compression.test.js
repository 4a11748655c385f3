import { createHash } from "node:crypto";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { convert } from "#convert";
import { makeContract, convertFiles, makeRequest, readRows } from "./conversions.js";

const contract = makeContract({ columns: { id: "int32" } });
const TEXT = "id\n1\n23\n";
const ROWS = [["1"], ["23"]];
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

async function expectLoaded(result) {
  expect(result).toMatchObject({ status: "accepted", hashes: [sha256(TEXT)] });
  expect(await readRows(result)).toEqual(ROWS);
}

describe.for([
  ["in.csv.gz", gzipSync],
  ["IN.CSV.ZST", zstdCompressSync],
])("%s", ([name, compress]) => {
  describe.for([1, 5, Infinity])("in chunks of %d", (chunkBytes) => {
    const read = (...parts) => convertFiles(contract, { [name]: joined(...parts) }, { chunkBytes });

    test("every frame is read, wherever the frames are split", async () => {
      await expectLoaded(await read(compress("id\n1\n2"), compress(""), compress("3\n")));
    });

    test("zeros may pad the end", async () => {
      await expectLoaded(await read(compress(TEXT), Buffer.alloc(512)));
    });

    test.for([
      ["text after the end", joined(compress(TEXT), "4\n")],
      ["a frame after padding", joined(compress(TEXT), Buffer.alloc(8), compress("4\n"))],
      ["text that was never compressed", TEXT],
      ["nothing but zeros", Buffer.alloc(64)],
    ])("%s is refused", async ([, bytes]) => {
      expect(await read(bytes)).toMatchObject({ error: { code: "bad_compression" }, hashes: null });
    });
  });

  test("a cut anywhere inside a frame is refused", async () => {
    const frame = compress("4\n");
    for (const before of ["", compress(TEXT)]) {
      // zstd treats a cut inside a later frame's magic number as a cut between frames, which cannot be detected.
      for (let length = before && compress === zstdCompressSync ? 4 : 1; length < frame.length; length++) {
        const { error } = await convertFiles(contract, { [name]: joined(before, frame.subarray(0, length)) });
        expect(error?.code, `${before.length} + ${length} bytes`).toBe("bad_compression");
      }
    }
  });

  test.for(["", compress("")])("no content is an empty file (%#)", async (bytes) => {
    expect(await convertFiles(contract, { [name]: bytes })).toMatchObject({
      error: { code: "empty_file" },
      hashes: [sha256("")],
    });
  });

  test("source_bytes counts the bytes after decompression", async () => {
    const small = makeContract({ columns: { id: "int32" }, limits: { source_bytes: 500 } });
    const { error } = await convertFiles(small, { [name]: compress(TEXT.padEnd(501, "\n")) });
    expect(error.code).toBe("limit_exceeded");
  });
});

describe.for([
  ["gzip", gzipSync],
  ["zstd", zstdCompressSync],
])("%s with no suffix", ([, compress]) => {
  const underFormat = makeContract({ columns: { id: "int32" }, format: "csv" });

  test.for([1, 3, Infinity])("is known by its first bytes under format, in chunks of %d", async (chunkBytes) => {
    for (const files of [{ part: compress(TEXT) }, { "in.csv": compress(TEXT) }, { "a.gz": gzipSync(compress(TEXT)) }])
      await expectLoaded(await convertFiles(underFormat, files, { chunkBytes }));
  });

  test("is refused if it is cut short, or without format", async () => {
    const cut = await convertFiles(underFormat, { part: compress(TEXT).subarray(0, -1) });
    expect(cut.error.code).toBe("bad_compression");
    const { error } = await convertFiles(contract, { "in.csv": compress(TEXT) });
    expect(error).toMatchObject({ code: "bad_encoding", option: "format" });
  });
});

test("zstd's skippable frames, which pzstd writes, are skipped", async () => {
  const skippable = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0, 1, 2, 3, 4];
  const bytes = joined(skippable, zstdCompressSync("id\n1\n"), skippable, zstdCompressSync("23\n"));
  await expectLoaded(await convertFiles(contract, { "in.csv.zst": bytes }));
});

test("gzip with a wrong checksum is refused", async () => {
  const bytes = gzipSync(TEXT);
  bytes[bytes.length - 8] ^= 1;
  expect((await convertFiles(contract, { "in.csv.gz": bytes })).error.code).toBe("bad_compression");
});

test.for([
  ["in.csv", "gzip", gzipSync(TEXT)],
  ["in.csv", "GZIP, aws-chunked", gzipSync(TEXT)],
  ["in.csv.gz", "gzip", gzipSync(TEXT)],
  ["in.csv", "identity", Buffer.from(TEXT)],
])("%s with Content-Encoding: %s", async ([name, contentEncoding, bytes]) => {
  const files = [{ name, open: async () => ({ bytes: [bytes], contentEncoding }) }];
  await expectLoaded(await convert({ ...makeRequest(contract, {}), files }));
});

describe.for([
  ["in.csv", joined],
  ["in.csv.gz", gzipSync],
  ["in.csv.zst", zstdCompressSync],
])("the stream of %s", ([name, store]) => {
  const bounds = { scanBytes: 4 };

  test.for([
    ["before its first byte", TEXT, 0],
    ["half-way", TEXT, -4],
    ["after its last byte", TEXT, undefined],
    ["after the file is known to be bad", 'id\n"1"x\n2\n3\n', undefined],
  ])("fails %s, and its error is thrown unchanged", async ([, text, end]) => {
    const failure = new Error("The connection was reset");
    function* failing() {
      yield store(text).subarray(0, end);
      throw failure;
    }
    await expect(convertFiles(contract, { [name]: failing }, { bounds })).rejects.toBe(failure);
  });

  test.for([
    ["bad_header", "other\n"],
    ["bad_quote", 'id\n"1"x\n'],
    ["bad_encoding", Buffer.from("id\n\xff\n", "latin1")],
    ["too_many_bad_records", `id\n${"x\n".repeat(200)}`],
  ])("is hashed to its end after %s", async ([code, start]) => {
    const bytes = joined(start, "1\n".repeat(500));
    const result = await convertFiles(contract, { [name]: store(bytes) }, { bounds });
    expect(result).toMatchObject({ error: { code }, hashes: [sha256(bytes)], counts: null });
  });
});
