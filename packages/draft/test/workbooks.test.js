import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatted, makeWorkbook, rawCell } from "../../../test/support/workbook.js";
import { draft, draftAndLoad } from "./support.js";

const saved = (name) => readFileSync(new URL(`../../convert/test/workbooks/${name}`, import.meta.url));
const error = (text) => rawCell('t="e"', `<v>${text}</v>`);
const table = (...ids) => [["id", "qty"], ...ids.map((id, at) => [id, at + 2])];

test("a workbook is drafted from its largest sheet, which its header is enough to find", async () => {
  const { contract, warnings, tables } = await draftAndLoad({ "march.xlsx": saved("libreoffice.xlsx") });
  expect(contract).toMatchObject({ formats: ["xlsx"], xlsx: { sheet: null }, csv: { delimiter: null } });
  expect(warnings[0]).toContain('Not loaded: "Read me"');
  expect(contract.tables[0].columns.map(({ type }) => type).join(" ")).toBe(
    "string string date string string string boolean decimal decimal",
  );
  expect(tables.t[0]).toMatchObject({ zip: "00501", sold_on: "2026-03-02", price: "0.10", triple: "0.30" });
});

test("the sheet is named if another has the same header, or if the user names it", async () => {
  const files = { "a.xlsx": makeWorkbook({ North: table("a"), 2026: table("b", "c") }) };
  expect((await draftAndLoad(files)).contract.xlsx.sheet).toBe("2026");
  expect((await draftAndLoad(files, { sheet: "north" })).tables.t).toEqual([{ id: "a", qty: "2" }]);
  await expect(draft(files, { sheet: "West" })).rejects.toThrow('no sheet named "West"');
});

test("errors, notes beside the table and a total are drafted so that every record loads", async () => {
  const fee = (value) => formatted(value, "#,##0.00");
  const rows = [
    ["name", "fee", "rate"],
    ["Ann", fee(1.5), 4, null, "late"],
    [error("#N/A"), fee(2), error("#DIV/0!")],
    ["Cy", fee(4), 9],
    ["Total", fee(7.5)],
  ];
  const { contract, tables } = await draftAndLoad({ "a.xlsx": makeWorkbook({ S: rows }) });
  expect(contract.csv.footer.join()).toContain("(?<fee>");
  expect(tables.t.map(({ name, fee, rate }) => [name, fee, rate])).toEqual([
    ["Ann", "1.50", "4"],
    [null, "2.00", null],
    ["Cy", "4.00", "9"],
  ]);
});

test.each([
  [{ "a.xlsx": saved("openpyxl.xlsx") }, "has not been calculated"],
  [{ "a.xlsx": saved("libreoffice.xls") }, "old .xls"],
  [{ "a.xls": saved("libreoffice.xls") }, "as .xlsx"],
  [{ "a.xlsx": saved("libreoffice.xlsx"), "a.csv": "id\n1\n" }, "Draft them separately"],
])("what cannot be drafted is named (%#)", (files, words) => expect(draft(files)).rejects.toThrow(words));
