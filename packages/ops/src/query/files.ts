import { type Table, UsageError } from "#contract";
import type { Abortable } from "#store";
import { athenaDdl, bigQueryDdl } from "./ddl.ts";
import type { DatasetSnapshot } from "./snapshot.ts";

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
export function tableFiles(snapshots: readonly DatasetSnapshot[], name: string): TableFiles {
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
  const files = snapshot.loads.map(({ version, revision, load }) => {
    const url = ledger.store.url(ledger.layout.table({ version, load }, table.name));
    return { dataset, version, revision, table: table.name, load, url };
  });
  return { snapshot, table, files };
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
