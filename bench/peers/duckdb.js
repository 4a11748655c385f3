// Runs the SQL in its first argument, on as many threads as the second says.
// `threads` is set at start-up, so that DuckDB never starts more.
import { DuckDBInstance } from "@duckdb/node-api";

const [sql, threads] = process.argv.slice(2);
const instance = await DuckDBInstance.create(":memory:", { threads, autoinstall_known_extensions: "false" });
await (await instance.connect()).run(`SET TimeZone = 'UTC'; ${sql}`);
