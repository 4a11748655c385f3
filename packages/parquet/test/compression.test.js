import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../../bench/data/random.js";
import { isThorough } from "../../../test/support/thorough.js";
import { CODECS } from "../src/compression.ts";
import { Workspace } from "../src/workspace.ts";

/** Compresses a page whose values start after `prefix` bytes. `isStrided` says whether the kernel wrote the frame. */
function compress(page, prefix, stride) {
  const space = Workspace.open(4 * page.length + 2 ** 20);
  const at = space.allocate(page.length);
  space.bytes.set(page, at);
  const frame = CODECS.zstd.compress(space.read(at, page.length), { space, start: at + prefix, stride });
  return { frame, isStrided: frame.buffer === space.bytes.buffer };
}

const ALL_BYTES = Array.from({ length: 256 }, (_, byte) => byte);
const ALPHABETS = ["0123456789", "0123456789abcdef", "0123456789ABCDEF", "09afAF", "/09:", "@AFG", "`afg"];

test("zstd restores any page of values that vary in a few bytes, with any breaks in the pattern", async () => {
  const pages = fc.record({
    seed: fc.integer(),
    prefix: fc.oneof(fc.nat(20), fc.constant(140_000)),
    suffix: fc.nat(20),
    before: fc.nat(18),
    varying: fc.integer({ min: 1, max: 16 }),
    after: fc.nat(18),
    count: fc.integer({ min: 2048, max: 7000 }),
    alphabet: fc.constantFrom(ALL_BYTES, ...ALPHABETS.map((letters) => Buffer.from(letters))),
    breaksPerThousand: fc.constantFrom(0, 1, 10, 100),
  });
  let strided = 0;
  const property = async ({ seed, prefix, suffix, before, varying, after, count, alphabet, breaksPerThousand }) => {
    const { below } = seededRandom(seed);
    const stride = before + varying + after;
    const page = Buffer.alloc(prefix + count * stride + suffix, "=");
    for (let at = prefix; at < prefix + count * stride; at += stride) {
      for (let byte = before; byte < before + varying; byte++) page[at + byte] = alphabet[below(alphabet.length)];
      if (below(1000) < breaksPerThousand) page[at + below(stride)] = below(256);
    }
    const { frame, isStrided } = compress(page, prefix, stride);
    expect(zstdDecompressSync(frame).equals(page)).toBe(true);
    strided += Number(isStrided);
  };
  const numRuns = isThorough ? 5000 : 150;
  await fc.assert(fc.asyncProperty(pages, property), { seed: 4, numRuns });
  expect(strided).toBeGreaterThan(numRuns / 5);
});

/** Has the kernel write the blocks of a page, however large they turn out. */
function writeBlocks(page, prefix, stride, varying) {
  const space = Workspace.open(4 * page.length + 2 ** 20);
  const [at, out] = [space.allocate(page.length), space.allocate(2 * page.length + 2 ** 18)];
  space.bytes.set(page, at);
  const end = space.kernel.writeStridedBlocks(out, space.free, at, at + page.length, at + prefix, stride, varying);
  const headerWithoutSize = Buffer.from("28b52ffd0038", "hex");
  return Buffer.concat([headerWithoutSize, space.bytes.subarray(out, end)]);
}

test("zstd restores blocks on either side of each limit of its format", () => {
  const { below } = seededRandom(2);
  const around = (...limits) => limits.flatMap((limit) => [limit - 1, limit, limit + 1]);
  const check = ({ prefix = 0, units = 300, varying = 1, match = 3, alphabet = "0123456789abcdef" }) => {
    // The first two values start the pattern, and the others make one block.
    const stride = varying + match;
    const page = Buffer.alloc(prefix + (2 + units) * stride, "=");
    for (let at = prefix; at < page.length; at++)
      if ((at - prefix) % stride < varying) page[at] = alphabet.charCodeAt(below(alphabet.length));
    const frame = writeBlocks(page, prefix, stride, varying);
    expect(zstdDecompressSync(frame).equals(page)).toBe(true);
    return frame.length / page.length;
  };
  // The count of sequences takes a second byte at 128. Literals are Huffman coded from 256, in four streams.
  const counts = isThorough ? Array.from({ length: 2100 }, (_, units) => units) : around(1, 4, 128, 256, 259, 2048);
  for (const units of counts)
    for (const varying of [1, 15]) for (const alphabet of ["09af", "09AF", "0g"]) check({ units, varying, alphabet });
  // Each pair of lengths has its own codes and offset.
  for (let varying = 1; varying <= 15; varying++)
    for (let match = 3; match <= 32; match++) expect(check({ varying, match })).toBeLessThan(0.5);
  // A raw block holds at most 128 KB.
  for (const size of around(2 ** 17, 2 ** 18)) check({ prefix: size - 4 });
});

const integer = (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.from(`${String.fromCharCode(value.length)}\0\0\0${value}`);

test.each([
  ["a counter", true, (row) => integer(row + 2 ** 32 - 5000)],
  ["amounts", true, (_, below) => integer(below(1e7))],
  ["numbered ids", true, (_, below) => text(`C${1e8 + below(1e7)}`)],
  ["sorted ids that repeat", false, (row) => text(`ORD-${1e8 + Math.floor(row / 5)}`)],
  ["ids that change their length", false, (row, below) => text(`C${(1e7 + below(1e7)) * (row < 999 ? 1 : 10)}`)],
])("compresses %s about as well as the library does", (_, expectStrided, value) => {
  const { below } = seededRandom(1);
  const values = Array.from({ length: 10_000 }, (_, row) => value(row, below));
  const page = Buffer.concat(values);
  const { frame, isStrided } = compress(page, 0, values[0].length);
  expect(zstdDecompressSync(frame).equals(page)).toBe(true);
  expect(isStrided).toBe(expectStrided);
  expect(frame.length).toBeLessThan(1.2 * zstdCompressSync(page).length);
});

test("a page's frame does not depend on the pages before it", () => {
  const { below } = seededRandom(3);
  const params = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_minMatch]: 7 };
  // The largest outgrows the shared buffer. Every page has the same words, which tempts a match with an earlier one.
  for (const size of [300, 2 ** 17, 1_200_000, 300, 2 ** 19, 5000]) {
    const words = Array.from({ length: size / 10 }, () => `word ${1000 + below(500)},`);
    const page = Buffer.from(words.join(""));
    const fresh = zstdCompressSync(page, { params, chunkSize: 2 * size });
    expect(fresh.equals(CODECS.zstd.compress(page))).toBe(true);
  }
});
