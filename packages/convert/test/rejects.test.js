import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { convert } from "#convert";
import { makeContract, convertFiles, makeRequest, readRows, tinyBounds } from "./conversions.js";
import { convertFix, exportRejects, LOAD } from "./fixes.js";

const columns = { id: "string", qty: "int32" };

async function writeRejectsFile(contract, files, changes) {
  const request = { ...makeRequest(contract, files, { bounds: tinyBounds(64) }), ...changes };
  return exportRejects(contract, await convert(request));
}

test.for(["zstd", "snappy", "gzip", "none"])(
  "CSV rejects keep their dialect and say why, from an audit in %s",
  async (compression) => {
    const contract = makeContract({ columns, max_bad: 9 });
    const text = 'Stock\nQTY;ID\n1; a\nx;"b;\n""c"""\n\n2\n';
    const rows = parse(await writeRejectsFile(contract, { "in.csv": text }, { compression }), {
      delimiter: ";",
      relax_column_count: true,
    });
    expect(rows).toEqual([
      ["_rejected_because", "QTY", "ID"],
      [`Line 4. qty: Not a number. [load ${LOAD} record 2]`, "x", 'b;\n"c"'],
      [expect.stringMatching(/^Line 7\. The row has 1 field where 2/), "2"],
    ]);
  },
);

test("no cell can run as a formula, and each loads as it came once the row is fixed", async () => {
  const ids = ["=1+1", "@SUM(A1)", "-2+3", "+x", "'=kept", " =padded", "\t=tab", "-5", "'plain"];
  const contract = makeContract({ columns: { "@id": "string", qty: "int32" }, max_bad: 99, unknown_fields: "refuse" });
  const rejects = await writeRejectsFile(contract, {
    "in.csv": `@id,qty\n${ids.map((id) => `"${id}",bad\n`).join("")}`,
  });
  expect(
    parse(rejects)
      .flat()
      .filter((cell) => /^\s*[=+\-@]/.test(cell)),
  ).toEqual(["-5"]);

  const again = await writeRejectsFile(contract, { "again.csv": rejects });
  expect(again).toEqual(rejects);
  const fixed = await convertFiles(contract, { "fixed.csv": again.toString().replaceAll(",bad", ",1") });
  expect(await readRows(fixed)).toEqual(ids.map((id) => [id, "1"]));
  expect(fixed.unknownFields).toEqual([]);
});

test.for([
  ["no header and a footer", { csv: { header: "none", footer: "END" } }, "in.csv", "é,bad\nb,2\nEND\n"],
  [
    "an exact header and a trailing delimiter",
    { csv: { header: "exact", trailing_delimiter: true } },
    "in.csv",
    "id,qty\né,bad,\n",
  ],
  ["no quoting", { csv: { quote: "" } }, "in.csv", "id,qty\né,bad\n"],
  ["backslash escapes", { csv: { escape: "\\" }, unknown_fields: "keep" }, "in.csv", 'id,qty,note\né,bad,"a\\"\\\\"\n'],
  ["a pinned header", { csv: { header_line: 3, skip_after_header: 1 } }, "in.csv", "a,1\n\nid,qty\n-,kg\né,bad\n"],
  ["an exact, pinned header", { csv: { header: "exact", header_line: 2 } }, "in.csv", "Title\nid,qty\né,bad\n"],
  ["a control total", { csv: { footer: ["SUM (?<qty>.*)", "END"] } }, "in.csv", "id,qty\né,bad\nb,2\nSUM 9\nEND\n"],
  ["long rows", { csv: { long_rows: "cut" } }, "in.csv", "id,qty\né,bad,x\n"],
  [
    "like headers",
    { columns: { id: { type: "string", from: "n (column 1)" }, qty: { type: "int32", from: "n (column 2)" } } },
    "in.csv",
    "n,n\né,bad\n",
  ],
  ["windows-1252", { encoding: "windows-1252" }, "in.csv", "id,qty\né,bad\n", "latin1"],
  ["UTF-16", { encoding: "utf-16le" }, "in.tsv", "id\tqty\né\tbad\n", "utf16le"],
  ["NDJSON", { unknown_fields: "refuse" }, "in.ndjson", '{"id":"b","qty":2}\n{"id":"é","qty":"bad"}\n'],
  ["wrapped JSON", { json: { records: "rows" } }, "in.json", '{"rows":[{"id":"b","qty":2},{\n"id":"é","qty":"bad"}]}'],
])("the contract that refused them loads fixed rejects: %s", async ([, keys, name, text, encoding]) => {
  const contract = makeContract({ columns, max_bad: 1, ...keys });
  const rejects = await writeRejectsFile(contract, { [name]: Buffer.from(text, encoding) });
  const fixed = await convertFiles(contract, {
    [name]: Buffer.from(rejects.toString(encoding).replace("bad", "7"), encoding),
  });
  expect(await readRows(fixed)).toEqual([
    ["é", "7", ...(keys.unknown_fields === "keep" ? ['{"note":"a\\"\\\\"}'] : [])],
  ]);
});

const optionalText = { type: "string", optional: true };

test.for([
  { csv: { escapes: "backslash" }, row: 'a\\|\\\n\\\\|"\\"\\t"|bad', values: ["a|\n\\", '"\t'] },
  { csv: { escapes: "backslash", quote: "" }, row: '\\=1"|\\N|bad', values: ['=1"', null] },
  { csv: { escapes: "backslash", quote: "", delimiter: " " }, row: "a\\ b \\\\N bad", values: ["a b", "\\N"] },
  { csv: { quoted_empty: "text" }, row: '""||bad', values: ["", null] },
])("exported twice and then fixed, a record has the values that it came with: $csv", async ({ csv, row, values }) => {
  const qty = { type: "string", pattern: "\\d|\\|" };
  const contract = makeContract({ columns: { a: optionalText, b: optionalText, qty }, csv, max_bad: 1 });
  const rejects = await writeRejectsFile(contract, {
    "in.csv": `${["a", "b", "qty"].join(csv.delimiter ?? "|")}\n${row}\n`,
  });
  const again = await convertFix(contract, { "in.csv": rejects }, []);
  expect(await exportRejects(contract, again)).toEqual(rejects);
  const fixed = await convertFix(contract, { "in.csv": rejects.toString().replace(/bad\r/, "7\r") }, []);
  expect(await readRows(fixed)).toEqual([[...values, "7"]]);
  expect(fixed.fix.originals).toEqual([1]);
});

test("a record with a stray quote is exported as it came, and stays bad until the quote is fixed", async () => {
  const contract = makeContract({ columns: { a: "string", b: "string" }, csv: { multiline: false }, max_bad: 9 });
  const rejects = await writeRejectsFile(contract, { "in.csv": 'a,b\n"=x,@y\n"d"e,"f,-g"\n9"Chair, oak"\n' });
  const records = rejects.toString().split("\r\n").slice(1, -1);
  expect(records.map((line) => line.replace(/^.*\]"?,/, ""))).toEqual([`"'=x,'@y`, '"d"e,"f,-g"', '9"Chair, oak"']);
  expect((await convertFix(contract, { "in.csv": rejects }, [])).fix.originals).toEqual([0, 0, 0]);
  const text = rejects.toString().replace(`"'=x`, "'=x").replace('"d"e', "de").replace('9"Chair', '9,"Chair');
  expect(await readRows(await convertFix(contract, { "in.csv": text }, []))).toEqual([
    ["=x", "@y"],
    ["de", "f,-g"],
    ["9", "Chair, oak"],
  ]);
});

test("JSON rejects keep their text, with the reasons as their first key, once", async () => {
  const contract = makeContract({ columns, max_bad: 9 });
  const rejects = await writeRejectsFile(contract, { "in.json": '[{"qty": 1.50}, {}, 7]' });
  expect(rejects.toString()).toContain('"qty": 1.50}');
  expect(JSON.parse(rejects)).toEqual([
    { _rejected_because: expect.stringMatching(/qty: Not a whole number\. id: No value/), qty: 1.5 },
    { _rejected_because: expect.stringContaining("none of the contract's fields") },
    { _rejected_because: expect.stringContaining(`[load ${LOAD} record 3]`), _rejected_record: "7" },
  ]);
  expect(
    (await writeRejectsFile(contract, { "in.json": rejects })).toString().match(/_rejected_because/g),
  ).toHaveLength(3);
});

test("a long line that is not JSON is given back whole, wherever its characters fall", async () => {
  const line = `x${"😀\0".repeat(50_000)}${"😀".repeat(50_000)}`;
  const request = makeRequest(makeContract({ columns, max_bad: 9 }), { "in.ndjson": `{"id":"a","qty":1}\n${line}\n` });
  const rejects = (await exportRejects(request.contract, await convert(request))).toString();
  expect(rejects.endsWith(`"_rejected_record":${JSON.stringify(line)}}\n`)).toBe(true);
});
