// Files as vendors send them. Each draft is judged by the values that it loads.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { parseContract } from "#contract/parse";
import { draft, draftAndLoad, load } from "./support.js";

const fixture = (name) => fs.readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const asLines = ({ tables }) =>
  [Object.keys(tables.t[0]), ...tables.t.map(Object.values)].map((row) => row.map(String).join(" | "));

test.for(
  Object.entries({
    "accounting.csv": [
      "day | memo | amount | sap | eur",
      "2026-03-01 | Pay | 1400.00 | 1400.00 | 1400.00",
      "2026-03-02 | Lunch | -30.25 | -30.25 | -30.25",
      "2026-03-03 | Fee | -2.00 | -2.00 | -2.00",
    ],
    "zone-names.csv": [
      "posted | sku | total",
      "2026-03-08 07:15:02+00 | A | 1.50",
      "2026-03-09 08:05:09+00 | B | 2.50",
      "2026-11-01 08:30:00+00 | C | 2.50",
      "2026-11-01 09:30:00+00 | D | 2.50",
    ],
    "excel-formula.csv": ["part | name | qty", "00123 | Bolt | 4", "00456 | Nut | 5", "00789 | Washer | 6"],
    "shortened-numbers.csv": [
      "name | tweet_id | card_no | phone | barcode | order_no",
      "Ada | 7.65630E+17 | 4.11111E+15 | 4.47701E+11 | 4.00638E+12 | 1.23457E+11",
      "Bo | 7.58732E+17 | 4.11111E+15 | 4.47702E+11 | 5.01234E+12 | 1.23457E+11",
    ],
    "backslash-dump.tsv": [
      "id | name | note | age",
      "1 | Ada | C:\\temp\\new | 31",
      "2 | null | line one\nline two | null",
      "3 | Bo | a\tb | 40",
    ],
    "hive-000000_0": [
      "column_1 | column_2 | column_3 | column_4",
      ...[1, 2, 3, 4, 5].map((n) => `${n} | Name${n} | 2026-01-01 | ${n}.50`),
    ],
    "long-delimiter.csv": ["id | name | qty", "1 | Ada | 3", "2 | Bo | 4"],
    "space-delimited.log": [
      "version | account_id | srcaddr | dstport | bytes | action",
      "2 | 123456789012 | 192.0.2.1 | 443 | 840 | ACCEPT",
      "2 | 123456789012 | 192.0.2.2 | 22 | 40 | REJECT",
    ],
    "commented-header.log": [
      "date | time | x_edge_location | sc_bytes | cs_method | cs_uri_stem | sc_status | cs_referer | time_taken",
      "2026-03-01 | 10:00:01 | LHR1 | 512 | GET | /a.css | 200 | - | 0.002",
      "2026-03-01 | 10:00:02 | AMS2 | 90 | GET | /b.js | 000 | https://example.com/ | 0.010",
      "2026-03-01 | 10:00:05 | AMS2 | 91 | GET | /c.js | 304 | - | 0.011",
    ],
    "unlabelled-total.csv": ["supplier | purpose | amount", "Acme | Paper | 12.50", "Brill | Ink | 4.00"],
    "second-header-row.csv": ["site | temp | rain", "A | 12.50 | 3", "B | 11.00 | 4"],
    "sqlcmd.csv": ["name | city | kind", "Ada | Leeds | a", "Bo | York | b"],
    "padded-title.csv": [
      "supplier | purpose | amount",
      "Acme | Paper | 12.50",
      "Brill | Ink | null",
      "Cole | null | 3.00",
    ],
    "two-cell-title.csv": [
      "person | team | detail | language",
      "6543 | North | null | English",
      "4535 | South | x | Arabic",
      "5453 | East | null | null",
    ],
    "note-under-no-header.csv": [
      "supplier | amount | _extra",
      "Acme | 1.50 | null",
      'Brill | 2.50 | {"(column 4)":"checked"}',
    ],
  }),
)("%s", async ([name, lines]) => {
  expect(asLines(await draftAndLoad({ [name]: fixture(name) }))).toEqual(lines);
});

test.for([
  ["zone-names.csv", /which time zone\?[^]*a z", timezone: America\/Los_Angeles/],
  ["shortened-numbers.csv", /tweet_id: string # a spreadsheet has lost digits/],

  ["long-delimiter.csv", /What does new content under an old name mean\?[^]*# delivery: replace/],
])("the draft of %s says %s", async ([name, comment]) => {
  expect((await draft({ [name]: fixture(name) })).text).toMatch(comment);
});

describe("a footer", () => {
  const draftFrom = async (name) => (await draft({ [name]: fixture(name) })).contract;

  test("fits other days", async () => {
    const loaded = await load(await draftFrom("dated-footer/day1.csv"), { "2.csv": fixture("dated-footer/day2.csv") });
    expect(asLines(loaded)).toEqual(["account | owner | stage", "Crane | null | Won", "Brill | Bo | null"]);
  });

  test("checks the count and the totals of any day", async () => {
    const [day1, day2] = ["day1", "day2"].map((day) => fixture(`settlement/${day}.csv`));
    const contract = await draftFrom("settlement/day1.csv");
    const { tables } = await load(contract, { "1.csv": day1, "2.csv": day2 });
    expect(tables.t.map(({ gross, fee, net }) => [gross, fee, net].join(" "))).toEqual([
      "1250.00 -36.55 1213.45",
      "-45.00 0.00 -45.00",
      "99.00 -3.17 95.83",
      "10.00 -0.59 9.41",
      "10.00 -0.59 9.41",
    ]);
    await expect(load(contract, { "1.csv": day1.replace(/T2.*\n/, "") })).rejects.toThrow("counts 4 records");
    await expect(load(contract, { "1.csv": day1.replace("3.17-", "3.18-") })).rejects.toThrow("total of fee");
    expect((await draft({ "1.csv": day1, "2.csv": day2 })).contract.csv.footer).toEqual(contract.csv.footer);
  });

  test.for([
    ["unlabelled-total.csv", "Acme,Paper,12.50\n", "total of amount"],
    ["sqlcmd.csv", "Ada,Leeds,a\n", "counts 2 records"],
    ["two-cell-title.csv", "5453,East,,\n", "counts 3 records"],
  ])("of %s notices a lost row", async ([name, row, message]) => {
    await expect(load(await draftFrom(name), { [name]: fixture(name).replace(row, "") })).rejects.toThrow(message);
  });

  test.for([
    ["\n(2 rows affected)", "\n(1 row affected)"],
    ["Exported on Monday, 2 March 2026 by Ada", "Exported on Friday, 3 April 2026 by Bo"],
    ["Total,3\nPage 1 of 1", "Total,1\nPage 12 of 12"],
    ["TRL,000002", "TRL,000001"],
  ])("%j also fits %j", async ([first, second]) => {
    const { contract } = await draft({ "a.csv": `a,b,c\nx,1,p\ny,2,q\n${first}\n` });
    expect((await load(contract, { "b.csv": `a,b,c\nx,1,p\n${second}\n` })).tables.t).toHaveLength(1);
  });
});

test("a total under one record is not checked, since a rate there equals its sum too", async () => {
  const { contract } = await draft({ "a.csv": "a,n,rate\nx,1,5%\nTotal,1,5%\n" });
  expect((await load(contract, { "b.csv": "a,n,rate\nx,1,5%\ny,4,7%\nTotal,5,6%\n" })).tables.t).toHaveLength(2);
});

describe("a date in the name", () => {
  test.for([
    [["sales_2026-03-01.csv"], "in/sales_2026-04-02.csv", "2026-04-02"],
    [["20260301.csv"], "20260402.csv", "2026-04-02"],
    [["stmt_4471_20260301_101500.csv"], "stmt_18_20260402_090000.csv", "2026-04-02"],
    [["north-2026-03-01.csv", "south-2026-03-01.tsv"], "east-2026-04-02.csv", "2026-04-02"],
    [["stock 14.03.2026.csv"], "stock 02.04.2026.csv", "2026-04-02"],
    [["taps-1-2026-03-01-10-00-00-5f1c"], "taps-2-2026-04-02-11-00-00-ab", "2-2026-04-02-11-00-00-ab"],
    [["taps_20260301101500.csv"], "taps_20260402090000.csv", "20260402090000"],
  ])("of %j is captured from %s", async ([samples, later, captured]) => {
    const { contract } = await draft(Object.fromEntries(samples.map((name) => [name, "a,b\nx,1\n"])));
    expect(Object.values((await load(contract, { [later]: "a,b\nx,1\n" })).tables.t[0])).toEqual(["x", "1", captured]);
  });

  test.for([["order_12345678.csv"], ["3f20260301a9.csv"], ["a_2026-03-01.csv", "a.csv"]])(
    "is not in %s",
    async (names) => {
      expect((await draft(Object.fromEntries(names.map((name) => [name, "a,b\nx,1\n"])))).contract.path).toBeNull();
    },
  );
});

test("the flags settle what a file does not show", async () => {
  const file = { "a.txt": "Ada:Leeds\nBo:York\n" };
  expect((await draft(file)).text).toMatch(/--no-header[^]*--delimiter/);
  const loaded = await draftAndLoad(file, { delimiter: ":", noHeader: true });
  expect([asLines(loaded), loaded.warnings]).toEqual([["column_1 | column_2", "Ada | Leeds", "Bo | York"], []]);
});

test("backslashes that may be text stay, and the draft offers the key", async () => {
  const file = { "a.tsv": "id\tnote\n1\tone\\ntwo\n" };
  const { text, tables } = await draftAndLoad(file);
  expect(tables.t[0].note).toBe("one\\ntwo");
  const { contract } = parseContract(text.replace("# csv:\n# ", "csv:\n"), "the draft");
  expect((await load(contract, file)).tables.t[0].note).toBe("one\ntwo");
});
