// The ways in which vendors write numbers and times: what each option reads, what it refuses, and what it is called.
import { expect, onTestFinished, test, vi } from "vitest";
import { ColumnReader } from "../src/records/column-reader.ts";
import { convertFiles, makeContract } from "./conversions.js";
import { contractForColumn, convertValues, pairWithTexts, ROUTES } from "./values.js";

const [BAD, AMBIGUOUS] = ["bad_value", "ambiguous_value"];
const money = { type: "decimal", scale: 2 };
const ledger = { ...money, unit: ["$", "US$", "USD"], negative: ["parentheses", "trailing"], thousands: "," };
const euros = { ...money, unit: "€", thousands: "." };
const zoned = (timezone) => ({ type: "timestamp", format: "yyyy-MM-dd HH:mm z", timezone });
const serial = { format: "excel_serial" };

/** Each case has a column, its texts under the value or the code that they give, and a route if that is not `cell`. */
const CASES = {
  "a unit and a sign in any order": [
    ledger,
    {
      "-5.00": [
        "-$5",
        "$-5",
        "($5)",
        "$(5)",
        "$   (5)",
        "(5) USD",
        "(5 USD)",
        "5- USD",
        "5 USD-",
        "$5-",
        "−US$ 5",
        "- $5",
      ],
      "5.00": ["USD 5", "5USD", "+$5", "5+", "$\u00a05", "5\u202f$"],
      "-1234.50": ["($1,234.50)"],
      "0.50": ["$.50"],
      [BAD]: [
        "5.00 CR",
        "€5",
        "usd 5",
        "$$5",
        "$5 USD",
        "-5-",
        "(-5)",
        "(5-)",
        "(5",
        "5)",
        "$",
        "$-",
        "5.-",
        "$1,23",
        "5$5",
      ],
    },
  ],
  "a decimal comma": [
    euros,
    { "5.00": ["5,00 €", "5,00\u00a0€", "€5"], "-1234.00": ["−1.234 €"], [BAD]: ["5.00 €", "5,-"] },
  ],
  "the dot of an abbreviated unit": [
    { ...money, unit: "Rs" },
    { "500.00": ["Rs500"], [BAD]: ["Rs.500"] },
  ],
  "a unit that has a dot": [{ ...money, unit: ["Rs", "Rs."] }, { "500.00": ["Rs.500", "Rs. 500"] }],
  "one way to be negative": [
    { ...money, negative: "trailing" },
    { "-5.00": ["5-", "5−"], [BAD]: ["(5)"] },
  ],
  "the minus sign": [{ type: "double" }, { "-0.05": ["−0.05", "−5e−2"], [BAD]: ["−−5", "- 5", "NaN"] }],
  "implied decimals": [
    { ...money, implied_decimals: 2, negative: "trailing" },
    { 123.45: ["0012345", "12345+"], "-0.07": ["-7", "007-"], [BAD]: ["1.50", "150.", "1e2"] },
  ],
  "cents in JSON": [{ ...money, implied_decimals: 2 }, { 19.99: ["1999"], [BAD]: ["19.99"] }, "number"],
  "exponents in CSV": [
    { type: "int64" },
    {
      [AMBIGUOUS]: ["1E+11", "-7.02608e+17", "7.02608E+017", "7.026081234567891e+17", "1E+30"],
      10_000_000_000: ["1E+10", "0.1E+11"],
      123_456_789_012: ["1.23456789012E+11"],
      0: ["0E+15"],
    },
  ],
  "exponents with a decimal comma": [euros, { [AMBIGUOUS]: ["4,00638E+12"] }],
  "exponents in JSON": [{ type: "int64" }, { 2_500_000_000_000: ["2.5E+12"], 1: ["1.000"] }, "number"],
  "exponents in a double": [{ type: "double" }, { "2500000000000.0": ["2.5E+12"], "1.0": ["1.000"] }],
  "a shortened epoch time": [{ type: "timestamp", format: "epoch_millis" }, { [AMBIGUOUS]: ["1.77345E+12"] }],
  "a dot in an integer": [
    { type: "int32", unit: "$" },
    { [AMBIGUOUS]: ["1.000", "-1.250", "$1.000"], 1: ["1.00", "1.0000"], 1000: ["1000.000"] },
  ],
  "a stated dot in an integer": [{ type: "int32", decimal_mark: "." }, { 1: ["1.000"] }],
  "numbers that are not finite": [
    { type: "double", non_finite: true },
    {
      nan: ["NaN", "-nan"],
      inf: ["inf", "+INFINITY"],
      "-inf": ["-Inf", "−Infinity"],
      [BAD]: ["infinite"],
      out_of_range: ["1e999"],
    },
  ],
  "NaN under a bound": [
    { type: "double", non_finite: true, min: 0 },
    { inf: ["inf"], out_of_range: ["NaN", "-inf"] },
  ],
  "serial dates": [
    { type: "date", ...serial },
    {
      "1900-01-01": ["1"],
      "1900-02-28": ["59"],
      "1900-03-01": ["61"],
      "2026-03-17": ["46098", "46098.0", "46098,00"],
      "9999-12-31": ["2958465"],
      [BAD]: ["0", "60", "-1", "2958466", "46098.5", "46,098"],
    },
  ],
  "serial times": [
    { type: "timestamp", ...serial, timezone: "Europe/Berlin" },
    {
      "2026-03-17 08:30:00+00": ["46098.3958333333", "46098.395833333336"],
      "2026-03-17 23:00:00+00": ["46098.99999999999", "46099"],
      "2026-03-16 23:00:00.001+00": ["46098.0000000116"],
      [BAD]: ["0.5"],
    },
    "number",
  ],
  "two units of epoch time": [
    { type: "timestamp", format: ["iso", "epoch_seconds", "epoch_micros"] },
    { "2026-03-14 00:00:00+00": ["2026-03-14T00:00Z", "1773446400000000"], [AMBIGUOUS]: ["1773446400"], [BAD]: ["x"] },
  ],
  "a repeated hour in one of two formats": [
    { type: "timestamp", format: ["dd/MM/yyyy HH:mm", "MM/dd/yyyy HH:mm"], timezone: "America/New_York" },
    { [AMBIGUOUS]: ["11/01/2026 01:30", "01/11/2026 01:30"], "2026-01-13 06:30:00+00": ["01/13/2026 01:30"] },
  ],
  "two-digit years": [
    { type: "date", format: "yyMMdd", years_from: 1901 },
    { "1901-01-01": ["010101"], "2000-02-29": ["000229"], "1968-01-01": ["680101"] },
  ],
  "abbreviations in Los Angeles": [
    zoned("America/Los_Angeles"),
    {
      "2026-07-01 19:00:00+00": ["PDT", "pdt", "PT", "GMT-7", "-07"].map((name) => `2026-07-01 12:00 ${name}`),
      [BAD]: ["2026-07-01 12:00 PST", "2026-07-01 12:00 MST", "2026-07-01 12:00 UTC", "2026-03-08 02:30 PST"],
      [AMBIGUOUS]: ["2026-11-01 01:30 PT"],
    },
  ],
  "abbreviations in Berlin": [
    zoned("Europe/Berlin"),
    { "2026-10-25 00:30:00+00": ["2026-10-25 02:30 CEST"], "2026-10-25 01:30:00+00": ["2026-10-25 02:30 CET"] },
  ],
  "an offset beside an abbreviation": [
    { type: "timestamp", format: "yyyy-MM-dd HH:mm Z z" },
    { "2026-07-01 10:00:00+00": ["2026-07-01 12:00 +0200 CEST"] },
  ],
  "wrapped numbers": [
    { type: "int32", excel_text: true, optional: true },
    { 7: ['="007"', ' =" 7" '], null: ['=""'], [BAD]: ["=7", '="7"&"7"'] },
  ],
  "drop under implied decimals": [
    { ...money, implied_decimals: 2, drop: ["0100", "2.5"] },
    { drop: ["100", "000100", "250"], "100.00": ["10000"] },
  ],
  "only, in either form": [
    { ...ledger, only: ["-5", "$7"], optional: true },
    { "-5.00": ["($5)"], "7.00": ["7"], only: ["$5", ""], [BAD]: ["x"] },
  ],
  "only, with a missing value": [
    { type: "string", only: ["a"], enum: ["a"] },
    { only: ["b"], missing_value: [""] },
  ],
  "only, keeping missing values": [
    { type: "int32", only: [1, ""], optional: true },
    { null: [""], only: ["2"] },
  ],
};

test.for(Object.keys(CASES))("%s", async (name) => {
  const [column, groups, route = "cell"] = CASES[name];
  const expected = Object.entries(groups).flatMap(([result, texts]) => texts.map((text) => [text, result]));
  const texts = expected.map(([text]) => text);
  expect(pairWithTexts(texts, (await convertValues(column, texts, route)).map(String))).toEqual(expected);
});

test.for([
  ["Europe/London", "BST", "11:00"],
  ["Europe/Dublin", "IST", "11:00"],
  ["Asia/Kolkata", "IST", "06:30"],
  ["Australia/Sydney", "AEST", "02:00"],
  ["Europe/Moscow", "MSK", "09:00"],
  ["Asia/Shanghai", "CST", "04:00"],
  ["Asia/Tokyo", "JST", "03:00"],
  ["America/Sao_Paulo", "BRT", "15:00"],
])("%s is %s in July", async ([zone, name, utc]) => {
  const results = await convertValues(zoned(zone), [`2026-07-01 12:00 ${name}`, "2026-07-01 12:00 EDT"], "cell");
  expect(results).toEqual([`2026-07-01 ${utc}:00+00`, BAD]);
});

test.for([
  [money, "$99.00", "unit"],
  [money, "1.234,50 €", "unit"],
  [money, "12 kg", "unit"],
  [{ ...money, unit: "$" }, "€5", "unit"],
  [money, "(45.00)", "negative"],
  [{ ...money, unit: "$" }, "($45.00)", "negative"],
  [money, "30.25-", "negative"],
  [{ ...money, unit: "$" }, "$1,000", "decimal_mark"],
  [{ type: "int64" }, "1.000", "decimal_mark"],
  [{ type: "int64" }, "7.02608E+17", "exponents"],
  [{ type: "int64" }, '="00123"', "excel_text"],
  [{ type: "string", pattern: "\\d+" }, '="00123"', "excel_text"],
  [{ type: "double" }, "NaN", "non_finite"],
  [{ type: "date" }, "46098", "format", "excel_serial"],
  [{ type: "date" }, "46098", "format", "excel_serial", "number"],
  [{ type: "timestamp" }, "2026-03-14 09:30:00 PST", "format", "letter z"],
  [zoned("Europe/London"), "2026-03-14 09:30 PST", "timezone", "Europe/London"],
  [{ type: "string" }, "7", "coerce", "coerce", "number"],
  [{ type: "boolean", coerce: false }, "true", "coerce", "coerce", "string"],
  // To take these for units would lose a sign or a factor.
  [money, "5.00 CR", "type", "Not a number"],
  [money, "5k", "type", "Not a number"],
  [money, "1.2bn", "type", "Not a number"],
])("under %j, the error for %s names %s", async ([column, text, option, words = option, route = "cell"]) => {
  const { problems } = await convertFiles(makeContract({ columns: { id: "int32", v: column } }), ROUTES[route]([text]));
  expect(problems).toMatchObject([{ option: "column.".concat(option), message: expect.stringContaining(words) }]);
});

test.for([
  [ledger, ["$5.00", "-$5", "$-5", "($1,234.50)", "$ (5)", "5.00 USD", "3.17-", "−6.50"]],
  [euros, ["5,00 €", "-1.234,50\u00a0€", "5\u202f€"]],
  [{ ...money, implied_decimals: 2, negative: "trailing" }, ["0012345", "0012345-"]],
  [{ type: "string", excel_text: true }, ['="00123"']],
  [{ type: "string", coerce: true }, ["1.50", "true"], "number"],
])("the kernel reads %j by itself", async ([column, texts, route = "cell"]) => {
  const evaluate = vi.spyOn(ColumnReader.prototype, "evaluate");
  onTestFinished(() => evaluate.mockRestore());
  const { counts } = await convertFiles(contractForColumn(column), ROUTES[route](texts));
  expect([counts.loaded, evaluate.mock.calls]).toEqual([texts.length, []]);
});
