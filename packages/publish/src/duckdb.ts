/** DuckDB is an optional dependency, and heavy, so it is imported only when a command first needs it. */
import type * as DuckDB from "@duckdb/node-api";
import { formatType, type OutputType } from "#contract";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "varchar",
  int32: "integer",
  int64: "bigint",
  timestamp: "timestamptz",
};

/** Undefined if this installation lacks it, as the worker's image does. */
export async function importDuckDb(): Promise<typeof DuckDB | undefined> {
  try {
    return await import("@duckdb/node-api");
  } catch (error) {
    if (String((error as NodeJS.ErrnoException).code).endsWith("MODULE_NOT_FOUND")) return undefined;
    throw error;
  }
}

export function sqlType(type: OutputType): string {
  return TYPE_NAMES[type.kind] ?? formatType(type);
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** DuckDB treats every path that it reads as a glob. */
export function escapeGlob(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

/**
 * Files of different revisions have different columns, and a folder called `year=2026` must not become one. With
 * `haveSameColumns`, DuckDB need not open every file before it starts.
 */
export function readParquet(paths: readonly string[], { haveSameColumns = false } = {}): string {
  const list = paths.map((path) => literal(escapeGlob(path))).join(", ");
  return `read_parquet([${list}], union_by_name = ${!haveSameColumns}, hive_partitioning = false)`;
}

/** A query with a column for each of these lists of integers, whose rows are in their order. */
export function selectLists(lists: Readonly<Record<string, readonly number[] | Uint32Array>>): string {
  const columns = Object.entries(lists).map(([name, list]) => `unnest('[${list.join()}]'::bigint[]) AS ${name}`);
  return `SELECT ${columns.join(", ")}`;
}
