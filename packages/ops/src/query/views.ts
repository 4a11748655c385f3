/** The views of one dataset: its tables, `loads` and `audit`. Each covers only the current loads. */
import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { RECORD_COLUMN, type Table } from "#contract";
import type { CurrentLoad } from "#ledger";
import type { LocalFiles } from "./local-files.ts";
import { type DatasetSnapshot, type SqlColumn, sqlColumns, supersededIn } from "./snapshot.ts";

export interface SqlView {
  readonly dataset: string;
  readonly name: string;
  readonly columns: readonly SqlColumn[];
  /** True for `loads` and `audit`, which have the same columns in every dataset. */
  readonly isBuiltIn: boolean;
  /** Fetches the view's files, and gives the SELECTs whose union it is. Each may lack some of its columns. */
  readonly selects: (local: LocalFiles) => Promise<string[]>;
}

const TYPES = { string: "varchar", int32: "integer", int64: "bigint", timestamp: "timestamptz" };
const typed = (type: string, ...names: string[]): SqlColumn[] => names.map((name) => [name, type]);

const LOADS = [
  ...typed("varchar", "dataset", "source", "key", "source_file_sha256", "load"),
  ...typed("integer", "version", "revision", "deliveries"),
  ...typed("timestamptz", "modified_at", "loaded_at"),
  ...typed("json", "captures"),
  ...typed("boolean", "complete"),
  ...typed("bigint", "read", "loaded", "repaired", "quarantined", "duplicates", "filtered", "skipped"),
];
const AUDIT = [
  ...typed("varchar", "dataset", "load", "outcome"),
  ...typed("bigint", "record", "line", "byte"),
  ...typed("varchar", "table", "column", "code", "message", "value", "raw"),
];

/** Holds the path of each row's file while superseded records are left out. */
const PATH_COLUMN = "_headrace path";

export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export function viewsOf(snapshot: DatasetSnapshot): SqlView[] {
  const { contract } = snapshot;
  const dataset = snapshot.dataset.name;
  // A built-in view gives way to a table of the same name. No table's name can start with `_`.
  const unusedName = (name: string): string =>
    contract.tables.some((table) => table.name === name) ? `_${name}` : name;
  return [
    ...contract.tables.map((table) => ({
      dataset,
      name: table.name,
      columns: sqlColumns(contract, table, TYPES),
      isBuiltIn: false,
      selects: (local: LocalFiles) => tableSelects(snapshot, table, local),
    })),
    {
      dataset,
      name: unusedName("loads"),
      columns: LOADS,
      isBuiltIn: true,
      selects: (local) => loadSelects(snapshot, local),
    },
    {
      dataset,
      name: unusedName("audit"),
      columns: AUDIT,
      isBuiltIn: true,
      selects: (local) => auditSelects(snapshot, local),
    },
  ];
}

/** One SELECT for each revision, so that DuckDB need not open every file to learn the columns. */
async function tableSelects(snapshot: DatasetSnapshot, table: Table, local: LocalFiles): Promise<string[]> {
  const { store, layout } = snapshot.dataset.ledger;
  const selects: string[] = [];
  for (const loads of Map.groupBy(snapshot.loads, ({ revision }) => revision).values()) {
    const keys = loads.map((load) => layout.table(load, table.name));
    const paths = await local.fetch(store, keys);
    const superseded = loads.flatMap((load, index) =>
      supersededIn(snapshot, load, table).map((record) => `${JSON.stringify({ path: paths[index], record })}\n`),
    );
    if (superseded.length === 0) {
      selects.push(`SELECT * FROM ${readParquet(paths)}`);
      continue;
    }
    const list = local.newPath("superseded.ndjson");
    await pipeline(superseded, createWriteStream(list));
    const records = `read_ndjson(${pathLiteral(list)}, columns = {path: 'varchar', record: 'bigint'}, hive_partitioning = false)`;
    selects.push(
      `SELECT * EXCLUDE ("${PATH_COLUMN}") FROM ${readParquet(paths, `filename = '${PATH_COLUMN}'`)} AS t ` +
        `ANTI JOIN ${records} AS s ON t."${PATH_COLUMN}" = s.path AND t.${RECORD_COLUMN} = s.record`,
    );
  }
  return selects;
}

async function auditSelects({ dataset, contract, loads }: DatasetSnapshot, local: LocalFiles): Promise<string[]> {
  const { store, layout } = dataset.ledger;
  const audited = new Set(await Array.fromAsync(dataset.ledger.loads.listAudited(contract.version, local)));
  const keys = [...loads].filter(({ load }) => audited.has(load)).map((load) => layout.audit(load));
  if (keys.length === 0) return [];
  const files = readParquet(await local.fetch(store, keys));
  const load = "left(right(filename, 64 + length('.parquet')), 64)";
  return [`SELECT ${literal(dataset.name)} AS dataset, ${load} AS "load", * FROM ${files}`];
}

async function loadSelects(snapshot: DatasetSnapshot, local: LocalFiles): Promise<string[]> {
  const path = local.newPath("loads.ndjson");
  const lines = Readable.from(snapshot.loads).map((load) => readLoadRows(snapshot, load, local), { concurrency: 32 });
  await pipeline(lines, createWriteStream(path));
  const columns = LOADS.map(([name, type]) => `${literal(name)}: ${literal(type)}`);
  return [
    `SELECT * FROM read_ndjson(${pathLiteral(path)}, columns = {${columns.join(", ")}}, hive_partitioning = false)`,
  ];
}

/** One NDJSON line for each file of a load, however many duplicates it has, so that a join on its hash repeats no row. */
async function readLoadRows(
  { dataset }: DatasetSnapshot,
  { deliveries, reload }: CurrentLoad,
  local: LocalFiles,
): Promise<string> {
  const receipt = await dataset.ledger.receipts.read(deliveries[0]!, local);
  const { load, version, revision, completed_at, captures, complete, counts } = { ...receipt.manifest, ...reload };
  const common = { dataset: dataset.name, load, version, revision, loaded_at: completed_at, captures, complete };
  const rows = receipt.source.files.map(({ key, modifiedAt }, index) => {
    const { url, sha256 } = receipt.manifest.sources[index]!;
    const source = receipt.outcome === "loaded" ? url : dataset.input.url(key);
    const file = { source, key, source_file_sha256: sha256, modified_at: new Date(modifiedAt) };
    // A batch's counts are sums over its files, so only its first row has them and the column can be summed.
    return { ...common, ...file, deliveries: deliveries.length, ...(index === 0 && counts) };
  });
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

/** A folder called `year=2026` must not become a column. */
function readParquet(paths: readonly string[], ...options: string[]): string {
  return `read_parquet([${paths.map(pathLiteral).join(", ")}], ${["hive_partitioning = false", ...options].join(", ")})`;
}

/** DuckDB treats every path as a glob. */
export function escapeGlob(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

function pathLiteral(path: string): string {
  return literal(escapeGlob(path));
}
