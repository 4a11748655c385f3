/** The `audit` view. It is no Delta table, since `prune` deletes the audit files of loads that are still current. */
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { literal, readParquet, type TableColumn, type Workspace } from "#publish";

const typed = (kind: "string" | "int64", ...names: string[]): TableColumn[] =>
  names.map((name) => ({ name, type: { kind } }));

export const AUDIT_COLUMNS = [
  ...typed("string", "dataset", "load", "outcome"),
  ...typed("int64", "record", "line", "byte"),
  ...typed("string", "table", "column", "code", "message", "value", "raw"),
];

/** Fetches the audit files of these loads, and gives the SELECTs that read them. */
export async function fetchAudits(workspace: Workspace, version: number, loads: Iterable<string>): Promise<string[]> {
  const { dataset, signal } = workspace;
  const { store, layout } = dataset.ledger;
  const audited = new Set(await Array.fromAsync(dataset.ledger.loads.listAudited(version, { signal })));
  const keys = [...loads].filter((load) => audited.has(load)).map((load) => layout.audit({ version, load }));
  if (keys.length === 0) return [];

  const folder = workspace.newPath();
  await mkdir(folder);
  const paths = await pLimit(16).map(keys, async (key) => {
    if (store.kind === "folder") return store.url(key);
    const path = join(folder, basename(key));
    await pipeline(await store.read(key, { signal }), createWriteStream(path));
    return path;
  });
  const load = "left(right(filename, 64 + length('.parquet')), 64)";
  const files = readParquet(paths, { haveSameColumns: true });
  return [`SELECT ${literal(dataset.name)} AS dataset, ${load} AS "load", * FROM ${files}`];
}
