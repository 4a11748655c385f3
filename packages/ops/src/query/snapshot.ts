import { type Contract, formatType, outputColumns, type Table } from "#contract";
import type { Dataset } from "#dataset";
import { type CurrentLoad, readCurrentLoads, readDatasetHistory } from "#ledger";
import type { Abortable } from "#store";

/** What readers see of one dataset at one moment. */
export interface DatasetSnapshot {
  readonly dataset: Dataset;
  /** The newest revision of the current version. Before the first run, it is the config's contract. */
  readonly contract: Contract;
  readonly loads: readonly CurrentLoad[];
}

/** A column's name, and its type in one engine's dialect. */
export type SqlColumn = readonly [name: string, type: string];

export function readSnapshots(datasets: readonly Dataset[], options?: Abortable): Promise<DatasetSnapshot[]> {
  return Promise.all(datasets.map((dataset) => readSnapshot(dataset, options)));
}

async function readSnapshot(dataset: Dataset, options?: Abortable): Promise<DatasetSnapshot> {
  const { current, decisions } = await readDatasetHistory(dataset.ledger, options);
  if (!current) return { dataset, contract: dataset.contract, loads: [] };
  return {
    dataset,
    contract: current.contract,
    loads: await readCurrentLoads(dataset.ledger, current, decisions, options),
  };
}

/** `typeNames` has the types that the engine spells differently from a contract. */
export function sqlColumns(contract: Contract, table: Table, typeNames: Readonly<Record<string, string>>): SqlColumn[] {
  return outputColumns(contract, table).map(({ name, type }) => [name, typeNames[type.kind] ?? formatType(type)]);
}
