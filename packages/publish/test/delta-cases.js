// Tables at the edges of what Delta can hold, and the rows that any reader must find in them.
import { column, define, Publisher } from "./delta-support.js";

const LONG = "x".repeat(63);

/** Each column's values, in ascending order, and as delta-rs prints them. */
const VALUES = [
  [column("i32", "int32"), ["-2147483648", "-1", "0", "7", "2147483647"]],
  [
    column("i64", "int64"),
    ["-9223372036854775808", "-1", "9007199254740992", "9007199254740993", "9223372036854775807"],
  ],
  [column("d2", "decimal", 2, 2), ["-0.99", "-0.01", "0.00", "0.10", "0.99"]],
  [
    column("d18", "decimal", 18, 2),
    ["-9999999999999999.99", "-1.50", "0.01", "9999999999999999.98", "9999999999999999.99"],
  ],
  [
    column("d38", "decimal", 38, 9),
    [
      "-99999999999999999999999999999.999999999",
      "-0.000000001",
      "12345678901234567890123456789.000000001",
      "12345678901234567890123456789.000000002",
      "99999999999999999999999999999.999999999",
    ],
  ],
  [column("f", "double"), ["-1.7976931348623157e308", "0.0", "5e-324", "0.30000000000000004", "1e21"]],
  [column("b", "boolean"), ["false", "false", "true", "true", "true"]],
  [column("day", "date"), ["0001-01-01", "1582-10-10", "1969-12-31", "2026-03-14", "9999-12-31"]],
  [
    column("at", "timestamp"),
    [
      "0001-01-01T00:00:00Z",
      "1969-12-31T23:59:59.999999Z",
      "2026-03-14T09:00:00.123Z",
      "2026-03-14T09:00:00.123001Z",
      "9999-12-31T23:59:59.999999Z",
    ],
  ],
  [column("s", "string"), [" ", "__HIVE_DEFAULT_PARTITION__", `a/b=c%20 "d'+:é`, "\uff5e", "😀"]],
  [
    column("long", "string"),
    [`${LONG}a${"z".repeat(300)}`, `${LONG}\ud7ffz`, `${LONG}😀z`, `${LONG}\u{10ffff}z`, "\u{10ffff}".repeat(70)],
  ],
  [column("doc", "json"), ['"a"', "1", "[]", "null", '{"a":1}']],
];

export const ID = column("id", "int32");
export const TYPED = VALUES.map(([typed]) => typed);
/** Row `n` has each column's nth value, and the last row is null but for its id. */
export const ROWS = [0, 1, 2, 3, 4, 5].map((id) => [String(id), ...VALUES.map(([, values]) => values[id] ?? null)]);

/** A name with a dot is not among them: delta-rs and ClickHouse both fail on a filter that uses one. */
export const ODD_NAMES = [
  "Order ID",
  "UPPER",
  "größe 日本😀",
  "a,b;{c}(d)=e",
  "q\"uo'te`",
  "%20/\\[0]",
  " pad ",
  "select",
];

export const toObjects = (columns, rows) =>
  rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index] ?? null])));

/** Publishes a file for each row, so that every value is at both edges of a file's statistics. */
export async function publishRows(store, root, { writer, columns = [ID, ...TYPED], rows = ROWS, partitionBy }) {
  const publisher = new Publisher(store, root, define(columns, partitionBy), writer);
  await publisher.publish(rows.map((row) => [row]));
  return publisher;
}
