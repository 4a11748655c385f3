import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import { discover, isDue } from "#discover";
import { DeadLetterReconciler, type QueueSnapshot, SourceStateIndex } from "#ledger";
import { sweepSetAside } from "#load";
import type { Emit } from "#telemetry";
import { Backlog, type Capacity } from "./backlog.ts";
import { type DeadLetter, forRedis, readDeadLetter } from "./dead-letters.ts";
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

interface ProducerQueue extends QueueSnapshot<DeadLetter> {
  readonly queues: Queues;
  readonly backlog: Backlog;
}

interface ProduceOptions {
  /** Enqueues finished sources too. No later pass would continue such a pass, so it waits when the queue is full. */
  readonly all?: boolean | undefined;
  /** Enqueues nothing, and counts pending sources as waiting. */
  readonly paused?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly emit: Emit;
}

/** Like `Queues.snapshot`, with the backlog to which a pass adds its jobs. */
export async function readQueueState(queues: Queues, capacity?: Capacity): Promise<ProducerQueue> {
  const backlog = await Backlog.read(queues, capacity);
  return { queues, backlog, queued: backlog.queued, letters: await queues.deadLetters() };
}

/**
 * Enqueues a dataset's pending sources, and brings its dead-letter queue into line with storage. A job's id comes from
 * its source, so two producers that run at once add each job once.
 */
export async function produce(dataset: Dataset, queue: ProducerQueue, options: ProduceOptions): Promise<ProduceCounts> {
  const { queues, backlog } = queue;
  const { all, signal, emit } = options;
  const { blocked } = await sweepSetAside(dataset, { signal });
  const states = await SourceStateIndex.read(dataset.ledger, dataset.contract.version, { signal });
  const deadLetters = new DeadLetterReconciler(states, queue);
  const counts = {
    listed: 0,
    enqueued: 0,
    finished: 0,
    quarantined: 0,
    waiting: blocked.length,
    unmatched: 0,
    deferred: 0,
  };
  const enqueued = new Set<string>();
  const writer = backlog.writer();

  for await (const found of discover(dataset, { signal, states })) {
    const { state, job, url } = found;
    counts.listed++;
    if (state !== "pending" && state !== "ignored") counts[state]++;
    deadLetters.observe(job.id, state);

    const isWanted = isDue(found) || (all && state === "finished");
    if (!isWanted || queue.queued.has(job.id) || deadLetters.hasFailed(job.id)) continue;
    if (options.paused) {
      if (state === "pending") counts.waiting++;
      continue;
    }
    if (!backlog.hasRoom(dataset.name)) {
      if (!all) {
        counts.deferred++;
        continue;
      }
      await writer.flush();
      emit({ event: "queue_full", dataset: dataset.name });
      await backlog.waitForRoom(dataset.name, signal);
    }
    await writer.add({ job, url });
    counts.enqueued++;
    if (state === "quarantined") enqueued.add(job.id);
  }
  await writer.flush();

  for (const { job } of deadLetters.stale()) await queues.removeDeadLetter(job.id);
  const lost = deadLetters.open().filter(({ id, letter }) => !letter && !enqueued.has(id));
  await Readable.from(lost).forEach(
    async (open) => queues.addDeadLetter(forRedis(await readDeadLetter(dataset, open))),
    {
      concurrency: 16,
    },
  );
  return counts;
}
