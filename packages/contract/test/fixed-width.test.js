import { expect, test } from "vitest";
import { parseBody, usageErrorOf, withColumns } from "./support.js";

const FIXED = "format: fixed";
const ID = "id: { type: string, at: 1-4 }";

test("at is a range or one position, and one column may lie within another", () => {
  const columns = `${ID}, kind: { type: string, at: 1 }, rest: { type: string, at: 2 - 4 }`;
  expect(parseBody(withColumns(columns, FIXED)).tables[0].columns.map(({ at }) => at)).toEqual([
    { start: 0, end: 4 },
    { start: 0, end: 1 },
    { start: 1, end: 4 },
  ]);
});

test("the options of delimited files are allowed where CSV is read too", () => {
  expect(parseBody(withColumns(ID, "format: [csv, fixed]\ncsv: { delimiter: ; }")).csv.delimiter).toBe(";");
});

test.each([
  [FIXED, `${ID}, b: string`, "columns.b: under format: fixed, give its characters"],
  ["format: [csv, fixed]", "b: string", "give its characters"],
  [FIXED, "b: { type: string, at: 11-5 }", "ends before it starts"],
  [FIXED, "b: { type: string, at: 0-5 }", "count from 1"],
  [FIXED, "b: { type: string, at: 1-99999999999 }", "up to 1000000"],
  [FIXED, "b: { type: string, at: 1..5 }", "like 11-20"],
  [FIXED, `${ID}, b: { type: string, at: 4-8 }`, "b.at: overlaps id, which includes character 4"],
  ["", ID, "id.at: only applies to fixed-width files"],
  ["format: csv\ncsv: { line_length: 9 }", "b: string", "line_length: only applies to fixed-width files"],
  [`${FIXED}\ncsv: { line_length: 3 }`, ID, "ends after csv.line_length"],
  [`${FIXED}\ncsv: { delimiter: ; }`, ID, "csv.delimiter: does not apply"],
  [`${FIXED}\ncsv: { header: find }`, ID, "csv.header: does not apply"],
  [`${FIXED}\ncsv: { long_rows: cut }`, ID, "line_length"],
  [`${FIXED}\ncsv: { skip_after_header: 1 }`, ID, "needs csv.header_line"],
  [`${FIXED}\npath: "{d}/*"`, "d: { type: string, from_path: d, at: 1 }", "not read from the file's content"],
  [FIXED, `${ID}, d: { type: string, from_document: d }`, "has no document"],
])("%j with { %s } is refused", async (top, columns, part) => {
  expect(await usageErrorOf(() => parseBody(withColumns(columns, top)))).toContain(part);
});

test("a fixed-width file cannot fill a nested table", async () => {
  const body = `${FIXED}\ntables: { a: { columns: { ${ID} } }, b: { parent: a, each: x, columns: { ${ID} } } }`;
  expect(await usageErrorOf(() => parseBody(body))).toContain("b.each: a fixed-width line holds no array");
});
