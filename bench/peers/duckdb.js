// Runs the SQL in its argument on one thread. `threads` is set at start-up, so that DuckDB never starts more.
import { DuckDBInstance } from "@duckdb/node-api";

const instance = await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" });
await (await instance.connect()).run(`SET TimeZone = 'UTC'; ${process.argv[2]}`);
