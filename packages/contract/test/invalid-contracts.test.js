import { expect, test } from "vitest";
import { parseContract, readContract } from "#contract/parse";
import { parseBody, usageErrorOf, withColumns } from "./support.js";

const errorFor = (body) => usageErrorOf(() => parseBody(body));

test("a message gives the file, the line, the key, a suggestion and the choices", async () => {
  expect(await errorFor("tables:\n  t:\n    columns:\n      a: string\n      b:\n        type: strnig\n")).toBe(
    'c.yaml:8: tables.t.columns.b.type: "strnig" is unknown. Did you mean string? ' +
      "The choices are string, int32, int64, decimal, double, boolean, date, timestamp, json.",
  );
  expect(await errorFor("tables:\n  t:\n    colums: { a: string }\n")).toMatch(/^c.yaml:5: .*Did you mean columns\?/);
  expect(await usageErrorOf(() => parseContract("", "c.yaml"))).toBe("c.yaml:1: dataset: this key is required");
  expect(await usageErrorOf(() => readContract("nowhere.yaml"))).toContain("nowhere.yaml: there is no such file");
});

test.each([
  ["a: varchar(20)", "Did you mean string?"],
  ["a: { type: timestamp, format: epoch_ms }", "epoch_millis"],
  ["a: integer", "Did you mean int64?"],
  ["a: { type: string, optinal: true }", "Did you mean optional?"],
  ["a: { type: string, __proto__: x }", "unknown key"],
  ["__proto__: { type: nothing }", "is unknown"],
  ["a: { optional: true }", "a.type: this key is required"],
  ["a: { type: string, optional: yes }", "true or false"],
  ["a: { type: string, from: null }", "from has no value"],
  ["a: { type: string, drop: TEST }", "must be a list"],
  ["a: { type: string, scale: 2 }", "for decimal, not string. The choices for string are optional"],
  ["a: { type: double, total: true }", "for int32, int64, decimal"],
  ["a: decimal", "needs its scale"],
  ["a: { type: decimal, precision: 39, scale: 2 }", "from 1 to 38"],
  ["a: { type: decimal, scale: 20 }", "precision, 18"],
  ["a: { type: decimal, scale: 2, min: 0.005 }", "more decimal places"],
  ["a: { type: decimal, precision: 3, scale: 2, max: 10 }", "does not fit"],
  ["a: { type: int32, max: 2147483648 }", "does not fit"],
  ["a: { type: int64, enum: [1, 2.5] }", "enum.1: 2.5 is not a whole number"],
  ["a: { type: int64, min: 9007199254740993, max: 9007199254740992 }", "above max"],
  ["a: { type: double, max: 1e999 }", "does not fit"],
  ["a: { type: double, min: 1e-999 }", "does not fit"],
  ["a: { type: boolean, enum: [yes] }", "like true"],
  ["a: { type: date, min: 2026-02-30 }", "not a real date"],
  ["a: { type: date, format: dd.MM.yyyy, min: 01.01.2026 }", "like 2026-03-14"],
  ["a: { type: timestamp, min: 2026-01-01T00:00:00 }", "09:00:00Z"],
  ["a: { type: timestamp, min: 2026-01-01T00:00:00.000001Z, max: 2026-01-01T01:00:00+01:00 }", "above max"],
  ["a: { type: date, format: dd.MM.yyyy HH }", "make the column a timestamp"],
  ["a: { type: date, format: epoch_seconds }", "make the column a timestamp"],
  ["a: { type: date, format: DD.MM.yyyy }", "a.format: D is"],
  ["a: { type: timestamp, timezone: Europe/Berlim }", "not a time zone"],
  ["a: { type: timestamp, timezone: BST }", "abbreviation"],
  ["a: { type: timestamp, ambiguous_time: later }", "needs a timezone"],
  ["a: { type: string, pattern: '(' }", "not a valid regular expression"],
  ["a: { type: string, min_length: 3, max_length: 2 }", "above max_length"],
  ["a: { type: string, case: upper, enum: [in] }", "can never match"],
  ["a: { type: boolean, true_values: [y] }", "give both"],
  ["a: { type: boolean, true_values: [y], false_values: [n, y] }", "both true and false"],
  ["a: { type: double, thousands: ., decimal_mark: . }", "same as decimal_mark"],
  ["a: { type: int32, thousands: ., drop: [1.000] }", "write 1000"],
  ["a: { type: int32, thousands: ., only: [1.000] }", "write 1000"],
  ["a: { type: double, implied_decimals: 2, drop: [999] }", "write 999.0, or 0999"],
  ["a: { type: double, unit: 100g }", "cannot start with a digit"],
  ["a: { type: double, unit: [CR, DR] }", "opposite signs"],
  ["a: { type: double, negative: [trailing, brackets] }", "negative.1"],
  ["a: { type: date, format: [iso, epoch_micros] }", "make the column a timestamp"],
  ["a: { type: timestamp, format: yyyy-MM-dd HH:mm z }", "z needs a timezone"],
  ["a: { type: string, from: b, from_document: c }", "that one place"],
  ["a: { type: int32, thousands: true }", "one character"],
  ["a: { type: string, may_be_absent: true }", "optional: true"],
  ["a: { type: string, from_path: day }", "no path that captures {day}"],
  ["a: { type: string, from: . }", "needs parent and each"],
  ["a: string, A: string", "taken by the column a"],
  ["a: string, a: string", "comes twice"],
  ["Source_Record_Number: int64", "adds itself"],
  ["_extra: json", "adds itself"],
  ["why: { type: string, from: _rejected_because }", "reserved"],
  ["", "at least one column"],
])("columns { %s }", async (columns, part) => expect(await errorFor(withColumns(columns))).toContain(part));

test.each([
  ["deliver: replace", "unknown key"],
  ["delivery: upsert", "append, replace, snapshot"],
  ["order_by: a", "needs delivery: snapshot"],
  ["max_bad: 0.1", "not a budget"],
  ["encoding: ebcdic", "WHATWG"],
  ["format: jsonl", "Did you mean ndjson?"],
  ["path: {day}/a.csv", "single quotes"],
  ["path: *.csv", "single quotes"],
  ['path: "{a}{b}.csv"', "between two captures"],
  ['path: "*.{csv,tsv}"', "name of a capture"],
  ['path: "{day}.csv.gz"', "leave out .gz"],
  ['path: "/{day}.csv"', "below the input"],
  ["limits: { depth: 1001 }", "from 1 to 1000"],
  ["limits: { record_bytes: 257MB }", "256MB at most"],
  ["limits: { time: 30d }", "24d at most"],
  ["min_records: 5\nlimits: { records: 4 }", "above limits.records"],
  ["defaults: { type: string }", "unknown key"],
  ["defaults: { min: zero }", "write a bound like"],
  ["csv:\n  delimiter: |", "delimiter has no value"],
  ["csv:\n  comment: #", "comment has no value"],
  ["csv: { delimiter: '\\t' }", "in double quotes"],
  [`csv: { delimiter: '"' }`, "is in the delimiter"],
  ["csv: { quote: '|' }", "give csv.delimiter"],
  ["csv: { quote: '«' }", "ASCII"],
  ["csv: { quote: '', escape: '\\' }", "inside quotes"],
  ["csv: { delimiter: '#', comment: '#' }", "cannot start with"],
  ["csv: { escapes: backslash, escape: '^' }", "leave this out"],
  ["csv: { escapes: backslash, delimiter: '\\' }", "cannot contain a backslash"],
  ["csv: { quote: '', quoted_empty: text }", "needs quotes"],
  ["csv: { header: none, header_line: 2 }", "cannot work with csv.header: none"],
  ["csv: { header: none, skip_after_header: 1 }", "cannot work with csv.header: none"],
  ["csv: { footer: [END, '('] }", "not a valid regular expression"],
  ["csv: { footer: 'END(?<record>.)' }", "group records"],
  ["csv: { header: exact }\ndefaults: { optional: true, may_be_absent: true }", "cannot work with csv.header: exact"],
  ["json: { records: . }", "leave this out"],
  ["x: &x [*x]", "needs its anchor"],
  ["---", "multiple documents"],
])("%s", async (top, part) => expect(await errorFor(withColumns("a: string", top))).toContain(part));

const ID = "columns: { id: string }";
const ROOT = `a: { ${ID} }`;
const fileTable = (name, more = "") => `${name}: { file: "{batch}/${name}.csv", ${more} ${ID} }`;

test.each([
  ["", "at least one table"],
  [`Orders: { ${ID} }`, "lower-case letter"],
  [`__proto__: { ${ID} }`, "lower-case letter"],
  [`a: { key: [di], ${ID} }`, "Did you mean id?"],
  [`a: { on_duplicate: keep_last, ${ID} }`, "needs a key"],
  [`a: { optional: true, ${ID} }`, "can be optional"],
  [`a: { position: n, ${ID} }`, "with a parent"],
  [`${ROOT}, b: { ${ID} }`, "needs parent and each"],
  [`${ROOT}, b: { parent: a, ${ID} }`, "needs each"],
  [`${ROOT}, b: { parent: z, each: x, ${ID} }`, "no table z"],
  [`${ROOT}, b: { parent: c, each: x, ${ID} }, c: { parent: b, each: x, ${ID} }`, "b → c → b"],
  [`${ROOT}, b: { parent: a, each: x, inherit: [id], ${ID} }`, "taken by the inherited column id"],
  [`${ROOT}, b: { parent: a, each: x, position: ID, ${ID} }`, "taken by the position column ID"],
  [`${ROOT}, b: { parent: a, each: x, inherit: [n], ${ID} }`, "a has no column n"],
  [`${ROOT}, b: { parent: a, each: x, key: [id], on_duplicate: keep_first, ${ID} }`, "can only quarantine"],
  [`${ROOT}, b: { parent: a, each: x, references: { id: a.id }, ${ID} }`, "each have a file"],
  [`${ROOT}, ${fileTable("b")}`, "either a file or a parent"],
  [`a: { file: a.csv, ${ID} }`, "must capture {batch}"],
  [`${fileTable("a")}, b: { file: "{batch}/a.csv", ${ID} }`, "already the file of a"],
  [fileTable("a", "optional: true,"), "must not be optional"],
  [`${fileTable("a")}, ${fileTable("b", "references: { id: a },")}`, "table.column"],
  [`${fileTable("a", "references: { id: b.id },")}, ${fileTable("b", "references: { id: a.id },")}`, "a → b → a"],
  [
    `${fileTable("a", "references: { id: b.n },")}, b: { file: "{batch}.csv", columns: { n: int64 } }`,
    "string and its target is int64",
  ],
])("tables { %s }", async (tables, part) => expect(await errorFor(`tables: { ${tables} }`)).toContain(part));

test("rules that span the top level and the tables", async () => {
  expect(await errorFor(`path: "{batch}/*"\ntables: { ${fileTable("a")} }`)).toContain("not both");
  expect(await errorFor(`format: csv\ntables: { ${ROOT}, b: { parent: a, each: x, ${ID} } }`)).toContain(
    "csv.embedded",
  );
});

test("aliases that multiply are refused before they are expanded", async () => {
  const levels = Array.from({ length: 40 }, (_, level) => `x${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
  expect(await errorFor(["x0: &a0 x", ...levels].join("\n"))).toContain("aliases expand");
});
