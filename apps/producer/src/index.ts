/** The producer process: lists the inputs and enqueues a job for each pending source, once or at intervals. */
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "#contract";
import {
  checkConfigIsCurrent,
  type Dataset,
  type FailedDataset,
  openDatasets,
  registerContract,
  startEach,
} from "#dataset";
import { type ProduceCounts, produce, Queues, readQueueState } from "#queue";
import type { Emit } from "#telemetry";

export type PassReport =
  FailedDataset | { readonly dataset: string; readonly produced: ProduceCounts; readonly paused: boolean };

export interface ProducerOptions {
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
  const { depth, everyMs, signal, emit } = options;
  const datasets = await openDatasets(config, options.datasets);
  const queues = await Queues.open(config.queue, emit);
  const ready = new Set<Dataset>();

  /** A producer needs no permission to write to its input, unless that is a folder with `archive`. */
  async function start(dataset: Dataset): Promise<void> {
    if (!ready.has(dataset)) {
      await dataset.input.checkReadable({ signal });
      await dataset.ledger.checkWritable({ signal });
      await registerContract(dataset, { signal });
      ready.add(dataset);
    }
    // Another process may register a newer revision at any time, so this is checked in every pass.
    await checkConfigIsCurrent(dataset, { signal });
  }

  async function pass(chosen: readonly Dataset[], all: boolean | undefined): Promise<PassReport[]> {
    const state = await readQueueState(queues, { depth, datasets: config.datasets.length });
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
    return Readable.from(chosen).map(report, { concurrency: 4 }).toArray();
  }

  try {
    const { started, failed } = await startEach(datasets, start);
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
    queues.close();
  }
}
