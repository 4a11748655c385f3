import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { convertFiles, makeContract, readRows } from "./conversions.js";

const contract = makeContract({ columns: { id: "int32" } });
const bytesOf = (base64) => Buffer.from(base64, "base64");
// libbzip2 made these, from the texts beside them.
const FIRST = bytesOf("QlpoOTFBWSZTWQ/M8UsAAALJAAAQMAAEICAAIYNBmg1qDi7kinChIB+Z4pY="); // id\n1\n2
const SECOND = bytesOf("QlpoOTFBWSZTWZLbv7IAAADIAAAQCAAgACEAgrF3JFOFCQktu/sg"); // 3\n
const EMPTY = bytesOf("QlpoORdyRThQkAAAAAA=");
/** The header and 70,000 rows of `12`, in three blocks. */
const BLOCKS = bytesOf(
  "QlpoMTFBWSZTWXFZSb8Aw0ZJAAAQMAAEICAAVDNAFKj1GypCB1UhAypCB6cxQVkmU1m3H8pGAIIuyAAAEDAAIAAwzAUppqpCB1UhA1UhA8xQVkmU1nzgWCyAA0SyAAAEDAAIAAgpTQZjUQl1EJaiEvF3JFOFCQWNvSwg",
);
/** Ten million line ends. */
const BLANK = bytesOf("QlpoOTFBWSZTWWWa94gATJfAEIAQAAgACCAAMMwFKaaqRFGwFEUeLuSKcKEgyzXvEA==");

const read = (parts, options, under = contract) => convertFiles(under, { "in.csv.bz2": Buffer.concat(parts) }, options);

test.for([1, 7, Infinity])("every stream is read and hashed as its text, in chunks of %d", async (chunkBytes) => {
  const result = await read([FIRST, EMPTY, SECOND, Buffer.alloc(9)], { chunkBytes });
  expect(result.hashes).toEqual([createHash("sha256").update("id\n1\n23\n").digest("hex")]);
  expect(await readRows(result)).toEqual([["1"], ["23"]]);
});

test("every block is read, in a file longer than the decoder's buffer", async () => {
  const { counts } = await read([BLOCKS, Buffer.alloc(2_500_000)], { chunkBytes: 65_536 });
  expect(counts).toMatchObject({ read: 70_000, loaded: 70_000 });
});

test("a cut anywhere inside a stream is refused as that", async () => {
  for (let length = 1; length < SECOND.length; length++) {
    const { error } = await read([FIRST, SECOND.subarray(0, length)]);
    expect(error, `${length} bytes`).toMatchObject({
      code: "bad_compression",
      message: expect.stringContaining("unexpected end of file"),
    });
  }
});

test("a changed bit never changes the text", async () => {
  const { hashes } = await read([FIRST]);
  for (let at = 0; at < FIRST.length; at++) {
    const result = await read([FIRST.with(at, FIRST[at] ^ 0x10)]);
    if (result.status === "accepted") expect(result.hashes).toEqual(hashes);
    else expect(result.error.code).toBe("bad_compression");
  }
});

test.for([
  ["text after the end", [FIRST, Buffer.from("3\n4\n")]],
  ["a stream after padding", [FIRST, Buffer.alloc(2), SECOND]],
  ["text that was never compressed", [Buffer.from("id\n1\n")]],
  ["nothing but zeros", [Buffer.alloc(64)]],
])("%s is refused", async ([, parts]) => {
  expect(await read(parts)).toMatchObject({ error: { code: "bad_compression" }, hashes: null });
});

test.for([[[]], [[EMPTY]]])("no content is an empty file (%#)", async ([parts]) => {
  expect((await read(parts)).error.code).toBe("empty_file");
});

test("a limit stops a bomb of 100 GB at its first block", async () => {
  const small = makeContract({ columns: { id: "int32" }, limits: { source_bytes: 1000 } });
  expect((await read(Array(10_000).fill(BLANK), {}, small)).error.option).toBe("limits.source_bytes");
});
