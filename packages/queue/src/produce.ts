import { type Dataset, updateIndex, updateStates } from "#dataset";
import { discoverInSlices } from "#discover";
import { SourceStateIndex } from "#ledger";
import { sweepSetAside } from "#load";
import { Backlog } from "./backlog.ts";
import { Enqueuer, type ProduceOptions, type ProducerQueue } from "./enqueuer.ts";
import type { Queues } from "./queues.ts";

/** The counts of one pass over a dataset. The rest of `listed` is in the queue already, dead-lettered or ignored. */
export interface ProduceCounts {
  listed: number;
  enqueued: number;
  finished: number;
  quarantined: number;
  waiting: number;
  unmatched: number;
  /** Pending, but left for a later pass because the queue is full. */
  deferred: number;
}

/** Like `Queues.snapshot`, with the backlog to which jobs are then added. */
export async function readQueueState(queues: Queues, backlog = new Backlog(queues)): Promise<ProducerQueue> {
  await backlog.refresh();
  return { queues, backlog, queued: new Set(backlog.queued), letters: await queues.deadLetters() };
}

/**
 * Enqueues a dataset's pending sources, and brings its dead-letter queue into line with storage. A job's id comes from
 * its source, so two producers that run at once add each job once.
 *
 * A pass starts where an unfinished one stopped. So passes that are all killed still reach every key in turn.
 */
export async function produce(dataset: Dataset, queue: ProducerQueue, options: ProduceOptions): Promise<ProduceCounts> {
  const { cursors, lastEvents } = queue.queues;
  const { all, signal, emit } = options;
  const { blocked } = await sweepSetAside(dataset, { signal });
  const states = await updateStates(dataset, { signal, emit });
  const enqueuer = new Enqueuer(dataset, states, queue, { ...options, waitsForRoom: all });
  const counts = { listed: 0, enqueued: 0, finished: 0, quarantined: 0, waiting: blocked.length, unmatched: 0 };

  const after = all ? undefined : await cursors.read(dataset.name);
  // This pass may be killed too, so it does not leave to its end what only the end of a pass would do.
  if (after !== undefined) await enqueuer.settleByKey();
  async function onSlice(lastKey: string | undefined): Promise<void> {
    await enqueuer.flush();
    if (!all) await cursors.write(dataset.name, lastKey);
    if (after !== undefined && lastKey === undefined) await lastEvents.record(dataset.name, "produced");
  }

  for await (const found of discoverInSlices(dataset, { states, after, onSlice, signal })) {
    const { state } = found;
    counts.listed++;
    if (state !== "pending" && state !== "ignored") counts[state]++;
    if ((await enqueuer.offer(found)) && options.paused && state === "pending") counts.waiting++;
  }
  await enqueuer.flush();
  if (after !== undefined) await cursors.write(dataset.name, undefined);
  await enqueuer.reconcileDeadLetters();
  // The backstop lists every receipt, so it comes last, where it cannot hold up new files.
  if (dataset.ledger.index.isScanDue) await updateIndex(dataset, { signal, emit, scan: "if due" });
  return { ...counts, enqueued: enqueuer.enqueued, deferred: enqueuer.deferred };
}

/**
 * Enqueues what a pass would for these keys of the input, and resolves to the number of jobs added. It waits if the queue
 * is full. It sees too little of the input to tell that a dead letter is stale, so it leaves those alone.
 */
export async function produceKeys(
  dataset: Dataset,
  queue: ProducerQueue,
  keys: Iterable<string>,
  { signal, emit }: Pick<ProduceOptions, "signal" | "emit">,
): Promise<number> {
  // An event does not wait for a fold, which the next pass or publication makes.
  const states = await SourceStateIndex.read(dataset.ledger, dataset.contract.version, { signal });
  if (states.decisions.pausedAt !== null) return 0;
  const enqueuer = new Enqueuer(dataset, states, queue, { signal, emit, waitsForRoom: true });
  await enqueuer.offerKeys(keys);
  return enqueuer.enqueued;
}
