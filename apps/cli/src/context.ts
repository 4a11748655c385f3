// Opens what a command works on, as its flags describe it: the config, the datasets and the queues.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Config, isS3Location, type Location, locationsOf, UsageError } from "#contract";
import type { Dataset, FailedDataset } from "#dataset";
import type { CallOptions } from "#library/run";
import type { ContextOptions, OpsContext } from "#ops";
import type { SnapshotSummary } from "#ops/query";
import type { Emit } from "#telemetry";
import { type ConfigFlags, DATASET_FLAGS, type QueueFlags, usesQueue } from "./options.ts";
import { reportDatasetError, stopSignal } from "./process.ts";
import { note, openEventLog } from "./terminal/output.ts";

/** `alternative` names the flags that this command accepts in place of a config, for the error when there is none. */
export async function loadConfig(flags: ConfigFlags, alternative?: string): Promise<Config> {
  const { config, contract, input, output } = flags;
  const { configFromFlags, readConfig } = await import("#contract/parse");
  if (contract !== undefined && input !== undefined && output !== undefined) {
    return configFromFlags({ contract, input, output }, process.env);
  }
  const missing = Object.entries({ contract, input, output }).filter(([, value]) => value === undefined);
  if (missing.length < 3) {
    const names = missing.map(([name]) => `--${name}`).join(" and ");
    throw new UsageError(`${DATASET_FLAGS} replace a config only when all are given: add ${names}.`);
  }
  if (config === undefined && !existsSync("headrace.yaml")) {
    const choices = `--config FILE${alternative ? `, or ${alternative}` : ""}`;
    throw new UsageError(`This folder has no headrace.yaml. Give ${choices}. "headrace init FILE" writes one.`);
  }
  return readConfig(config ?? "headrace.yaml", process.env);
}

/** For a command that can do without a config: its locations, if there is one and any of the files is in S3. */
export async function loadLocations(files: readonly string[], config = "headrace.yaml"): Promise<Location[]> {
  if (!files.some(isS3Location) || !existsSync(config)) return [];
  try {
    const { readConfig } = await import("#contract/parse");
    return locationsOf(await readConfig(config, process.env));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    note(`The settings of the config's locations are not used, because it cannot be read: ${error.message}`);
    return [];
  }
}

/** Opens the datasets that the flags select, for a command that needs no Redis. */
export async function openSelectedDatasets(flags: ConfigFlags): Promise<Dataset[]> {
  const [config, { openDatasets }] = await Promise.all([loadConfig(flags, DATASET_FLAGS), import("#dataset")]);
  return openDatasets(config, flags.dataset);
}

/** The options of a library call, which print what it reports. `emit` logs its events. */
export function callOptions(flags: ConfigFlags, emit: Emit): CallOptions {
  const onFailure = ({ dataset, error }: FailedDataset): void => reportDatasetError(dataset, error);
  return { datasets: flags.dataset, signal: stopSignal(), emit, onWarning: note, onFailure };
}

/** The options of a call that uses the queue. */
export function contextOptions(flags: QueueFlags, emit: Emit): ContextOptions {
  return { datasets: flags.dataset, queue: usesQueue(flags), emit, onWarning: note };
}

/** Opens the selected datasets and their queues. */
export async function openContext(flags: QueueFlags, events?: Emit): Promise<OpsContext> {
  const [config, ops, emit] = await Promise.all([
    loadConfig(flags, DATASET_FLAGS),
    import("#ops"),
    events ?? openEventLog(flags),
  ]);
  return ops.openContext(config, contextOptions(flags, emit));
}

/** Tells the user when a query's result may differ from what the config suggests, and why. */
export function noteSnapshotCaveats({ dataset, contract, isEmpty }: SnapshotSummary): void {
  if (contract.version !== dataset.contract.version) {
    const versions = `version ${contract.version} is current, and not the config's ${dataset.contract.version}`;
    note(`${dataset.name}: ${versions}. See headrace status.`);
  } else if (!isDeepStrictEqual(contract, dataset.contract)) {
    note(
      `${dataset.name} is read by its stored contract, which differs from the config's. headrace run stores a new one.`,
    );
  } else if (isEmpty) note(`${dataset.name} has no current load in ${dataset.ledger.store.location}.`);
}

/** Yields the results of `work` for each dataset in turn. A dataset that fails is reported, and the others continue. */
export async function* acrossDatasets<T>(
  datasets: readonly Dataset[],
  signal: AbortSignal,
  work: (dataset: Dataset) => AsyncIterable<T>,
): AsyncGenerator<T> {
  for (const dataset of datasets) {
    try {
      yield* work(dataset);
    } catch (error) {
      signal.throwIfAborted();
      reportDatasetError(dataset.name, error as Error);
    }
  }
}
