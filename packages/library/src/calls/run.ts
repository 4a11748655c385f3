import type { Config } from "#contract";
import { type Dataset, openDatasets } from "#dataset";
import { publishTables } from "#ops/publish";
import { run as loadPending, type RunOptions } from "#ops/run";
import type { PublishedTable } from "#publish";
import type { CallOptions } from "../call.ts";

export type { CallOptions };

export interface LoadOptions extends CallOptions, RunOptions {
  /** Wraps the loading, but not the publishing that follows it. */
  readonly whileLoading?: <T>(load: () => Promise<T>) => Promise<T>;
}

/** Loads what is pending in this process, and then publishes. `backfill` gives its own `load`. */
export async function run(
  config: Config,
  options: LoadOptions,
  load = loadPending,
): Promise<{ datasets: Dataset[]; tables: PublishedTable[] }> {
  const { whileLoading = (start) => start() } = options;
  const datasets = await openDatasets(config, options.datasets);
  const failed = await whileLoading(() => load(datasets, options)).catch(async (error: Error) => {
    options.signal.throwIfAborted();
    // Nothing is published, but the receivers hear of the failure.
    await publishTables(datasets, { ...options, failedInRun: datasets.map(({ name }) => ({ dataset: name, error })) });
    throw error;
  });
  for (const failure of failed) options.onFailure(failure);
  return { datasets, tables: await publishTables(datasets, { ...options, failedInRun: failed }) };
}
