import type * as DuckDB from "@duckdb/node-api";
import { UsageError } from "#contract";
import { LoadError, withScratch } from "#runner";
import { type Abortable, isGone } from "#store";
import { statementsFor } from "./catalog.ts";
import { LocalFiles } from "./local-files.ts";
import type { DatasetSnapshot } from "./snapshot.ts";
import { type QueryResult, toQueryResult } from "./result.ts";
import { escapeGlob, viewsOf } from "./views.ts";

/** Runs SQL over the current loads, and hands the last statement's result to `use`. Nothing is left on the disk. */
export async function query(
  snapshots: readonly DatasetSnapshot[],
  sql: string,
  use: (result: QueryResult) => Promise<void>,
  options: Abortable = {},
): Promise<void> {
  const duckdb = await importDuckDb();
  await withScratch(async (folder) => {
    const local = new LocalFiles(folder, options);
    const settings = { autoinstall_known_extensions: "false", temp_directory: local.newPath("spill") };
    const instance = await duckdb.DuckDBInstance.create(":memory:", settings);
    const connection = await instance.connect();
    try {
      await connection.run("SET TimeZone = 'UTC'");
      for await (const statement of statementsFor(snapshots.flatMap(viewsOf), sql, local)) {
        await execute(connection, statement, options);
      }
      await use(toQueryResult(duckdb, await execute(connection, sql, options)));
    } catch (error) {
      throw asDamage(error, snapshots, folder) ?? error;
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
  });
}

/** If a load's file cannot be read, the store is damaged and the query is not at fault. DuckDB says so only in its text. */
function asDamage(error: unknown, snapshots: readonly DatasetSnapshot[], scratch: string): LoadError | undefined {
  if (!(error instanceof UsageError) && !isGone(error)) return undefined;
  const [cause = ""] = error.message.split("\n");
  const folders = [scratch, ...snapshots.map(({ dataset }) => dataset.ledger.store.url(dataset.name))];
  const isInOutput = folders.some((folder) => cause.includes(folder) || cause.includes(escapeGlob(folder)));
  if (!isGone(error) && !(isInOutput && /^(?:IO|Invalid Input) Error.*\.parquet/.test(cause))) return undefined;
  const message = `A current load is missing or damaged. "headrace verify --repair" rebuilds it.\n${cause}`;
  return new LoadError({ kind: "refused", code: "damaged", message });
}

/** Runs a statement to completion, so that a query that fails late has printed nothing. */
async function execute(
  connection: DuckDB.DuckDBConnection,
  sql: string,
  { signal }: Abortable,
): Promise<DuckDB.DuckDBResult> {
  const interrupt = (): void => connection.interrupt();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", interrupt);
  try {
    return await connection.run(sql);
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/^Failed to extract statements: /, ""));
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}

async function importDuckDb(): Promise<typeof DuckDB> {
  try {
    return await import("@duckdb/node-api");
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).endsWith("MODULE_NOT_FOUND")) throw error;
    throw new UsageError(
      "sql needs DuckDB, an optional dependency that this installation lacks, as the worker's image does. " +
        "Install Headrace with npm and without --omit=optional, or give `headrace files TABLE` to another engine.",
    );
  }
}
