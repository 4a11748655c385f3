/** Opens the datasets of a config, and checks at start-up that their stores can keep Headrace's guarantees. */
import { type Config, type Contract, type DatasetConfig, UsageError } from "#contract";
import { Ledger, type Source } from "#ledger";
import { type Abortable, openStore, type Store, type VersionRef } from "#store";

/** One dataset of a config, with its stores open. */
export interface Dataset {
  readonly name: string;
  readonly settings: DatasetConfig;
  /** The config's contract, which new jobs name. A job is judged by the registered revision that it names. */
  readonly contract: Contract;
  readonly compression: Config["compression"];
  readonly input: Store;
  /** Null unless the dataset has `archive.to`. */
  readonly archive: Store | null;
  readonly ledger: Ledger;
  /** Rejects unless a source can be deleted with no risk to a newer upload. Once the store says yes, it is not asked again. */
  checkDeletes(options?: Abortable): Promise<void>;
}

/** A dataset that could not be started or listed. A command goes on with the others. */
export interface FailedDataset {
  readonly dataset: string;
  readonly error: Error;
}

/** The datasets that `--dataset` names, or all of them. */
export function selectDatasets(config: Config, names: readonly string[] = []): readonly DatasetConfig[] {
  const known = config.datasets.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`There is no dataset "${unknown}". Choose from: ${known.join(", ")}.`);
  return config.datasets.filter(({ name }) => names.length === 0 || names.includes(name));
}

export function openDatasets(config: Config, names?: readonly string[]): Promise<Dataset[]> {
  return Promise.all(selectDatasets(config, names).map((dataset) => openDataset(config, dataset)));
}

/** Makes no request to any store. */
export async function openDataset(
  config: Pick<Config, "output" | "outputS3" | "compression">,
  settings: DatasetConfig,
  open = openStore,
): Promise<Dataset> {
  const input = await open(settings.input, settings.inputS3);
  let deletesExactly = false;
  return {
    name: settings.name,
    settings,
    contract: settings.contractFile.contract,
    compression: config.compression,
    input,
    archive: settings.archive && "to" in settings.archive ? await open(settings.archive.to, settings.archive.s3) : null,
    ledger: new Ledger(await open(config.output, config.outputS3), settings.name),
    async checkDeletes(options) {
      deletesExactly ||= await input.deletesExactly(options);
      if (deletesExactly) return;
      throw new UsageError(
        `${settings.name} cannot be archived: ${input.location} does not honour conditions on a delete, so a newer upload ` +
          "could be deleted in place of the one that was loaded. Turn on the bucket's versioning, or remove `archive`.",
      );
    },
  };
}

/** The start-up check of a process that loads. It fails within seconds if a store is unfit. */
export async function checkStores(dataset: Dataset, options?: Abortable): Promise<void> {
  await dataset.input.checkReadable(options);
  await dataset.ledger.checkWritable(options);
  if (dataset.settings.archive) await checkArchivable(dataset, options);
}

/** Fails unless the store lets sources leave the input once they are archived. */
export async function checkArchivable(dataset: Dataset, options?: Abortable): Promise<void> {
  await dataset.checkDeletes(options);
  if (!(await dataset.input.locksNewObjects(options))) return;
  throw new UsageError(
    `${dataset.name} cannot be archived: Object Lock retains every object in ${dataset.input.location}, so no source ` +
      "could be deleted. Remove `archive`, or take deliveries in a bucket that has no default retention.",
  );
}

/** Deletes one version of a file in the input, and never a newer upload to its key. */
export async function deleteFromInput(dataset: Dataset, file: VersionRef, { signal }: Abortable): Promise<void> {
  await dataset.checkDeletes({ signal });
  await dataset.input.delete(file, { signal, exactly: true });
}

/** Stores the config's contract under its version and revision, for jobs to name. */
export function registerContract({ ledger, settings }: Dataset, options?: Abortable): Promise<void> {
  return ledger.contracts.register(settings.contractFile, options);
}

/** Starts every dataset at once. If none can start, the first one's error is thrown. */
export async function startEach(
  datasets: readonly Dataset[],
  start: (dataset: Dataset) => Promise<unknown>,
): Promise<{ started: Dataset[]; failed: FailedDataset[] }> {
  const outcomes = await Promise.allSettled(datasets.map((dataset) => start(dataset)));
  const started = datasets.filter((_, index) => outcomes[index]!.status === "fulfilled");
  const failed = outcomes.flatMap((outcome, index) =>
    outcome.status === "rejected" ? [{ dataset: datasets[index]!.name, error: outcome.reason as Error }] : [],
  );
  if (started.length === 0 && failed[0]) throw failed[0].error;
  return { started, failed };
}

/** A source's URL or path, for people to read. A batch goes by its first file. */
export function urlOf(dataset: Dataset, source: Source): string {
  return dataset.input.url(source.files[0]!.key);
}
