// The test data for `readers.js`. It covers every column type, with values chosen so that every Parquet encoding is
// used.

import { seededRandom } from "../bench/data/random.js";

/** The zstd file is long enough to have several row groups. */
export const ROWS_BY_CODEC = { zstd: 250_000, snappy: 3000, gzip: 2000, none: 1000 };

const { below, pick } = seededRandom(7);
const randomSignedBits = (count) =>
  BigInt.asIntN(
    count,
    [0, 1, 2, 3].reduce((sum) => (sum << 32n) | BigInt(below(2 ** 32)), 0n),
  );

/**
 * Describes a column type. `cell` formats a value for CSV, `text` formats it exactly for the checksum, `sparkText` is
 * the Spark SQL that gives the same text, and `order` compares two values.
 */
function kind(type, sparkType, overrides = {}) {
  const order = (a, b) => (a < b ? -1 : Number(a > b));
  return { options: { type }, sparkType, cell: String, text: String, sparkText: (name) => name, order, ...overrides };
}

function decimal(precision, scale) {
  const cell = (value) =>
    String(value).replace(/\d+/, (digits) => digits.padStart(scale + 1, "0").replace(RegExp(`\\d{${scale}}$`), ".$&"));
  return kind("decimal", `DECIMAL(${precision},${scale})`, {
    options: { type: "decimal", precision, scale },
    cell,
    text: cell,
  });
}

const BYTE_ORDER = { order: (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)) };
const STRING = kind("string", "STRING", BYTE_ORDER);
const INT32 = kind("int32", "INT");
const INT64 = kind("int64", "BIGINT");
const DOUBLE = kind("double", "DOUBLE", {
  text: (value) => String(new BigInt64Array(Float64Array.of(value).buffer)[0]),
  sparkText: (name) => `reflect('java.lang.Double', 'doubleToLongBits', ${name})`,
});
const DATE = kind("date", "DATE", {
  cell: (days) => new Date(days * 86_400_000).toISOString().slice(0, 10),
  sparkText: (name) => `unix_date(${name})`,
});
const TIMESTAMP = kind("timestamp", "TIMESTAMP", {
  cell(micros) {
    const seconds = Math.floor(micros / 1e6);
    return `${new Date(1000 * seconds).toISOString().slice(0, 20)}${String(micros - 1e6 * seconds).padStart(6, "0")}Z`;
  },
  sparkText: (name) => `unix_micros(${name})`,
});

function column(name, valueKind, value, { optional = true } = {}) {
  const values = Array.from({ length: ROWS_BY_CODEC.zstd }, (_, row) =>
    optional && below(9) === 0 ? null : value(row),
  );
  return { name, kind: valueKind, options: { ...valueKind.options, optional }, values };
}

export const COLUMNS = [
  column("few_strings", STRING, () => pick(["a", "zebra", "é", "\uffee", "😀"])),
  column("distinct_strings", STRING, (row) => `id-${row}-${below(1000)}`, { optional: false }),
  column("long_strings", STRING, () => `x${"€".repeat(30)}${below(100)}`),
  column("no_strings", STRING, () => null),
  column("documents", kind("json", "STRING", BYTE_ORDER), () => `{"n":[${below(1e6)},null]}`),
  column("small_int32", INT32, () => below(100_000) - 50_000),
  column("any_int32", INT32, () => randomSignedBits(32)),
  column("few_int64", INT64, () => pick([-(2n ** 63n), -1n, 275n, 2n ** 63n - 1n])),
  column("constant_int64", INT64, () => 7, { optional: false }),
  column("any_int64", INT64, () => randomSignedBits(64)),
  column("short_decimals", decimal(9, 2), () => randomSignedBits(20)),
  column("decimals", decimal(18, 4), () => randomSignedBits(60)),
  column("wide_decimals", decimal(38, 10), () => randomSignedBits(pick([8, 70, 127]))),
  column("doubles", DOUBLE, () => (below(1e9) - 5e8) / 7),
  column("few_doubles", DOUBLE, () => pick([0, 0.1, 1e300])),
  column("booleans", kind("boolean", "BOOLEAN"), () => below(3) === 0),
  column("dates", DATE, () => below(40_000) - 20_000),
  column("rising_times", TIMESTAMP, (row) => 1.8e15 + 1000 * row + below(1000), { optional: false }),
  column("scattered_times", TIMESTAMP, () => 1e6 * (below(2e9) - 1e9) + below(1e6)),
];
