import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { convertFiles, countsAddUp, makeContract } from "./conversions.js";
import {
  buildParquet,
  byteArrays,
  dataPage,
  dictionaryPage,
  field,
  fromPyarrow,
  int32s,
  levels,
  varint,
} from "./parquet-files.js";
import { forAll, oneOf } from "./properties.js";

/** Each file has one of these fields. */
const anything = { type: "json", optional: true, aliases: ["flag", "at"] };
const WHOLE_ROW = { format: "parquet", max_bad: "100%", unknown_fields: "keep", columns: { v: anything } };
const contract = makeContract(WHOLE_ROW);
const RLE_DICTIONARY = { encoding: 8 };

const plain = fromPyarrow("plain");
const withTail = (footer, length = footer.length) =>
  Buffer.concat([Buffer.from("PAR1"), Buffer.from(footer), Buffer.from(int32s(length)), Buffer.from("PAR1")]);
const oneColumn = (rows, pages, { type = "int32", presence = "required", entries = rows, ...rest } = {}) =>
  buildParquet({ fields: [field(presence, type, "v")], rows, chunks: [[entries, ...pages]], ...rest });
const seven = dictionaryPage(1, int32s(7));
const run = (count) => dataPage(count, [1, ...varint(2 * count), 0], RLE_DICTIONARY);

test.for([
  ["an empty file", "", "empty_file", "allow_empty"],
  ["text", "id,name\n1,a\n", "bad_parquet", "not Parquet"],
  ["a cut file", plain.subarray(0, -9), "bad_parquet", "cut short"],
  ["only the magic number", "PAR1", "bad_parquet", "cut short"],
  ["an encrypted footer", "PARE....PARE", "bad_parquet", "encrypted"],
  ["encrypted columns", oneColumn(0, [], { footer: { 8: { 1: {} } } }), "bad_parquet", "encrypted"],
  ["a changed bit", Buffer.from(plain).fill(plain[100] ^ 1, 100, 101), "bad_parquet", "CRC"],
  ["a footer that claims 2 GB", withTail([0], 2 ** 31 - 1), "bad_parquet", "longer than the file"],
  [
    "lists that claim 30 million lists",
    withTail([
      0x19,
      ...Array(40)
        .fill([0xf9, ...varint(3e7)])
        .flat(),
    ]),
    "bad_parquet",
    "too deeply",
  ],
  ["a page that claims 2 GB", oneColumn(1, [dataPage(1, [0], { size: 2e9 })]), "limit_exceeded", "128 MiB"],
  ["a page that claims a billion values", oneColumn(1, [seven, run(1e9)]), "limit_exceeded", "128 MiB"],
  [
    "a page larger than it says",
    oneColumn(1, [dataPage(1, [...gzipSync(Buffer.alloc(1e6))], { size: 4 })], { codec: 2 }),
    "bad_parquet",
    "cannot be decoded",
  ],
  [
    "a billion rows in a few runs",
    oneColumn(1e9, [seven, ...Array(100).fill(run(1e7))]),
    "limit_exceeded",
    "expansion",
  ],
  [
    "a run longer than its page",
    oneColumn(1, [seven, dataPage(1, [1, ...varint(2 ** 32 - 2), 0], RLE_DICTIONARY)]),
    "bad_parquet",
    "a run",
  ],
  [
    "an index past the dictionary",
    oneColumn(1, [seven, dataPage(1, [1, 2, 1], RLE_DICTIONARY)]),
    "bad_parquet",
    "dictionary",
  ],
  [
    "deltas in blocks of a negative size",
    oneColumn(2, [dataPage(2, [...varint(2 ** 32 - 128), 4, 2, 0, 0, 1, 1, 1, 1], { encoding: 5 })]),
    "bad_parquet",
    "deltas",
  ],
  ["fewer values than rows", oneColumn(2, [dataPage(1, int32s(1))], { entries: 1 }), "bad_parquet", "do not agree"],
  ["more values than rows", oneColumn(1, [dataPage(2, int32s(1, 2))], { entries: 2 }), "bad_parquet", "do not agree"],
  [
    "a level that cannot be",
    oneColumn(1, [dataPage(1, levels(2))], { presence: "optional" }),
    "bad_parquet",
    "do not agree",
  ],
  ["a lost row group", oneColumn(0, [], { footer: { 3: 5n } }), "bad_parquet", "do not add up"],
  ["LZO", oneColumn(1, [dataPage(1, [0])], { codec: 3 }), "bad_parquet", "LZO"],
])("%s is refused", async ([, bytes, code, words]) => {
  const { error } = await convertFiles(contract, { "in.parquet": bytes });
  expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a long text that a dictionary repeats meets the limits of a record and of the file", async () => {
  const text = dictionaryPage(1, byteArrays("x".repeat(10_000)));
  const limitOf = async (limits, bytes) =>
    (await convertFiles(makeContract({ ...WHOLE_ROW, limits }), { "in.parquet": bytes })).error.option;
  expect(await limitOf({ source_bytes: 1e6 }, oneColumn(1e5, [text, run(1e5)], { type: "bytes" }))).toBe(
    "limits.source_bytes",
  );
  const runs = (...parts) => [...int32s(parts.length), ...parts];
  const body = [...runs(2, 0, ...varint(2e6 - 2), 1), ...runs(...varint(2e6), 1), 0];
  const oneList = oneColumn(1, [text, dataPage(1e6, body, RLE_DICTIONARY)], {
    type: "bytes",
    presence: "repeated",
    entries: 1e6,
  });
  expect(await limitOf({ record_bytes: 1e5 }, oneList)).toBe("limits.record_bytes");
});

test("damaged files are refused or their counts add up", async () => {
  const names = ["types", "int96", "dictionary", "codecs", "codecs-v2", "delta-v2", "split"];
  const files = new Map(names.map((name) => [name, fromPyarrow(name)]));
  // Overwriting keeps the footer's positions true, so the damage reaches the decoders.
  const edit = fc.tuple(
    fc.noBias(fc.nat(99_999)),
    fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 2 }), oneOf([255, 255, 255, 255, 7], [255, 255, 255, 255, 15])),
  );
  const arbitraries = {
    name: fc.noBias(oneOf(...names)),
    edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
    rowGroupBytes: oneOf(300, 1 << 20),
  };
  await forAll(isThorough ? 50 : 12, arbitraries, async ({ name, edits, rowGroupBytes }) => {
    const bytes = Buffer.from(files.get(name));
    for (const [position, patch] of edits) Buffer.from(patch).copy(bytes, position % bytes.length);
    const result = await convertFiles(contract, { "in.parquet": bytes }, { bounds: { rowGroupBytes } });
    if (result.status === "refused") {
      expect(["bad_parquet", "limit_exceeded", "bad_header"]).toContain(result.error.code);
      return;
    }
    expect(countsAddUp(result.counts)).toBe(true);
    expect(result.counts.read).toBe({ types: 3, int96: 4 }[name] ?? 90);
    expect(result.tables.t.rows).toBe(result.counts.loaded);
  });
});
