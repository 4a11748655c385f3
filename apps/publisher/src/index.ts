/**
 * The publisher process: keeps the datasets' Delta tables up to date. With a queue, it makes a pass when a worker asks for
 * one, and asks for one itself at each interval, in case a request was lost. Without a queue, or while Redis is down or
 * refuses it jobs, it makes its own pass at each interval. Any number may run, and the tables are right whatever Redis
 * does.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { type Config, UsageError } from "#contract";
import { openDatasets, startEach } from "#dataset";
import type { PublishNotifier } from "#notify";
import { backoff, Queues, takePublishRequests } from "#queue";
import { checkScratchWritable } from "#runner";
import { Passes, type PassOptions } from "./passes.ts";

export interface PublisherOptions extends PassOptions {
  readonly datasets?: readonly string[] | undefined;
  readonly everyMs: number;
  /** Whether to use the config's queue, if it declares one. */
  readonly queue: boolean;
  readonly signal: AbortSignal;
  /** How long a pass may go on once the signal is aborted. */
  readonly graceMs: number;
}

/** An error at start-up is thrown. After that it runs until its signal is aborted. */
export async function runPublisher(config: Config, options: PublisherOptions): Promise<void> {
  const { everyMs, concurrency, signal, emit } = options;
  const datasets = (await openDatasets(config, options.datasets)).filter(({ settings }) => settings.publish);
  if (datasets.length === 0) throw new UsageError("Every dataset has `publish: false`, so there is nothing to do.");
  await checkScratchWritable();
  // A dataset that fails here is tried again by each of its passes, which report why.
  await startEach(datasets, ({ ledger }) => ledger.checkWritable({ signal }));
  const hasQueue = options.queue && config.queue.declared;
  const queues = hasQueue ? await Queues.open(config.queue, emit, { waitOutOutages: true }) : undefined;
  const notifiers = new Map<string, PublishNotifier>();
  for (const dataset of datasets.filter(({ settings }) => settings.notify.length > 0)) {
    notifiers.set(dataset.name, new (await import("#notify")).PublishNotifier(dataset, { signal, emit }));
  }
  const passes = new Passes(datasets, notifiers, options);

  async function keepPublishing(dataset: string): Promise<never> {
    for (let failures = 0; ; ) {
      const startedAt = performance.now();
      const isRequested = !requests?.isBlocked() && (await queues?.publishRequests.add(dataset));
      failures = !isRequested && (await passes.run(dataset)) === "failed" ? failures + 1 : 0;
      const rest = startedAt + everyMs - performance.now();
      await sleep(Math.max(rest, failures && backoff(config.queue.backoffMs, failures)), undefined, { signal });
    }
  }

  // Workers may ask for a dataset that this config does not publish. Any publisher that does will ask again.
  const published = new Set(config.datasets.filter(({ publish }) => publish).map(({ name }) => name));
  const pass: Passes["run"] = async (dataset) => (published.has(dataset) ? passes.run(dataset) : "done");
  const requests = queues && takePublishRequests(queues, { pass, concurrency, emit });
  emit({ event: "publisher_started", redis: queues?.address ?? null, concurrency });

  // These end by rejecting, once the signal has been aborted.
  void Promise.allSettled(datasets.map(({ name }) => keepPublishing(name)));
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
  emit({ event: "publisher_stopping" });
  const idle = passes.stop(options.graceMs);
  await Promise.all([idle, requests?.stop(idle)]);
  queues?.close();
}
