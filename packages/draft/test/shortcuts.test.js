// A survey takes shortcuts through ordinary rows and values. Each must give what the long way gives.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseContract } from "#contract/parse";
import { converterFor, Origin, RecordError } from "#convert/sampling";
import { readRows } from "../src/survey/csv-rows.ts";
import { measurePlain } from "../src/values/measure.ts";
import { sureTimes } from "../src/values/sure-times.ts";
import { draft } from "./support.js";

const RUNS = { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 150) };
const textOf = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });

test("plain rows have the cells that the splitter of a load finds", async () => {
  async function split(text, dialect) {
    const rows = [];
    const add = ({ cells, isQuotedEmpty, raw, line }) =>
      rows.push({ cells: cells.map((cell, at) => [cell, isQuotedEmpty[at] === true]), raw, line });
    await readRows({ name: "a.csv" }, [text], dialect, 1, add).catch(({ message }) => rows.push(message));
    return rows;
  }
  const inside = textOf(["a", "é", " ", ",", "\t", '""', "\\", "#"], 3);
  const cell = fc.oneof(
    textOf(["a", "é", " ", "\u00a0"], 3),
    inside.map((text) => `"${text}"`),
    textOf(["a", " ", '"', "#", "\n"], 3),
  );
  const dialects = fc.record({
    delimiter: fc.constantFrom(",", "\t", " ", "~|~"),
    other: fc.constantFrom({}, { quote: "" }, { escape: "\\" }, { escapes: "backslash" }, { comment: "#" }),
  });
  const rows = fc.array(fc.array(cell, { maxLength: 3 }), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(rows, dialects, fc.constantFrom("\n", "\r\n"), async (table, { delimiter, other }, lineEnd) => {
      const text = table.map((cells) => cells.join(delimiter) + lineEnd).join("");
      // A line that ends in a lone CR is not plain, so all the rows after it go to the splitter.
      const [, ...expected] = await split(`x\r${text}`.replace(/^x\r\n/, "x\r\r\n"), { delimiter, ...other });
      expect((await split(`x\n${text}`, { delimiter, ...other })).slice(1)).toEqual(expected);
    }),
    RUNS,
  );
});

test("a plain number is measured as its text reads", async () => {
  const numbers = fc.oneof(textOf("0019.-".split(""), 6), fc.stringMatching(/^-?\d{1,9}\.\d{1,9}$/));
  const property = fc.asyncProperty(numbers, async (text) => {
    const [, whole, fraction = ""] = /^-?(?=.{1,15}$)(0|[1-9]\d*)(?:\.(\d+))?$/.exec(text) ?? [];
    if (whole === undefined) return measurePlain(text) === null;
    const hasTrailingZero = fraction.endsWith("0");
    const expected = { value: Number(text), integerDigits: whole.length, places: fraction.length, hasTrailingZero };
    expect(measurePlain(text)).toMatchObject(expected);
  });
  await fc.assert(property, { ...RUNS, numRuns: 10 * RUNS.numRuns });
});

test.each([
  [{ type: "date" }, "2023-12-28"],
  [{ type: "timestamp" }, "2023-02-28T23:59:59.123456+01:00"],
  [{ type: "timestamp", timezone: "UTC" }, "2023-04-30 20:00"],
  [{ type: "date", format: "dd/MM/yy" }, "31/1/23"],
  [{ type: "date", format: "yyyyMMdd" }, "20230131"],
  [{ type: "date", format: "d-MMM-yyyy" }, "28-FEB-2023"],
  [{ type: "timestamp", format: "MM/dd/yyyy h:mm:ss a", timezone: "UTC" }, "2/28/2023 12:00:00 PM"],
  [{ type: "timestamp", format: "yyyy-MM-dd'T'HH:mm:ss,SSSXXX" }, "2023-03-31T10:00:00,123456Z"],
])("a converter of %j reads every time near %s that is taken as sure", (options, example) => {
  const contract = { dataset: "d", version: 1, tables: { t: { columns: { c: options } } } };
  const converter = converterFor(parseContract(JSON.stringify(contract), "").contract.tables[0].columns[0], false);
  const pieces = ["", ..."0123456789".split(""), "00", "13", "24", "29", "30", "31", "60"];
  const near = example
    .split("")
    .flatMap((_, at) =>
      [0, 1, 2].flatMap((length) => pieces.map((piece) => example.slice(0, at) + piece + example.slice(at + length))),
    );
  const expression = sureTimes([options]);
  const sure = near.filter((text) => expression.test(text));
  expect(sure).toContain(example);
  expect(sure.filter((text) => converter.convert(text, Origin.Cell, []) instanceof RecordError)).toEqual([]);
});

test("one odd value after many ordinary ones changes its column", async () => {
  const day = (row) => 1 + (row % 12);
  const columns = [
    [(row) => `${row}`, "1,234,567", '{ type: int64, thousands: "," }'],
    [(row) => `${row % 9}.25`, "1.125", "double"],
    [(row) => `${row % 9}`, "NA", '{ type: int64, optional: true, nulls: ["", NA] }'],
    [(row) => `${day(row)}/${day(row + 1)}/2023`, "13/1/2023", "{ type: date, format: dd/MM/yyyy }"],
    [(row) => `2023-02-1${row % 9}`, "2023-02-29", 'string # { type: date }, except for "2023-02-29"'],
    [(row) => `2023-02-1${row % 9}T10:00Z`, "2023-02-10T10:00", "string # which time zone?"],
    [(row) => `name ${row}`, '="007"', "{ type: string, excel_text: true }"],
    [(row) => (row % 2 ? "true" : "FALSE"), "maybe", "string\n"],
  ];
  const rows = Array.from({ length: 1100 }, (_, row) => columns.map(([usual]) => usual(row)));
  const table = [columns.map((_, at) => `c${at}`), ...rows, columns.map(([, odd]) => odd)];
  const { text, counts, tables } = await draft({ "a.csv": table.map((cells) => `${cells.join("\t")}\n`).join("") });
  for (const [at, [, , expected]] of columns.entries()) expect(text).toContain(`c${at}: ${String(expected)}`);
  expect([counts.loaded, tables[0].rows]).toEqual([1101, 1101]);
});
