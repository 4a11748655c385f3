/** `headrace run`: discovers and loads in this process, with no queue. `backfill` and `dlq replay` share its loop. */
import { availableParallelism } from "node:os";
import { Readable } from "node:stream";
import type { Budget } from "#contract";
import {
  checkConfigIsCurrent,
  checkStores,
  type Dataset,
  type FailedDataset,
  registerContract,
  startEach,
  updateStates,
} from "#dataset";
import { type DiscoveredSource, discover, isDue } from "#discover";
import { type IndexRow, sizeOf } from "#ledger";
import {
  type ArchivedSource,
  catchFailure,
  Loader,
  type LoadResult,
  PauseCache,
  settledEvent,
  sweepSetAside,
} from "#load";
import type { Abortable } from "#store";
import { type KnownOutcome, KnownOutcomes } from "./known-outcomes.ts";
import { type FoldOptions, PendingFolds } from "./pending-folds.ts";

/** How far the listing runs ahead of the loads, so that progress has a total while memory stays bounded. */
const LOOK_AHEAD = 10_000;

const BLOCKED = "it grew after it was archived, and loads once the newer file of its name has left the input";

/** Updated in place, for the caller to display. Bytes count only the sources that must be read. */
export class Progress {
  files = 0;
  filesDone = 0;
  bytes = 0;
  bytesDone = 0;
  /** Whether the totals are final. */
  listed = false;
}

export interface RunOptions extends FoldOptions {
  /** How many sources are in progress at once. At most one per core is converting, while the others wait on storage. */
  readonly concurrency?: number | undefined;
  /** Tries quarantined sources again. */
  readonly retry?: boolean | undefined;
  readonly maxBad?: Budget | undefined;
  readonly isReplay?: boolean | undefined;
  readonly progress?: Progress;
  readonly onResult: (result: LoadResult) => void;
  /** Called for each quarantined source that `retry` passes over, even one that has left the input. */
  readonly onCorrected?: () => void;
}

export interface RunTask {
  readonly dataset: Dataset;
  readonly found: DiscoveredSource;
  readonly archived?: ArchivedSource | undefined;
  readonly known?: KnownOutcome;
  /** Collects what the known outcomes of its dataset have learnt for the index. */
  readonly details?: IndexRow[];
}

/** Loads everything that is pending. Resolves to the datasets that it could not start or finish listing. */
export function run(datasets: readonly Dataset[], options: RunOptions): Promise<FailedDataset[]> {
  return runDatasets(datasets, options, async function* (dataset) {
    for (const key of (await sweepSetAside(dataset, options)).blocked) {
      options.onResult({ dataset: dataset.name, source: dataset.input.url(key), status: "waiting", reason: BLOCKED });
    }
    const { signal, emit, retry } = options;
    const states = await updateStates(dataset, { signal, emit, scan: "if due" });
    for (const { isCorrected } of states.quarantined.values()) if (isCorrected) options.onCorrected?.();
    const outcomes = new KnownOutcomes(dataset, states, { signal });
    for await (const task of outcomes.attach(discover(dataset, { signal, states }), retry)) {
      yield { ...task, dataset, details: outcomes.details };
    }
  });
}

export async function prepareToLoad(dataset: Dataset, options: Abortable): Promise<void> {
  await checkStores(dataset, options);
  await registerContract(dataset, options);
}

export async function runDatasets(
  datasets: readonly Dataset[],
  options: RunOptions,
  listTasks: (dataset: Dataset) => AsyncIterable<RunTask>,
): Promise<FailedDataset[]> {
  const { started, failed } = await startEach(datasets, async (dataset) => {
    await prepareToLoad(dataset, options);
    await checkConfigIsCurrent(dataset, options);
  });
  async function* tasks(): AsyncGenerator<RunTask> {
    for (const dataset of started) {
      try {
        yield* listTasks(dataset);
      } catch (error) {
        options.signal.throwIfAborted();
        failed.push({ dataset: dataset.name, error: error as Error });
      }
    }
  }
  await runTasks(tasks(), options);
  return failed;
}

/** Reports each result as soon as it is ready, so one large file holds up no other. */
export async function runTasks(tasks: AsyncIterable<RunTask> | Iterable<RunTask>, options: RunOptions): Promise<void> {
  const cores = availableParallelism();
  const {
    concurrency = 4 * cores + 8,
    retry = false,
    maxBad,
    isReplay,
    signal,
    emit,
    progress = new Progress(),
  } = options;
  const bytesToRead = (found: DiscoveredSource): number => (isDue(found, retry) ? sizeOf(found.job.source) : 0);

  async function* counted(): AsyncGenerator<RunTask> {
    for await (const task of tasks) {
      progress.files++;
      progress.bytes += bytesToRead(task.found);
      yield task;
    }
    progress.listed = true;
  }

  const loader = new Loader({ threads: Math.min(concurrency, cores) });
  const pauses = new PauseCache({ signal });
  const folds = new PendingFolds({ signal, emit, onDrift: options.onDrift });
  async function runTask({ dataset, found, archived, known, details = [] }: RunTask): Promise<void> {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const bytes = bytesToRead(found);
    let reported = 0;
    const onProgress = (soFar: number): void => {
      const step = Math.max(0, Math.min(soFar, bytes) - reported);
      reported += step;
      progress.bytesDone += step;
    };
    const paused = isDue(found, retry) && (await pauses.check(dataset));
    const outcome = paused || (known && (await catchFailure(known(), { signal })));
    const result = outcome
      ? { dataset: dataset.name, source: found.url, ...outcome }
      : await loader.settle(dataset, found, { retry, maxBad, isReplay, signal, onProgress, ...archived });
    onProgress(bytes);
    progress.filesDone++;
    emit(settledEvent(result, sizeOf(found.job.source), startedAt));
    options.onResult(result);
    await folds.add(dataset, { notes: !outcome && (known || isDue(found, retry)) ? 1 : 0, details });
  }

  // The deliveries of one key load one after another, so that each can be compared with the last.
  const newestOfKey = new Map<string, Promise<void>>();
  async function runInTurn(task: RunTask): Promise<void> {
    if (!isDue(task.found, retry)) return runTask(task);
    const key = `${task.dataset.name}/${task.found.job.source.key}`;
    const turn = newestOfKey.get(key)?.then(() => runTask(task)) ?? runTask(task);
    newestOfKey.set(key, turn);
    await turn;
    if (newestOfKey.get(key) === turn) newestOfKey.delete(key);
  }

  const queue: AsyncIterableIterator<RunTask> = Readable.from(counted(), { highWaterMark: LOOK_AHEAD }).iterator();
  const consumers = Array.from({ length: concurrency }, async () => {
    for await (const task of queue) await runInTurn(task);
  });
  // Every load must have ended before its threads are closed, and only then is a failure thrown.
  await Promise.allSettled(consumers);
  await loader.close();
  await Promise.all(consumers);
  await folds.finish();
}
