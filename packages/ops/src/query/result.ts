/** Converts DuckDB's values to JSON losslessly, even for a reader that parses every number as a double. */
import type * as DuckDB from "@duckdb/node-api";

export type SqlValue = DuckDB.Json;

export interface QueryResult {
  /** Their names are unique. */
  readonly columns: readonly { readonly name: string; readonly isNumeric: boolean }[];
  /** Some thousands of rows at a time. */
  readonly chunks: AsyncIterable<readonly (readonly SqlValue[])[]>;
}

const NUMERIC = /^(?:U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/;

export function toQueryResult(duckdb: typeof DuckDB, result: DuckDB.DuckDBResult): QueryResult {
  const exact: DuckDB.DuckDBValueConverter<SqlValue> = (value, type, inner) => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (value instanceof duckdb.DuckDBIntervalValue) return value.toString();
    // DuckDB's own text for this type would be in the machine's time zone.
    if (value instanceof duckdb.DuckDBTimestampTZValue) {
      const text = new duckdb.DuckDBTimestampValue(value.micros).toString();
      return value.isFinite ? `${text.replace(/ (?=\d\d:)/, "T")}Z` : text;
    }
    return duckdb.JsonDuckDBValueConverter(value, type, inner);
  };
  async function* chunks(): AsyncGenerator<SqlValue[][]> {
    for await (const chunk of result) yield chunk.convertRows(exact);
  }
  const columns = result
    .deduplicatedColumnNames()
    .map((name, index) => ({ name, isNumeric: NUMERIC.test(result.columnType(index).toString().replace(" ", "")) }));
  return { columns, chunks: chunks() };
}
