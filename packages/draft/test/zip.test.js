import { expect, test } from "vitest";
import { makeZip } from "../../../test/support/zip.js";
import { draft, draftAndLoad } from "./support.js";

test("members with the same columns are parts, and `path` is for the zip's name", async () => {
  const members = { "north.csv": "id,qty\na,1\n", "south.csv": "qty;id\n2;b\n", "README.txt": "Hello" };
  const { text, tables } = await draftAndLoad({ "sales_2026-03-14.zip": makeZip(members) });
  expect(text).toContain("zip: true # not read: README.txt");
  expect(tables.t).toEqual([
    { id: "a", qty: "1", file_date: "2026-03-14" },
    { id: "b", qty: "2", file_date: "2026-03-14" },
  ]);
});

test("members with other columns are a batch", async () => {
  const batch = (number) => ({ [`invoices_${number}.csv`]: "no\nA\n", "lines/lines.csv": "no,qty\nA,1\n" });
  const { contract, tables } = await draftAndLoad({
    "a.zip": makeZip(batch(1)),
    "b.zip": makeZip({ ...batch(2), "notes.ndjson": '{"text":"Late"}\n' }),
  });
  expect(contract.tables.map(({ name, file, optional }) => [name, file, optional])).toEqual([
    ["invoices", "invoices_*.csv", false],
    ["lines", "lines.csv", false],
    ["notes", "notes.ndjson", true],
  ]);
  expect(tables).toMatchObject({ invoices: [{ no: "A" }, { no: "A" }], notes: [{ text: "Late" }] });
});

test("a lone member needs no known suffix", async () => {
  const { tables } = await draftAndLoad({ "a.zip": makeZip({ "export.txt": "id|qty\na|1\n" }) });
  expect(tables.t).toEqual([{ id: "a", qty: "1" }]);
});

test("a zip that cannot load is refused with the cause", async () => {
  const encrypted = makeZip([{ name: "a.csv", flags: 1 }]);
  await expect(draft({ "a.zip": encrypted })).rejects.toThrow("a.zip: The zip is encrypted.");
});
