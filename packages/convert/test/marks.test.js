import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { peekRejectsOwner } from "#convert/sampling";
import { convertFiles, makeContract, makeRequest, readRows, select, tinyBounds } from "./conversions.js";
import { convertFix, exportRejects, fixedCsv, LOAD, loadedRows, mark } from "./fixes.js";

const columns = { id: "string", qty: "int32" };
const contract = makeContract({ columns, max_bad: 9 });
const peek = (content, { name = "a.csv", under = contract, chunkBytes } = {}) =>
  peekRejectsOwner(makeRequest(under, { [name]: content }, { chunkBytes }).files[0], under);
const records = [1, "bad", 3, "worse"].map((qty, index) => JSON.stringify({ id: "aébc"[index], qty }));
const csv = "id,qty\na,1\né,bad\n\nb,3\nc,worse\n";

test.for([
  ["CSV", {}, "in.csv", csv],
  ["CSV with spaces and no quotes", { csv: { delimiter: " ", quote: "" } }, "in.csv", csv.replaceAll(",", " ")],
  ["CSV with only a footer", { csv: { header: "none", footer: "END" } }, "in.csv", `${csv.slice(7)}END\n`],
  ["UTF-16", { encoding: "utf-16le" }, "in.csv", csv, "utf16le"],
  ["windows-1252", { encoding: "windows-1252" }, "in.csv", csv, "latin1"],
  ["NDJSON", { unknown_fields: "refuse" }, "in.ndjson", records.join("\n")],
  ["JSON", { json: { records: "rows" } }, "in.json", `{"rows":[${records.join()}]}`],
])("records keep their marks through two rounds of fixes: %s", async ([, keys, name, text, encoding]) => {
  const under = makeContract({ columns, table: { key: ["id"] }, max_bad: 2, min_records: 2, ...keys });
  const edit = (bytes, from, to) => Buffer.from(bytes.toString(encoding).replace(from, to), encoding);
  const original = await convertFiles(under, { [name]: Buffer.from(text, encoding) });
  const rejects = await exportRejects(under, original);
  for (const chunkBytes of [1, 7, Infinity])
    expect(await peek(rejects, { name, under, chunkBytes })).toEqual({ load: LOAD, table: null });

  const against = [loadedRows(original)];
  const first = await convertFix(under, { [name]: edit(rejects, "bad", "2") }, against, { bounds: tinyBounds(16) });
  expect(first).toMatchObject({ isRejectsFile: true, fix: { originals: [2, 0], displaced: [] } });
  expect(await readRows(first)).toEqual([["é", "2"]]);

  const again = edit(await exportRejects(under, first), "worse", "4");
  const second = await convertFix(under, { [name]: again }, [...against, loadedRows(first)]);
  expect(second.fix.originals).toEqual([4]);
  expect(await readRows(second)).toEqual([["c", "4"]]);
});

test("marks survive a spreadsheet that sorts rows, moves columns, quotes cells and changes the delimiter", async () => {
  const [header, ...rows] = parse(await exportRejects(contract, await convertFiles(contract, { "in.csv": csv })));
  const edited = [header, ["", "new", "9"], ...rows.toReversed().map(([why, id]) => [why, id, "5"])];
  const saved = `\uFEFF${edited
    .map((row) =>
      row
        .toReversed()
        .map((cell) => `"${cell}"`)
        .join(";"),
    )
    .join("\r\n")}\r\n;;\r\n`;
  expect(await peek(saved)).toEqual({ load: LOAD, table: null });
  const fixed = await convertFix(contract, { "fixed.csv": saved }, []);
  expect(fixed.fix.originals).toEqual([0, 4, 2]);
  expect(await select(fixed, "SELECT source_record_number::INT, id FROM t")).toEqual([
    [1, "new"],
    [2, "c"],
    [3, "é"],
  ]);
});

test("a mark fits in a spreadsheet's cell, however many reasons there are", async () => {
  const names = Array.from({ length: 900 }, (_, index) => `a_column_with_a_rather_long_name_${index}`);
  const wide = makeContract({ columns: Object.fromEntries(names.map((name) => [name, "int32"])), max_bad: 1 });
  const original = await convertFiles(wide, { "in.csv": `${names.join()}\n${names.map(() => "x").join()}\n` });
  const [, [reasons]] = parse(await exportRejects(wide, original));
  expect(reasons.slice(0, 32_767)).toContain(mark(1));
});

test("a line that is no JSON object gets a mark too, and stays bad until it is rewritten", async () => {
  const original = await convertFiles(contract, { "in.ndjson": 'oops\n{"id":"a","qty":\n[1]\n' });
  const unfixed = await convertFix(contract, { "in.ndjson": await exportRejects(contract, original) }, []);
  expect(unfixed.fix.originals).toEqual([0, 0, 0]);
  const text = String(await exportRejects(contract, unfixed))
    .replace('"_rejected_record":"oops"', '"id":"z","qty":1')
    .replace('"qty":\n', '"qty":2}\n');
  expect((await convertFix(contract, { "in.ndjson": text }, [])).fix.originals).toEqual([1, 2, 0]);
});

test("a mark is found under any key of an object, and only under _rejected_because", async () => {
  const text = JSON.stringify([
    { id: mark(8), qty: "x", _rejected_because: mark(3) },
    { id: mark(9), qty: "x" },
  ]);
  const again = String(await exportRejects(contract, await convertFix(contract, { "in.json": text }, [])));
  const fixed = await convertFix(contract, { "in.json": again.replaceAll('"x"', "1") }, []);
  expect(fixed.fix.originals).toEqual([3, 0]);
});

test("an added row that is bad is exported with the load and no number", async () => {
  const fix = await convertFix(
    contract,
    {
      "in.csv": fixedCsv("id,qty", [
        [5, "a", 1],
        [0, "b", "x"],
      ]),
    },
    [],
  );
  const rejects = await exportRejects(contract, fix);
  expect(parse(rejects)[1]).toEqual([`Line 3. qty: Not a number. [load ${LOAD}]`, "b", "x"]);
  expect(await peek(rejects)).toEqual({ load: LOAD, table: null });
});

test("a record that is filtered settles its original", async () => {
  const dropping = makeContract({ columns: { id: { type: "string", drop: ["test"] } } });
  const { fix, counts } = await convertFix(dropping, { "in.csv": fixedCsv("id", [[5, "test"]]) }, []);
  expect([fix.originals, counts.filtered]).toEqual([[5], 1]);
});

test("only a fix is exempt from min_records and from the rule for snapshots, and not from max_bad", async () => {
  const snapshot = makeContract({ columns, delivery: "snapshot", order_by: "arrival", min_records: 5 });
  const files = { "in.csv": fixedCsv("id,qty", [[5, "a", 1]]) };
  expect(await convertFiles(snapshot, files)).toMatchObject({
    error: { code: "too_few_records" },
    isRejectsFile: true,
  });
  expect(await readRows(await convertFix(snapshot, files, []))).toEqual([["a", "1"]]);
  const stillBad = await convertFix(snapshot, { "in.csv": fixedCsv("id,qty", [[5, "a", "x"]]) }, []);
  expect(stillBad.error.code).toBe("too_many_bad_records");
});

test.for([
  ["in.csv", "_rejected_because,other\nx,1\n"],
  ["in.json", '[{"_rejected_because":"x","id":"a","qty":1},'],
])("a refused file is still known to hold rejects: %s", async ([name, text]) => {
  expect(await convertFiles(contract, { [name]: text })).toMatchObject({ status: "refused", isRejectsFile: true });
});

test.for([
  [mark(2).replace("9f86", "0000"), "another load"],
  [mark(2, "lines"), "another table"],
  [mark(1), "record 1, and so is line 2. Keep one of the two."],
  [mark(2).slice(0, 40), "damaged mark"],
])("refuses a second mark of %s", async ([second, message]) => {
  const text = `_rejected_because,id,qty\n${mark(1)},a,1\n${second},b,x\n`;
  expect(await convertFix(contract, { "in.csv": text }, [])).toMatchObject({
    error: { code: "bad_rejects", line: 3, message: expect.stringContaining(message) },
    sizes: [text.length],
  });
});

test("peeking reads past the head only if that names the field", async () => {
  let chunks = 0;
  function* endless() {
    for (; ; chunks++) yield Buffer.from("a,1\n".repeat(4096));
  }
  expect(await peek(endless)).toBeNull();
  expect(chunks).toBeLessThan(5);
  const added = Array.from({ length: 30_000 }, () => [0, "a", 1]);
  const late = gzipSync(fixedCsv("id,qty", [...added, [7, "b", 1]], "lines"));
  expect(await peek(late, { name: "a.csv.gz" })).toEqual({ load: LOAD, table: "lines" });
});

test.for([
  ["an empty file", ""],
  ["the field with no mark", "_rejected_because,id,qty\nLine 2. Bad.,a,1\n"],
  ["a mark with no field", `id,qty\n${mark(1)},1\n`],
  ["a longer name", `was_rejected_because,qty\n${mark(1)},1\n`],
  ["JSON inside a cell", `id,qty\n"{""_rejected_because"":""${mark(1)}""}",1\n`],
  ["bytes that are no text", Buffer.from([0xff, 0xfe, 0xc0, 0])],
  ["broken compression", fixedCsv("id", [[1, "a"]]), "a.csv.gz"],
])("peeking finds no owner in %s", async ([, content, name]) => {
  expect(await peek(content, { name })).toBeNull();
});
