import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStore } from "#store";
import { query } from "../../../test/support/duckdb.js";
import { scratchFolder } from "../../store/test/suite.js";
import { parseStats, readStats, toPartitionValue } from "../src/delta/index.ts";
import { ID, ROWS, TYPED } from "./delta-cases.js";
import { column, define, duckType, intercepted, quoteName, quoteText, WRITERS } from "./delta-support.js";

async function writeFile(writer, columns, rows) {
  const path = join(scratchFolder(), "file.parquet");
  writeFileSync(path, await WRITERS[writer](columns, rows));
  return path;
}

async function statsOf(path, columns) {
  return parseStats({ stats: await readStats({ path }, define(columns)), partitionValues: {} });
}

async function boundsOf(writer, kind, values) {
  const columns = [column("v", kind)];
  const path = await writeFile(
    writer,
    columns,
    values.map((value) => [value]),
  );
  const { min, max } = (await statsOf(path, columns)).columns.get("v");
  return min === undefined && max === undefined ? undefined : [min, max];
}

const X = "x".repeat(63);

test.for(Object.keys(WRITERS))("DuckDB finds every value of a file of %s within its bounds", async (writer) => {
  const columns = [ID, ...TYPED];
  const path = await writeFile(writer, columns, [ROWS[5], ...ROWS.slice(0, 4)]);
  const stats = await statsOf(path, columns);
  expect(stats.rows).toBe(5);
  for (const { name, type } of TYPED) {
    const { min, max, nulls } = stats.columns.get(name);
    expect(nulls).toBe(1);
    if (["boolean", "json"].includes(type.kind)) continue;
    const [low, high] = [min, max].map((text) => `CAST(${quoteText(text)} AS ${duckType(type)})`);
    const [found] = await query(
      `SELECT count(*) AS n FROM '${path}' WHERE ${quoteName(name)} BETWEEN ${low} AND ${high}`,
    );
    expect([name, found.n]).toEqual([name, "4"]);
  }
  expect(stats.columns.get("i64").max).toBe("9007199254740993");
  expect(stats.columns.get("d38").max).toBe("12345678901234567890123456789.000000002");
  expect(stats.columns.get("d2")).toMatchObject({ min: "-0.99", max: "0.10" });
});

test.for([
  {
    kind: "timestamp",
    values: ["1969-12-31T23:59:59.999999Z"],
    bounds: ["1969-12-31T23:59:59.999Z", "1970-01-01T00:00:00.000Z"],
  },
  {
    kind: "timestamp",
    values: ["2026-03-14T09:00:00Z"],
    bounds: ["2026-03-14T09:00:00.000Z", "2026-03-14T09:00:00.000Z"],
  },
  { kind: "timestamp", values: ["9999-12-31T23:59:59.999001Z"] },
  { kind: "double", values: ["0"], bounds: ["-0.0", "0.0"] },
  { kind: "double", values: ["-0.0"], bounds: ["-0.0", "0.0"] },
  { kind: "double", values: ["1", "Infinity"] },
  { kind: "int32", values: [null, null] },
  { kind: "string", values: ["😀", "\uff5e", "\ufeffa"], bounds: ["\ufeffa", "😀"] },
  { kind: "string", values: [""], bounds: ["", ""] },
  { kind: "string", values: [`${X}az`], bounds: [`${X}a`, `${X}b`] },
])("the bounds of the $kind values $values are $bounds", async ({ kind, values, bounds }) => {
  for (const writer in WRITERS) expect(await boundsOf(writer, kind, values)).toEqual(bounds);
});

test.for([
  { kind: "double", values: ["1", "NaN"] },
  { kind: "date", values: ["10000-01-01"] },
  { kind: "date", values: ["0001-12-31 (BC)"] },
  { kind: "timestamp", values: ["-infinity", "2026-01-01"] },
  { kind: "string", values: [`${X}\ud7ffz`], bounds: [`${X}\ud7ff`, `${X}\ue000`] },
  { kind: "string", values: [`${X}\u{10ffff}z`], bounds: [`${X}\u{10ffff}`, `${X.slice(1)}y`] },
])("in a file of DuckDB, the bounds of the $kind values $values are $bounds", async ({ kind, values, bounds }) => {
  expect(await boundsOf("duckdb", kind, values)).toEqual(bounds);
});

test("a column that is missing, or is stored as another type, has no bounds", async () => {
  const stored = [column("a", "decimal", 9, 2), column("b", "int64"), column("__proto__", "int32")];
  const path = await writeFile("duckdb", stored, [["1.50", "1", "7"]]);
  const declared = [column("a", "decimal", 9, 3), column("b", "timestamp"), stored[2], column("later", "string")];
  expect([...(await statsOf(path, declared)).columns]).toEqual([
    ["a", { nulls: 0 }],
    ["b", { nulls: 0 }],
    ["__proto__", { min: "7", max: "7", nulls: 0 }],
  ]);
});

test("an object's footer takes one read, or two if it is very long", async () => {
  const store = await openStore(scratchFolder());
  let reads = 0;
  const counted = intercepted(store, (_method, _key, proceed) => (reads++, proceed()));
  const columns = [ID, column("s", "string")];
  for (const [rows, expected] of [
    [0, 1],
    [2, 1],
    [1500, 2],
  ]) {
    const bytes = await WRITERS.headrace(
      columns,
      Array.from({ length: rows }, (_, id) => [String(id), X]),
    );
    await store.replace("a", bytes);
    reads = 0;
    const stats = await readStats({ store: counted, key: "a", size: bytes.length }, define(columns, ["s"]));
    expect([JSON.parse(stats).numRecords, reads]).toEqual([rows, expected]);
    expect(stats).not.toContain(X);
  }
  await store.replace("a", Buffer.from("not Parquet"));
  await expect(readStats({ store, key: "a", size: 11 }, define(columns))).rejects.toThrow(/not a Parquet file/);
});

test("partition values have Delta's form, and are read back as bounds", () => {
  expect(toPartitionValue({ kind: "decimal", precision: 2, scale: 2 }, "-.50")).toBe("-0.50");
  expect(() => toPartitionValue({ kind: "date" }, "0001-12-31 (BC)")).toThrow(RangeError);
  expect(() => toPartitionValue({ kind: "double" }, "1.5")).toThrow(TypeError);
  expect(() => toPartitionValue({ kind: "decimal", precision: 19, scale: 0 }, "1")).toThrow(TypeError);
  const stats = '{"numRecords":3,"minValues":{},"maxValues":{},"nullCount":{}}';
  expect([...parseStats({ stats, partitionValues: { a: "x", b: null } }).columns]).toEqual([
    ["a", { min: "x", max: "x", nulls: 0 }],
    ["b", { nulls: 3 }],
  ]);
});
