import { expect, test } from "vitest";
import { outputColumns, publishedColumns } from "#contract";
import { revisionConflicts } from "#contract/parse";
import { parseBody, usageErrorOf, withColumns } from "./support.js";

const MERGE = `path: "{day}/*.json"
delivery: merge
order_by: at
delete_when: { op: [D] }
tables:
  a:
    key: [id]
    partition_by: [country, day(at)]
    columns:
      id: int64
      at: { type: timestamp, timezone: europe/rome }
      op: string
      country: string
      born: date
      score: double
      extra: json
  b: { parent: a, each: b, inherit: [id, at, born], position: n, columns: { tag: string } }
`;
const REPLACE = withColumns("id: string", 'path: "{day}_{run}.csv"\ndelivery: replace\nreplace_by: [day]');

function edited(body, before, after) {
  expect(body).toContain(before);
  return parseBody(body.replace(before, after));
}

const describeColumns = (columns) => columns.map(({ name, optional }) => name + (optional ? "?" : "")).slice(2);

test("a merge has its own order, and leaves that of snapshots unset", () => {
  expect(parseBody(MERGE)).toMatchObject({
    merge: { orderBy: { name: "at" }, deleteWhen: [{ column: { name: "op" }, values: ["D"] }] },
    orderBy: null,
    minRecords: 0,
    replaceBy: [],
  });
  const byArrival = edited(MERGE, "order_by: at", "order_by: arrival");
  expect(byArrival).toMatchObject({ merge: { orderBy: null }, ordersByArrival: false });
  expect(parseBody(REPLACE)).toMatchObject({ merge: null, replaceBy: ["day"] });
});

test.each([
  ["int32", "[007, 7.0, -0]", ["7", "0"]],
  ["{ type: decimal, scale: 2 }", "[-0.5, 12]", ["-0.50", "12.00"]],
  ["double", "[1.50e1]", ["15"]],
  ["boolean", "[true]", ["true"]],
  ["date", "[1969-12-31]", ["1969-12-31"]],
  ["timestamp", "[1970-01-01T00:59:59.00025+01:00]", ["1969-12-31T23:59:59.000250Z"]],
])("the markers of a delete have one spelling: %s", (type, written, values) => {
  const { merge } = edited(MERGE.replace("[D]", written), "op: string", `op: ${type}`);
  expect(merge.deleteWhen[0].values).toEqual(values);
});

test("only deletes make the columns outside the key and the order nullable", () => {
  const columnsOf = (contract) => contract.tables.map((table) => describeColumns(outputColumns(contract, table)));
  expect(columnsOf(parseBody(MERGE))).toEqual([
    ["id", "at", "op?", "country?", "born?", "score?", "extra?"],
    ["id", "at", "born?", "n", "tag?"],
  ]);
  expect(columnsOf(edited(MERGE, "delete_when: { op: [D] }", "")).join()).not.toContain("?");
});

test("a published table ends with its derived columns, and a string partition may be null", () => {
  const body = MERGE.replace("delete_when: { op: [D] }", "");
  const contract = edited(body, "position: n,", "position: n, partition_by: [month(at), day(born), n],");
  expect(contract.tables[1].partitionBy).toEqual([
    { name: "at_month", source: "at", unit: "month", timezone: "Europe/Rome" },
    { name: "born_day", source: "born", unit: "day", timezone: null },
    { name: "n", source: "n", unit: null, timezone: null },
  ]);
  const columns = publishedColumns(contract, contract.tables[0]);
  expect(describeColumns(columns)).toEqual(["id", "at", "op", "country?", "born", "score", "extra", "at_day"]);
  expect(columns.at(-1)).toMatchObject({ type: { kind: "date" }, role: "derived" });
});

test.each([
  ["", "UTC"],
  [", timezone: '-0330'", "GMT-03:30"],
])("the zone of a partition, given %j", (option, timezone) => {
  expect(edited(MERGE, ", timezone: europe/rome", option).tables[0].partitionBy[1].timezone).toBe(timezone);
});

test.each([
  ["    key: [id]\n", "", "tables.a: delivery: merge keeps one row for each key"],
  ["id: int64", "id: { type: int64, optional: true }", "give id optional: false"],
  ["key: [id]", "key: [id]\n    on_duplicate: keep_last", "order_by picks the record"],
  ["key: [id]", 'key: [id]\n    file: "{batch}.csv"', "a dataset of its own"],
  ["parent: a, each: b, inherit: [id, at, born], position: n,", "", "tables.b: a merge has one table of records"],
  ["order_by: at\n", "", "merge needs order_by"],
  ["order_by: at", "order_by: tag", "must be arrival, or name a column of a"],
  ["order_by: at", "order_by: extra", "cannot be sorted"],
  ["type: timestamp,", "type: timestamp, optional: true,", "at cannot be optional"],
  ["delivery: merge\norder_by: at", "", "delete_when: needs delivery: merge"],
  ["{ op: [D] }", "{}", "needs a column and its values"],
  ["{ op: [D] }", "{ op: D }", "must be a list"],
  ["{ op: [D] }", "{ po: [D] }", "Did you mean op?"],
  ["{ op: [D] }", "{ id: [0] }", "cannot be part of the key"],
  ["{ op: [D] }", "{ extra: [D] }", "cannot be compared"],
  ["{ op: [D] }", "{ op: [''] }", "means a missing value"],
  ["op: string", "op: boolean", 'delete_when.op.0: "D" is not a valid boolean'],
  ["op: string", "op: { type: string, enum: [I, U] }", "not in the column's enum"],
  ["op: string", "op: { type: string, drop: [D] }", "Take it out of drop"],
  ["op: string", "op: { type: string, only: [U] }", "only filters such records out"],
  ["op: string", "op: { type: string, case: lower }", "lower case"],
  ["op: string", "op: { type: string, pattern: '[IU]' }", "pattern refuses it"],
  ["op: string", "op: { type: string, min_length: 2 }", "outside the column's bounds"],
  ["day(at)", "contry", "Did you mean country?"],
  ["day(at)", "country", "country comes twice"],
  ["day(at)", "year(at)", "year() is unknown"],
  ["day(at)", "day(op)", "op is string"],
  ["day(at)", "at", "Write day(at) or month(at)"],
  ["day(at)", "score", "a double value"],
  ["day(at)", "extra", "a json value"],
  ["day(at)", "source_file_sha256", "cannot be a partition"],
  ["day(at)", "day(at), id, op, born", "4 columns at most"],
  ["score: double", "AT_day: date", "adds the column at_day, but AT_day exists"],
  ["inherit: [id, at, born],", "partition_by: [n, tag],", "every column"],
])("a merge with %j as %j is refused", async (before, after, part) => {
  expect(await usageErrorOf(() => edited(MERGE, before, after))).toContain(part);
});

test.each([
  ["delivery: replace", "", "needs delivery: replace"],
  ["[day]", "[dya]", "Did you mean day?"],
  ["[day]", "[day, day]", "comes twice"],
  ['path: "{day}_{run}.csv"', "", "Add one"],
])("replace_by with %j as %j is refused", async (before, after, part) => {
  expect(await usageErrorOf(() => edited(REPLACE, before, after))).toContain(part);
});

test.each([
  ["[country, day(at)]", "[month(born)]", []],
  ["op: string", "op: { type: string, enum: [U, D] }", []],
  ["[D]", "[D, D]", []],
  ["key: [id]", "key: [id, country]", ["key changes"]],
  ["order_by: at", "order_by: arrival", ["order_by changes"]],
  ["[D]", "[D, X]", ["delete_when changes"]],
  ["delete_when: { op: [D] }", "", ["delete_when changes"]],
  ["merge\norder_by: at\ndelete_when: { op: [D] }", "append", ["turned off"]],
])("a revision of a merge from %j to %j", (before, after, parts) => {
  const [older, newer] = [parseBody(MERGE), edited(MERGE, before, after)];
  expect(revisionConflicts(older, newer)).toEqual(parts.map((part) => expect.stringContaining(part)));
  expect(revisionConflicts(newer, older)).toHaveLength(parts.length);
});

test("replace_by may change in a revision", () => {
  expect(revisionConflicts(parseBody(REPLACE), edited(REPLACE, "[day]", "[run, day]"))).toEqual([]);
});
