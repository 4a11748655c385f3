/**
 * The queue through which publishers share out the datasets. A job asks for one pass over one dataset. It is only a hint:
 * a pass reads what to do from storage, so a job that is lost delays the tables, and one that runs twice does no harm.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { type JobsOptions, Queue } from "bullmq";
import type { Redis } from "ioredis";

/** A request waits this long, so that the loads of a burst go into one pass. */
const GATHER_MS = 1000;
const ANSWER_WITHIN_MS = 5000;

/** A job that fails keeps its place while it backs off, so no request can bring the next try forward. */
const JOB_OPTIONS: JobsOptions = {
  delay: GATHER_MS,
  attempts: 2 ** 31,
  backoff: { type: "capped" },
  stackTraceLimit: 1,
  removeOnComplete: true,
  removeOnFail: true,
};

export class PublishRequests {
  /** Each job is named for its dataset. */
  readonly queue: Queue;
  readonly #redis: Redis;

  constructor(redis: Redis, name: string, prefix: string) {
    this.#redis = redis;
    const streams = { events: { maxLen: 100 } };
    this.queue = new Queue(name, { connection: redis, prefix, streams, defaultJobOptions: JOB_OPTIONS });
    this.queue.on("error", () => {});
  }

  /**
   * Asks for a pass that starts after this call. A dataset has one job at a time: a request joins the one that waits, or
   * follows the one that runs. It never rejects, and is false if Redis did not take the request.
   */
  async add(dataset: string): Promise<boolean> {
    if (this.#redis.status !== "ready") return false;
    const added = this.queue.add(dataset, {}, { deduplication: { id: dataset, keepLastIfActive: true } });
    return Promise.race([added.then(Boolean, () => false), sleep(ANSWER_WITHIN_MS, false, { ref: false })]);
  }
}
