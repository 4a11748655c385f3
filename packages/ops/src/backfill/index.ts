/**
 * `headrace backfill`: loads the sources of earlier versions into the config's version. Each keeps its id, key and time,
 * and goes through the ordinary handler. So it loads exactly once, even if this is interrupted or workers are running.
 */
import { Readable } from "node:stream";
import { type Dataset, type FailedDataset, urlOf } from "#dataset";
import { jobFor } from "#discover";
import {
  compareDeliveries,
  findMissingFrom,
  type ReceiptEntry,
  readDatasetHistory,
  readSourceHistories,
  type SourceStatus,
  statusOf,
} from "#ledger";
import { findArchivedSource } from "#load";
import type { Abortable } from "#store";
import { type RunOptions, type RunTask, runDatasets } from "../run/index.ts";

export function backfill(datasets: readonly Dataset[], options: RunOptions): Promise<FailedDataset[]> {
  return runDatasets(datasets, options, (dataset) => listTasks(dataset, { signal: options.signal }));
}

async function* listTasks(dataset: Dataset, options: Abortable): AsyncGenerator<RunTask> {
  const { contract, ledger } = dataset;
  const history = await readDatasetHistory(ledger, options);
  const { versions, decisions } = history;
  const needed = new Set(findMissingFrom(contract, history).map(({ sourceId }) => sourceId));
  const statuses = new Map<string, SourceStatus>();
  for await (const source of readSourceHistories(ledger, contract.version, options)) {
    statuses.set(source.sourceId, statusOf(source, decisions));
  }

  // Replaced and retracted sources are loaded too, since a later decision can make them current again.
  const earlier = versions.flatMap(({ version, receipts }) => (version < contract.version ? receipts : []));
  const unerased = earlier.filter((entry) => decisions.withdrawalOf(entry) !== "erased");
  const sources = [...new Map(unerased.map((entry) => [entry.sourceId, entry])).values()].sort(compareDeliveries);

  async function taskFor(entry: ReceiptEntry): Promise<RunTask[]> {
    const state = statuses.get(entry.sourceId) ?? "pending";
    if (state !== "pending" && state !== "quarantined" && state !== "ignored") return [];
    const { source } = await ledger.receipts.read(entry, options);
    const job = jobFor(contract, source);
    const archived = await findArchivedSource(dataset, job, options);
    const exists = archived ?? (await dataset.input.stat(source.files[0]!, options));
    // A source that readers need is tried even if it has gone, so that it is reported as `gone`.
    if (!exists && !needed.has(source.id)) return [];
    return [{ dataset, found: { state, url: urlOf(dataset, source), job }, archived }];
  }
  yield* Readable.from(sources).flatMap(taskFor, { concurrency: 16 });
}
