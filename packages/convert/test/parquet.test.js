import { describe, expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { convertFiles, makeContract, readProblems, readRows, select, tinyBounds } from "./conversions.js";
import { convertFix, exportRejects } from "./fixes.js";
import {
  buildParquet,
  byteArrays,
  dataPage,
  field,
  fromDuckdb,
  fromPyarrow,
  int32s,
  int64s,
  levels,
} from "./parquet-files.js";

const load = (keys, bytes, options) =>
  convertFiles(makeContract({ format: "parquet", max_bad: "100%", ...keys }), { "in.parquet": bytes }, options);

/** Loads one column, and lists for each row its value, or the code of its problem. */
async function outcomes(column, bytes, from = "v") {
  const result = await load({ columns: { v: { from, optional: true, ...column } } }, bytes);
  expect(result.error).toBeUndefined();
  const problems = "SELECT record, code FROM audit WHERE outcome IN ('quarantined', 'filtered') UNION ALL ";
  const rows = await select(
    result,
    `${result.audit ? problems : ""} SELECT source_record_number, v::VARCHAR FROM t ORDER BY 1`,
  );
  return rows.map(([, outcome]) => outcome);
}

/** Returns each whole row as the audit has it, by asking for a top-level field, and for a key that it lacks. */
async function asJson(bytes, known, options) {
  const result = await load(
    { columns: { [known]: "json", absent: { type: "string", from: `${known}.absent` } } },
    bytes,
    options,
  );
  expect(result.error).toBeUndefined();
  return result.audit ? (await select(result, "SELECT raw FROM audit WHERE raw NOTNULL")).flat() : [];
}

const decimal = (precision, scale) => ({ type: "decimal", precision, scale });

describe("types", () => {
  // A bad value costs its whole record, so such a column is loaded alone. So is `doc` as text, which hides its JSON.
  const isAlone = ([name, { type }, ...expected]) =>
    expected.some((outcome) => /^[a-z]+_[a-z_]+$/.test(outcome)) || (name === "doc" && type === "string");
  const TYPES = [
    ["flag", { type: "boolean", true_values: ["Y"], false_values: ["N"] }, "true", "false"],
    ["i8", { type: "int32" }, "-128", "127"],
    ["u32", { type: "int64" }, "4294967295", "0"],
    ["i64", { type: "int64" }, "-9223372036854775808", "9007199254740993"],
    ["i64", { type: "string" }, "wrong_type", "wrong_type"],
    ["u64", decimal(20, 0), "18446744073709551615", "9223372036854775808"],
    ["u64", { type: "int64" }, "out_of_range", "out_of_range"],
    ["f16", { type: "double" }, "0.1", "65504.0"],
    ["f32", { type: "double" }, "0.1", "1e-45"],
    ["f64", { type: "string", coerce: true }, "0.30000000000000004", "-0.0"],
    ["f64", decimal(9, 2), "too_precise", "0.00"],
    ["nan", { type: "double" }, "bad_value", "bad_value"],
    ["nan", { type: "double", non_finite: true, coerce: false }, "nan", "-inf"],
    ["d9", decimal(9, 2), "-9999999.99", "0.05"],
    ["d18", decimal(18, 4), "99999999999999.9999", "-0.0001"],
    ["d38", decimal(38, 10), `-${"9".repeat(28)}.${"9".repeat(10)}`, "1.0000000000"],
    ["d50", { type: "string", coerce: true }, `1${"0".repeat(48)}1`, "-1"],
    ["day", { type: "date" }, "0001-01-01", "9999-12-31"],
    ["time_ms", { type: "string" }, "00:00:00", "23:59:59.999"],
    ["time_ns", { type: "string" }, "00:00:00.000000001", "09:30:00"],
    ["at_ms", { type: "timestamp" }, "1969-12-31 23:59:59.999+00", "9999-12-31 23:59:59.999+00"],
    ["at_us", { type: "timestamp", timezone: "Asia/Tokyo" }, "0001-01-01 00:00:00+00", "2026-03-02 09:30:00.000001+00"],
    ["at_ns", { type: "timestamp" }, "1969-12-31 23:59:59.999999+00", "2026-03-02 09:30:00.123456+00"],
    ["fine", { type: "timestamp" }, "too_precise", "too_precise"],
    ["fine", { type: "timestamp", round: "half_up" }, "1970-01-01 00:00:00+00", "2026-03-02 09:30:00.123457+00"],
    ["local", { type: "timestamp" }, "ambiguous_value", "ambiguous_value"],
    ["local", { type: "timestamp", timezone: "Europe/Berlin" }, "2026-07-01 07:30:00+00", "1969-12-31 23:00:00+00"],
    ["local", { type: "date" }, "bad_value", "1970-01-01"],
    ["id", { type: "string" }, "ffffffff-ffff-ffff-ffff-fffffffffffe", "00000000-0000-0000-0000-000000000001"],
    ["doc", { type: "json" }, '{"n":  12345678901234567890.10}', "[]"],
    ["doc", { type: "string" }, '{"n":\n 12345678901234567890.10}', "[]"],
    ["doc.n", decimal(22, 2), "12345678901234567890.10", "wrong_type"],
    ["text", { type: "string" }, ' \ufeff"é"\\\n\0😀 ', ""],
    ["bytes", { type: "string" }, "plain", "bad_value"],
    ["nothing", { type: "int32" }, null, null],
  ];

  test("pyarrow's types load exactly", async () => {
    const loading = TYPES.filter((row) => !isAlone(row));
    const columns = loading.map(([from, column], at) => [
      `${from.replace(".", "_")}_${at}`,
      { from, optional: true, ...column },
    ]);
    const rows = await readRows(await load({ columns: Object.fromEntries(columns) }, fromPyarrow("types")));
    const found = loading.map(([name, column], at) => [name, column, ...rows.map((row) => row[at])]);
    expect(found).toEqual(loading.map((row) => [...row, null]));
  });

  test.for(TYPES.filter(isAlone))("pyarrow's %s in a column of %j", async ([name, column, ...expected]) => {
    expect(await outcomes(column, fromPyarrow("types"), name)).toEqual([...expected, null]);
  });

  test("INT96 is an instant, in any year", async () => {
    expect(await outcomes({ type: "timestamp", timezone: "Asia/Tokyo" }, fromPyarrow("int96"), "at")).toEqual([
      "0001-01-01 00:00:00+00",
      "1969-12-31 23:59:59.999999+00",
      "2026-03-02 09:30:00.000001+00",
      "9999-12-31 23:59:59.999999+00",
    ]);
  });

  test("DuckDB's enums, intervals, huge floats and endless dates", async () => {
    const file = await fromDuckdb(`SELECT 'b'::ENUM ('a', 'b') AS e, INTERVAL '14 months 3 days 4.5 seconds' AS i,
      2::DOUBLE ** 60 AS whole, 1e30::FLOAT AS huge, 'infinity'::DATE AS never, '-infinity'::TIMESTAMPTZ AS always`);
    expect(await asJson(file, "e")).toEqual([
      '{"e":"b","i":"P14M3DT4.5S","whole":1152921504606846976.0,"huge":1e+30,"never":"5881580-07-11",' +
        '"always":"-290308-12-21T19:59:05.224193Z"}',
    ]);
    expect(await outcomes({ type: "date" }, file, "never")).toEqual(["bad_value"]);
    expect(await outcomes({ type: "timestamp" }, file, "always")).toEqual(["bad_value"]);
  });

  test("an old writer's converted types, and a decimal of varying length", async () => {
    const columns = [
      ["int32", "uint32", int32s(-1)],
      ["int32", "date", int32s(20_514)],
      ["int64", "millis", int64s(1500n)],
      ["bytes", "enum", byteArrays("RED")],
      ["bytes", "decimal", byteArrays([0xff, 0, 0, 0, 0, 0, 0, 0, 1]), 3],
    ];
    const fields = columns.map(([type, converted, , scale]) => field("required", type, converted, converted, scale));
    const chunks = columns.map(([, , body]) => [1, dataPage(1, body)]);
    expect(await asJson(buildParquet({ fields, rows: 1, chunks }), "date")).toEqual([
      '{"uint32":4294967295,"date":"2026-03-02","millis":"1970-01-01T00:00:01.5Z","enum":"RED",' +
        '"decimal":-18446744073709551.615}',
    ]);
  });

  test("bytes that are not text, or not their JSON, cost only a record that loads them", async () => {
    const fields = [field("required", "bytes", "v", "json"), field("required", "bytes", "b", "bson")];
    const chunks = [byteArrays("1", '1,"v2":2'), byteArrays("a", "b")].map((body) => [2, dataPage(2, body)]);
    const file = buildParquet({ fields, rows: 2, chunks });
    expect(await outcomes({ type: "json" }, file)).toEqual(["1", "bad_value"]);
    const problems = await readProblems(await load({ columns: { b: "string" } }, file));
    expect(problems.map(({ message }) => message)).toEqual(Array(2).fill(expect.stringContaining("not UTF-8 text")));
  });
});

const NOTATIONS = [
  ["DATE '2026-03-02'", { type: "date", format: "yyyy-dd-MM" }, "2026-03-02"],
  ["'2026-03-02'", { type: "date", format: "yyyy-dd-MM" }, "2026-02-03"],
  ["DATE '9999-12-31'", { type: "date", format: "dd/MM/yyyy", drop: ["31/12/9999"] }, "drop"],
  ["20260302", { type: "date", format: "yyyyMMdd" }, "2026-03-02"],
  ["TIMESTAMPTZ '2026-03-02 09:30:00Z'", { type: "timestamp", format: "epoch_millis" }, "2026-03-02 09:30:00+00"],
  ["1500", { type: "timestamp", format: "epoch_millis" }, "1970-01-01 00:00:01.5+00"],
  ["1.250", { ...decimal(9, 3), decimal_mark: ",", thousands: "." }, "1.250"],
  ["'1.250'", { ...decimal(9, 3), decimal_mark: ",", thousands: "." }, "1250.000"],
  ["2.000", { type: "int32" }, "2"],
  ["100.00", { ...decimal(9, 2), implied_decimals: 2 }, "100.00"],
  ["100", { ...decimal(9, 2), implied_decimals: 2 }, "1.00"],
  ["100::DOUBLE", { ...decimal(9, 2), implied_decimals: 2 }, "bad_value"],
  ["-999::DOUBLE", { type: "double", nulls: ["-999"] }, null],
  ["-999.00", { ...decimal(9, 2), nulls: ["-999"] }, null],
];
const notations = fromDuckdb(`SELECT ${NOTATIONS.map(([value], at) => "%s AS v".replace("%s", value) + at).join()}`);

test("a column's notation applies to text and integers, and not to other typed values", async () => {
  const cases = NOTATIONS.map(([value, column, expected], at) => ({ from: `v${at}`, value, column, expected }));
  const [unloaded, loaded] = [true, false].map((isOut) =>
    cases.filter(({ expected }) => ["drop", "bad_value"].includes(expected) === isOut),
  );
  const columns = Object.fromEntries(loaded.map(({ from, column }) => [from, { optional: true, ...column }]));
  const [row] = await readRows(await load({ columns }, await notations));
  expect(loaded.map((one, at) => ({ ...one, expected: row[at] }))).toEqual(loaded);
  for (const { from, column, expected } of unloaded)
    expect(await outcomes(column, await notations, from)).toEqual([expected]);
});

describe("pages", () => {
  const EXPECTED = Array.from({ length: 90 }, (_, n) => {
    const cells = [
      `"n":${n % 7 === 0 ? null : BigInt(n - 40) * 2n ** 56n}`,
      `"small":${(-1) ** n * (2 ** 31 - 1 - n)}`,
      `"x":${n % 4 === 0 ? (n / 4).toFixed(1) : n / 4}`,
      `"money":${n - 9}.25`,
      `"word":${n % 5 === 0 ? null : `"word ${Math.floor(n / 3)}"`}`,
      `"flag":${n % 3 === 0}`,
      `"list":[${[0, 1, 2].slice(0, n % 4).join()}]`,
    ];
    return `{${cells.join()}}`;
  });

  test.for(["plain", "dictionary", "codecs", "codecs-v2", "delta-v2", "split"])(
    "pyarrow's %s has the same rows, in memory and spilled",
    async (name) => {
      if (isThorough || name === "plain") expect(await asJson(fromPyarrow(name), "n")).toEqual(EXPECTED);
      expect(await asJson(fromPyarrow(name), "n", { bounds: { rowGroupBytes: 150, scanBytes: 100 } })).toEqual(
        EXPECTED,
      );
    },
  );

  test.for(["COMPRESSION lz4_raw", "COMPRESSION brotli, PARQUET_VERSION v2"])("DuckDB's with %s", async (options) => {
    const rows = `SELECT n, 'row ' || n || repeat('x', n % 300) AS s, nullif(n % 5, 0)::INT AS few, n / 8 + 0.0625 AS x,
      [{a: range(n % 3)}, NULL] AS deep FROM range(${isThorough ? 3000 : 150}) AS t(n)`;
    const file = await fromDuckdb(rows, `ROW_GROUP_SIZE 2048, ${options}`);
    expect(await asJson(file, "n")).toEqual(
      (await select({ tables: {} }, `SELECT to_json(r)::VARCHAR FROM (${rows}) AS r`)).flat(),
    );
  });

  test("LZ4 is read with Hadoop's frames and without", async () => {
    const block = [0x44, ...int32s(7), 4, 0, 0x40, ...int32s(9)];
    for (const body of [block, [0, 0, 0, 16, 0, 0, 0, block.length, ...block]]) {
      const chunks = [[4, dataPage(4, body, { size: 16 })]];
      const file = buildParquet({ fields: [field("required", "int32", "v")], rows: 4, chunks, codec: 5 });
      expect(await outcomes({ type: "int32" }, file)).toEqual(["7", "7", "7", "9"]);
    }
  });

  test("a file with no rows loads none", async () => {
    expect(await asJson(await fromDuckdb("SELECT 1 AS v WHERE false"), "v")).toEqual([]);
  });
});

describe("nesting", () => {
  test("from and each reach into structs, maps and lists of lists", async () => {
    const file = await fromDuckdb(`FROM (VALUES
      (1, {city: 'Oslo', 'at': [1.5, 2.5]}, MAP {'size': 3, 'age': NULL}, MAP {7: DATE '2026-03-02'}, [[1, 2], [], [3]]),
      (2, NULL, MAP {}, NULL, [])) AS t(id, place, tags, days, grid)`);
    const optional = (type, from, more) => ({ type, from, optional: true, ...more });
    const tables = {
      t: {
        columns: {
          id: "int32",
          city: optional("string", "place.city"),
          y: optional("double", "place.at.1"),
          day: optional("date", "days.7", { format: "yyyy-dd-MM" }),
          place: optional("json", "place"),
        },
      },
      tags: {
        parent: "t",
        each: "tags",
        inherit: ["id"],
        columns: { key: "string", value: optional("int32", "value") },
      },
      lines: { parent: "t", each: "grid", position: "y", columns: {} },
      cells: { parent: "lines", each: ".", inherit: ["y"], columns: { n: { type: "int32", from: "." } } },
    };
    for (const bounds of [undefined, { ...tinyBounds(1), batchRows: 0 }]) {
      const result = await load({ tables }, file, { bounds });
      expect(await readRows(result)).toEqual([
        ["1", "Oslo", "2.5", "2026-03-02", '{"city":"Oslo","at":[1.5,2.5]}'],
        ["2", null, null, null, null],
      ]);
      expect(await select(result, "SELECT id, key, value FROM tags")).toEqual([
        [1, "size", 3],
        [1, "age", null],
      ]);
      expect(await select(result, "SELECT y::INT, n FROM cells")).toEqual([
        [1, 1],
        [1, 2],
        [3, 3],
      ]);
    }
  });

  const list = field("required", 1, "v", "list");
  const x = field("required", "int32", "x");
  test.for([
    ["a bare repeated field", [field("repeated", "int32", "v")], [1, 2]],
    ["two levels", [list, field("repeated", "int32", "element")], [1, 2]],
    ["Avro's array", [list, field("repeated", 1, "array"), x], [{ x: 1 }, { x: 2 }]],
    ["Thrift's tuple", [list, field("repeated", 1, "v_tuple"), x], [{ x: 1 }, { x: 2 }]],
    ["Hive's bag", [list, field("repeated", 1, "bag"), x], [1, 2]],
    ["a map with no values", [field("required", 1, "v", "map"), field("repeated", 1, "map"), x], [1, 2]],
  ])("an old list: %s", async ([, fields, expected]) => {
    // The first row goes on in the second page.
    const pages = [
      dataPage(1, [...levels(0), ...levels(1), ...int32s(1)]),
      dataPage(2, [...levels(1, 0), ...levels(1, 0), ...int32s(2)]),
    ];
    const rows = await asJson(buildParquet({ fields, topLevel: 1, rows: 2, chunks: [[3, ...pages]] }), "v");
    expect(rows.map((row) => JSON.parse(row).v)).toEqual([expected, []]);
  });
});

describe("columns by name", () => {
  const file = fromDuckdb(`SELECT 1 AS "ORDER ID", 2.50 AS discount_amount, {a: 1, b: [DATE '2026-03-02']} AS more`);
  const discount = { ...decimal(9, 2), optional: true };

  test("names match loosely or by an alias, and the rest is kept", async () => {
    const columns = {
      order_id: "int32",
      discount: { ...discount, aliases: ["discount_amount"] },
      a: { type: "int32", from: "more.a" },
      note: { type: "string", optional: true },
    };
    const result = await load({ columns, unknown_fields: "keep" }, await file);
    expect(await readRows(result)).toEqual([["1", "2.50", "1", null, '{"more":{"b":["2026-03-02"]}}']]);
    expect(result.unknownFields).toEqual(["more.b"]);
  });

  test("a flattened name is read as a whole, with its type, and again in rejects", async () => {
    const day = { type: "date", format: "yyyy-dd-MM", from: "sold.day", optional: true };
    const contract = makeContract({ format: "parquet", max_bad: 1, columns: { id: { type: "int32", min: 0 }, day } });
    const flat = await fromDuckdb(`SELECT unnest([1, -2]) AS id, NULL::INT AS sold, DATE '2026-03-02' AS "Sold.Day"`);
    const result = await convertFiles(contract, { "in.parquet": flat });
    expect(await readRows(result)).toEqual([["1", "2026-03-02"]]);
    const fixed = String(await exportRejects(contract, result)).replace(",-2,", ",2,");
    expect(await readRows(await convertFix(contract, { "in.csv": fixed }))).toEqual([["2", "2026-03-02"]]);
  });

  test("a variant's field is typed too", async () => {
    const columns = { v: "int32", day: { type: "date", format: "yyyy-dd-MM" } };
    const table = { variants: [{ when: { v: 2 }, from: { day: "sold.day" } }] };
    const result = await load({ columns, table }, await fromDuckdb("SELECT 2 AS v, {day: DATE '2026-03-02'} AS sold"));
    expect(await readRows(result)).toEqual([["2", "2026-03-02"]]);
  });

  test.for([
    [{ columns: { order_id: "int32", discount } }, "renamed_field", "discount_amount"],
    [{ columns: { order_id: "int32", total: "int32" } }, "bad_header", "has no column total."],
    [{ columns: { order_id: "int32" }, unknown_fields: "refuse" }, "too_many_bad_records", "unknown_fields"],
    [{ columns: { more: "string" } }, "too_many_bad_records", "A struct, list or map, where"],
    [{ columns: { sku: "string" } }, "bad_header", "It has ORDER ID, discount_amount, more."],
  ])("%j is refused as %s", async ([keys, code, words]) => {
    const { error } = await load({ ...keys, max_bad: 0 }, await file);
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
  });
});

test("a date in a timestamp column, and the reverse, get advice that works", async () => {
  const bytes = await fromDuckdb("SELECT DATE '2026-07-02' AS day, TIMESTAMP '2026-07-02 09:30:00' AS time");
  const problems = await readProblems(await load({ columns: { day: "timestamp", time: "date" } }, bytes));
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("add yyyy-MM-dd to format"),
    expect.stringContaining("Make the column a timestamp"),
  ]);
  const day = { type: "timestamp", format: ["iso", "yyyy-MM-dd"], timezone: "Europe/London" };
  const loaded = await load({ columns: { day } }, bytes);
  expect(await select(loaded, "SELECT epoch(day) FROM t")).toEqual([[Date.parse("2026-07-01T23:00Z") / 1000]]);
});

test.each([true, false])("each finds a list that pandas has flattened, with optional: %s", async (optional) => {
  const items = { parent: "t", each: "basket.lines", optional, columns: { n: { type: "int32", from: "." } } };
  const bytes = await fromDuckdb('SELECT 1 AS id, [7, 8] AS "basket.lines"');
  const result = await load({ tables: { t: { columns: { id: "int32" } }, items } }, bytes);
  expect(await readRows(result, "items")).toEqual([["7"], ["8"]]);
});
