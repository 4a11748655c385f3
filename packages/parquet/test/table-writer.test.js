import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { createColumn } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { openTable, readChunkMetadata, readColumn, rowsInFooter, writeValues } from "./tables.js";

const STRING = { kind: "string" };
const INT64 = { kind: "int64" };
const CODECS = ["zstd", "snappy", "gzip", "none"];
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const series = (length, value) => Array.from({ length }, (_, index) => value(index));
const scramble = (index) => Math.imul(index ^ (Math.imul(index, 0x9e3779b1) >>> 13), 0x85ebca6b) >>> 8;

describe("a rolled-back value", () => {
  test.each([
    ["a dictionary", (row) => `kind-${row % 3}`],
    ["pages of distinct text", (row) => `id-${row}`],
    ["a dictionary of long text", (row) => (row < 3000 ? `id-${row}` : "long ".repeat(400))],
  ])("stays out of %s and their bounds", async (_, value) => {
    const file = openTable([createColumn("v", STRING, false)], { compression: "none" });
    const values = series(10_000, value);
    for (const [row, text] of values.entries()) {
      if (row % 1000 === 0) file.stage(`${row % 2000 ? " " : "~"}SECRET${row}`);
      file.add(text);
    }
    file.stage("SECRET at the end");
    const { path, bytes } = file.finish();
    expect(bytes.includes("SECRET")).toBe(false);
    expect(await readColumn(path)).toEqual(values);
  });

  test("counts as buffered until a flush, even one that has no rows to write", async () => {
    const file = openTable([createColumn("v", STRING, false)]);
    file.stage("x".repeat(5000));
    expect(file.table.bufferedBytes).toBeGreaterThan(5000);
    file.table.flush();
    expect(file.table.bufferedBytes).toBe(0);
    expect(await readChunkMetadata(file.finish().path)).toEqual([]);
  });
});

describe("the hash column", () => {
  test.each(CODECS)("is filled in, with its bounds, in every row group under %s", async (compression) => {
    const hash = sha256(compression);
    const file = openTable([createColumn("v", STRING, false)], { compression, hashColumn: "sha" });
    for (let row = 0; row < 9000; row++) {
      file.add(row < 3000 ? "?".repeat(64) : sha256(`${row}`));
      if (row % 3000 === 2999) file.table.flush();
    }
    const { path } = file.finish({ hash, metadata: { "headrace.load": "é" } });
    expect(await query(`SELECT count(*) AS n FROM '${path}' WHERE sha = '${hash}'`)).toEqual([{ n: "9000" }]);
    const chunks = await readChunkMetadata(path);
    const bounds = chunks.map((chunk) => [chunk.stats_min_value, chunk.stats_max_value]);
    expect([bounds[0], bounds[2], bounds[4]]).toEqual(Array(3).fill([hash, hash]));
    expect(bounds[1]).toEqual(["?".repeat(64), "?".repeat(64)]);
    expect(chunks[1].compression).toBe(compression === "none" ? "UNCOMPRESSED" : compression.toUpperCase());
    expect(
      await query(`SELECT decode(key) AS key, decode(value) AS value FROM parquet_kv_metadata('${path}')`),
    ).toEqual([{ key: "headrace.load", value: "é" }]);
  });

  test("is never left as a placeholder", () => {
    const file = openTable([createColumn("v", INT64, false)], { hashColumn: "sha" });
    file.add(1);
    expect(() => file.finish()).toThrow("needs a hash of 64 characters");
  });
});

test.each([
  ["rising integers", INT64, (row) => 1.7e15 + 1000 * row + (scramble(row) % 1000), "PLAIN"],
  ["widely spread integers", INT64, (row) => scramble(row) * 2 ** 20, "PLAIN"],
  ["a few integers", INT64, (row) => 275 * (scramble(row) % 5), "RLE_DICTIONARY"],
  ["integers over the whole range", INT64, (row) => BigInt(scramble(row)) << 38n, "PLAIN"],
  ["doubles", { kind: "double" }, (row) => row + 0.5, "PLAIN"],
  ["wide decimals", { kind: "decimal", precision: 38, scale: 0 }, (row) => -row - 1, "PLAIN"],
  ["32-bit integers", { kind: "int32" }, (row) => scramble(row) - 1000, "PLAIN"],
  ["distinct text", STRING, (row) => `id-${row}`, "PLAIN"],
])("writes %s with nulls over several pages", async (_, type, value, encoding) => {
  const values = series(330_000, (row) => (row % 11 === 0 || row > 329_000 ? null : value(row)));
  const { path } = writeValues(type, values);
  const [{ found }] = await query(`SELECT sha256(string_agg(coalesce(v::VARCHAR, ''), ',')) AS found FROM '${path}'`);
  expect(found).toBe(sha256(values.join()));
  expect((await readChunkMetadata(path))[0].encodings.split(", ").at(-1)).toBe(encoding);
});

test("writes a value that is larger than a page, with short bounds around it", async () => {
  const values = [`a${"€".repeat(700_000)}`, "b", `z${"\ud7ff".repeat(500_000)}`];
  const { path } = writeValues(STRING, values);
  expect(await readColumn(path, "sha256(v)")).toEqual(values.map(sha256));
  expect(await readChunkMetadata(path)).toMatchObject([
    {
      stats_min_value: `a${"€".repeat(21)}`,
      stats_max_value: `z${"\ud7ff".repeat(20)}\ue000`,
      min_is_exact: false,
      max_is_exact: false,
    },
  ]);
});

test("stores once a long value that very many rows inherit, after many distinct values", async () => {
  const [from, to] = [createColumn("v", STRING, false), createColumn("v", STRING, false)];
  const file = openTable([to], { compression: "none" });
  for (let row = 0; row < 9000; row++) file.add(`${row}`);
  from.set(0, from.internString("x".repeat(100_000)));
  file.table.reserve(200_000);
  while (file.table.rows < 200_000) to.copy(file.table.rows++, from, 0);
  const { path, bytes } = file.finish();
  expect(bytes.length).toBeLessThan(250_000);
  expect(await query(`SELECT count(*) AS n FROM '${path}' WHERE v >= 'x'`)).toEqual([{ n: "191000" }]);
});

test.each([0, -0])("bounds a double column of %d by both zeros", async (zero) => {
  const [chunk] = await readChunkMetadata(writeValues({ kind: "double" }, [zero]).path);
  expect([chunk.stats_min_value, chunk.stats_max_value]).toEqual(["-0.0", "0.0"]);
});

test.each(CODECS)("writes a column of nothing but nulls under %s", async (compression) => {
  expect(await readColumn(writeValues(STRING, [null, null], { compression }).path)).toEqual([null, null]);
});

test("writes 2,000 columns in several row groups", async () => {
  const file = openTable(
    series(2000, (index) => createColumn(`c${index}`, INT64, false)),
    { hashColumn: "sha" },
  );
  for (let group = 0; group < 3; group++) {
    file.add(...series(2000, (index) => index + group));
    file.table.flush();
  }
  const { path, bytes } = file.finish({ hash: sha256("") });
  expect(rowsInFooter(bytes)).toBe(3);
  expect(await query(`SELECT c0, c1999 FROM '${path}' WHERE c7 > 8 AND sha = sha256('')`)).toEqual([
    { c0: "2", c1999: "2001" },
  ]);
});

test.each([
  ["a few integers", INT64, (row) => scramble(row) % 300],
  ["amounts", INT64, scramble],
  ["booleans", { kind: "boolean" }, (row) => scramble(row) % 2],
  ["numbered ids", STRING, (row) => `id-${1e8 + scramble(row)}`],
  ["a few texts", STRING, (row) => `a long kind of text, ${scramble(row) % 300}`],
])("gives a chunk of %s the same bytes, whatever was written or rolled back before", (_, type, value) => {
  const values = series(5003, (row) => (row % 7 ? value(row) : null));
  const { bytes: alone } = writeValues(type, values);
  const chunk = alone.subarray(4, -8 - alone.readUInt32LE(alone.length - 8));

  const file = openTable([createColumn("v", type, true)]);
  for (let row = 0; row < 9000; row++) file.add(type === STRING ? `${row}` : row % 2);
  file.table.flush();
  writeValues(
    STRING,
    series(3000, (row) => (row % 3 ? sha256(`${row}`) : null)),
  );
  for (const [row, committed] of values.entries()) {
    file.stage(value(-row));
    file.add(committed);
  }
  expect(file.finish().bytes.includes(chunk)).toBe(true);
});

test("refuses a null in a required column", () => {
  const file = openTable([createColumn("v", INT64, false)]);
  file.add(null);
  expect(() => file.finish()).toThrow("The required column v holds a null");
});

test("the footer check finds a file that was cut, or has lost or gained bytes", () => {
  const { bytes } = writeValues(INT64, series(100, scramble));
  expect(rowsInFooter(bytes)).toBe(100);
  const damaged = [
    bytes.subarray(0, 3),
    bytes.subarray(0, -1),
    bytes.subarray(-20),
    Buffer.concat([bytes.subarray(0, 30), bytes.subarray(31)]),
    Buffer.concat([bytes.subarray(0, 31), bytes.subarray(30)]),
  ];
  for (const file of damaged) expect(() => rowsInFooter(file)).toThrow("Damaged Parquet footer");
});
