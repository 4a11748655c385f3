// A huge record is written out and freed by itself. The benchmark's `limits` trial measures the memory.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { replaceEach, splitEach } from "../src/long-text.ts";
import { convertFiles, makeContract, select } from "./conversions.js";
import { forAll, oneOf } from "./properties.js";

const limits = { values_per_record: 1_000_000 };
const columnsOf = (count, column) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`c${at}`, column]));
const withItems = (columns, items) => ({
  t: { columns: { id: "string" } },
  items: { parent: "t", each: "items", columns, ...items },
});
const order = (item, count, id = "a") => `{"id":"${id}","items":[${Array(count).fill(item).join()}]}\n`;
/** With its record number, a row has 100 values. */
const WIDE = withItems(columnsOf(99, { type: "int32", optional: true }));
const ALL_FROM_ONE = withItems(columnsOf(99, { type: "int32", from: "." }));
const MANY_BAD = withItems(columnsOf(499, "int32"));
const KEEP = { columns: { id: "string" }, unknown_fields: "keep" };

test.for([
  { what: "columns", keys: { tables: WIDE }, name: "in.ndjson", text: (count) => order("{}", count), most: 9999 },
  {
    what: "repairs",
    keys: { tables: ALL_FROM_ONE },
    name: "in.ndjson",
    text: (count) => order('" 1"', count),
    most: 917,
  },
  {
    what: "errors",
    keys: { tables: MANY_BAD, max_bad: 1 },
    name: "in.ndjson",
    text: (count) => order("{}", count),
    most: 40,
  },
  {
    what: "escapes in _extra",
    keys: KEEP,
    name: "in.csv",
    text: (count) => `id,note\na,${"\x01".repeat(count)}\n`,
    most: 199_999,
  },
])("values_per_record counts $what", async ({ keys, name, text, most }) => {
  const convert = (count) => convertFiles(makeContract({ ...keys, limits }), { [name]: text(count) });
  expect((await convert(most)).status).toBe("accepted");
  expect((await convert(most + 1)).error).toMatchObject({ code: "limit_exceeded", option: "limits.values_per_record" });
});

test("a record of too many values for a segment loads in its place", async () => {
  const text = order("{}", 1).repeat(5000) + order('{"c7":1}', 10_100, "b") + order('{"c7":2}', 1).repeat(20_000);
  const bounds = { scanBytes: 20_000, segmentBytes: 100_000 };
  const result = await convertFiles(makeContract({ tables: WIDE }), { "in.ndjson": text }, { bounds });
  const sql = "SELECT c7, count(*)::int AS n, min(source_record_number)::int AS first FROM items GROUP BY 1 ORDER BY 3";
  expect(await select(result, sql)).toEqual([
    [null, 5000, 1],
    [1, 10_100, 5001],
    [2, 20_000, 5002],
  ]);
});

test("a huge cell of escapes loads exactly, and so do its neighbours", async () => {
  const contract = makeContract({ columns: { text: "string" } });
  const result = await convertFiles(contract, { "in.csv": `text\na\n"${'я""'.padEnd(40, "x").repeat(100_000)}"\nb\n` });
  const sql = `SELECT replace(text, repeat(rpad('я"', 39, 'x'), 100000), 'huge') AS text FROM t`;
  expect(await select(result, sql)).toEqual([["a"], ["huge"], ["b"]]);
});

test("replaceEach and splitEach do as replace and split do", () =>
  forAll(30, { part: fc.string({ unit: oneOf("a", "b", "я") }), count: oneOf(1, 3000) }, ({ part, count }) => {
    const [text, mark] = [part.repeat(count), (match, at) => `${match.length}@${at}`];
    expect(replaceEach(text, /ab?/g, mark)).toBe(text.replace(/ab?/g, mark));
    expect([...splitEach(text, /ab?/g)].join()).toBe(text.split(/ab?/).join());
  }));
