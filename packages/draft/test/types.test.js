import { expect, test } from "vitest";
import { draftAndLoad } from "./support.js";

async function loadColumn(name, cells, delimiter = ",") {
  const rows = cells.map((cell, index) => `r${index}${delimiter}"${cell}"\n`).join("");
  const { contract, tables, text } = await draftAndLoad({ "a.csv": `row${delimiter}${name}\n${rows}` });
  return { type: contract.tables[0].columns[1].type, values: tables.t.map((row) => row[name]), text };
}

test.for([
  ["n", ["1", "-20", "NA", ""], "int64", ["1", "-20", null, null]],
  ["n", ["12.5", ":", "..", "1.5"], "decimal", ["12.50", null, null, "1.50"]],
  ["n", ["1,250", "12,400,100"], "int64", ["1250", "12400100"]],
  ["n", ["1.204,75", "79,00"], "decimal", ["1204.75", "79.00"]],
  ["n", ["1 204,5", "2\u00a0000,5"], "decimal", ["1204.50", "2000.50"]],
  ["n", ["-73.993896484375", "40.7"], "double", ["-73.993896484375", "40.7"]],
  ["n", ["0.1234567890123456789", "2"], "decimal", ["0.12345678901234567890000", "2.00000000000000000000000"]],
  ["n", ["12.400", "980.000"], "decimal", ["12.400", "980.000"]],
  ["price", ["10", "20"], "decimal", ["10.00", "20.00"]],
  ["rate", ["0.5", "0.5"], "decimal", ["0.500000", "0.500000"]],
  ["price", ["9.99"], "decimal", ["9.9900"]],
  ["n", ["£1,250", "- £3"], "decimal", ["1250.00", "-3.00"]],
  ["n", ["$5.00", "6.00 USD", "−1.00"], "decimal", ["5.00", "6.00", "-1.00"]],
  ["n", ["12.5%", "7.5 %"], "decimal", ["12.50", "7.50"]],
  ["n", ["1.5", "inf", "-Infinity"], "double", ["1.5", "inf", "-inf"]],
  ["n", ["1.5E+12", "0.25"], "double", ["1500000000000.0", "0.25"]],
  ["revenue", ["1e+12", "25"], "decimal", ["1000000000000.00", "25.00"]],
  ["day", ["2024-03-04", "15/03/2024"], "date", ["2024-03-04", "2024-03-15"]],
  ["at", ["Sun Aug 31 00:29:15 +0000 2014"], "timestamp", ["2014-08-31 00:29:15+00"]],
  [
    "at",
    ["4 Jan 2024 09:00 GMT", "4 Jul 2024 09:00 BST"],
    "timestamp",
    ["2024-01-04 09:00:00+00", "2024-07-04 08:00:00+00"],
  ],
  ["created_at", ["1517966773840001"], "timestamp", ["2018-02-07 01:26:13.840001+00"]],
  ["fare_cents", ["280"], "int64", ["280"]],
  ["flag", ["Y", "N"], "boolean", ["true", "false"]],
  ["flag", ["0", "1"], "int64", ["0", "1"]],
  ["day", ["01/02/2024", "13/02/2024"], "date", ["2024-02-01", "2024-02-13"]],
  ["day", ["1/2/2024", "2/13/2024"], "date", ["2024-01-02", "2024-02-13"]],
  ["day", ["Mar 4, 2024"], "date", ["2024-03-04"]],
  ["day", ["2019.04.19."], "date", ["2019-04-19"]],
  ["due_date", ["20240304"], "date", ["2024-03-04"]],
  ["at", ["2024-03-04T09:00:00.000001+01:00"], "timestamp", ["2024-03-04 08:00:00.000001+00"]],
  ["at", ["10/Oct/2000:13:55:36 -0700"], "timestamp", ["2000-10-10 20:55:36+00"]],
  ["seen_utc", ["2024-03-04 09:00"], "timestamp", ["2024-03-04 09:00:00+00"]],
  ["created_at", ["1517966773840"], "timestamp", ["2018-02-07 01:26:13.84+00"]],
])("%s of %j is %s", async ([name, cells, type, values]) => {
  expect(await loadColumn(name, cells)).toMatchObject({ type, values });
});

test.for([
  ["n", ["00042", "7"], "leading zeros"],
  ["n", ["4111111111111111", "7"], "long strings of digits"],
  ["n", ["+4930123456"], "codes"],
  ["app_version", ["1.1", "1.10"], "codes"],
  ["coordinate", ["2.1", "2.10"], "codes"],
  ["date", ["2024010112", "2024010113"], "long strings of digits"],
  ["n", ["$5.00", "€6.00"], "several units"],
  ["list", ["TOP10", "TOP20"], "list: string"],
  ["app_version", ["1.498"], "codes"],
  ["note", ["(1)", "(2)"], "codes"],
  ["id", ["765629939811", "7.02608E+17"], "lost digits"],
  ["day", ["13/02/2024", "02/13/2024"], "day: string"],
  ["due_date", ["46098"], "format: excel_serial"],
  ["at", ["4 Jan 2024 09:00 CST"], "which time zone?"],
  ["zip", ["10115"], "codes"],
  ["country", ["NA", "NO"], "country: string"],
  ["n", ["1", "2", "3", "4", "two"], 'numbers, except for "two"'],
  ["n", ["1,250"], "thousands or a fraction?"],
  ["n", ["12.400", "980"], "thousands or a fraction?"],
  ["qty", ["1.000", "2.000"], "thousands or a fraction?"],
  ["day", ["01/02/2024"], "# day: { type: date, format: MM/dd/yyyy }"],
  ["day", ["31/12/45"], "years from 1969 to 2068?"],
  ["at", ["2024-03-04 09:00:00"], "# at: { type: timestamp, timezone: UTC }"],
  ["at", ["2024-03-04T09:00:00.123456789Z"], "round to microseconds?"],
])("%s of %j stays text: %s", async ([name, cells, comment]) => {
  expect(await loadColumn(name, cells)).toEqual({
    type: "string",
    values: cells,
    text: expect.stringContaining(comment),
  });
});

test("1.250 in a file with semicolons stays text, unless another column shows the decimal mark", async () => {
  expect(await loadColumn("n", ["1.250"], ";")).toMatchObject({ type: "string" });
  expect((await draftAndLoad({ "a.csv": "n;m\n1.250;0,5\n" })).tables.t).toEqual([{ n: "1250", m: "0.500000" }]);
  expect((await draftAndLoad({ "a.csv": "n;m\n1.250;0.5\n" })).tables.t).toEqual([{ n: "1.2500000", m: "0.500000" }]);
});

test("the last of many values still counts", async () => {
  const { type, values } = await loadColumn("n", [...Array.from({ length: 20_000 }, () => "1"), "007"]);
  expect([type, values.at(-1)]).toEqual(["string", "007"]);
});
