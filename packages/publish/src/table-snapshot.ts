/** Finds what a query must read to get a dataset's current rows. It writes nothing, so a read-only role can do it. */
import type { Contract } from "#contract";
import type { Dataset } from "#dataset";
import type { Abortable } from "#store";
import { CurrentState } from "./current-state.ts";
import type { TableState } from "./delta/index.ts";
import { Publication } from "./publication.ts";
import { Publisher, type TableView } from "./publisher.ts";
import { readTargets, type TablePlace } from "./targets.ts";

/** A dataset's tables at one moment. */
export interface TableSnapshot {
  /** The newest revision of the current version. Before the first run, it is the config's contract. */
  readonly contract: Contract;
  /** Whether there is no current load. */
  readonly isEmpty: boolean;
  readonly tables: readonly (TablePlace & { readonly state: TableState | undefined })[];
  /** The tables beside the current loads. Undefined if the last pass has shown that none of them is behind. */
  readonly view?: TableView;
}

/** While the tables are up to date, this reads neither the index nor the publications. */
export async function readTableSnapshot(dataset: Dataset, { signal }: Abortable): Promise<TableSnapshot> {
  const publisher = new Publisher(dataset);
  if (await publisher.isUpToDate({ signal })) {
    const { version, revision, tables } = publisher.lastPass!;
    const versions = await dataset.ledger.contracts.readVersions({ signal });
    const contract = versions.find((each) => each.contract.version === version)?.contract;
    const isEmpty = tables.every(({ state }) => state.files.length === 0);
    if (contract && contract.revision === revision) return { contract, isEmpty, tables };
  }
  return toSnapshot(dataset, await publisher.readView({ signal }));
}

/** Passes over the publications and the tables, so every row will come from the loads. */
export async function readUnpublishedSnapshot(dataset: Dataset, { signal }: Abortable): Promise<TableSnapshot> {
  const current = await CurrentState.read(dataset, { signal });
  if (!current) return toSnapshot(dataset, undefined);
  const publication = new Publication({ number: 0, entry: undefined, segments: [] }, current);
  const targets = await readTargets(dataset, publication, {}, { signal, asUnpublished: true });
  return toSnapshot(dataset, { publication, targets });
}

function toSnapshot(dataset: Dataset, view: TableView | undefined): TableSnapshot {
  if (!view) return { contract: dataset.contract, isEmpty: true, tables: [] };
  const { contract, size } = view.publication.current;
  return { contract, isEmpty: size === 0, tables: view.targets, view };
}
