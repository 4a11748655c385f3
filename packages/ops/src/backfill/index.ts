/**
 * `headrace backfill`: loads the sources of earlier versions into the config's version. Each keeps its id, key and time,
 * and goes through the ordinary handler. So it loads exactly once, even if this is interrupted or workers are running.
 */
import { Readable } from "node:stream";
import { checkInputFitsEarlierVersions, type Dataset, type FailedDataset, updateStates } from "#dataset";
import { SourceClassifier } from "#discover";
import { compareDeliveries, findMissingFrom, type ReceiptEntry, readDatasetHistory } from "#ledger";
import { findArchivedSource } from "#load";
import { type RunOptions, type RunTask, runDatasets } from "../run/index.ts";

export function backfill(datasets: readonly Dataset[], options: RunOptions): Promise<FailedDataset[]> {
  return runDatasets(datasets, options, (dataset) => listTasks(dataset, options));
}

async function* listTasks(dataset: Dataset, { signal, emit }: RunOptions): AsyncGenerator<RunTask> {
  const options = { signal };
  const { contract, ledger } = dataset;
  await checkInputFitsEarlierVersions(dataset, options);
  const states = await updateStates(dataset, { ...options, emit, scan: "if due" });
  const history = await readDatasetHistory(ledger, options);
  const { versions, decisions } = history;
  const needed = new Set(findMissingFrom(contract, history).map(({ sourceId }) => sourceId));
  const classifier = new SourceClassifier(dataset, states);

  // Replaced and retracted sources are loaded too, since a later decision can make them current again.
  const keys = versions.flatMap(({ version, records }) => (version < contract.version ? [...records.keys()] : []));
  const distinct = (entries: readonly ReceiptEntry[]): ReceiptEntry[] => {
    const unerased = entries.filter((entry) => decisions.withdrawalOf(entry) !== "erased");
    return [...new Map(unerased.map((entry) => [entry.sourceId, entry])).values()].sort(compareDeliveries);
  };
  const sources = [...distinct(keys.flatMap((key) => key.deliveries)), ...distinct(keys.flatMap((key) => key.fixes))];

  async function taskFor(entry: ReceiptEntry): Promise<RunTask[]> {
    if (states.stateOf(entry.sourceId) === "finished") return [];
    const { source } = await ledger.receipts.read(entry, options);
    const found = classifier.known(source, false) ?? classifier.pending(source);
    const archived = await findArchivedSource(dataset, found.job, options);
    const exists = archived ?? (await dataset.input.stat(source.files[0]!, options));
    // A source that readers need is tried even if it has gone, so that it is reported as `gone`.
    return exists || needed.has(source.id) ? [{ dataset, found, archived }] : [];
  }
  yield* Readable.from(sources).flatMap(taskFor, { concurrency: 16 });
}
