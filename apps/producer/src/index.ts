/**
 * The producer process: lists the inputs and enqueues a job for each pending source, once or at intervals. It can
 * also take events, and enqueue a source as soon as it arrives.
 */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Config } from "#contract";
import {
  checkConfigIsCurrent,
  type Dataset,
  type FailedDataset,
  openDatasets,
  registerContract,
  startEach,
} from "#dataset";
import { Backlog, type ProduceCounts, produce, produceKeys, Queues, readQueueState } from "#queue";
import type { Emit } from "#telemetry";
import { type EventOptions, takeEvents } from "./events/index.ts";

const CONCURRENT_DATASETS = 4;

export type PassReport =
  FailedDataset | { readonly dataset: string; readonly produced: ProduceCounts; readonly paused: boolean };

export interface ProducerOptions extends EventOptions {
  readonly datasets?: readonly string[] | undefined;
  /** The most jobs to keep in the queue. */
  readonly depth: number;
  /** Enqueues finished sources too, in the first pass. */
  readonly all?: boolean | undefined;
  /** From the start of one pass to the start of the next. Without it there is one pass. */
  readonly everyMs?: number | undefined;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly onPass: (reports: readonly PassReport[]) => void;
  /** With `everyMs`, this is awaited after each pass, to refresh the metrics. */
  readonly afterPass?: ((context: { datasets: readonly Dataset[]; queues: Queues }) => Promise<void>) | undefined;
}

/** An error at start-up is thrown. Later, a pass that fails is reported and the next one is tried. */
export async function runProducer(config: Config, options: ProducerOptions): Promise<void> {
  const { depth, everyMs, emit } = options;
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  const datasets = await openDatasets(config, options.datasets);
  const queues = await Queues.open(config.queue, emit);
  const backlog = new Backlog(queues, { depth, datasets: config.datasets.length });
  const ready = new Set<Dataset>();
  const limit = pLimit(CONCURRENT_DATASETS);

  /** A producer needs no permission to write to its input, unless that is a folder with `archive`. */
  async function start(dataset: Dataset): Promise<void> {
    if (!ready.has(dataset)) {
      await dataset.input.checkReadable({ signal });
      await dataset.ledger.checkWritable({ signal, smallObjectsOnly: true });
      await registerContract(dataset, { signal });
      ready.add(dataset);
    }
    // Another process may register a newer revision at any time, so this is checked in every pass and burst.
    await checkConfigIsCurrent(dataset, { signal });
  }

  async function pass(chosen: readonly Dataset[], all: boolean | undefined): Promise<PassReport[]> {
    const state = await readQueueState(queues, backlog);
    async function report(dataset: Dataset): Promise<PassReport> {
      const startedAt = performance.now();
      try {
        await start(dataset);
        const paused = (await dataset.ledger.readDecisions({ signal })).pausedAt !== null;
        const produced = await produce(dataset, state, { all, paused, signal, emit });
        const ms = Math.round(performance.now() - startedAt);
        emit({ event: "dataset_produced", dataset: dataset.name, ...produced, ms });
        await queues.lastEvents.record(dataset.name, "produced");
        return { dataset: dataset.name, produced, paused };
      } catch (error) {
        signal.throwIfAborted();
        return { dataset: dataset.name, error: error as Error };
      }
    }
    // The dataset that has waited longest goes first, so that passes which are all killed still reach every one.
    const lastEventTime = await queues.lastEvents.read().catch(() => () => null);
    const producedAt = ({ name }: Dataset): number => lastEventTime(name, "produced") ?? 0;
    const inTurn = chosen.toSorted((a, b) => producedAt(a) - producedAt(b));
    const reports = new Map(inTurn.map((dataset) => [dataset, limit(report, dataset)]));
    return Promise.all(chosen.map((dataset) => reports.get(dataset)!));
  }

  async function produceBurst(dataset: Dataset, keys: ReadonlySet<string>): Promise<void> {
    const startedAt = performance.now();
    const [state] = await Promise.all([readQueueState(queues, backlog), start(dataset)]);
    const enqueued = await produceKeys(dataset, state, keys, { signal, emit });
    const ms = Math.round(performance.now() - startedAt);
    emit({ event: "events_produced", dataset: dataset.name, keys: keys.size, enqueued, ms });
  }

  let closeEvents: (() => Promise<void>) | undefined;
  try {
    const { started, failed } = await startEach(datasets, start);
    // Events are taken before the first pass begins, so no file can arrive unseen between the two.
    closeEvents = await takeEvents({ ...options, signal, datasets, queues, produceBurst });
    let startedAt = performance.now();
    options.onPass([...(await pass(started, options.all)), ...failed]);

    while (everyMs !== undefined) {
      await options.afterPass?.({ datasets, queues });
      await sleep(Math.max(0, startedAt + everyMs - performance.now()), undefined, { signal });
      startedAt = performance.now();
      await pass(datasets, false).then(options.onPass, (error: Error) => {
        signal.throwIfAborted();
        emit({ event: "queue_error", message: error.message });
      });
    }
  } finally {
    ended.abort();
    await closeEvents?.();
    queues.close();
  }
}
