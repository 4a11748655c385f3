import { expect, test } from "vitest";
import { parseContract, revisionConflicts } from "#contract/parse";
import { contractText, parseBody, usageErrorOf } from "./support.js";

const withVariants = (variants, top = "") => `${top}
path: "{day}.csv"
tables:
  t:
    columns: { v: { type: int32, enum: [1, 2, 3] }, kind: { type: string, case: upper }, n: int32, doc: json,
               day: { type: date, from_path: day } }
    variants: [${variants}]
  items: { parent: t, each: items, columns: { qty: int32 } }`;

test("a revision may change the variants, and the fingerprint ignores only how they are written", () => {
  const [dotted, listed, other] = ["a.b", "[a, b]", "a.c"].map((place) =>
    parseContract(contractText(withVariants(`{ when: { v: 2 }, from: { n: ${place} } }`)), "c.yaml"),
  );
  expect(listed.sha256).toBe(dotted.sha256);
  expect(other.sha256).not.toBe(dotted.sha256);
  expect(revisionConflicts(dotted.contract, other.contract)).toEqual([]);
});

test.for([
  ["{ when: { knd: A }, from: { n: a } }", "Did you mean kind?"],
  ["{ when: { layout: 2 }, from: { n: a } }", "Add a column for it", "unknown_fields: refuse"],
  ["{ when: {}, from: { n: a } }", "needs a column and its value"],
  ["{ when: { v: 2 }, from: {} }", "needs a column and its place"],
  ["{ when: { v: 2 } }", "from: this key is required"],
  ["{ when: { v: two }, from: { n: a } }", "not a valid int32"],
  ["{ when: { v: 4 }, from: { n: a } }", "not in the column's enum"],
  ["{ when: { kind: a }, from: { n: a } }", "can never match"],
  ["{ when: { doc: a }, from: { n: a } }", "json values cannot be compared"],
  ["{ when: { v: 2 }, from: { item: a } }", "Did you mean items?"],
  ["{ when: { v: 2 }, from: { day: a } }", "not read from the record"],
  ["{ when: { v: 2 }, from: { v: a } }", "a when tests cannot move"],
  ["{ when: { v: 2 }, from: { n: . } }", "element of an array"],
  ["{ when: { v: [1, 2] }, from: { n: a } }, { when: { v: 2.0 }, from: { n: b } }", "could also be in variants.0"],
  ["{ when: { v: 2 }, from: { n: a } }, { when: { kind: A }, from: { doc: b } }", "could also be in variants.0"],
  [
    "{ when: { v: 2 }, from: { n: a.b } }",
    "needs a cell of its own",
    "csv: { embedded: { a: a }, footer: '(?<n>.*)' }",
  ],
])("the variants %# are refused", async ([variants, message, top]) => {
  expect(await usageErrorOf(() => parseBody(withVariants(variants, top)))).toContain(message);
});
