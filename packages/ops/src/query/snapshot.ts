import type { Dataset } from "#dataset";
import { readTableSnapshot, readUnpublishedSnapshot, type TableSnapshot } from "#publish";
import { LoadError } from "#runner";
import { type Abortable, StoreError } from "#store";

/** What readers see of one dataset at one moment. */
export interface DatasetSnapshot extends TableSnapshot {
  readonly dataset: Dataset;
}

export type SnapshotSummary = Pick<DatasetSnapshot, "dataset" | "contract" | "isEmpty">;

export interface QueryOptions extends Abortable {
  /** Takes what the user should know about an answer that is right. */
  readonly note?: (text: string) => void;
}

export function readSnapshots(datasets: readonly Dataset[], options: QueryOptions = {}): Promise<DatasetSnapshot[]> {
  return Promise.all(datasets.map((dataset) => readSnapshot(dataset, options)));
}

/** The loads are the truth, so a table's log that is foreign, damaged or forbidden costs time and no rows. */
async function readSnapshot(dataset: Dataset, options: QueryOptions): Promise<DatasetSnapshot> {
  try {
    return { dataset, ...(await readTableSnapshot(dataset, options)) };
  } catch (error) {
    if (!(error instanceof LoadError || (error instanceof StoreError && error.kind === "denied"))) throw error;
    const snapshot = await readUnpublishedSnapshot(dataset, options);
    noteUnreadTables(dataset, error, options);
    return { dataset, ...snapshot };
  }
}

export function noteUnreadTables(dataset: Dataset, cause: Error, { note }: QueryOptions): void {
  note?.(`${dataset.name}: these rows come from its loads, since its tables cannot be read. ${cause.message}`);
}
