import { expect, test } from "vitest";
import { convert } from "#convert";
import { convertFiles, makeContract, makeRequest, readRows } from "./conversions.js";
import { convertFix, exportRejects } from "./fixes.js";

const shop = { type: "string", from_document: "meta.shop" };
const keys = { columns: { shop, qty: "int32" }, json: { records: "orders", stream: true }, max_bad: "100%" };

/** Converts a file in small chunks, and says how many bytes each read of it took, and whether all were closed. */
async function watchReads(contract, text) {
  const reads = [];
  function* chunks() {
    const read = reads[reads.push({ bytes: 0, isClosed: false }) - 1];
    try {
      for (; read.bytes < text.length; read.bytes += 100) yield Buffer.from(text.slice(read.bytes, read.bytes + 100));
    } finally {
      read.isClosed = true;
    }
  }
  const result = await convert(makeRequest(contract, { "in.json": chunks }, { bounds: { scanBytes: 100 } }));
  return { result, reads };
}

test("a file is read again only as far as the last value that follows its records", async () => {
  const before = '{"meta":{"shop":"a"},"orders":[{"qty":1}]}'.repeat(50);
  expect((await watchReads(makeContract(keys), before)).reads).toHaveLength(1);
  const { result, reads } = await watchReads(makeContract(keys), `{"orders":[{"qty":2}],"meta":{"shop":"b"}}${before}`);
  expect((await readRows(result)).slice(0, 2)).toEqual([
    ["b", "2"],
    ["a", "1"],
  ]);
  expect(reads[1]).toEqual({ bytes: 0, isClosed: true });
});

test("the records before a value need not fit in memory", async () => {
  const contract = makeContract({ ...keys, limits: { record_bytes: 2000 } });
  const orders = Array(3000).fill(`{"qty":1,"note":"${"x".repeat(1000)}"}`);
  const { counts } = await convertFiles(contract, { "in.json": `{"orders":[${orders.join()}],"meta":{"shop":"a"}}` });
  expect(counts.loaded).toBe(3000);
});

test("a failure of the second read is thrown unchanged", async () => {
  const failure = new Error("The connection was reset");
  let reads = 0;
  function* chunks() {
    if (++reads > 1) throw failure;
    yield Buffer.from('{"orders":[{"qty":2}],"meta":{"shop":"b"}}');
  }
  await expect(convertFiles(makeContract(keys), { "in.json": chunks })).rejects.toBe(failure);
});

test("an envelope that is too large to repeat is refused, unless it is left out", async () => {
  const files = { "in.json": `{"orders":[{"qty":1}],"meta":{"shop":"a","log":"${"x".repeat(1e6)}"}}` };
  expect((await convertFiles(makeContract(keys), files)).counts.loaded).toBe(1);
  const { error } = await convertFiles(makeContract({ ...keys, unknown_fields: "keep" }), files);
  expect(error).toMatchObject({ code: "limit_exceeded", field: "meta", option: "unknown_fields" });
});

test.for(["ignore", "refuse", "keep"])("fixed rejects have their own document's values, under %s", async (policy) => {
  const contract = makeContract({ ...keys, json: { ...keys.json, non_finite: true }, unknown_fields: policy });
  const other = policy === "refuse" ? "" : ',"n":NaN';
  const text = `{"orders":[{"qty":1},{"qty":"oops"}],"meta":{"shop":"a"}${other}}
    {"meta":{"shop":"b"},"orders":[{"qty":"oops"},7]} {"qty":"oops","meta":{"shop":"c"}}
    {"meta":{"shop":404},"orders":[{"qty":3}]}`;
  const rejects = await exportRejects(contract, await convertFiles(contract, { "in.json": text }));
  const unfixed = await convertFix(contract, { "fixed.json": rejects }, []);
  expect(unfixed.counts).toMatchObject({ loaded: 0, quarantined: 5 });
  const again = (await exportRejects(contract, unfixed)).toString();
  const fixed = again.replaceAll('"oops"', 2).replace('"_rejected_record":"7"', '"qty":7').replace(":404", ':"d"');
  const rows = await readRows(await convertFix(contract, { "fixed.json": fixed }, []));
  expect(rows.map(([shop, qty]) => shop + qty)).toEqual(["a2", "b2", "b7", "c2", "d3"]);
  if (policy === "keep")
    expect(rows.map((row) => row[2])).toEqual(['{"_document":{"n":"NaN"}}', null, null, null, null]);
});

test("fixed rejects are too few to show that a field was renamed", async () => {
  const contract = makeContract({ columns: { qty: "int32", tip: { type: "int32", optional: true } }, max_bad: 1 });
  const files = { "in.ndjson": '{"qty":1,"tip":1}\n{"qty":"oops","tip_type":"none"}' };
  const rejects = await exportRejects(contract, await convertFiles(contract, files));
  const fixed = await convertFix(contract, { "in.ndjson": rejects.toString().replace('"oops"', 2) }, []);
  expect(await readRows(fixed)).toEqual([["2", null]]);
});

test.for([
  [{ columns: keys.columns }, "needs json.records"],
  [{ ...keys, format: "csv" }, "no document"],
  [{ ...keys, json: { records: "meta" } }, "outside the records"],
  [{ ...keys, json: { records: "meta.shop.orders" } }, "outside the records"],
  [
    {
      json: keys.json,
      tables: { t: { columns: { id: "int32" } }, u: { parent: "t", each: "u", columns: { shop, n: "int32" } } },
    },
    "inherit it",
  ],
])("a contract is refused if from_document cannot work: %#", ([contract, words]) => {
  expect(() => makeContract(contract)).toThrow(words);
});
