import { type Contract, fileTableOf, formatType, outputColumns, type Table } from "#contract";
import type { Dataset } from "#dataset";
import {
  type CurrentLoad,
  readCurrentLoads,
  readDatasetHistory,
  readSupersededRecords,
  type SupersededRecords,
} from "#ledger";
import type { Abortable } from "#store";

/** What readers see of one dataset at one moment. */
export interface DatasetSnapshot {
  readonly dataset: Dataset;
  /** The newest revision of the current version. Before the first run, it is the config's contract. */
  readonly contract: Contract;
  readonly loads: Iterable<CurrentLoad>;
  /** The records that must be left out of a load, if it has them, because fixed rejects have taken their place. */
  readonly superseded: ReadonlyMap<string, SupersededRecords>;
}

/** A column's name, and its type in one engine's dialect. */
export type SqlColumn = readonly [name: string, type: string];

export function readSnapshots(datasets: readonly Dataset[], options?: Abortable): Promise<DatasetSnapshot[]> {
  return Promise.all(datasets.map((dataset) => readSnapshot(dataset, options)));
}

async function readSnapshot(dataset: Dataset, options?: Abortable): Promise<DatasetSnapshot> {
  const { current, decisions } = await readDatasetHistory(dataset.ledger, options);
  if (!current) return { dataset, contract: dataset.contract, loads: [], superseded: new Map() };
  const loads = await readCurrentLoads(dataset.ledger, current, decisions, options);
  const superseded = await readSupersededRecords(dataset.ledger, loads.fixes, decisions, options);
  return { dataset, contract: current.contract, loads, superseded };
}

/** The numbers of the records whose rows a reader of `table` must leave out of `load`. */
export function supersededIn(
  { contract, superseded }: DatasetSnapshot,
  load: CurrentLoad,
  table: Table,
): readonly number[] {
  return superseded.get(load.deliveries[0]!.load)?.get(fileTableOf(contract, table)) ?? [];
}

/** `typeNames` has the types that the engine spells differently from a contract. */
export function sqlColumns(contract: Contract, table: Table, typeNames: Readonly<Record<string, string>>): SqlColumn[] {
  return outputColumns(contract, table).map(({ name, type }) => [name, typeNames[type.kind] ?? formatType(type)]);
}
