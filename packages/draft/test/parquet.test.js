import { expect, test } from "vitest";
import { parse } from "yaml";
import { fromDuckdb, fromPyarrow } from "../../convert/test/parquet-files.js";
import { draft, draftAndLoad } from "./support.js";

const tablesOf = ({ text }) => parse(text).tables;

test("a draft has the schema's types, asks what they leave open, and leaves out bytes", async () => {
  const drafted = await draftAndLoad({ "types.parquet": fromPyarrow("types") });
  const columns = Object.entries(tablesOf(drafted).t.columns);
  const types = columns.map(([name, { optional: _optional, ...options }]) => [name, Object.values(options).join(" ")]);
  expect(Object.fromEntries(types)).toEqual({
    flag: "boolean",
    i8: "int32",
    u32: "int64",
    i64: "int64",
    u64: "decimal 20 0",
    f16: "double",
    f32: "double",
    f64: "double",
    nan: "double true",
    d9: "decimal 9 2",
    d18: "decimal 18 4",
    d38: "decimal 38 10",
    d50: "string true",
    day: "date",
    time_ms: "string",
    time_ns: "string",
    at_ms: "timestamp",
    at_us: "timestamp",
    at_ns: "timestamp",
    fine: "string",
    local: "string",
    id: "string",
    doc: "json",
    text: "string",
    nothing: "int32",
  });
  expect(drafted.questions.map(({ question }) => question)).toEqual(["round to microseconds?", "which time zone?"]);
  expect(drafted.warnings).toEqual([expect.stringMatching(/not text: bytes\.$/)]);
  expect(drafted.tables.t).toHaveLength(3);
});

test("structs become columns, lists tables, and maps JSON, even in a file with no suffix", async () => {
  const file = await fromDuckdb(`SELECT 1 AS id, '12' AS code, {city: 'Oslo'} AS place, NULL::STRUCT(x DATE) AS gone,
    [{sku: 'A'}] AS items, [1.5::DOUBLE] AS position, MAP {'a': 1} AS tags, [[1]] AS grid`);
  const drafted = await draftAndLoad({ "000000_0": file });
  expect(drafted.unknownFields).toEqual([]);
  expect(tablesOf(drafted)).toMatchObject({
    t: {
      columns: {
        id: "int32",
        code: "string",
        place_city: { type: "string", from: "place.city" },
        gone_x: { type: "date", from: "gone.x", optional: true },
        tags: "json",
        grid: "json",
      },
    },
    t_items: { each: "items", inherit: ["id"], columns: { sku: "string" } },
    t_position: { each: "position" },
  });
});

test("several samples get types that hold them all", async () => {
  const files = {
    "a.parquet": await fromDuckdb("SELECT 1 AS n, 10.5 AS x, 1 AS only_here"),
    "b.parquet": await fromDuckdb("SELECT 1::BIGINT AS n, 0.125 AS x"),
  };
  expect(tablesOf(await draftAndLoad(files)).t.columns).toEqual({
    n: "int64",
    x: { type: "decimal", precision: 5, scale: 3 },
    only_here: { type: "int32", optional: true },
  });
});

test("a cut file, and Parquet among other samples, are refused", async () => {
  const file = fromPyarrow("int96");
  await expect(draft({ "a.parquet": file.subarray(0, -1) })).rejects.toThrow(
    "a.parquet: The Parquet file is cut short",
  );
  await expect(draft({ "a.parquet": file, "b.csv": "at\n1\n" })).rejects.toThrow("b.csv: It is not Parquet");
});
