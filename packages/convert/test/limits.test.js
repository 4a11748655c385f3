import { zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { convert } from "#convert";
import { makeContract, convertFiles, makeRequest, select, tinyBounds } from "./conversions.js";

const columns = { id: "string" };
const withItems = {
  t: { columns },
  items: { parent: "t", each: "items", columns: { n: { type: "int32", from: "." } } },
};
const embedded = { tables: withItems, csv: { embedded: { items: "items" } } };

const commaList = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join();
const brackets = (depth) => "[".repeat(depth) + "]".repeat(depth);
const keys = (count) => commaList(count, (index) => `"k${index}":1`);
const ones = (count) => commaList(count, () => 1);

/** Takes a limit, what it applies to, a file's name, its text at size `n`, and any other keys of the contract. */
const limitCase = (limit, where, name, text, others) => ({ limit, where, name, text, others });

const LIMITS = [
  limitCase("source_bytes", "a file", "in.csv", (n) => "id\n".padEnd(n, "x")),
  limitCase("record_bytes", "a row", "in.csv", (n) => `id\n${"x".repeat(n)}\r\nshort`),
  limitCase("record_bytes", "a quoted cell of many lines", "in.csv", (n) => `id\n"${"\n".repeat(n - 2)}"`),
  limitCase("record_bytes", "a line", "in.ndjson", (n) => `{"id":"${"x".repeat(n - 9)}"}\n`),
  limitCase("record_bytes", "an element", "in.json", (n) => `[ {"id":"${"x".repeat(n - 9)}"} ]`),
  limitCase("records", "rows among blank lines", "in.csv", (n) => `id\n${"x\n\n".repeat(n)}`),
  limitCase("records", "elements", "in.json", (n) => `[${commaList(n, () => '{"id":"x"}')}]`),
  limitCase("rows_per_record", "an array", "in.json", (n) => `{"id":"x","items":[${ones(n - 1)}]}`, {
    tables: withItems,
  }),
  limitCase("rows_per_record", "a cell", "in.csv", (n) => `id,items\nx,"[${ones(n - 1)}]"`, embedded),
  limitCase("depth", "an unread field", "in.ndjson", (n) => `{"id":"x","other":${brackets(n - 1)}}`),
  limitCase("depth", "the wrapping", "in.json", (n) => `{"other":${brackets(n - 1)},"rows":[]}`, {
    json: { records: "rows" },
  }),
  limitCase("depth", "a json cell", "in.csv", (n) => `id\n${brackets(n - 1)}`, { columns: { id: "json" } }),
  limitCase("fields", "a header", "in.csv", (n) => `id,${commaList(n - 1, (index) => `c${index}`)}`),
  limitCase("fields", "a row", "in.csv", (n) => `id\n${ones(n)}`, { max_bad: 1 }),
  limitCase("fields", "a record", "in.ndjson", (n) => `{"id":"x",${keys(n - 1)}}`),
  limitCase("fields", "an unread object", "in.json", (n) => `{"id":"x","other":{${keys(n)}}}`),
];

describe.for([undefined, tinyBounds(1)])("bounds %j", (bounds) => {
  test.for(LIMITS)("$limit allows $where at 20, and not at 21", async ({ limit, name, text, others }) => {
    const contract = makeContract({ columns, limits: { [limit]: 20 }, ...others });
    expect((await convertFiles(contract, { [name]: text(20) }, { bounds })).error).toBeUndefined();
    expect(await convertFiles(contract, { [name]: text(21) }, { bounds })).toMatchObject({
      error: { code: "limit_exceeded", message: expect.stringContaining(`limits.${limit} is 20`) },
      hashes: null,
      counts: null,
    });
  });
});

/** Makes a stream that never ends, so its test can finish only if the file is refused. */
const endless = (start, chunk) =>
  function* () {
    yield Buffer.from(start);
    for (;;) yield chunk;
  };

test.for([
  ["record_bytes", "in.csv", "", "x"],
  ["record_bytes", "in.csv", "id\n", "x"],
  ["record_bytes", "in.csv", 'id\n"', "x\n"],
  ["record_bytes", "in.csv", "", " "],
  ["record_bytes", "in.ndjson", '{"id":"', "x"],
  ["record_bytes", "in.json", '[{"id":"x","other":[', "1,"],
  ["depth", "in.json", "", "["],
  ["fields", "in.json", '{"id":"x",', '"k":1,'],
  ["source_bytes", "in.csv", "no header\n", "x\n"],
])("%s ends a stream of %s that starts %j and repeats %j", async ([limit, name, start, piece]) => {
  const contract = makeContract({ columns, limits: { record_bytes: "1MB", source_bytes: "8MB" } });
  const { error } = await convertFiles(contract, { [name]: endless(start, Buffer.from(piece.repeat(65_536))) });
  expect(error).toMatchObject({ code: "limit_exceeded", message: expect.stringContaining(`limits.${limit}`) });
});

test("a compression bomb is refused, and a small file may expand as far as it likes", async () => {
  const frame = zstdCompressSync(Buffer.alloc(1 << 22, "x\n"));
  const contract = makeContract({ columns });
  const { error } = await convertFiles(contract, { "in.csv.zst": endless("", frame) });
  expect(error).toMatchObject({ code: "limit_exceeded", message: expect.stringContaining("limits.expansion is 500") });
  const small = zstdCompressSync(`id\n${"x".repeat(1 << 20)}`);
  expect((await convertFiles(contract, { "in.csv.zst": small })).counts.loaded).toBe(1);
});

test("a bomb is refused before most of its records are read", async () => {
  const frame = zstdCompressSync(Buffer.alloc(1 << 22, "x\n"));
  const contract = makeContract({ columns, csv: { header: "none" }, limits: { records: 2_000_000 } });
  const { error } = await convertFiles(contract, { "in.csv.zst": endless("", frame) });
  expect(error.message).toContain("limits.expansion");
});

test("a file that is known to be too large is refused at its first chunk", async () => {
  const request = makeRequest(makeContract({ columns }), { "in.csv": "id\nx\n" });
  const open = async () => ({ ...(await request.files[0].open()), size: 101e9 });
  const { error } = await convert({ ...request, files: [{ name: "in.csv", open }] });
  expect(error.message).toContain("limits.source_bytes");
});

test("a file of over 1,000 columns loads", async () => {
  const names = Array.from({ length: 1100 }, (_, index) => `c${index}`);
  const contract = makeContract({ columns: Object.fromEntries(names.map((name) => [name, "int32"])) });
  const result = await convertFiles(contract, {
    "in.csv": `${names.toReversed()}\n${commaList(1100, (index) => index)}`,
  });
  expect(await select(result, "SELECT c0, c1000, c1099 FROM t")).toEqual([[1099, 99, 0]]);
});

test("one record with a million elements loads", async () => {
  const result = await convertFiles(makeContract({ tables: withItems }), {
    "in.json": `{"items":[${ones(1e6)}],"id":"x"}`,
  });
  expect(await select(result, "SELECT sum(n)::INT FROM items")).toEqual([[1e6]]);
});

test("a refused file keeps its first 100 problems, and a load names 1,000 unknown fields", async () => {
  const refused = await convertFiles(makeContract({ columns: { id: "int32" } }), {
    "in.csv": `id\n${"x\n".repeat(150)}`,
  });
  expect(refused.problems.map(({ record }) => record).join()).toBe(commaList(100, (index) => index + 1));
  expect(refused.counts).toBeNull();
  const { unknownFields } = await convertFiles(makeContract({ columns }), { "in.json": `{"id":"x",${keys(1050)}}` });
  expect(unknownFields.join()).toBe(commaList(1000, (index) => `k${index}`));
});
