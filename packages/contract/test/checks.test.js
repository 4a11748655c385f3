import { expect, test } from "vitest";
import { revisionConflicts } from "#contract/parse";
import { parseBody, usageErrorOf } from "./support.js";

const withCheck = (check, table = "t") => {
  const checks = (name) => (name === table ? `checks: [${JSON.stringify(check)}], ` : "");
  return `tables:
  t: { ${checks("t")}columns: { total: { type: decimal, scale: 2 }, n: int32, km: double, day: date, at: timestamp,
       name: string, paid: boolean, doc: json, unit price: int32, 2024: int32 } }
  items: { ${checks("items")}parent: t, each: items, columns: { qty: int32, net-tax: int32 } }
  notes: { parent: t, each: notes, columns: { size: int32 } }`;
};

test("a check becomes plain data, with its scales aligned", () => {
  const column = (table, column) => ({ kind: "column", table, column });
  const sum = { kind: "sum", table: "items", of: column("items", "net-tax") };
  expect(parseBody(withCheck('total - 1 <> SUM(items."net-tax")')).tables[0].checks).toEqual([
    {
      text: 'total - 1 <> SUM(items."net-tax")',
      comparison: "!=",
      left: { kind: "-", left: column("t", "total"), right: { kind: "constant", value: "100" } },
      right: { kind: "*", left: sum, right: { kind: "constant", value: "100" } },
      type: "decimal",
      scale: 2,
    },
  ]);
});

test("a revision may change the checks", () => {
  expect(revisionConflicts(parseBody(withCheck("n > 0")), parseBody(withCheck("qty > 1", "items")))).toEqual([]);
});

test.for([
  ["totl = 1", "c.yaml:4: tables.t.checks.0: t has no column totl. Did you mean total?"],
  ["n = sum(item.qty)", "Did you mean items?"],
  ["n = sum(items.qyt)", "Did you mean qty?"],
  ["n = sum(qty)", "Write items.qty"],
  ["n = items.qty", "must be in sum() or count()"],
  ["items > 0", "count(items)"],
  ["n = sum(n)", "must name a nested table"],
  ["n = sum(items.qty * notes.size)", "runs over one table"],
  ["n = sum(count(items))", "cannot be inside another"],
  ["n = max(items.qty)", "no function max"],
  ["n = count(*)", "cannot be read"],
  ["unit price > 0", 'as "unit price"'],
  ["n = sum(items.net-tax)", 'as "net-tax"'],
  ["n = 2024", 'as "2024"'],
  ['name = "x"', "has no column x"],
  ["'n' = '1'", "only constants"],
  ["name = 'x", "Unclosed quote"],
  ["n != null", "always passes"],
  ["n + 1", "one comparison"],
  ["0 < n < 5", "one comparison"],
  ["n > 0 and n < 5", "one comparison"],
  ["n === 1", "no operator ==="],
  ["n = 1 --2", "no -- comments"],
  ["n = total / 2", "division is not exact"],
  ["n = 1e3", "without an exponent"],
  ["n = '1'", "cannot compare a number with a text"],
  ["day < at", "cannot compare a date with a timestamp"],
  ["day > 2026-01-01", "Put it in 'single quotes'"],
  ["day > '2026-02-30'", "not a real date"],
  ["at > '2026-02-03'", "write it like 2026-03-14T09:00:00Z"],
  ["day + 1 > day", "day is a date"],
  ["km > name", "cannot compare a double with a text"],
  ["paid > false", "only with = and !="],
  ["doc = 'x'", "json values cannot be compared"],
  [`${"(".repeat(5000)}n = 1`, "2000 characters"],
  ["qty < n", "add it to inherit", "items"],
  ["qty = count(notes)", "items has none", "items"],
])("the check %# is refused", async ([check, message, table]) => {
  expect(await usageErrorOf(() => parseBody(withCheck(check, table)))).toContain(message);
});
