import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parseContract, revisionConflicts } from "#contract/parse";

const BASE = `dataset: d
version: 1
path: "{day}/*.json"
unknown_fields: keep
tables:
  a:
    columns:
      id: string
      price: { type: decimal, scale: 2, optional: true }
  b: { parent: a, each: b, inherit: [id], columns: { kind: { type: string, enum: [x, y] } } }
`;

const parse = (text) => parseContract(text, "c.yaml");
const ID = "      id: string\n";

describe("a contract's hash", () => {
  // The output stores these hashes for ever. If this test fails, fix the code, and never the expected value.
  test("is pinned", () => {
    const canonical =
      '{"map":[["dataset","d"],["tables",{"map":[["t",{"map":[["columns",{"map":[["b",{"map":[["type","date"]]}],' +
      '["a",{"map":[["enum",["02","1"]],["type","int32"]]}]]}]]}]]}],["version","1"]]}';
    const { sha256 } = parse(
      "version: 1\ndataset: d\ntables: {t: {columns: {b: date, a: {type: int32, enum: [02, 1]}}}}",
    );
    expect(sha256).toBe(createHash("sha256").update(canonical).digest("hex"));
  });

  test("ignores comments, layout, quoting, anchors, shorthand and the order of keys", () => {
    const restyled = `\uFEFF# The same.
      {"unknown_fields": 'keep', version: 1, revision: 0, dataset: d, path: '{day}/*.json', tables: {
        a: { columns: { id: &text { type: string }, price: { optional: true, scale: "2", type: decimal } } },
        b: { columns: { kind: { enum: ["x", y], <<: *text } }, inherit: [id], each: [b], parent: a } } }`;
    expect(parse(restyled).sha256).toBe(parse(BASE).sha256);
    expect(parse(BASE.replaceAll("\n", "\r\n")).sha256).toBe(parse(BASE).sha256);
  });

  test("tells a key with a dot from a path", () => {
    const [dotted, listed, literal] = ["x.y", "[x, y]", "[x.y]"].map((each) =>
      parse(BASE.replace("each: b", `each: ${each}`)),
    );
    expect(listed.sha256).toBe(dotted.sha256);
    expect(literal.sha256).not.toBe(dotted.sha256);
  });

  test("changes with a rule, or with the order of columns", () => {
    const moved = BASE.replace(ID, "").replace("  b: {", `${ID}  b: {`);
    const texts = [BASE, moved, BASE.replace("[x, y]", "[x, y, z]"), `${BASE}revision: 1`];
    expect(new Set(texts.map((text) => parse(text).sha256)).size).toBe(texts.length);
  });
});

test.each([
  ["[x, y]", "[x, y, z]", []],
  [ID, `${ID}      note: { type: string, optional: true }\n`, []],
  [ID, "      id: { type: string, optional: true, from: ID, aliases: [ref] }\n", []],
  ["{day}/*.json", "**/{day}_*.json", []],
  [ID, `${ID}      note: string\n`, ["a.note is not optional"]],
  [", optional: true", "", ["a.price becomes required"]],
  ["scale: 2", "scale: 3", ["a.price changes from decimal(18,2) to decimal(18,3)"]],
  ["id: string", "id: int64", ["a.id changes", "b.id changes"]],
  ["price:", "cost:", ["a.price is removed"]],
  ["inherit: [id]", "position: n", ["b.id is removed", "b.n is not optional"]],
  ["  b: {", "  c: {", ["c is added", "b is removed"]],
  ["keep", "ignore", ["_extra is removed"]],
  ["version: 1", "version: 1\ndelivery: replace", []],
  ["{day}", "*", ["would load twice"]],
])("a revision from %j to %j", (before, after, parts) => {
  expect(BASE).toContain(before);
  const conflicts = revisionConflicts(parse(BASE).contract, parse(BASE.replace(before, after)).contract);
  expect(conflicts).toEqual(parts.map((part) => expect.stringContaining(part)));
});

test("a position cannot become a declared int32 in a revision", () => {
  const older = parse(BASE.replace("inherit: [id]", "position: n")).contract;
  const newer = parse(BASE.replace("inherit: [id], columns: {", "columns: { n: int32,")).contract;
  expect(revisionConflicts(older, newer)).toEqual(["the column b.n changes from a position to int32"]);
});

describe("a revision may not read other members of a zip", () => {
  const flat = "dataset: d\nversion: 1\ntables: { a: { columns: { b: date } } }\n";
  const count = (older, newer) => revisionConflicts(parse(older).contract, parse(newer).contract).length;

  test.each([
    ["", "zip: { members: a.csv }", 0],
    ["zip: { members: a.csv }", "", 0],
    ["zip: { members: [a.csv, b.csv] }", "zip: { members: [B.csv, a.csv] }", 0],
    ["zip: true", "zip: true\nformat: csv", 0],
    ["format: csv", "format: [csv, xlsx]", 0],
    ["zip: true", "zip: { members: a.csv }", 1],
    ["zip: { members: a.csv }", "zip: true", 1],
    ["zip: { members: [a.csv, b.csv] }", "zip: { members: a.csv }", 1],
    ["zip: true", "zip: true\nformat: [csv, json]", 1],
    ["zip: true\nformat: csv", "zip: true\nformat: [csv, xlsx]", 1],
    ["zip: { members: a* }", "zip: { members: a* }\nformat: csv", 1],
  ])("from %j to %j", (older, newer, conflicts) => expect(count(flat + older, flat + newer)).toBe(conflicts));

  test.each([
    [true, 1],
    [false, 0],
  ])("by a table's file, under zip: %s", (zip, conflicts) => {
    const batch = (file) =>
      `{ dataset: d, version: 1, zip: ${zip}, tables: { a: { file: "${file}", columns: { b: date } } } }`;
    expect(count(batch("{batch}/a_*.csv"), batch("{batch}/a_1.csv"))).toBe(conflicts);
  });
});

describe("delivery", () => {
  const dated = BASE.replace(ID, `${ID}      day: { type: date, from_path: day }\n`);
  const snapshot = `${dated}delivery: snapshot\n`;

  test.each([
    ["", 0],
    ["delivery: replace", 1],
    ["delivery: snapshot", 1],
    ["delivery: snapshot\nallow_empty: true", 0],
    ["delivery: replace\nmin_records: 0", 0],
  ])("%j requires %i records", (keys, minRecords) => expect(parse(BASE + keys).contract.minRecords).toBe(minRecords));

  test("order_by names a required column from the path", () => {
    expect(parse(`${snapshot}order_by: day`).contract.orderBy).toMatchObject({ fromPath: "day", type: "date" });
    expect(() => parse(`${snapshot}order_by: id`)).toThrow("must be arrival, or name a column with from_path");
    expect(() => parse(`${snapshot.replace("date,", "date, optional: true,")}order_by: day`)).toThrow("optional");
    expect(() => parse(`${snapshot.replace("date,", "double, non_finite: true,")}order_by: day`)).toThrow("NaN");
  });

  const [byDay, byArrival] = [`${snapshot}order_by: day`, `${snapshot}order_by: arrival`];
  const withFormat = (format) => byDay.replace("from_path: day", `from_path: day, format: ${format}`);

  test.each([
    ["arrival is added", snapshot, byArrival, []],
    ["appended files become snapshots by arrival", dated, byArrival, []],
    ["snapshots by arrival become appended files", byArrival, `${dated}delivery: append`, []],
    ["snapshots by a column become replaced files", byDay, `${dated}delivery: replace`, []],
    ["the column gains a rule", byDay, byDay.replace("from_path: day", "from_path: day, min: 2020-01-01"), []],
    ["a column is added", snapshot, byDay, ["order_by changes"]],
    ["appended files become snapshots by a column", dated, byDay, ["order_by changes"]],
    ["arrival becomes a column", byArrival, byDay, ["order_by changes"]],
    ["a column becomes arrival", byDay, byArrival, ["order_by changes"]],
    ["the column gains a format", byDay, withFormat("[iso, yyyyMMdd]"), []],
    ["the column loses a format", withFormat("[iso, yyyyMMdd]"), byDay, ["day is read differently"]],
    ["its years change", withFormat("yyMMdd"), withFormat("yyMMdd, years_from: 2000"), ["day is read differently"]],
    ["the column's format changes", withFormat("MMddyyyy"), withFormat("ddMMyyyy"), ["day is read differently"]],
  ])("a revision in which %s", (_, older, newer, parts) => {
    const conflicts = revisionConflicts(parse(older).contract, parse(newer).contract);
    expect(conflicts).toEqual(parts.map((part) => expect.stringContaining(part)));
  });
});
