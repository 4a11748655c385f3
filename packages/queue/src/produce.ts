import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import { discover } from "#discover";
import { DeadLetterReconciler, type QueueSnapshot, SourceStateIndex } from "#ledger";
import type { Emit } from "#telemetry";
import { Backlog, type Capacity } from "./backlog.ts";
import { type DeadLetter, readDeadLetter } from "./dead-letters.ts";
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

interface QueueState extends QueueSnapshot<DeadLetter> {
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
export async function readQueueState(queues: Queues, capacity?: Capacity): Promise<QueueState> {
  const backlog = await Backlog.read(queues, capacity);
  return { queues, backlog, queued: backlog.queued, letters: await queues.deadLetters() };
}

/**
 * Enqueues a dataset's pending sources, and brings its dead-letter queue into line with storage. A job's id comes from
 * its source, so two producers that run at once add each job once.
 */
export async function produce(dataset: Dataset, queue: QueueState, options: ProduceOptions): Promise<ProduceCounts> {
  const { queues, backlog } = queue;
  const { all, signal, emit } = options;
  const states = await SourceStateIndex.read(dataset.ledger, dataset.contract.version, { signal });
  const deadLetters = new DeadLetterReconciler(states, queue);
  const counts = { listed: 0, enqueued: 0, finished: 0, quarantined: 0, waiting: 0, unmatched: 0, deferred: 0 };
  const writer = backlog.writer();

  for await (const { state, job, url } of discover(dataset, { signal, states })) {
    counts.listed++;
    if (state !== "pending" && state !== "ignored") counts[state]++;
    const isHeldBack = deadLetters.observe(job.id, state);

    const isDue = state === "pending" || (all && state === "finished");
    if (!isDue || queue.queued.has(job.id) || isHeldBack) continue;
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
  }
  await writer.flush();

  for (const { job } of deadLetters.stale()) await queues.removeDeadLetter(job.id);
  const lost = deadLetters.open().filter(({ letter }) => !letter);
  await Readable.from(lost).forEach(async (open) => queues.addDeadLetter(await readDeadLetter(dataset, open)), {
    concurrency: 16,
  });
  return counts;
}
