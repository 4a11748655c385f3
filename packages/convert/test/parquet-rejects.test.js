import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { convertFiles, makeContract, readProblems, readRows } from "./conversions.js";
import { convertFix, exportRejects, mark } from "./fixes.js";
import { fromDuckdb } from "./parquet-files.js";

const german = { type: "decimal", scale: 3, decimal_mark: ",", thousands: "." };
const tables = {
  t: {
    columns: {
      qty: { type: "int64", min: 0 },
      typed: german,
      written: german,
      cents: { type: "decimal", scale: 2, implied_decimals: 2 },
      day: { type: "date", format: "yyyy-dd-MM" },
      flag: { type: "boolean", true_values: ["Y"], false_values: ["N"] },
      note: { type: "string", optional: true },
      doc: { type: "json", optional: true },
    },
  },
  items: { parent: "t", each: "items", columns: { at: { type: "date", format: "yyyy-dd-MM" } } },
};
const keys = { format: ["csv", "parquet"], max_bad: "100%", unknown_fields: "keep", tables };
const contract = makeContract({ ...keys, csv: { delimiter: "|", quote: "" } });

const fileWith = (qty) =>
  fromDuckdb(`SELECT ${qty} AS qty, 1.250 AS typed, '1.250' AS written, 100.00 AS cents, DATE '2026-03-02' AS day,
    true AS flag, note, doc::JSON AS doc, [{'at': DATE '2026-03-02'}] AS items, 5 AS more, '5' AS other
    FROM (VALUES ('', '{"a":"x,y"}'), (NULL, '"12"'), (' =1+1 ', '12'), ('007', NULL), (e'[é"\\n', '"{"')) AS t(note, doc)`);
const rejectsOf = async (bytes) =>
  String(await exportRejects(contract, await convertFiles(contract, { "in.parquet": bytes })));
const fix = (text) => convertFix(contract, { "in.csv": text });
/** Writes rows as a spreadsheet does, with quotes only where they must be. */
const resave = (rows, delimiter) =>
  rows
    .map(
      (row) =>
        `${row.map((cell) => (/[",;\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter)}\r\n`,
    )
    .join("");

test("rejects are CSV, and once fixed they load as the Parquet would have", async () => {
  const rows = parse(await rejectsOf(await fileWith(-1)));
  expect(rows.slice(0, 2)).toEqual([
    ["_rejected_because", ..."qty typed written cents day flag note doc items more other".split(" ")],
    [
      expect.stringMatching(new RegExp(String.raw`^Line 1\. qty: Below .* ${RegExp.escape(mark(1))}$`)),
      ...'-1|1.250|1.250|100.00|2026-03-02|true||{"a":"x,y"}|[{"at":"2026-03-02"}]|5|5'.split("|"),
    ],
  ]);
  expect(rows[3][7]).toBe("' =1+1 ");
  const expected = await convertFiles(contract, { "in.parquet": await fileWith(1) });
  expect(expected.counts.loaded).toBe(5);
  const fixed = rows.map((row, at) => (at > 0 ? row.with(1, "1") : row));
  for (const text of [
    resave(fixed, ","),
    `\ufeff${resave(
      fixed.map((row) => [...row.slice(1), row[0]]),
      ";",
    )}`,
  ]) {
    const result = await fix(text);
    expect(await readRows(result)).toEqual(await readRows(expected));
    expect(await readRows(result, "items")).toEqual(await readRows(expected, "items"));
    expect(result.fix.originals).toEqual([1, 2, 3, 4, 5]);
  }
});

test("rows that are not fixed come out again as they went in", async () => {
  const first = await rejectsOf(await fileWith(-1));
  const second = String(await exportRejects(contract, await fix(first)));
  expect(second.replaceAll(/Line \d+/g, "")).toBe(first.replaceAll(/Line \d+/g, ""));
});

test("a fix that breaks its row, its JSON or a long number is still bad, and an added row loads", async () => {
  const [header, ...rows] = parse(await rejectsOf(await fileWith(-1)));
  const good = rows.map((row) => row.with(1, "1"));
  const edited = [good[0].with(0, ""), good[0].with(8, '{"a":'), good[1].with(1, "7.02608E+17"), [...good[2], "x"]];
  const result = await fix(resave([header, ...edited], ","));
  expect((await readRows(result)).map((row) => row.slice(0, 5))).toEqual([
    ["1", "1.250", "1250.000", "100.00", "2026-03-02"],
  ]);
  expect((await readProblems(result)).map(({ line, code }) => [line, code])).toEqual([
    [3, "bad_value"],
    [4, "ambiguous_value"],
    [5, "field_count"],
  ]);
});

test("bytes that are not text stay bad until they are replaced", async () => {
  const strings = makeContract({ format: "parquet", encoding: "shift_jis", max_bad: 1, columns: { v: "string" } });
  const original = await convertFiles(strings, {
    "in.parquet": await fromDuckdb(String.raw`SELECT '\xE9t'::BLOB AS v`),
  });
  const rejects = String(await exportRejects(strings, original));
  expect(parse(rejects)[1][1]).toBe(String.raw`\udc00e974`);
  expect((await convertFix(strings, { "in.csv": rejects })).counts.quarantined).toBe(1);
  expect(await readRows(await convertFix(strings, { "in.csv": rejects.replace(/\\udc00e974/, "ét") }))).toEqual([
    ["ét"],
  ]);
});

test("rejects that have lost their notes load, unless a column's notation could misread them", async () => {
  const text = `_rejected_because,v,place\n${mark(1)},1.250,"{""x"":1}"\n`;
  const fixWith = (v) =>
    convertFix(makeContract({ format: "parquet", columns: { v, x: { type: "int32", from: "place.x" } } }), {
      "in.csv": text,
    });
  expect(await readRows(await fixWith({ type: "decimal", scale: 3 }))).toEqual([["1.250", "1"]]);
  expect((await fixWith(german)).error.code).toBe("bad_rejects");
});

test("a note survives any column's name, and the name of a fixed-width file", async () => {
  const columns = {
    "Día: 1,2]": { type: "date", format: "yyyy-dd-MM", at: "1-10" },
    n: { type: "int32", min: 0, at: 11 },
  };
  const own = makeContract({ format: ["fixed", "parquet"], max_bad: "100%", columns });
  const bytes = await fromDuckdb(`SELECT DATE '2026-03-02' AS "Día: 1,2]", -1 AS n`);
  const rejects = String(await exportRejects(own, await convertFiles(own, { "in.parquet": bytes })));
  expect(await readRows(await convertFix(own, { "in.txt": rejects.replace(",-1", ",1") }))).toEqual([
    ["2026-03-02", "1"],
  ]);
});
