import type { OutputType } from "#contract";

const DATE = /^(?!0000)\d{4}-\d\d-\d\d$/;
const UTC_TIMESTAMP = /^((?!0000)\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?(?:\+00)?$/;

/** ClickHouse silently gives wrong values for a partition column with more digits than this. */
const MAX_DECIMAL_PRECISION = 18;

/** Engines disagree on the text of a double, and equal JSON values may have different texts. */
export function canPartitionBy(type: OutputType): boolean {
  if (type.kind === "decimal") return type.precision <= MAX_DECIMAL_PRECISION;
  return type.kind !== "double" && type.kind !== "json";
}

/**
 * Serialises a partition value, given the text of DuckDB's `CAST(value AS VARCHAR)` in UTC. Delta cannot tell an empty
 * string from null, so readers see it as null. Throws a `RangeError` for a year outside 0001 to 9999.
 */
export function toPartitionValue(type: OutputType, text: string | null): string | null {
  if (!canPartitionBy(type)) throw new TypeError(`A table cannot be partitioned by this ${type.kind} column.`);
  if (text === null || text === "") return null;
  switch (type.kind) {
    case "decimal":
      // DuckDB leaves out the zero before the point if the type has no digit there.
      return text.replace(/^(-?)\./, "$10.");
    case "date":
      return matchTime(DATE, text)[0];
    case "timestamp": {
      // Without the Z, a reader would take the time to be in its own zone.
      const [, day, time, fraction = ""] = matchTime(UTC_TIMESTAMP, text);
      return `${day}T${time}.${fraction.padEnd(6, "0")}Z`;
    }
    default:
      return text;
  }
}

function matchTime(pattern: RegExp, text: string): RegExpExecArray {
  const match = pattern.exec(text);
  if (!match) throw new RangeError("A partition's date or time must lie in the years 0001 to 9999, in UTC.");
  return match;
}
