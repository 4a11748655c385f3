/** Finds a dataset's tables from its contracts alone, for work that must go on when the loads cannot be read. */
import type { Dataset } from "#dataset";
import type { Abortable } from "#store";
import { DamagedLogError, DeltaTable, ForeignCommitError, type TableState } from "./delta/index.ts";
import { Publisher, type TableView } from "./publisher.ts";
import { placesOf } from "./targets.ts";

export interface StoredTable {
  readonly name: string;
  /** The table's key in the output. */
  readonly root: string;
  readonly delta: DeltaTable;
}

/** Every table that any version of the contract has, whether or not it has been published. */
export async function listTables(dataset: Dataset, { signal }: Abortable): Promise<StoredTable[]> {
  const { store, contracts } = dataset.ledger;
  const all = (await contracts.readVersions({ signal })).map(({ contract }) => contract);
  const places = all.length === 0 ? [] : placesOf(dataset, all.at(-1)!, all);
  return places.map(({ name, root }) => ({ name, root, delta: new DeltaTable(store, root, { signal }) }));
}

/** Like `readView`, from the logs alone. A table whose log cannot be read has no state in it, and hides no other. */
export function readLenientView(dataset: Dataset, { signal }: Abortable): Promise<TableView | undefined> {
  const openTable = (root: string): DeltaTable => new LenientTable(dataset.ledger.store, root, { signal });
  return new Publisher(dataset, { openTable }).readView({ signal, afresh: true });
}

export function isLogError(error: unknown): error is ForeignCommitError | DamagedLogError {
  return error instanceof ForeignCommitError || error instanceof DamagedLogError;
}

class LenientTable extends DeltaTable {
  override async read(known?: TableState): Promise<TableState | undefined> {
    try {
      return await super.read(known);
    } catch (error) {
      if (isLogError(error)) return undefined;
      throw error;
    }
  }
}
