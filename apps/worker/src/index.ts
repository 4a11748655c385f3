/** The worker process: takes jobs from the queue and loads their sources. */
import { availableParallelism } from "node:os";
import type { Config } from "#contract";
import { checkStores, openDatasets, startEach } from "#dataset";
import { sizeOf } from "#ledger";
import { checkPaused, Loader, type LoadResult, PauseCache, settledEvent } from "#load";
import { type JobData, type JobHandler, Queues, work } from "#queue";
import { checkScratchWritable } from "#runner";
import type { Emit } from "#telemetry";

export interface WorkerOptions {
  readonly datasets?: readonly string[] | undefined;
  readonly concurrency?: number | undefined;
  readonly untilEmpty?: boolean | undefined;
  readonly graceMs: number;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly onResult: (result: LoadResult) => void;
}

export async function runWorker(config: Config, options: WorkerOptions): Promise<void> {
  const cores = availableParallelism();
  const { concurrency = 2 * cores, emit } = options;
  const datasets = await openDatasets(config, options.datasets);
  const except = new Set(config.datasets.map(({ name }) => name));
  for (const { name } of datasets) except.delete(name);

  // A worker with no scratch would use up the attempts of every job that it took.
  await checkScratchWritable();
  const { started, failed } = await startEach(datasets, checkStores);
  const queues = await Queues.open(config.queue, emit, { waitOutOutages: true });
  for (const { dataset, error } of failed) emit({ event: "dataset_failed", dataset, message: error.message });
  const published = new Set(datasets.filter(({ settings }) => settings.publish).map(({ name }) => name));
  const checked = new Set(started);
  const loader = new Loader({ threads: Math.min(concurrency, cores) });
  const pauses = new PauseCache({ signal: options.signal });

  const load: JobHandler = async (data, signal) => {
    const dataset = datasets.find(({ name }) => name === data.job.dataset);
    // In a rolling deployment, the next attempt may reach a worker that has the new config.
    if (!dataset) return retryable(data, "unknown_dataset", "This worker's config has no such dataset.");
    try {
      if (!checked.has(dataset)) await checkStores(dataset, { signal });
      checked.add(dataset);
    } catch (error) {
      signal.throwIfAborted();
      return retryable(data, "dataset_unavailable", (error as Error).message);
    }
    // A paused dataset's job is dropped, so that an idle fleet can scale down; the producer enqueues it again after the
    // resume. The cached answer is confirmed first, or a replay straight after a resume would be dropped too.
    const paused = (await pauses.check(dataset)) && (await checkPaused(dataset, { signal }));
    if (paused) return { dataset: dataset.name, source: data.url, ...paused };
    return loader.load(dataset, data.job, { signal, maxBad: data.maxBad, isReplay: data.isReplay });
  };
  const handle: JobHandler = async (data, signal) => {
    const startedAt = performance.now();
    const result = await load(data, signal);
    emit(settledEvent(result, sizeOf(data.job.source), startedAt));
    options.onResult(result);
    await queues.lastEvents.recordFailure(result);
    if (mayHaveReceipt(result) && published.has(result.dataset)) await queues.publishRequests.add(result.dataset);
    return result;
  };
  try {
    await work(queues, { ...options, handle, concurrency, except });
  } finally {
    queues.close();
    await loader.close();
  }
}

/** An `unchanged` source may come from a worker that died between its receipt and its request for a pass. */
function mayHaveReceipt(result: LoadResult): boolean {
  return "output" in result || (result.status === "failed" && result.error.code === "archive_failed");
}

function retryable({ job, url }: JobData, code: string, message: string): LoadResult {
  return { dataset: job.dataset, source: url, status: "failed", error: { kind: "infrastructure", code, message } };
}
