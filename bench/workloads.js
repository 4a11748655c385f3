// Each workload has an input file, its contract, and the SQL with which DuckDB makes the same tables. A tap is one use
// of a fare card on public transport.

import { orderArray, orderCsvLines, orderLines, untidyOrderLines } from "./data/orders.js";
import { tapsWithBadRecords, localTaps, paddedTaps, plainTaps, quotedTaps, TAP_COLUMNS } from "./data/taps.js";
import { WIDE_COLUMNS, wideLines } from "./data/wide.js";
import { jsonTaps, tapsWithLowerCaseCards, tapsWithThousands, tapsWithUnits } from "./untidy-taps.js";

const contract = (tables, rest) => ({ dataset: "bench", version: 1, ...rest, tables });
const sqlColumnTypes = (columns) =>
  `{${Object.entries(columns)
    .map(([name, type]) => `${name}: '${type}'`)
    .join()}}`;
const csv = (path, columns) =>
  `read_csv('${path}', header = true, auto_detect = false, quote = '"', escape = '"', columns = ${sqlColumnTypes(columns)})`;

/** DuckDB is given the file's hash, whereas Headrace has to compute it. */
const lineage = ({ sha256, isNumbered = true }, number = "row_number() OVER ()") =>
  `'${sha256}' AS source_file_sha256${isNumbered ? `, ${number} AS source_record_number` : ""}`;

const TAP_TYPES = {
  tapped_at: "TIMESTAMPTZ",
  card_id: "VARCHAR",
  route: "VARCHAR",
  fare_type: "VARCHAR",
  status: "VARCHAR",
  device_id: "VARCHAR",
  fare_cents: "BIGINT",
};

export const TAPS = {
  name: "taps",
  file: "taps.csv",
  generate: plainTaps,
  records: 10_000_000,
  goal: 1.6,
  contract: contract({ taps: { columns: TAP_COLUMNS } }),
  sql: (input) => ({ tables: { taps: `SELECT ${lineage(input)}, * FROM ${csv(input.path, TAP_TYPES)}` } }),
  pyarrow: true,
};

const MONEY = { type: "decimal", scale: 2 };
const ORDER_TABLES = {
  orders: {
    columns: {
      order_id: "string",
      created_at: "timestamp",
      customer_id: { type: "string", from: "customer.customer_id" },
      customer_name: { type: "string", from: "customer.name" },
      region: { type: "string", from: "customer.region" },
      order_total: MONEY,
    },
  },
  order_items: {
    parent: "orders",
    each: "items",
    inherit: ["order_id"],
    position: "line_number",
    columns: { sku: "string", quantity: "int64", unit_price: MONEY },
  },
};
const ORDER_TYPES = {
  order_id: "VARCHAR",
  created_at: "TIMESTAMPTZ",
  customer: "STRUCT(customer_id VARCHAR, name VARCHAR, region VARCHAR)",
  items: "STRUCT(sku VARCHAR, quantity BIGINT, unit_price DECIMAL(18,2))[]",
  order_total: "DECIMAL(18,2)",
};

/** Parsing once into a table costs DuckDB less time than reading the file for each output, though more memory. */
const orderSql =
  (source) =>
  ({ path, sha256, isNumbered = true }) => ({
    before: `CREATE TEMP TABLE parsed AS SELECT ${isNumbered ? "row_number() OVER () AS number," : ""} * FROM ${source(path)}`,
    tables: {
      orders: `SELECT ${lineage({ sha256, isNumbered }, "number")}, order_id, created_at,
      customer.customer_id, customer.name AS customer_name, customer.region, order_total FROM parsed`,
      order_items: `SELECT ${lineage({ sha256, isNumbered }, "number")}, order_id,
      generate_subscripts(items, 1)::INTEGER AS line_number, unnest(items, recursive := true) FROM parsed`,
    },
  });
const json = (format) => (path) =>
  `read_json('${path}', format = '${format}', columns = ${sqlColumnTypes(ORDER_TYPES)})`;

function embedded(path) {
  const cells = csv(path, { ...ORDER_TYPES, customer: "VARCHAR", items: "VARCHAR" });
  const customer = `'{"customer_id": "VARCHAR", "name": "VARCHAR", "region": "VARCHAR"}'`;
  const items = `'[{"sku": "VARCHAR", "quantity": "BIGINT", "unit_price": "DECIMAL(18,2)"}]'`;
  return `(SELECT * REPLACE (from_json(customer, ${customer}) AS customer, from_json(items, ${items}) AS items) FROM ${cells})`;
}

export const ORDERS = {
  name: "orders-ndjson",
  file: "orders.ndjson",
  generate: orderLines,
  records: 2_000_000,
  goal: 1.6,
  contract: contract(ORDER_TABLES),
  sql: orderSql(json("newline_delimited")),
};

const mapWideColumns = (value) => Object.fromEntries(WIDE_COLUMNS.map((column) => [column.name, value(column)]));

/** Each of these is timed against DuckDB. `goal` is the minimum ratio of DuckDB's CPU time to Headrace's. */
export const DUCKDB_WORKLOADS = [
  TAPS,
  ORDERS,
  {
    ...ORDERS,
    name: "orders-array",
    file: "orders.json",
    generate: orderArray,
    goal: 1.3,
    sql: orderSql(json("array")),
  },
  { ...TAPS, name: "taps-gzip", file: "taps.csv.gz", goal: 1.3 },
  { ...TAPS, name: "taps-quoted", file: "quoted.csv", generate: quotedTaps, goal: 1.3 },
  {
    name: "wide",
    file: "wide.csv",
    generate: wideLines,
    records: 500_000,
    goal: 1.3,
    contract: contract({ wide: { columns: mapWideColumns(({ options }) => ({ ...options, optional: true })) } }),
    sql: (input) => ({
      tables: {
        wide: `SELECT ${lineage(input)}, * FROM ${csv(
          input.path,
          mapWideColumns(({ sqlType }) => sqlType),
        )}`,
      },
    }),
  },
  {
    ...ORDERS,
    name: "orders-in-csv",
    file: "orders.csv",
    generate: orderCsvLines,
    goal: 1.3,
    contract: contract(ORDER_TABLES, { csv: { embedded: { customer: "customer_json", items: "items_json" } } }),
    sql: orderSql(embedded),
  },
  { ...ORDERS, name: "orders-untidy", file: "untidy.ndjson", generate: untidyOrderLines, goal: 1.3 },
];

const { fare_cents: _, ...TAP_COLUMNS_WITHOUT_FARE } = TAP_COLUMNS;

const { device_id: __, ...TAP_COLUMNS_WITHOUT_DEVICE } = TAP_COLUMNS;
const JSON_TAPS = { ...TAPS, name: "taps-ndjson", file: "taps.ndjson", generate: jsonTaps };

/** The taps with options on one column, which concern every row or half of them. */
const withOptions = (name, column, options, rest) => ({
  ...TAPS,
  name,
  contract: contract({ taps: { columns: { ...TAP_COLUMNS, [column]: { type: TAP_COLUMNS[column], ...options } } } }),
  maxCost: 1.5,
  expected: "FROM clean",
  ...rest,
});

const keepingDevices = (name, baseline) => ({
  ...baseline,
  name,
  baseline,
  contract: contract({ taps: { columns: TAP_COLUMNS_WITHOUT_DEVICE } }, { unknown_fields: "keep" }),
  maxCost: 1.5,
  expected: `SELECT * EXCLUDE (device_id), ('{"device_id":"' || device_id || '"}')::JSON AS _extra FROM clean`,
});

const EVEN_ROUTES = Array.from({ length: 100 }, (_, index) => `R${2 * index}`);

/**
 * Each of these is timed against the clean taps, or against its `baseline`, and may cost `maxCost` times as much.
 * `expected` is the SQL for its correct rows, selected from `clean`, which is the clean file as DuckDB reads it.
 * `audited` is the SQL for the record numbers and the values of its audit rows.
 */
export const TAP_VARIANTS = [
  {
    name: "taps-local",
    file: "local.csv",
    generate: localTaps,
    contract: contract({
      taps: {
        columns: {
          ...TAP_COLUMNS_WITHOUT_FARE,
          tapped_at: { type: "timestamp", format: "dd.MM.yyyy HH:mm:ss", timezone: "Europe/Berlin" },
          fare: { ...MONEY, decimal_mark: "," },
        },
      },
    }),
    expected: "SELECT * EXCLUDE (fare_cents), (fare_cents * 0.01)::DECIMAL(18,2) AS fare FROM clean",
  },
  { ...TAPS, name: "taps-padded", file: "padded.csv", generate: paddedTaps, expected: "FROM clean" },
  {
    name: "taps-bad",
    file: "faulty.csv",
    generate: tapsWithBadRecords,
    contract: { ...TAPS.contract, max_bad: "2%" },
    expected: "FROM clean WHERE source_record_number % 100 <> 0",
  },
  {
    ...TAPS,
    name: "taps-key",
    maxCost: 1.6,
    contract: contract({ taps: { key: ["card_id", "tapped_at"], on_duplicate: "keep_first", columns: TAP_COLUMNS } }),
    expected:
      "FROM clean WHERE source_record_number IN (SELECT min(source_record_number) FROM clean GROUP BY card_id, tapped_at)",
  },
  withOptions(
    "taps-drop",
    "route",
    { drop: EVEN_ROUTES },
    {
      expected: "FROM clean WHERE route[2:]::INT % 2 = 1",
      audited: "SELECT source_record_number, route FROM clean WHERE route[2:]::INT % 2 = 0",
    },
  ),
  withOptions(
    "taps-only",
    "route",
    { only: EVEN_ROUTES },
    {
      expected: "FROM clean WHERE route[2:]::INT % 2 = 0",
      audited: "SELECT source_record_number, route FROM clean WHERE route[2:]::INT % 2 = 1",
    },
  ),
  keepingDevices("taps-keep", TAPS),
  keepingDevices("taps-keep-ndjson", JSON_TAPS),
  withOptions(
    "taps-thousands",
    "fare_cents",
    { thousands: "," },
    {
      file: "thousands.csv",
      generate: tapsWithThousands,
      expected: "SELECT * REPLACE (fare_cents + 1000000 AS fare_cents) FROM clean",
      audited: "SELECT source_record_number, format('{:,}', fare_cents + 1000000) FROM clean",
    },
  ),
  withOptions("taps-unit", "fare_cents", { unit: "ct" }, { file: "units.csv", generate: tapsWithUnits }),
  withOptions(
    "taps-case",
    "card_id",
    { case: "upper" },
    {
      file: "lower-case.csv",
      generate: tapsWithLowerCaseCards,
      audited: "SELECT source_record_number, lower(card_id) FROM clean",
    },
  ),
  withOptions("taps-pattern", "card_id", { pattern: "C\\d{9}" }),
];
