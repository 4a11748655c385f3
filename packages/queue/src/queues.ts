import { type Job as BullJob, type JobType, Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Budget, QueueConfig } from "#contract";
import type { Job } from "#discover";
import type { QueueSnapshot } from "#ledger";
import type { Abortable } from "#store";
import type { Emit } from "#telemetry";
import { addressOf, connect } from "./connection.ts";
import { Cursors } from "./cursors.ts";
import type { DeadLetter } from "./dead-letters.ts";
import { LastEventTimes } from "./last-event-times.ts";
import { PublishRequests } from "./publish-requests.ts";
import { keyPrefix } from "./server-checks.ts";
import { untilAborted } from "./until-aborted.ts";

export interface JobData {
  readonly job: Job;
  /** The source's URL or path. */
  readonly url: string;
  /** The `--max-bad` of a replay. */
  readonly maxBad?: Budget | undefined;
  /** Set by a replay. */
  readonly isReplay?: boolean | undefined;
  /** The id of a job for the same key that was in the queue first. This one waits until that has left. */
  readonly after?: string | undefined;
  /** How many workers have died while running this job alone. */
  readonly kills?: number;
}

interface OpenOptions extends Abortable {
  readonly waitOutOutages?: boolean;
}

/** A job is removed when it completes or fails, so these are the only states that it can be in. */
const OPEN: JobType[] = ["prioritized", "waiting", "active", "delayed"];

/** BullMQ refuses an id that could be read as a number. */
function bullId(id: string): string {
  return `j${id}`;
}

/** A command that Redis refused or did not answer. Its message is ready to show. */
export class QueueError extends Error {
  override readonly name = "QueueError";
}

/** The work queue and its dead-letter queue, on one connection. */
export class Queues {
  readonly jobs: Queue<JobData>;
  /** No worker reads it: a letter stays until its source is replayed, ignored or loaded. */
  readonly dead: Queue<DeadLetter>;
  readonly prefix: string;
  readonly lastEvents: LastEventTimes;
  readonly cursors: Cursors;
  readonly publishRequests: PublishRequests;
  /** The URL without its credentials, which is safe to show. */
  readonly address: string;
  readonly settings: QueueConfig;
  readonly redis: Redis;

  /** With `waitOutOutages`, commands wait until Redis is back. Otherwise they fail after ten seconds. */
  static async open(
    settings: QueueConfig,
    emit: Emit,
    { waitOutOutages = false, signal }: OpenOptions = {},
  ): Promise<Queues> {
    const redis = await connect(settings, waitOutOutages ? {} : { commandTimeout: 10_000 }, emit, { signal });
    const queues = new Queues(settings, redis);
    try {
      const ready = Promise.all([queues.jobs.waitUntilReady(), queues.dead.waitUntilReady()]);
      await untilAborted(queues.#call(ready), { signal });
    } catch (error) {
      queues.close();
      throw error;
    }
    return queues;
  }

  private constructor(settings: QueueConfig, redis: Redis) {
    this.settings = settings;
    this.redis = redis;
    this.address = addressOf(settings.url);
    this.prefix = keyPrefix(settings);
    this.lastEvents = new LastEventTimes(redis, `${this.prefix}:${settings.name}-marks`);
    this.cursors = new Cursors(redis, `${this.prefix}:${settings.name}-cursors`, (reply) => this.#call(reply));
    this.publishRequests = new PublishRequests(redis, `${settings.name}-publish`, this.prefix);
    const options = { connection: redis, prefix: this.prefix };
    this.jobs = new Queue(settings.name, {
      ...options,
      // A job that was kept would block its id, and the producer could never add it again.
      defaultJobOptions: {
        attempts: settings.attempts,
        backoff: { type: "capped" },
        removeOnComplete: true,
        removeOnFail: true,
      },
    });
    this.dead = new Queue(`${settings.name}-dead`, options);
    // These events need no handling: the connection reports outages, and a failed command rejects.
    for (const queue of [this.jobs, this.dead]) queue.on("error", () => {});
  }

  /** The jobs that are waiting, delayed or active. */
  openJobs(): Promise<BullJob<JobData>[]> {
    return this.#call(this.jobs.getJobs(OPEN));
  }

  /**
   * A job leaves the queue only after its dead letter or its receipt is written. So a caller that reads the jobs, then
   * the letters, and then storage, finds every source in at least one of them.
   */
  async snapshot(): Promise<QueueSnapshot<DeadLetter> & { readonly jobs: readonly Job[] }> {
    const jobs = (await this.openJobs()).map(({ data }) => data.job);
    return { jobs, queued: new Set(jobs.map(({ id }) => id)), letters: await this.deadLetters() };
  }

  /** Undefined unless the job is waiting, delayed or active. */
  openJob(id: string): Promise<BullJob<JobData> | undefined> {
    return this.#call(this.jobs.getJob(bullId(id)));
  }

  depth(): Promise<number> {
    return this.#call(this.jobs.getJobCountByTypes(...OPEN));
  }

  /** The turn of the next job in line, or 0. */
  async nextTurn(): Promise<number> {
    const [next] = await this.#call(this.jobs.getJobs("prioritized", 0, 0, true));
    return next?.priority ?? 0;
  }

  /** Not atomic: a call that fails may have added some of the jobs, each of them whole. */
  async addJobs(batch: readonly { data: JobData; turn: number }[]): Promise<void> {
    const entries = batch.map(({ data, turn }) => ({
      name: data.job.dataset,
      data,
      opts: { jobId: bullId(data.job.id), priority: turn },
    }));
    await this.#call(this.jobs.addBulk(entries));
  }

  async deadLetters(): Promise<DeadLetter[]> {
    return (await this.#call(this.dead.getJobs("waiting"))).map((entry) => entry.data);
  }

  /** Does nothing if the job has a letter already. */
  async addDeadLetter(letter: DeadLetter): Promise<void> {
    await this.#call(this.dead.add(letter.code, letter, { jobId: bullId(letter.job.id) }));
  }

  async removeDeadLetter(id: string): Promise<void> {
    await this.#call(this.dead.remove(bullId(id)));
  }

  /** Never waits, so it also works in an outage. */
  close(): void {
    this.redis.disconnect();
  }

  #call<T>(reply: Promise<T>): Promise<T> {
    return reply.catch((error: Error) => {
      throw new QueueError(`Redis at ${this.address} failed: ${error.message}`);
    });
  }
}
