import { expect, test } from "vitest";
import { whyNotRegistrable } from "#contract";
import { parseContract } from "#contract/parse";

function objectionTo(footer) {
  const columns = { id: "string", received: "int64", tax: { type: "double", from: "box.tax" } };
  const csv = { footer, embedded: { box: "box" } };
  const text = JSON.stringify({ dataset: "d", version: 1, csv, tables: { t: { columns } } });
  return whyNotRegistrable(parseContract(text, "contract.yaml").contract);
}

test("a footer may count the records and total a numeric column", () => {
  expect(objectionTo(["(?<records>\\d+) (?<received>.*)", "(?<!x)(?:a|b)\\(?<c>"])).toBeNull();
});

test.for(["day", "id", "tax"])("a group named %s parses, as a stored contract must, but is not registered", (name) => {
  expect(objectionTo(["END", `(?<${name}>.*)`])).toContain(`(?<${name}>`);
});
