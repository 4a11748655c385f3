/** Lists Parquet files that together hold exactly a table's rows. It opens none of them, and no load's records. */
import { type Contract, outputColumns, type Table, UsageError } from "#contract";
import type { Dataset } from "#dataset";
import {
  type CurrentLoads,
  type DatasetHistory,
  type IndexSnapshot,
  readCurrentLoads,
  readDatasetHistory,
} from "#ledger";
import { readPublishedFiles } from "#publish";
import { LoadError } from "#runner";
import type { Abortable } from "#store";
import type { SnapshotSummary } from "./snapshot.ts";

/** The object that `files --json` prints. */
export interface TableFile {
  readonly dataset: string;
  readonly version: number;
  readonly revision: number;
  readonly table: string;
  /** Null for a file of the Delta table, which may hold rows of many loads. */
  readonly load: string | null;
  readonly url: string;
}

export interface TableFiles extends SnapshotSummary {
  /** Each is made as it is reached, since there may be millions. */
  readonly files: Iterable<TableFile>;
}

interface FoundTable {
  readonly dataset: Dataset;
  readonly index: IndexSnapshot;
  readonly history: DatasetHistory;
  readonly contract: Contract;
  readonly table: Table;
}

/** `name` is `table` or `dataset.table`. */
export async function listTableFiles(
  datasets: readonly Dataset[],
  name: string,
  options: Abortable = {},
): Promise<TableFiles> {
  const found = await findTable(datasets, name, options);
  const { dataset, index, history, contract, table } = found;
  if (!history.current) return { dataset, contract, isEmpty: true, files: [] };
  const loads = await readCurrentLoads(dataset.ledger, history.current, history.decisions, options);
  const summary = { dataset, contract, isEmpty: loads.rows.length === 0 };
  const reason = whyLoadsDiffer(found, loads);
  if (!reason || summary.isEmpty) return { ...summary, files: loadFiles(found, loads) };

  const keys = await readPublishedFiles(dataset, table.name, { index, history, loads }, options);
  if (!keys) {
    const remedy = dataset.settings.publish ? "Run" : "Remove `publish: false` from the config, and run";
    const message =
      `${dataset.name}.${table.name} ${reason}, so only the files of its Delta table hold its rows, and that table is ` +
      `behind the loads. ${remedy} "headrace publish". "headrace sql" gives the current rows meanwhile.`;
    throw new LoadError({ kind: "refused", code: "table_behind", message });
  }
  const { version, revision } = contract;
  const common = { dataset: dataset.name, version, revision, table: table.name, load: null };
  return { ...summary, files: keys.map((key) => ({ ...common, url: dataset.ledger.store.url(key) })) };
}

/** Why the loads' files may not hold exactly the table's rows. Undefined if they do. */
function whyLoadsDiffer({ contract, table }: FoundTable, loads: CurrentLoads): string | undefined {
  if (contract.merge) return "is merged";
  if (loads.fixes.length > 0) return "has fixed rejects";
  if (table.partitionBy.some(({ unit }) => unit !== null)) return "has columns that `partition_by` derives";
  const isText = (name: string): boolean =>
    outputColumns(contract, table).some((column) => column.name === name && column.type.kind === "string");
  return table.partitionBy.some(({ name }) => isText(name)) ? "reads an empty partition value as null" : undefined;
}

/** Oldest delivery first. */
function* loadFiles(
  { dataset: { name: dataset, ledger }, table }: FoundTable,
  loads: CurrentLoads,
): Generator<TableFile> {
  for (const { version, revision, load } of loads) {
    const url = ledger.store.url(ledger.layout.table({ version, load }, table.name));
    yield { dataset, version, revision, table: table.name, load, url };
  }
}

/** Readers may be on another version of a contract than the config's, with other tables. So the config is only a hint. */
async function findTable(datasets: readonly Dataset[], name: string, options: Abortable): Promise<FoundTable> {
  const fullName = (dataset: Dataset, table: Table): string => `${dataset.name}.${table.name}`;
  const isNamed = (dataset: Dataset, table: Table): boolean => name === table.name || name === fullName(dataset, table);
  const { likely = [], others = [] } = Object.groupBy(datasets, (dataset) =>
    dataset.contract.tables.some((table) => isNamed(dataset, table)) ? "likely" : "others",
  );
  const all: FoundTable[] = [];
  let matches: FoundTable[] = [];
  for (const group of [likely, others]) {
    all.push(...(await Promise.all(group.map((dataset) => readTables(dataset, options)))).flat());
    matches = all.filter(({ dataset, table }) => isNamed(dataset, table));
    if (matches.length > 0) break;
  }
  if (matches.length === 1) return matches[0]!;
  const problem = matches.length === 0 ? `There is no table "${name}"` : `Several datasets have a table ${name}`;
  const choices = (matches.length === 0 ? all : matches).map(({ dataset, table }) => fullName(dataset, table));
  throw new UsageError(`${problem}. Choose from: ${choices.join(", ")}.`);
}

async function readTables(dataset: Dataset, { signal }: Abortable): Promise<FoundTable[]> {
  const index = await dataset.ledger.index.read({ signal });
  const history = await readDatasetHistory(dataset.ledger, { signal, index });
  const { contract } = history.current ?? dataset;
  return contract.tables.map((table) => ({ dataset, index, history, contract, table }));
}
