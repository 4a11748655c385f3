// The kernel's side of the CSV options: it must agree with the general path, and take the ordinary rows itself.
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Recorder } from "../src/records/recorder.ts";
import { convertFiles, makeContract } from "./conversions.js";
import { convertAndRead, forAll, listOf, oneOf, textFrom } from "./properties.js";

const text = { type: "string", optional: true };

/** Returns what `work` returns, and how many records the kernel loaded meanwhile. */
async function withKernelCount(work) {
  const batches = vi.spyOn(Recorder.prototype, "loadBatch");
  try {
    return [await work(), batches.mock.calls.reduce((sum, [records]) => sum + records, 0)];
  } finally {
    batches.mockRestore();
  }
}

test("rows of quotes, backslashes and line ends are read alike with the kernel and without", async () => {
  const dialects = fc.record(
    {
      delimiter: oneOf(",", "\t", "|", "||", " "),
      quote: oneOf('"', ""),
      escapes: oneOf("backslash"),
      multiline: oneOf(false),
      long_rows: oneOf("cut"),
      quoted_empty: oneOf("text"),
    },
    { requiredKeys: ["delimiter"], noNullPrototype: true },
  );
  const pieces = [
    "x",
    "x",
    "é",
    " ",
    "\t",
    "one",
    'x"',
    '"',
    '""',
    "\\",
    "\\N",
    "\\n",
    "\\t",
    "\\Z",
    "\\0",
    "\\\n",
    "\r\\\n",
  ];
  const cell = fc.oneof(
    {
      weight: 4,
      arbitrary: oneOf("x", "x", "", '""', '"x"', "\\N", '9"x', '5" x', '12"', '"x\n\x01x\x01"', "x\\\x01x"),
    },
    textFrom(pieces, 3),
    textFrom([...pieces, "\x01", "\n"], 3).map((inside) => `"${inside}"`),
  );
  const row = fc.tuple(
    fc.tuple(cell, cell, cell),
    oneOf([], [], [], ["x"], ["", '"x"']),
    oneOf("\n", "\n", "\r\n", "\r"),
  );
  const arbitraries = { csv: fc.noBias(dialects), rows: fc.noBias(listOf(row, 8)), scanBytes: oneOf(1, 7, 4096) };
  const [, kernelRecords] = await withKernelCount(() =>
    forAll(60, arbitraries, async ({ csv, rows, scanBytes }) => {
      fc.pre(!(csv.quote === "" && csv.quoted_empty));
      const contract = makeContract({
        csv,
        max_bad: "100%",
        columns: { one: text, two: text, three: { ...text, nulls: [] } },
      });
      const body = rows.map(([cells, surplus, end]) => [...cells, ...surplus].join("\x01") + end).join("");
      const files = { "in.csv": `one\x01two\x01three\n${body}`.replaceAll("\x01", csv.delimiter) };
      const read = (bounds) => convertAndRead(contract, files, { bounds });
      expect(await read({ scanBytes })).toEqual(await read({ batchRows: 0 }));
    }),
  );
  expect(kernelRecords).toBeGreaterThan(30);
});

test.for([
  [{ header_line: 2, skip_after_header: 1 }, "Title\nid,note,qty\n-,-,kg\n", "a,b,1\n", ""],
  [{ footer: ["SUM (?<qty>.*)", "END"] }, "id,note,qty\n", "a,b,2\n", "SUM 40\nEND\n"],
  [{ multiline: false }, "id,note,qty\n", 'a,"b, ""c""",1\n', ""],
  [{ escapes: "backslash" }, "id\tnote\tqty\n", "a\\tb\\\nc\\\\\t\\N\t1\n", ""],
  [{ quoted_empty: "text" }, "id,note,qty\n", '"",,1\n', ""],
  [{ long_rows: "cut" }, "id,note,qty\n", 'a,b,1,"c,d",e\n', ""],
  [{}, "id,note,qty\n", '5" pipe,12",1\n', ""],
  [{}, "id|note|qty\n", 'a|"b\nc"|1\n', ""],
])("the kernel takes the rows under %j: %j", async ([csv, top, row, bottom]) => {
  const contract = makeContract({ csv, columns: { id: "string", note: text, qty: "int32" } });
  const files = { "in.csv": top + row.repeat(20) + bottom };
  const [outcome, kernelRecords] = await withKernelCount(() => convertAndRead(contract, files));
  expect(kernelRecords).toBe(20);
  expect(outcome).toEqual(await convertAndRead(contract, files, { bounds: { batchRows: 0 } }));
});

test.for(["int32", "double", { type: "decimal", precision: 30, scale: 1 }])(
  "a control total of %j is the same however records are shared between paths and row groups",
  async (type) => {
    const qty = { ...(type.type ? type : { type }), optional: true, min: -5 };
    const columns = { id: { type: "string", drop: ["void"] }, qty };
    const contract = makeContract({ columns, max_bad: 99, csv: { footer: "SUM (?<qty>.*)" } });
    const rows = "a,7\nb,\nvoid,100\nc,-2\n,1000\nd,-9\ne,3\n".repeat(9);
    for (const bounds of [{}, { batchRows: 2, rowGroupBytes: 200 }, { batchRows: 0 }]) {
      const withTotal = (total) => convertFiles(contract, { "in.csv": `id,qty\n${rows}SUM ${total}\n` }, { bounds });
      expect(await withTotal(9 * 1099)).toMatchObject({ status: "accepted", unjudgedTotals: [] });
      expect((await withTotal(9 * 1099 + 1)).error).toMatchObject({ code: "bad_footer", field: "qty" });
    }
  },
);

test.for([
  ["a value is no number", "a,1\nb,x\n"],
  ["a row is malformed", "a,1\nb,2,3\n"],
])("a control total is not judged if %s, and the result says so", async ([, rows]) => {
  const contract = makeContract({
    columns: { id: "string", qty: "int32" },
    max_bad: 1,
    csv: { footer: "SUM (?<qty>.*)" },
  });
  const result = await convertFiles(contract, { "in.csv": `id,qty\n${rows}SUM 99\n` });
  expect(result).toMatchObject({ status: "accepted", unjudgedTotals: ["t.qty"] });
});
