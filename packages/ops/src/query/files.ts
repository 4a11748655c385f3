import { Readable } from "node:stream";
import { RECORD_COLUMN, type Table, UsageError } from "#contract";
import type { CurrentLoad } from "#ledger";
import { LoadError } from "#runner";
import type { Abortable } from "#store";
import { openRanges } from "../stored-ranges.ts";
import { athenaDdl, bigQueryDdl } from "./ddl.ts";
import { type DatasetSnapshot, supersededIn } from "./snapshot.ts";

/** The object that `files --json` prints. */
export interface TableFile {
  readonly dataset: string;
  readonly version: number;
  readonly revision: number;
  readonly table: string;
  readonly load: string;
  readonly url: string;
}

export interface TableFiles {
  readonly snapshot: DatasetSnapshot;
  readonly table: Table;
  /** Oldest delivery first. */
  readonly files: readonly TableFile[];
}

/** The object that `files --publish --json` prints. */
export interface PublishedFileList extends Pick<TableFile, "dataset" | "version" | "table"> {
  readonly files: number;
  readonly manifest: string;
  readonly ddl: Readonly<Record<"athena" | "bigquery", string>>;
}

/** `name` is `table` or `dataset.table`. */
export async function tableFiles(
  snapshots: readonly DatasetSnapshot[],
  name: string,
  options: Abortable = {},
): Promise<TableFiles> {
  const all = snapshots.flatMap((snapshot) =>
    snapshot.contract.tables.map((table) => ({ snapshot, table, full: `${snapshot.dataset.name}.${table.name}` })),
  );
  const matches = all.filter(({ table, full }) => name === table.name || name === full);
  if (matches.length !== 1) {
    const problem = matches.length === 0 ? `There is no table "${name}"` : `Several datasets have a table ${name}`;
    const choices = (matches.length === 0 ? all : matches).map(({ full }) => full);
    throw new UsageError(`${problem}. Choose from: ${choices.join(", ")}.`);
  }
  const { snapshot, table } = matches[0]!;
  const { name: dataset, ledger } = snapshot.dataset;
  const listed = Readable.from(snapshot.loads).filter((load) => isListed(snapshot, load, table, options), {
    concurrency: 8,
  });
  const files = (await listed.toArray()).map(({ version, revision, load }) => {
    const url = ledger.store.url(ledger.layout.table({ version, load }, table.name));
    return { dataset, version, revision, table: table.name, load, url };
  });
  return { snapshot, table, files };
}

/** A file is left out if fixed rejects have superseded all its rows. If only some, no list of files gives the table. */
async function isListed(
  snapshot: DatasetSnapshot,
  load: CurrentLoad,
  table: Table,
  options: Abortable,
): Promise<boolean> {
  const superseded = new Set(supersededIn(snapshot, load, table));
  const { store, layout } = snapshot.dataset.ledger;
  const file = superseded.size > 0 && (await openRanges(store, layout.table(load, table.name), options));
  if (!file) return true;
  const { readInSlices } = await import("#convert/stored-parquet");
  const found = new Set<boolean>();
  for await (const [records] of readInSlices(file, [RECORD_COLUMN])) {
    for (const record of records!) found.add(superseded.has(Number(record)));
  }
  if (found.size < 2) return !found.has(true);
  const message =
    `Fixed rejects replace some rows of the load ${load.load.slice(0, 12)}, so no list of files gives exactly the rows ` +
    `of ${table.name}. Read it with "headrace sql", which can also COPY it to one Parquet file. Or retract those fixes.`;
  throw new LoadError({ kind: "refused", code: "superseded_rows", message });
}

export async function publishFiles(
  { snapshot, table, files }: TableFiles,
  options?: Abortable,
): Promise<PublishedFileList> {
  const { contract, dataset } = snapshot;
  const urls = files.map(({ url }) => url);
  const manifest = await dataset.ledger.loads.writeFileList(table.name, urls, options);
  const schemaFile = files.toSorted((a, b) => a.revision - b.revision).at(-1);
  const ddl = {
    athena: athenaDdl(contract, table, manifest),
    bigquery: bigQueryDdl(contract, table, manifest, schemaFile?.url),
  };
  return { dataset: dataset.name, version: contract.version, table: table.name, files: urls.length, manifest, ddl };
}
