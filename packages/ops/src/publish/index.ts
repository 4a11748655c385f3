/** `headrace publish`, and the last step of every command that may have changed which loads are current. */
import { whyEnginesFail } from "#contract";
import type { Dataset, FailedDataset } from "#dataset";
import type { PublishedTable } from "#publish";
import { type Failure, failureOf, LoadError } from "#runner";
import type { Emit } from "#telemetry";
import type { CommandNotifier } from "../notify/index.ts";

export interface PublishTablesOptions {
  /**
   * Without it, it is only a warning that these credentials may not write the tables, or that this installation lacks
   * DuckDB, since a publisher has both.
   */
  readonly isRequired?: boolean;
  /** After a run, the datasets that it could not start or list. They are not published, but their receivers hear of it. */
  readonly failedInRun?: readonly FailedDataset[];
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly onWarning: (message: string) => void;
  readonly onFailure: (failed: FailedDataset) => void;
}

/** A dataset that fails goes to `onFailure`, and the others go on. Each one's receivers are then notified. */
export async function publishTables(
  datasets: readonly Dataset[],
  options: PublishTablesOptions,
): Promise<PublishedTable[]> {
  const hasReceivers = datasets.some(({ settings }) => settings.notify.length > 0);
  const notifier = hasReceivers ? new (await import("../notify/index.ts")).CommandNotifier(options) : undefined;
  const tables: PublishedTable[] = [];
  for (const dataset of new Set(datasets)) {
    const runError = options.failedInRun?.find((failed) => failed.dataset === dataset.name)?.error;
    const pass = dataset.settings.publish && !runError ? await publishOne(dataset, notifier, options) : {};
    tables.push(...(pass.tables ?? []));
    notifier?.tellHealth(dataset, { isRun: !!options.failedInRun, runError, publishFailure: pass.failure });
  }
  await notifier?.finish();
  return tables;
}

async function publishOne(
  dataset: Dataset,
  notifier: CommandNotifier | undefined,
  { isRequired = false, signal, emit, onWarning, onFailure }: PublishTablesOptions,
): Promise<{ tables?: PublishedTable[]; failure?: Failure }> {
  const publisher = new (await import("#publish")).Publisher(dataset);
  const caveat = whyEnginesFail(dataset.contract);
  if (caveat) onWarning(caveat);
  const pass = (): Promise<PublishedTable[]> => publisher.publish({ signal, emit, asLastUpdated: true });
  try {
    return { tables: await (notifier?.publish(publisher, pass) ?? pass()) };
  } catch (error) {
    signal.throwIfAborted();
    const failure = failureOf(error);
    if ((failure.code === "store_denied" || failure.code === "duckdb_missing") && !isRequired) {
      onWarning(`${dataset.name}: its tables are left to "headrace publish". ${failure.message}`);
      return {};
    }
    const message = `Its tables are not up to date. ${failure.message}`;
    onFailure({ dataset: dataset.name, error: new LoadError({ ...failure, message }) });
    return { failure };
  }
}
