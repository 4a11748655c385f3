import { expect, test, vi } from "vitest";
import { convert } from "#convert";
import { Recorder } from "../src/records/recorder.ts";
import { convertFiles, makeContract, makeRequest, readProblems, readRows } from "./conversions.js";
import { convertFix, mark } from "./fixes.js";
import { convertAndRead, recordResults } from "./properties.js";

const MERGE = { delivery: "merge", order_by: "seq", delete_when: { op: ["D"] }, max_bad: 99 };
const flat = makeContract({
  ...MERGE,
  table: { key: ["id"] },
  columns: { id: "int32", seq: "int32", age: "int32", note: { type: "string", drop: ["", "TEST"] }, op: "string" },
});
const nested = makeContract({
  ...MERGE,
  tables: {
    t: { key: ["id"], columns: { id: "int32", seq: "int32", op: "string", city: { type: "string", from: "to.city" } } },
    items: {
      parent: "t",
      each: "items",
      inherit: ["city"],
      key: ["sku"],
      columns: { sku: { type: "string", optional: true }, count: "int32" },
    },
  },
});
const BOTH_PATHS = [8192, 0];

const ndjson = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const order = (...skus) => ({
  id: 1,
  seq: 1,
  op: "U",
  to: { city: "Oslo" },
  items: skus.map((sku) => ({ sku, count: 1 })),
});

test.for(BOTH_PATHS)(
  "only a delete may lack values, and never its key or its order (batches of %i)",
  async (batchRows) => {
    const cases = [
      ["1,1,30,a,U", ["1", "1", "30", "a", "U"]],
      ["1,1,,,D", ["1", "1", null, null, "D"]],
      ["1,2,,a,U", "missing_value"],
      ["1,2,,, D", ["1", "2", null, null, "D"]],
      ["1,2,,a,", "missing_value"],
      [",3,,,D", "missing_value"],
      ["1,,,,D", "missing_value"],
      ["1,3,old,,D", "bad_value"],
      ["1,3,,TEST,D", "drop"],
      ["1,3,30,,U", "drop"],
    ];
    const files = { "in.csv": `id,seq,age,note,op\n${cases.map(([row]) => row).join("\n")}\n` };
    const outcome = await convertAndRead(flat, files, { bounds: { batchRows } });
    expect(recordResults(outcome)).toEqual(cases.map(([, expected]) => expected));
    // A bad delete is not also blamed for what it may lack, nor told to make its key optional.
    expect(outcome.audited.filter(({ record }) => record === 6).map(({ message }) => message)).toEqual([
      expect.stringContaining("A merge needs the key"),
    ]);
  },
);

test("repeated keys and bare deletes take one read, all of it in the kernel", async () => {
  const request = makeRequest(flat, { "in.csv": `id,seq,age,note,op\n${"1,1,30,a,U\n1,2,,,D\n".repeat(50)}` });
  const [open, oneByOne] = [vi.spyOn(request.files[0], "open"), vi.spyOn(Recorder.prototype, "end")];
  const { counts } = await convert(request);
  expect([counts.loaded, open.mock.calls.length, oneByOne.mock.calls.length]).toEqual([100, 1, 0]);
  oneByOne.mockRestore();
});

test("a delete above the header is data, and not a title", async () => {
  const { error } = await convertFiles(flat, { "in.csv": "1,2,,,D\nid,seq,age,note,op\n" });
  expect(error.code).toBe("bad_header");
});

test.for(BOTH_PATHS)(
  "a delete may lack objects, arrays and the fields of elements (batches of %i)",
  async (batchRows) => {
    const text = ndjson(
      { id: 1, seq: 1, op: "D" },
      { id: 1, seq: 2, to: null, items: [{ sku: "a" }], op: "D" },
      { id: 1, seq: 3, op: "U", to: { city: "Oslo" } },
      { id: 1, seq: 4, op: "D", items: "none" },
      { id: 1, seq: 5, op: "D", items: [...Array.from({ length: 150 }, () => ({})), { count: "x" }] },
    );
    const outcome = await convertAndRead(nested, { "in.ndjson": text }, { bounds: { batchRows } });
    expect(recordResults(outcome)).toEqual([
      ["1", "1", "D", null],
      ["1", "2", "D", null],
      "missing_value",
      "wrong_type",
      "bad_value",
    ]);
    expect(outcome.rows.items).toEqual([["2", null, "a", null]]);
  },
);

test.for(BOTH_PATHS)("a nested key is unique within its record alone (batches of %i)", async (batchRows) => {
  const text = ndjson(order("a", "b"), order("a", "c", "a"), order("a", null, null));
  const result = await convertFiles(nested, { "in.ndjson": text }, { bounds: { batchRows } });
  expect(await readProblems(result)).toMatchObject([
    { line: 2, code: "duplicate_key", message: "Another row of this record has the same key: sku." },
  ]);
  expect((await readRows(result, "items")).map(([, sku]) => sku)).toEqual(["a", "b", "a", null, null]);
});

test("fixed rejects may repeat a key too, but not within a record", async () => {
  const records = [order("a"), order("b", "b"), order("a"), { id: 1, seq: 9, op: "D" }];
  const marked = records.map((record, index) => ({ _rejected_because: mark(index + 5), ...record }));
  const fixed = await convertFix(nested, { "fixed.ndjson": ndjson(...marked) }, undefined);
  expect(await readProblems(fixed)).toMatchObject([{ line: 2, code: "duplicate_key" }]);
  expect([fixed.counts.loaded, fixed.fix.displaced]).toEqual([3, []]);
});
