import { DuckDBInstance } from "@duckdb/node-api";

let instance;

/**
 * Runs SQL in a shared in-memory DuckDB, in UTC, and returns the last statement's rows as objects of JSON values.
 * BIGINT (which includes `count(*)`), DECIMAL, DATE and TIMESTAMP values are returned as exact strings.
 */
export async function query(sql) {
  instance ??= DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false", threads: "1" });
  const connection = await (await instance).connect();
  try {
    await connection.run("SET TimeZone = 'UTC'");
    return (await connection.runAndReadAll(sql)).getRowObjectsJson();
  } finally {
    connection.closeSync();
  }
}
