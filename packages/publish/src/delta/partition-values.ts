import { MAX_PARTITION_PRECISION, type OutputType } from "#contract";

const DATE = /^(?!0000)\d{4}-\d\d-\d\d$/;

/** A contract may partition by these types only, and by a timestamp only through its day or its month. */
export function canPartitionBy(type: OutputType): boolean {
  if (type.kind === "decimal") return type.precision <= MAX_PARTITION_PRECISION;
  return type.kind !== "double" && type.kind !== "json" && type.kind !== "timestamp";
}

/**
 * Serialises a partition value, given the text of DuckDB's `CAST(value AS VARCHAR)`. Delta cannot tell an empty string
 * from null, so readers see it as null. Throws a `RangeError` for a year outside 0001 to 9999.
 */
export function toPartitionValue(type: OutputType, text: string | null): string | null {
  if (!canPartitionBy(type)) throw new TypeError(`A table cannot be partitioned by this ${type.kind} column.`);
  if (text === null || text === "") return null;
  if (type.kind === "date" && !DATE.test(text)) {
    throw new RangeError("A partition's date must lie in the years 0001 to 9999.");
  }
  // DuckDB leaves out the zero before the point if the type has no digit there.
  return type.kind === "decimal" ? text.replace(/^(-?)\./, "$10.") : text;
}
