import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { convert } from "#convert";
import { makeContract, convertFiles, makeRequest, readRows, tinyBounds } from "./conversions.js";
import { exportRejects, LOAD } from "./fixes.js";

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
