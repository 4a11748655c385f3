import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type * as DuckDB from "@duckdb/node-api";
import { UsageError } from "#contract";
import { escapeGlob, importDuckDb, Workspace } from "#publish";
import { LoadError, withScratch } from "#runner";
import { isGone } from "#store";
import { createViews, namedViews, setRows } from "./catalog.ts";
import { DatasetReader } from "./dataset-reader.ts";
import { mayReadViews, planScans, type Scan } from "./plan.ts";
import { type QueryResult, toQueryResult } from "./result.ts";
import { Session } from "./session.ts";
import type { DatasetSnapshot, QueryOptions } from "./snapshot.ts";
import { type SqlView, unionOf, viewsOf } from "./views.ts";

/** Runs SQL over the current rows, and hands the last statement's result to `use`. Nothing is left on the disk. */
export async function query(
  snapshots: readonly DatasetSnapshot[],
  sql: string,
  use: (result: QueryResult) => Promise<void>,
  options: QueryOptions = {},
): Promise<void> {
  const duckdb = await importDuckDb();
  if (!duckdb) {
    throw new UsageError(
      "sql needs DuckDB, an optional dependency that this installation lacks, as the worker's image does. " +
        "Install Headrace with npm and without --omit=optional, or read the Delta tables with another engine.",
    );
  }
  await withScratch(async (folder) => {
    const settings = { autoinstall_known_extensions: "false", temp_directory: join(folder, "spill") };
    const instance = await duckdb.DuckDBInstance.create(":memory:", settings);
    const connection = await instance.connect();
    const workspaces: Workspace[] = [];
    try {
      const readers = new Map<string, DatasetReader>();
      for (const snapshot of snapshots) {
        workspaces.push(new Workspace(snapshot.dataset, await mkdtemp(join(folder, "dataset-")), options));
        readers.set(snapshot.dataset.name, new DatasetReader(workspaces.at(-1)!, snapshot, options));
      }
      const session = new Session(connection, options);
      const views = snapshots.flatMap(viewsOf);
      const named = namedViews(views, sql);
      for (const statement of ["SET TimeZone = 'UTC'", ...createViews(views, named)]) await session.run(statement);

      let result: DuckDB.DuckDBResult | undefined;
      for (const statement of await session.split(sql)) result = await runStatement(session, named, readers, statement);
      if (!result) throw new UsageError("The query has no statement.");
      await use(toQueryResult(duckdb, result));
    } catch (error) {
      throw asDamage(error, snapshots, folder) ?? error;
    } finally {
      connection.closeSync();
      instance.closeSync();
      for (const workspace of workspaces) await workspace.close();
    }
  });
}

/**
 * Plans a statement, fetches what it scans, and runs it. One transaction covers all three, so that `now()` is the same in
 * the filters that chose the files and in the statement itself. Without a plan, all of `views` are fetched whole.
 */
async function runStatement(
  session: Session,
  views: readonly SqlView[],
  readers: ReadonlyMap<string, DatasetReader>,
  statement: string,
): Promise<DuckDB.DuckDBResult> {
  if (views.length === 0) return session.run(statement);
  let planned: Map<SqlView, Scan[]> | undefined;
  // Planning may fail, which would abort a transaction of the user's own.
  if (!(await session.isInTransaction())) {
    await session.run("BEGIN");
    planned = await planScans(session, views, statement);
    // A statement that scans nothing may be one that cannot run in a transaction.
    if (!planned?.size) await session.run("ROLLBACK");
    if (!planned && !(await mayReadViews(session, views, statement))) planned = new Map();
  }

  const scans = planned ?? new Map(views.map((view): [SqlView, Scan[]] => [view, [[]]]));
  for (const view of views) if (!scans.has(view)) await session.run(setRows(view, undefined));
  for (const [dataset, own] of Map.groupBy(scans, ([view]) => view.dataset)) {
    for (const [view, selects] of await readers.get(dataset)!.select(new Map(own))) {
      await session.run(setRows(view, unionOf(view, selects)));
    }
  }
  const result = await session.run(statement);
  if (planned?.size) await session.run("COMMIT");
  return result;
}

/** If a file of the output cannot be read, the query is not at fault. DuckDB says so only in its text. */
function asDamage(error: unknown, snapshots: readonly DatasetSnapshot[], scratch: string): LoadError | undefined {
  if (!(error instanceof UsageError) && !isGone(error)) return undefined;
  const [cause = ""] = error.message.split("\n");
  const folders = snapshots.flatMap(({ dataset: { ledger } }) =>
    [ledger.layout.loads, ledger.layout.audits].map((prefix) => ledger.store.url(prefix.slice(0, -1))),
  );
  const isInOutput = [scratch, ...folders].some((path) => cause.includes(path) || cause.includes(escapeGlob(path)));
  if (!isGone(error) && !(isInOutput && /^(?:IO|Invalid Input) Error.*\.parquet/.test(cause))) return undefined;
  const message =
    "A file of the output is missing or damaged. If a prune or an erasure has just deleted it, run the query again. " +
    `Otherwise "headrace verify --repair" rebuilds it.\n${cause}`;
  return new LoadError({ kind: "refused", code: "damaged", message });
}
