import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createColumn } from "#parquet";
import { query } from "../../../test/support/duckdb.js";
import { internBytes, openTable, readColumn, setValue } from "./tables.js";

const STRING = { kind: "string" };
const textOf = ({ entries }, id) =>
  Buffer.from(entries.bytes.buffer).toString("utf8", entries.start(id), entries.end(id));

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

test("gives each distinct text its own id, counting from 0", async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "\0"), maxLength: 20 }), {
    maxLength: 300,
    size: "max",
  });
  const property = (list, prefix) => {
    const column = createColumn("v", STRING, false);
    const ids = new Map();
    for (const text of list.map((end) => prefix + end)) {
      if (!ids.has(text)) ids.set(text, ids.size);
      expect([internBytes(column, text), column.internString(text)]).toEqual([ids.get(text), ids.get(text)]);
    }
    for (const [text, id] of ids) expect(textOf(column, id)).toBe(text);
  };
  await fc.assert(fc.asyncProperty(texts, fc.constantFrom("", "é€", "p".repeat(300), "q".repeat(6000)), property), {
    seed: 2,
    numRuns: 30,
  });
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
