import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import { type DiscoveredSource, discover, isDue, SourceClassifier } from "#discover";
import { DeadLetterReconciler, type QueueSnapshot, type SourceStateIndex } from "#ledger";
import type { Emit } from "#telemetry";
import type { Backlog, JobWriter } from "./backlog.ts";
import { type DeadLetter, forRedis, readDeadLetter } from "./dead-letters.ts";
import type { Queues } from "./queues.ts";

export interface ProducerQueue extends QueueSnapshot<DeadLetter> {
  readonly queues: Queues;
  readonly backlog: Backlog;
}

export interface ProduceOptions {
  /** Enqueues finished sources too. No later pass would continue such a pass, so it waits when the queue is full. */
  readonly all?: boolean | undefined;
  /** Enqueues nothing, and counts pending sources as waiting. */
  readonly paused?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly emit: Emit;
}

interface EnqueueOptions extends ProduceOptions {
  /** Waits when the queue is full, instead of deferring the rest. */
  readonly waitsForRoom: boolean | undefined;
}

/** Decides which discovered sources get a job, given one reading of the queue and one of the ledger. */
export class Enqueuer {
  enqueued = 0;
  readonly #dataset: Dataset;
  readonly #states: SourceStateIndex;
  readonly #queue: ProducerQueue;
  readonly #options: EnqueueOptions;
  readonly #deadLetters: DeadLetterReconciler<DeadLetter>;
  readonly #writer: JobWriter;
  /** The jobs that it has added for quarantined sources, which are no longer dead letters. */
  readonly #retried = new Set<string>();
  /** The jobs that `settleByKey` has offered. */
  readonly #settled = new Set<string>();

  constructor(dataset: Dataset, states: SourceStateIndex, queue: ProducerQueue, options: EnqueueOptions) {
    this.#dataset = dataset;
    this.#states = states;
    this.#queue = queue;
    this.#options = options;
    this.#deadLetters = new DeadLetterReconciler(states, queue);
    function waitForRoom(): Promise<void> {
      options.emit({ event: "queue_full", dataset: dataset.name });
      return queue.backlog.waitForRoom(dataset.name, options.signal);
    }
    this.#writer = queue.backlog.writer({
      onFull: options.waitsForRoom ? waitForRoom : undefined,
      onAdded: ({ job }) => {
        this.enqueued++;
        if (states.quarantined.has(job.source.id)) this.#retried.add(job.id);
      },
    });
  }

  get deferred(): number {
    return this.#writer.deferred;
  }

  /** Returns whether the source needs a job. It gets one by the next `flush`, unless the dataset is paused. */
  async offer(found: DiscoveredSource): Promise<boolean> {
    const { state, job, url } = found;
    const { all, paused } = this.#options;
    this.#deadLetters.observe(job.id, state);
    const isWanted = isDue(found) || (all && state === "finished");
    if (!isWanted || this.#queue.queued.has(job.id) || this.#deadLetters.hasFailed(job.id)) return false;
    if (!paused && !this.#settled.has(job.id)) await this.#writer.add({ job, url });
    return true;
  }

  /** Returns the ids of the jobs of the sources that it found. */
  async offerKeys(keys: Iterable<string>): Promise<string[]> {
    const ids: string[] = [];
    for await (const found of discover(this.#dataset, { keys, states: this.#states, signal: this.#options.signal })) {
      await this.offer(found);
      ids.push(found.job.id);
    }
    await this.flush();
    return ids;
  }

  flush(): Promise<void> {
    return this.#writer.flush();
  }

  /**
   * Enqueues the claims that dead workers left, and reconciles the dead letters, with no listing. A letter may look stale
   * only because its source has not been seen, so each such source is looked up first.
   */
  async settleByKey(): Promise<void> {
    const unlisted = new SourceClassifier(this.#dataset, this.#states).takeUnlisted();
    const sources = [...unlisted, ...this.#deadLetters.stale()].map(({ job }) => job.source);
    const keys = sources.flatMap(({ files }) => files.map(({ key }) => key));
    for (const id of await this.offerKeys(keys)) this.#settled.add(id);
    await this.reconcileDeadLetters();
  }

  /** Every source that has a stale letter, and is still in the input, must have been offered. */
  async reconcileDeadLetters(): Promise<void> {
    const { queues } = this.#queue;
    for (const { job } of this.#deadLetters.stale()) await queues.removeDeadLetter(job.id);
    const lost = this.#deadLetters.open().filter(({ id, letter }) => !letter && !this.#retried.has(id));
    const read = await this.#dataset.ledger.refusalCache.reader(lost.length);
    await Readable.from(lost).forEach(
      async (open) => queues.addDeadLetter(forRedis(await readDeadLetter(this.#dataset, open, read))),
      { concurrency: 16 },
    );
  }
}
