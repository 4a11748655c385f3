import * as fc from "fast-check";
import { expect, test } from "vitest";
import { convertFiles, makeContract } from "./conversions.js";
import { watchKernel } from "./kernel-records.js";
import { convertAndRead, forAll, listOf, oneOf } from "./properties.js";

const optional = (type, options) => ({ type, optional: true, ...options });
const TABLES = {
  t: {
    columns: {
      v: optional("int32", { aliases: ["doc.v"] }),
      kind: optional("string", { case: "lower" }),
      n: optional("int32", { aliases: ["m"] }),
    },
    variants: [
      { when: { v: 2, kind: ["a", "b"] }, from: { n: "doc.n" } },
      { when: { v: 3 }, from: { n: "other", items: "doc.lines" } },
    ],
  },
  items: {
    parent: "t",
    each: "items",
    optional: true,
    inherit: ["v"],
    columns: { fee: optional("boolean"), n: optional("int32") },
    variants: [
      { when: { v: 3, fee: true }, from: { n: "other" } },
      { when: { v: 2 }, from: { n: "price.net" } },
    ],
  },
};

/** Objects with some of these keys, in any order. */
const someOf = (fields) =>
  fc
    .tuple(fc.record(fields), fc.shuffledSubarray(Object.keys(fields), { minLength: 1 }))
    .map(([values, keys]) => Object.fromEntries(keys.map((key) => [key, values[key]])));
const number = fc.oneof(
  { arbitrary: fc.nat(99), weight: 12 },
  { arbitrary: oneOf(null, " 7 ", " ", "x", {}), weight: 1 },
);
const version = oneOf(1, 2, 2, 3, 3, "2", " 3", null, "x");
const items = listOf(someOf({ fee: fc.boolean(), n: number, other: number, price: someOf({ net: number }) }), 2);
const doc = someOf({ v: oneOf(null, null, 2, 3), n: number, lines: items });
const record = someOf({
  v: version,
  kind: oneOf("a", "B", "c"),
  n: number,
  m: oneOf(null, 1),
  other: number,
  doc,
  items,
});

const HEADER = ["n", "items", "other", "kind", "doc", "m", "v"];
const cell = (value = null) =>
  value === null ? "" : typeof value === "object" ? `"${JSON.stringify(value).replaceAll('"', '""')}"` : value;
const WRITERS = {
  json: (records) => JSON.stringify(records, null, 1),
  ndjson: (records) => records.map((one) => `${JSON.stringify(one)}\n`).join(""),
  csv: (records) => `${[HEADER, ...records.map((one) => HEADER.map((name) => cell(one[name])))].join("\n")}\n`,
};
const contractFor = (keys) =>
  makeContract({ tables: TABLES, max_bad: "100%", csv: { embedded: { doc: "doc", items: "items" } }, ...keys });

test.for(Object.keys(WRITERS))("variants in %s are read alike with the kernel and without", async (format) => {
  const kernelRecords = watchKernel();
  const arbitraries = {
    records: fc.noBias(fc.array(record, { minLength: 40, maxLength: 40 })),
    unknown_fields: oneOf("ignore", "keep", "refuse"),
    scanBytes: oneOf(7, 1 << 20),
  };
  await forAll(6, arbitraries, async ({ records, unknown_fields, scanBytes }) => {
    const [contract, files] = [contractFor({ unknown_fields }), { [`in.${format}`]: WRITERS[format](records) }];
    expect(await convertAndRead(contract, files, { bounds: { scanBytes } })).toEqual(
      await convertAndRead(contract, files, { bounds: { batchRows: 0 } }),
    );
  });
  expect(kernelRecords()).toBeGreaterThan(40);
});

test.for(Object.keys(WRITERS))("records of every variant take the fast path in %s", async (format) => {
  const kernelRecords = watchKernel();
  const records = [
    { n: 1, items: [{ n: 1 }] },
    { doc: { n: 2 }, items: [{ price: { net: 2 } }], kind: "a", v: 2 },
    { other: 3, doc: { lines: [{ other: 3, fee: true }], v: 3 } },
  ];
  const files = { [`in.${format}`]: WRITERS[format]([records[0], ...records]) };
  const { counts } = await convertFiles(contractFor({ unknown_fields: "refuse" }), files);
  expect(counts.loaded).toBe(4);
  // The first element of an array is never the kernel's.
  expect(kernelRecords()).toBe(format === "json" ? 3 : 4);
});

test("a version that the end of a window cuts short chooses no variant", async () => {
  const contract = makeContract({
    columns: { v: "int32", n: "json" },
    table: { variants: [{ when: { v: 2 }, from: { n: "n.new" } }] },
  });
  const files = { "in.json": '[{"n":{"x":1},"v":25}]' };
  for (const scanBytes of [18, 19, 20])
    expect((await convertFiles(contract, files, { bounds: { scanBytes } })).unknownFields).toEqual([]);
});
