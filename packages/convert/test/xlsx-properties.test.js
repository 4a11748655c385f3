import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatted, makeWorkbook, rawCell, workbookParts } from "../../../test/support/workbook.js";
import { makeZip } from "../../../test/support/zip.js";
import { convertFiles, countsAddUp, makeContract, readRows } from "./conversions.js";
import { convertFix, exportRejects } from "./fixes.js";
import { anyBounds, convertAndRead, forAll, listOf, mutations, oneOf, textFrom } from "./properties.js";

const DAY_MS = 86_400_000;
const UNIX_EPOCH_DAY = 25_569;
const SECRET = "s3cr3t";

/** For each column: its options, and pairs of a cell and the text that a CSV file has for it. */
const text = textFrom(["a", "Zoë", " ", ",", ";", '"', "\n", "\r", "\\", "n", "=", "'", "<&", "_x0041_", "7"], 5);
const COLUMNS = {
  note: [{ type: "string" }, text.map((value) => [value, value])],
  zip: [{ type: "string" }, fc.nat(99_999).map((zip) => [formatted(zip, "00000"), String(zip).padStart(5, "0")])],
  qty: [{ type: "int64" }, fc.integer().map((qty) => [qty, String(qty)])],
  price: [
    { type: "decimal", scale: 3, thousands: "." },
    fc.integer().map((mills) => [mills * 0.001, (mills / 1000).toFixed(3).replace(".", ",")]),
  ],
  paid: [{ type: "boolean", true_values: ["J"], false_values: ["N"] }, oneOf([true, "J"], [false, "N"])],
  day: [
    { type: "date", format: "dd/MM/yyyy" },
    fc.nat(40_000).map((days) => {
      const written = new Date(days * DAY_MS).toISOString().slice(0, 10).split("-").reverse().join("/");
      return [formatted(days + UNIX_EPOCH_DAY, 14), written];
    }),
  ],
  at: [
    { type: "timestamp", timezone: "Asia/Tokyo" },
    fc.integer({ min: 0, max: 40_000 * DAY_MS }).map((ms) => {
      return [formatted(ms / DAY_MS + UNIX_EPOCH_DAY, 22), new Date(ms).toISOString().slice(0, -1)];
    }),
  ],
};
const NAMES = Object.keys(COLUMNS);
const columns = Object.fromEntries(
  Object.entries(COLUMNS).map(([name, [type]]) => [name, Object.assign({ optional: true }, type)]),
);
const cellOf = ([, pairs]) =>
  fc.oneof({ arbitrary: pairs, weight: 12 }, oneOf([null, ""], [null, ""], [null, ""], ["x", "x"]));
const rowsOf = (row) => listOf(fc.oneof({ arbitrary: row, weight: 6 }, fc.constant(NAMES.map(() => [null, ""]))), 8);
const anyRow = fc.tuple(...Object.values(COLUMNS).map(cellOf));
const quote = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

test("a workbook and the same table as CSV give the same rows", async () => {
  const contract = makeContract({ format: ["csv", "xlsx"], columns, max_bad: "100%" });
  await forAll(4, { rows: rowsOf(anyRow), bounds: anyBounds }, async ({ rows, bounds }) => {
    const table = [
      NAMES.map((name) => [name, name]),
      ...rows,
      NAMES.map((name) => (name === "qty" ? [1, "1"] : [null, ""])),
    ];
    const workbook = makeWorkbook({ S: table.map((row) => row.map(([cell]) => cell)) });
    const csv = table.map((row) => `${row.map(([, written]) => quote(written))}\n`).join("");
    const outcome = ({ rows, counts, audited }) => [rows, counts, audited.map(({ record, code }) => [record, code])];
    expect(outcome(await convertAndRead(contract, { "in.xlsx": workbook }, { bounds }))).toEqual(
      outcome(await convertAndRead(contract, { "in.csv": csv })),
    );
  });
});

test("rejects load back with the meaning that their cells had, in any of the contract's dialects", async () => {
  const dialects = oneOf({}, { delimiter: "|", trailing_delimiter: true }, { escapes: "backslash" }, { quote: "'" });
  const soundRow = fc.tuple(...Object.values(COLUMNS).map(([, pairs]) => pairs));
  const arbitraries = { rows: fc.array(soundRow, { minLength: 1, maxLength: 6 }), csv: dialects };
  await forAll(3, arbitraries, async ({ rows, csv }) => {
    const contract = makeContract({ format: "xlsx", columns: { ...columns, last: "int32" }, csv, max_bad: "100%" });
    const convertWith = (last) => {
      const sheet = [[...NAMES, "last"], ...rows.map((row) => [...row.map(([cell]) => cell), last])];
      return convertFiles(contract, { "in.xlsx": makeWorkbook({ S: sheet }) });
    };
    const rejects = String(await exportRejects(contract, await convertWith(rawCell('t="e"', "<v>#REF!</v>"))));
    const fixed = await convertFix(contract, { "fixed.csv": rejects.replaceAll("#REF!", "5") });
    expect(await readRows(fixed)).toEqual(await readRows(await convertWith(5)));
  });
});

test("spaces around a reject's text are trimmed or kept as they would have been, under another delimiter", async () => {
  const texts = { a: "string", b: "string", c: { type: "string", trim: false }, n: "int32" };
  const contract = makeContract({ format: "xlsx", columns: texts, csv: { delimiter: ";" }, max_bad: 1 });
  const sheet = [Object.keys(texts), [" x;y ", " x,y ", " x;y ", "ten"]];
  const rejects = await exportRejects(
    contract,
    await convertFiles(contract, { "in.xlsx": makeWorkbook({ S: sheet }) }),
  );
  const fixed = await convertFix(contract, { "fixed.csv": String(rejects).replace(";ten", ";10") });
  expect(await readRows(fixed)).toEqual([["x;y", " x,y ", " x;y ", "10"]]);
});

test("rejects keep the characters that the contract's encoding lacks", async () => {
  const keys = { format: "xlsx", encoding: "windows-1252", max_bad: 1 };
  const contract = makeContract({ ...keys, columns: { id: "string", n: "int32" } });
  const original = await convertFiles(contract, {
    "in.xlsx": makeWorkbook({
      S: [
        ["id", "n"],
        ["Ł", "ten"],
      ],
    }),
  });
  const fixed = String(await exportRejects(contract, original)).replace(",ten", ",10");
  expect(await readRows(await convertFix(contract, { "fixed.csv": fixed }))).toEqual([["Ł", "10"]]);
});

test("a reject that nobody has fixed is still bad, even in a string column", async () => {
  const contract = makeContract({ format: "xlsx", columns: { v: "string" }, max_bad: "100%" });
  const cells = [rawCell('t="e"', "<v>#N/A</v>"), rawCell("", "<f>1+1</f>"), 1e17, formatted(60, 14)];
  const original = await convertFiles(contract, { "in.xlsx": makeWorkbook({ S: [["v"], ...cells.map((c) => [c])] }) });
  const again = await convertFix(contract, { "in.xlsx": await exportRejects(contract, original) });
  expect(again.counts).toMatchObject({ loaded: 0, quarantined: 4 });
});

const DAMAGE = [
  ...'<>/"&;= 09-.eE\0é'.split(""),
  "</c>",
  "</row>",
  "<row>",
  "<c>",
  "<v>",
  "<f/>",
  ' t="d"',
  ' t="s"',
  "9".repeat(30),
  SECRET,
  SECRET,
];
const PARTS = workbookParts({
  Notes: [["Prices exclude tax."]],
  S: [
    NAMES,
    ...Array(3).fill(["a, b", formatted(501, "00000"), 7, 0.1, true, formatted(46_085, 14), formatted(46_085.5, 22)]),
  ],
});
const damagedPart = fc
  .tuple(oneOf(...Object.keys(PARTS), ...Array(6).fill("xl/worksheets/sheet1.xml")), mutations(DAMAGE))
  .map(([name, mutate]) => makeZip({ ...PARTS, [name]: mutate(Buffer.from(PARTS[name])) }));
/** Most edits to XML only break it, so these replace a value or an attribute, and leave it well formed. */
const changedValue = fc
  .tuple(
    fc.noBias(fc.nat(999)),
    oneOf("", "-1", "0.5", "1e400", "99", "A1", "ZZZZ9", "d", "e", "b", "str", "9".repeat(30), SECRET),
  )
  .map(([pick, value]) => {
    const xml = PARTS["xl/worksheets/sheet1.xml"];
    const places = [...xml.matchAll(/(?<==")[^"]*|(?<=<v>)[^<]*/g)];
    const { 0: old, index } = places[pick % places.length];
    return makeZip({
      ...PARTS,
      "xl/worksheets/sheet1.xml": xml.slice(0, index) + value + xml.slice(index + old.length),
    });
  });
const damagedZip = mutations(["\0", "\x7f", "PK"]).map((mutate) => mutate(makeZip(PARTS)));

test("a damaged workbook is refused or its counts add up, and no message holds a value", async () => {
  const contract = makeContract({ format: "xlsx", columns, max_bad: "100%" });
  await forAll(20, { bytes: fc.oneof(damagedPart, changedValue, damagedZip) }, async ({ bytes }) => {
    const { status, counts, tables, error, problemKinds } = await convertFiles(contract, { "in.xlsx": bytes });
    if (status === "accepted") expect([countsAddUp(counts), tables.t.rows]).toEqual([true, counts.loaded]);
    expect(JSON.stringify([error, problemKinds])).not.toContain(SECRET);
  });
});
