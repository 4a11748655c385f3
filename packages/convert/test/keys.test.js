import * as fc from "fast-check";
import { expect, test } from "vitest";
import { makeContract } from "./conversions.js";
import { anyBounds, forAll, listOf, oneOf, convertAndRead } from "./properties.js";

/** For each type of key, a function that writes the nth value in one of two notations. Both are the same key. */
const KEYS = [
  ["string", (n, other) => (other ? ` ${"k".repeat(n % 9)}${n}` : `${"k".repeat(n % 9)}${n}`)],
  ["int64", (n, other) => `${BigInt(n) << BigInt(32 * (n % 2))}${other ? ".0" : ""}`],
  [{ type: "decimal", precision: 38, scale: 1 }, (n, other) => (other ? `${n}e30` : `${n}${"0".repeat(30)}`)],
  ["double", (n, other) => (other ? `-${n}.0` : `${-n}`)],
  ["timestamp", (n, other) => `${2000 + n}-01-01T${other ? "01:00+01" : "00:00Z"}`],
];

const records = (keys) =>
  listOf(
    fc.record({
      key: fc.nat(keys),
      part: fc.nat(1),
      otherNotation: fc.boolean(),
      state: oneOf("ok", "ok", "ok", "ok", "bad", "test"),
    }),
    4 * keys,
  );
const policies = oneOf("quarantine", "keep_first", "keep_last");
const columnsWith = (key) => ({ key, part: "int32", state: { type: "string", enum: ["ok"], drop: ["test"] } });
const fileOf = (rows, formatKey) =>
  `key,part,state\n${rows.map((row) => `${formatKey(row.key, row.otherNotation)},${row.part},${row.state}\n`).join("")}`;

/** Works out which rows should load, as `[index, row]`, and how many should count as duplicates. */
function model(rows, identify, policy, hasParent = () => true) {
  const good = [...rows.entries()].filter(([, row]) => row.state === "ok" && hasParent(row));
  const groups = [...Map.groupBy(good, ([, row]) => identify(row)).values()];
  const kept = new Set(groups.map((group) => group.at(policy === "keep_last" ? -1 : 0)));
  return {
    loaded: good.filter((entry) => kept.has(entry)),
    duplicates: policy === "quarantine" ? 0 : good.length - kept.size,
  };
}

const numbersOf = ({ loaded }) => loaded.map(([index]) => String(index + 1));
const recordsIn = (rows) => rows.map(([record]) => record);

test("deduplication keeps the same records as a map does, whether or not its keys spill", async () => {
  const rows = fc.oneof(records(5), records(300));
  await forAll(25, { kind: oneOf(...KEYS), rows, policy: policies, bounds: anyBounds }, async (example) => {
    const { kind, rows, policy, bounds } = example;
    const table = { key: ["key", "part"], on_duplicate: policy };
    const contract = makeContract({ columns: columnsWith(kind[0]), table, max_bad: "100%" });
    const largerGroups = { ...bounds, rowGroupBytes: 10 * bounds.rowGroupBytes };
    const outcome = await convertAndRead(contract, { "in.csv": fileOf(rows, kind[1]) }, { bounds: largerGroups });
    const expected = model(rows, ({ key, part }) => `${key} ${part}`, policy);
    expect(recordsIn(outcome.rows.t)).toEqual(numbersOf(expected));
    expect(outcome.counts).toMatchObject({ read: rows.length, duplicates: expected.duplicates });
  });
});

test("a child loads only under a parent that loaded, and an orphan is never the first holder of a key", async () => {
  const arbitraries = { kind: oneOf(...KEYS), parents: records(15), children: records(20), policy: policies };
  await forAll(25, { ...arbitraries, bounds: anyBounds }, async ({ kind, parents, children, policy, bounds }) => {
    const table = (name, key) => ({
      file: `{batch}/${name}.csv`,
      columns: columnsWith(kind[0]),
      key,
      on_duplicate: policy,
    });
    const contract = makeContract({
      max_bad: "100%",
      tables: {
        parents: table("parents", ["key"]),
        children: { ...table("children", ["part"]), references: { key: "parents.key" } },
      },
    });
    const files = { "1/children.csv": fileOf(children, kind[1]), "1/parents.csv": fileOf(parents, kind[1]) };
    const { rows, counts } = await convertAndRead(contract, files, { bounds });
    const expectedParents = model(parents, ({ key }) => key, policy);
    const hasParent = ({ key }) => expectedParents.loaded.some(([, parent]) => parent.key === key);
    const expectedChildren = model(children, ({ part }) => part, policy, hasParent);
    expect([recordsIn(rows.parents), recordsIn(rows.children)]).toEqual([
      numbersOf(expectedParents),
      numbersOf(expectedChildren),
    ]);
    expect(counts).toMatchObject({
      read: parents.length + children.length,
      duplicates: expectedParents.duplicates + expectedChildren.duplicates,
    });
  });
});
