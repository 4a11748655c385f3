// Contracts whose tables some engines could not read.
import { expect, test } from "vitest";
import { whyNotRegistrable } from "#contract";
import { parseContract } from "#contract/parse";
import { workspace } from "./support/headrace.js";
import { ticketsProject } from "./support/tickets.js";

const contractText = (table, rest) => JSON.stringify({ dataset: "tickets", version: 1, tables: { table }, ...rest });
const parse = (table) => parseContract(contractText(table), "tickets.yaml").contract;

test("a partition by a decimal of over 18 digits is refused, and so is a revision's new name with a dot", () => {
  const priced = (precision) =>
    parse({ columns: { id: "string", price: { type: "decimal", precision, scale: 2 } }, partition_by: ["price"] });
  expect(whyNotRegistrable(priced(18))).toBeNull();
  expect(whyNotRegistrable(priced(19))).toMatch(/price, a decimal\(19,2\).*out of `partition_by`/);

  const first = parse({ columns: { "a.b": "string" } });
  expect(whyNotRegistrable(first, [first])).toBeNull();
  expect(whyNotRegistrable(parse({ columns: { "a.b": "string", "c.d": "string" } }), [first])).toMatch(/over "c.d" of/);
});

test("a column's name with a dot is refused, but a registered one keeps loading, with a warning", async () => {
  const table = { columns: { "no.": "int32" } };
  const text = contractText(table);
  const { headrace, write } = workspace({ ...ticketsProject(), "tickets.yaml": text, "in/a.csv": "no.\n1\n" });
  const stderr = expect.stringMatching(/"no\." of table.*`from`/s);
  expect(await Promise.all([headrace("run"), headrace("check", "in/a.csv")])).toMatchObject([
    { code: 2, stderr },
    { code: 1, stderr },
  ]);

  const { sha256 } = parseContract(text, "tickets.yaml");
  const record = { format: 1, version: 1, revision: 0, registered_at: "2026-01-01T00:00:00.000Z", sha256, text };
  write({
    "out/_headrace/tickets/contracts/v1/r0.json": JSON.stringify(record),
    "tickets.yaml": contractText(table, { revision: 1 }),
  });
  expect(await headrace("run", "--json")).toMatchObject({ code: 0, lines: [{ status: "loaded" }], stderr });
});

test("check fails for a footer group that checks nothing, although the file fits", async () => {
  const text = contractText({ columns: { n: "int32" } }, { csv: { footer: "T(?<rows>.+)" } });
  const { headrace } = workspace({ ...ticketsProject(), "tickets.yaml": text, "in/a.csv": "n\n1\nT1\n" });
  expect(await headrace("check", "in/a.csv", "--json")).toMatchObject({
    code: 1,
    lines: [{ status: "valid" }],
    stderr: expect.stringContaining("rows"),
  });
});
