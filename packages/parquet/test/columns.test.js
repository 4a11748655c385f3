import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createColumn, storeBatch } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { openTable, readColumn, readFirstPageHeader, setValue, writeValues } from "./tables.js";

const STRING = { kind: "string" };

test.each([
  [{ kind: "int64" }, 2n ** 63n - 1n],
  [{ kind: "decimal", precision: 38, scale: 0 }, 10n ** 38n - 1n],
])("sums %o exactly, without nulls or uncommitted rows", async (type, max) => {
  const values = fc.array(fc.option(fc.oneof(fc.bigInt({ min: -max, max }), fc.maxSafeInteger().map(BigInt))));
  const property = (committed) => {
    const column = createColumn("v", type, true);
    const file = openTable([column]);
    for (const value of committed) {
      file.stage(max);
      file.add(value);
    }
    file.stage(max);
    expect(column.sum(file.table.rows)).toBe(committed.reduce((sum, value) => sum + (value ?? 0n), 0n));
  };
  await fc.assert(fc.asyncProperty(values, property), { seed: 1 });
});

test("sums exactly beyond the precision of a double", () => {
  const rows = 3_000_001;
  const column = createColumn("v", { kind: "int64" }, false);
  openTable([column]).table.reserve(rows);
  new BigInt64Array(column.words.buffer).fill(2n ** 63n - 1n);
  expect(column.sum(rows)).toBe(BigInt(rows) * (2n ** 63n - 1n));
});

test("gives each distinct text one entry of the dictionary, however alike they are", async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "\0"), maxLength: 20 }), {
    minLength: 1,
    maxLength: 300,
    size: "max",
  });
  const property = async (list, prefix) => {
    const values = [...list, ...list.toReversed()].map((end) => prefix + end);
    const { path, bytes } = writeValues(STRING, values, { compression: "none" });
    expect(await readColumn(path)).toEqual(values);
    expect(readFirstPageHeader(bytes).dictionary_page_header.num_values).toBe(new Set(list).size);
  };
  await fc.assert(fc.asyncProperty(texts, fc.constantFrom("", "é€", "p".repeat(50), "q".repeat(300)), property), {
    seed: 2,
    numRuns: 30,
  });
});

test("stores texts alike one by one and in batches of any size", async () => {
  const text = fc.oneof(
    fc.string({ maxLength: 300, size: "max" }),
    fc.constantFrom("", "x".repeat(257), "y".repeat(257)),
  );
  const runs = fc.array(fc.tuple(fc.option(text), fc.integer({ min: 1, max: 60 })), { minLength: 1 });
  const property = async (list, batchRows) => {
    // The rows of a run point at the same bytes, as those of an inherited column do.
    const values = list.flatMap(([value, times]) => Array(times).fill(value));
    const bytes = Buffer.alloc(32_768);
    const memory = { bytes, words: new Int32Array(bytes.buffer), view: new DataView(bytes.buffer) };
    let [row, end] = [0, 9 * values.length];
    for (const [value, times] of list) {
      const cell = [end, (end += bytes.write(value ?? "", end))];
      for (const last = row + times; row < last; row++) {
        memory.words.set(cell, 2 * row);
        bytes[8 * values.length + row] = Number(value === null);
      }
    }
    const [single, batched] = [0, 1].map(() => openTable([createColumn("v", STRING, true)]));
    for (const value of values) single.add(value);
    const { table } = batched;
    for (; table.rows < values.length; table.rows += Math.min(batchRows, values.length - table.rows)) {
      const [first, rows] = [table.rows, Math.min(batchRows, values.length - table.rows)];
      table.reserve(first + rows);
      storeBatch(table.columns[0], first, rows, memory, 8 * first, 8 * values.length + first);
    }
    expect(table.bufferedBytes).toBe(single.table.bufferedBytes);
    expect(batched.finish().bytes.equals(single.finish().bytes)).toBe(true);
  };
  await fc.assert(fc.asyncProperty(runs, fc.integer({ min: 1, max: 100 }), property), { seed: 3, numRuns: 50 });
});

test("gives a dictionary to many values that repeat, and none to values that do not", async () => {
  const file = openTable(["repeating", "unique"].map((name) => createColumn(name, STRING, false)));
  const repeating = Array.from({ length: 60_000 }, (_, row) => (Math.imul(row, row + 7919) >>> 4) % 9000);
  for (const [row, value] of repeating.entries()) file.add(`id-${value}`, `id-${row}`);
  const { path } = file.finish();
  const chunks = await query(`SELECT encodings LIKE '%DICTIONARY%' AS has FROM parquet_metadata('${path}')`);
  expect(chunks).toEqual([{ has: true }, { has: false }]);
  expect(
    await query(`SELECT count(DISTINCT repeating)::INT AS n, count(DISTINCT "unique")::INT AS m FROM '${path}'`),
  ).toEqual([{ n: new Set(repeating).size, m: 60_000 }]);
});

test.each([
  [STRING, "a", "b"],
  [{ kind: "int64" }, 2n ** 60n, -1n],
  [{ kind: "double" }, 0.5, -2.5],
  [{ kind: "decimal", precision: 38, scale: 0 }, 10n ** 30n, -1n],
])("copies %o between tables that flush at different times", async (type, first, second) => {
  const [from, to] = [createColumn("v", type, true), createColumn("v", type, true)];
  const [parent, child] = [openTable([from]), openTable([to])];
  const inherit = (value) => {
    setValue(from, 0, value);
    to.copy(child.table.rows++, from, 0);
    to.copy(child.table.rows++, from, 0);
  };
  inherit(first);
  parent.table.flush();
  inherit(second);
  child.table.flush();
  inherit(second);
  inherit(null);
  inherit(first);
  const expected = [first, second, second, null, first].map((value) => value && `${value}`);
  expect(await readColumn(child.finish().path, "v::VARCHAR")).toEqual(expected.flatMap((value) => [value, value]));
});
