/** `headrace publish`, and the last step of every command that may have changed which loads are current. */
import { whyEnginesFail } from "#contract";
import type { Dataset, FailedDataset } from "#dataset";
import type { PublishedTable } from "#publish";
import { failureOf, LoadError } from "#runner";
import type { Emit } from "#telemetry";

export interface PublishTablesOptions {
  /**
   * Without it, it is only a warning that these credentials may not write the tables, or that this installation lacks
   * DuckDB, since a publisher has both.
   */
  readonly isRequired?: boolean;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly onWarning: (message: string) => void;
  readonly onFailure: (failed: FailedDataset) => void;
}

/** A dataset that fails goes to `onFailure`, and the others go on. */
export async function publishTables(
  datasets: readonly Dataset[],
  { isRequired = false, signal, emit, onWarning, onFailure }: PublishTablesOptions,
): Promise<PublishedTable[]> {
  const tables: PublishedTable[] = [];
  for (const dataset of [...new Set(datasets)].filter(({ settings }) => settings.publish)) {
    const { Publisher } = await import("#publish");
    const caveat = whyEnginesFail(dataset.contract);
    if (caveat) onWarning(caveat);
    try {
      tables.push(...(await new Publisher(dataset).publish({ signal, emit, asLastUpdated: true })));
    } catch (error) {
      signal.throwIfAborted();
      const failure = failureOf(error);
      if ((failure.code === "store_denied" || failure.code === "duckdb_missing") && !isRequired) {
        onWarning(`${dataset.name}: its tables are left to "headrace publish". ${failure.message}`);
      } else {
        const message = `Its tables are not up to date. ${failure.message}`;
        onFailure({ dataset: dataset.name, error: new LoadError({ ...failure, message }) });
      }
    }
  }
  return tables;
}
