// Damages the input of the cases in fixtures/, which between them use the whole contract language.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { makeContract, convertFiles, countsAddUp } from "./conversions.js";
import { FIXTURES, readBinary } from "./fixtures.js";
import { anyBounds, forAll, mutations, oneOf, convertAndRead } from "./properties.js";

const SECRET = "s3cr3t";
const DAMAGE = [
  ...'",;\t|\n\r {}[]:\\-.09e\0'.split(""),
  "\r\n",
  '""',
  "null",
  "é",
  "\uFEFF",
  "9".repeat(45),
  SECRET,
  SECRET,
  SECRET,
];

const examples = Object.values(FIXTURES).flat();
const named = new Map(examples.filter(({ gzip }) => !gzip).map((example) => [example.name, example]));

/** With `tolerant`, bad records are audited instead of refusing the file. */
const deliveries = fc
  .tuple(fc.noBias(oneOf(...named.keys())), mutations(DAMAGE), fc.boolean())
  .map(([name, mutate, tolerant]) => {
    const { columns, table, contract, files, file = "in.csv", text, encode } = named.get(name);
    const damaged = Object.entries(files ?? { [file]: text }).map(([key, text]) => [
      key,
      mutate(typeof text === "string" ? Buffer.from(text, encode) : readBinary(text)),
    ]);
    return {
      keys: { columns, table, ...contract, ...(tolerant && { max_bad: "100%" }) },
      files: Object.fromEntries(damaged),
      [fc.toStringMethod]: () => JSON.stringify([name, tolerant, damaged.map(([, bytes]) => bytes.toString("latin1"))]),
    };
  });

test("damaged input has the same result at any bounds, its counts add up, and no message or fact holds a value", async () => {
  await forAll(150, { delivery: deliveries, bounds: anyBounds }, async ({ delivery: { keys, files }, bounds }) => {
    const contract = makeContract(keys);
    const outcome = await convertAndRead(contract, files);
    const stepwise = await convertAndRead(contract, files, { bounds });
    // When a file has bad encoding and another file error, the step size decides which is met first.
    if ([outcome, stepwise].some(({ error }) => error?.code === "bad_encoding"))
      expect(stepwise.status).toBe(outcome.status);
    else expect(stepwise).toEqual(outcome);

    if (outcome.counts) expect(countsAddUp(outcome.counts)).toBe(true);
    if (outcome.status === "accepted") {
      const own = contract.tables.filter(({ nested }) => !nested).flatMap(({ name }) => outcome.rows[name]);
      expect(own).toHaveLength(outcome.counts.loaded);
      expect(outcome.audited.filter(({ raw }) => raw !== null)).toHaveLength(outcome.counts.read - own.length);
    }
    const namesColumns = outcome.error?.code === "bad_header" && contract.unknownFields === "refuse";
    const reports = [outcome.error, ...(outcome.problems ?? outcome.audited), ...(outcome.problemKinds ?? [])];
    const withoutValues = JSON.stringify(reports, (key, value) => (["value", "raw"].includes(key) ? undefined : value));
    if (!namesColumns) expect(withoutValues).not.toContain(SECRET);
  });
});

test("the Parquet files are the same bytes however the input's chunks fall", async () => {
  const arbitraries = { delivery: deliveries, bounds: anyBounds, chunkBytes: fc.integer({ min: 1, max: 70 }) };
  await forAll(100, arbitraries, async ({ delivery: { keys, files }, bounds, chunkBytes }) => {
    const checksums = async (chunkBytes) => {
      const { tables, audit } = await convertFiles(makeContract(keys), files, { bounds, chunkBytes });
      return [audit, ...Object.values(tables ?? {})].map((file) => file?.sha256);
    };
    expect(await checksums(chunkBytes)).toEqual(await checksums(Infinity));
  });
});
