// A zip as a source: which members are read, and what they share.
import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { makeWorkbook } from "../../../test/support/workbook.js";
import { makeZip } from "../../../test/support/zip.js";
import { convertFiles, countsAddUp, makeContract, readRows, select, tinyBounds } from "./conversions.js";
import { readBinary } from "./fixtures.js";
import { convertAndRead, forAll, mutations, oneOf } from "./properties.js";

const sha256 = (bytes) => hash("sha256", bytes);
const columns = { id: "string", qty: "int32" };
const csv = (...ids) => `id,qty\n${ids.map((id) => `${id},1\n`).join("")}`;

function convertZip(members, keys, options) {
  const bytes = Buffer.isBuffer(members) ? members : makeZip(members);
  return convertFiles(makeContract({ columns, zip: true, ...keys }), { "in.zip": bytes }, options);
}

const namesIn = ({ zip, error }) => zip?.members.map(({ name }) => name) ?? error;

test.for([undefined, tinyBounds(3)])(
  "each member has its own format and hash, and numbers run on (%#)",
  async (bounds) => {
    const texts = ["qty;id\n1;a\n2;b\n", csv(), '{"id":"c","qty":3}\n', csv("d")];
    const members = { "d.csv.gz": gzipSync(texts[3]), "c.ndjson": texts[2], "b.csv": texts[1], "a.csv": texts[0] };
    const result = await convertZip(members, {}, { bounds });
    const [a, , c, d] = texts.map(sha256);
    expect(await select(result, "SELECT source_file_sha256, source_record_number::INT, id FROM t")).toEqual([
      [a, 1, "a"],
      [a, 2, "b"],
      [c, 3, "c"],
      [d, 4, "d"],
    ]);
    expect(result.zip.members.map(({ records, size }) => [records, size])).toEqual(
      [2, 0, 1, 1].map((records, index) => [records, texts[index].length]),
    );
    if (bounds) return;
    // The members share a row group, whose bounds must let an engine find each of them.
    const bounded = `SELECT stats_min_value, stats_max_value FROM parquet_metadata('${result.tables.t.path}')`;
    const sorted = [a, c, d].toSorted((x, y) => x.localeCompare(y));
    expect(await select(result, `${bounded} WHERE column_id = 0`)).toEqual([[sorted[0], sorted[2]]]);
  },
);

test.runIf(isThorough)("hundreds of small members share row groups, within the bound on memory", async () => {
  const members = Array.from({ length: 300 }, (_, index) => ({ name: `${1000 + index}.csv`, content: csv(index) }));
  const result = await convertZip(members, {}, { bounds: { rowGroupBytes: 4000 } });
  const rows = await select(result, "SELECT source_file_sha256, id FROM t");
  expect(rows).toEqual(members.map(({ content }, index) => [sha256(content), String(index)]));
  const [[groups]] = await select(
    result,
    `SELECT num_row_groups::INT FROM parquet_file_metadata('${result.tables.t.path}')`,
  );
  expect(groups).toBeGreaterThan(1);
  expect(groups).toBeLessThan(30);
});

test("a zip's hash is that of its members' content", async () => {
  const hashOf = async (bytes) => (await convertZip(bytes)).hashes;
  expect(await hashOf(makeZip({ "a.csv": csv("a"), "README.txt": "Hello" }))).toEqual([sha256(csv("a"))]);
  const pair = await hashOf(makeZip({ "a.csv": csv("a"), "b.csv": csv("b") }));
  const again = makeZip({ "z.csv.gz": gzipSync(csv("a")), "x/y.csv": csv("b") }, { zip64: true, streamed: true });
  expect(await hashOf(again)).toEqual(pair);
  expect(await hashOf(makeZip({ "a.csv": csv("a"), "b.csv": csv("c") }))).not.toEqual(pair);
});

test("reads a zip from another writer", async () => {
  const result = await convertZip(readBinary({ copy: "files/parts.zip" }));
  expect(await readRows(result)).toEqual([
    ["a", "1"],
    ["b", "2"],
    ["c", "3"],
  ]);
});

describe("choosing members", () => {
  const named = (...names) => names.map((name) => ({ name, content: csv("a") }));

  test("hidden members, links and unknown suffixes are left out, also under `format`", async () => {
    const hidden = [
      ".a.csv",
      "README.txt",
      "_SUCCESS",
      "__MACOSX/._a.csv",
      "_temporary/0/a.csv",
      "a.csv.bak",
      "in/~$a.csv",
    ];
    const members = [
      ...named("./a.csv", "../B.CSV", "folder/", "_in/_c.csv", ...hidden),
      { name: "link.csv", mode: 0o120777 },
    ];
    members[2].content = "";
    for (const keys of [{}, { format: "csv" }]) {
      const result = await convertZip(members, keys);
      expect(namesIn(result)).toEqual(["../B.CSV", "./a.csv", "_in/_c.csv"]);
      expect(result.zip.leftOut).toEqual([...hidden, "link.csv"]);
    }
  });

  test.for([
    [{ zip: { members: "s_*.csv" } }, ["S_1.CSV", "in/s_2.csv.gz", "other.csv", "inner.zip"], 2],
    [{ zip: { members: ["a.csv", "x/*.txt"] }, format: "csv" }, ["a.csv", "x/b.txt", "y/b.txt"], 2],
    [{ format: "csv" }, ["data.txt", "_SUCCESS"], 1],
  ])("%j", async ([keys, names, count]) => {
    const members = names.map((name) => ({ name, content: name.endsWith(".gz") ? gzipSync(csv("a")) : csv("a") }));
    expect(namesIn(await convertZip(members, keys))).toEqual(names.slice(0, count));
  });

  test.for([
    ["bad_members", "a.csv more than once", named("a.csv", "a.csv")],
    ["bad_members", "a.csv more than once", named("a.csv", "a.csv.gz")],
    ["bad_members", "another zip, more.zip", named("a.csv", "more.zip")],
    ["bad_members", "none of the zip's members: a.pdf", named("a.pdf"), { allow_empty: true }],
    ["empty_file", "The zip is empty.", []],
    ["empty_file", "b.csv: The file is empty.", { "a.csv": csv("a"), "b.csv": "" }],
    ["bad_compression", "b.csv: The zip is damaged", [{ name: "a.csv" }, { name: "b.csv", content: csv(), crc: 1 }]],
    ["bad_rejects", "outside a zip", { "a.csv": "_rejected_because,id,qty\nx,a,1\n" }],
  ])("%s: %s", async ([code, words, members, keys]) => {
    expect((await convertZip(members, keys)).error).toMatchObject({ code, message: expect.stringContaining(words) });
  });

  test("with `allow_empty`, an empty zip is an empty file", async () => {
    expect(await convertZip([], { allow_empty: true })).toMatchObject({ hashes: [sha256("")], counts: { read: 0 } });
  });
});

describe("across members", () => {
  test("the error budget is shared, and a problem names its member", async () => {
    const members = { "a.csv": "id,qty\na,x\n", "b.csv": "id,qty\nb,1\nc,y\n" };
    const { error, problems } = await convertZip(members, { max_bad: 1 });
    expect(error.message).toContain("Line 2 of a.csv");
    expect(problems).toMatchObject([
      { member: "a.csv", line: 2, record: 1 },
      { member: "b.csv", line: 3, record: 3, file: "in.zip/b.csv" },
    ]);
  });

  test("a key holds over all of them", async () => {
    const table = { key: ["id"], on_duplicate: "keep_last" };
    const result = await convertZip({ "1.csv": csv("a", "b"), "2.csv": "id,qty\na,2\n" }, { table });
    expect(await select(result, "SELECT source_record_number::INT, id, qty FROM t")).toEqual([
      [2, "b", 1],
      [3, "a", 2],
    ]);
  });

  test("each footer counts its own member", async () => {
    const keys = { csv: { footer: "END (?<records>\\d+)" } };
    const members = (count) => ({ "1.csv": `${csv("a", "b")}END 2\n`, "2.csv": `${csv("c")}END ${count}\n` });
    expect((await convertZip(members(1), keys)).counts).toMatchObject({ loaded: 3, skipped: 2 });
    expect((await convertZip(members(3), keys)).error).toMatchObject({ code: "bad_footer", member: "2.csv" });
  });

  test("a field that is renamed in a later member is noticed", async () => {
    const members = { "1.ndjson": '{"id":"a","discount":1}', "2.ndjson": '{"id":"b","Discount":1}' };
    const { error } = await convertZip(members, {
      columns: { id: "string", discount: { type: "int32", optional: true } },
    });
    expect(error).toMatchObject({ code: "renamed_field", member: "2.ndjson" });
  });

  test("gzipped members share the limit on size", async () => {
    const member = gzipSync(csv(...Array(100).keys()));
    const limits = { source_bytes: 600 };
    expect((await convertZip({ "1.csv.gz": member }, { limits })).status).toBe("accepted");
    const { error } = await convertZip({ "1.csv.gz": member, "2.csv.gz": member }, { limits });
    expect(error).toMatchObject({ code: "limit_exceeded", option: "limits.source_bytes" });
  });
});

test("members may be workbooks, and what they unpack to shares the limit on size", async () => {
  const workbook = makeWorkbook({
    Sales: [
      ["id", "qty"],
      ["a".repeat(20_000), 1],
    ],
  });
  const keys = { format: ["csv", "xlsx"], limits: { source_bytes: 50_000 } };
  const two = { "1.xlsx": workbook, "2.csv": csv("b"), "3.xlsx": workbook };
  expect((await convertZip(two, keys)).counts).toMatchObject({ loaded: 3 });
  const { error } = await convertZip({ ...two, "4.xlsx": workbook }, keys);
  expect(error).toMatchObject({ code: "limit_exceeded", member: "4.xlsx" });
});

describe("a batch", () => {
  const batch = (orders, lines) => ({
    max_bad: 1,
    tables: {
      orders: { file: orders, key: ["id"], columns },
      lines: { file: lines, references: { id: "orders.id" }, columns },
    },
  });

  test.for([
    ["orders.csv", "lines*.csv", ["march/Orders.csv", "march/lines.csv"]],
    ["{batch}/orders.csv", "{batch}/lines.csv", ["orders.csv", "lines.csv"]],
    ["order_{batch}.csv", "order_lines_{batch}.csv", ["order_7.csv", "order_lines_7.csv"]],
  ])("%s and %s", async ([orders, lines, names]) => {
    const members = { [names[0]]: csv("a"), [names[1]]: csv("a", "b"), "notes.csv": "x" };
    const result = await convertZip(members, batch(orders, lines));
    expect(await readRows(result, "lines")).toEqual([["a", "1"]]);
    expect(result).toMatchObject({ counts: { loaded: 2, quarantined: 1 }, zip: { leftOut: ["notes.csv"] } });
  });

  test("its tables must agree on their {batch}", async () => {
    const result = await convertZip(
      { "o_1.csv": csv("a"), "l_2.csv": csv("a") },
      batch("o_{batch}.csv", "l_{batch}.csv"),
    );
    expect(result.error).toMatchObject({
      code: "bad_members",
      summary: "l_2.csv and o_1.csv differ in their {batch}.",
    });
  });

  test("a table may come in parts, but not twice, and must come", async () => {
    const convert = (...names) =>
      convertZip(
        names.map((name) => ({ name, content: csv("a") })),
        batch("orders.csv", "lines*.csv"),
      );
    expect((await convert("lines1.csv", "lines2.csv", "orders.csv")).tables.lines.rows).toBe(2);
    expect((await convert("lines.csv", "orders.csv", "old/orders.csv")).error.message).toContain(
      "Both old/orders.csv and",
    );
    expect((await convert("lines.csv")).error).toMatchObject({
      code: "bad_members",
      message: "The zip lacks orders.csv.",
    });
  });
});

test("a damaged zip is refused, or else gives the same rows as a whole one", async () => {
  const contract = makeContract({ columns, zip: true, max_bad: "100%" });
  const members = [
    { name: "a.csv", content: `${csv("a", "b")}c,x\n` },
    { name: "b.ndjson", content: '{"id":"d","qty":4}\n', method: 0 },
    { name: "c.csv.gz", content: gzipSync(csv("e")) },
  ];
  const zips = [{}, { zip64: true }, { streamed: true }].map((options) => makeZip(members, options));
  const whole = await convertAndRead(contract, { "in.zip": zips[0] });
  expect(countsAddUp(whole.counts) && whole.counts.loaded).toBe(4);
  const flips = fc.array(fc.tuple(fc.noBias(fc.nat(9999)), oneOf(1, 8, 0x40, 0x80, 0xff)), { maxLength: 2 });
  const edits = fc.oneof(
    fc.constant((bytes) => bytes),
    mutations(["\0", "PK\x01\x02", "PK\x05\x06"]),
  );
  await forAll(isThorough ? 150 : 25, { index: oneOf(0, 1, 2), flips, edits }, async ({ index, flips, edits }) => {
    const bytes = Buffer.from(edits(zips[index]));
    for (const [at, bits] of flips) bytes[at % bytes.length] ^= bits;
    const result = await convertFiles(contract, { "in.zip": bytes });
    if (result.status === "refused") expect(["bad_compression", "limit_exceeded"]).toContain(result.error.code);
    else expect([result.hashes, result.counts]).toEqual([whole.hashes, whole.counts]);
  });
});
