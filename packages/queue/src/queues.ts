import { type Job as BullJob, type JobType, Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Budget, QueueConfig } from "#contract";
import type { Job } from "#load";
import type { Emit } from "#telemetry";
import { addressOf, connect } from "./connection.ts";
import type { DeadLetter } from "./dead-letter.ts";

export interface JobData {
  readonly job: Job;
  /** The source's URL or path. */
  readonly url: string;
  /** An operator's budget for this file, from a replay. */
  readonly maxBad?: Budget | undefined;
  /** How often it was started with a worker to itself, and that worker was never heard of again. */
  readonly kills?: number;
}

/** A job that ends is removed, whichever way it ends, so these are all the states that there are. */
const OPEN: JobType[] = ["prioritized", "waiting", "active", "delayed"];

/** BullMQ takes no id that could be read as a number. */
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
  /** No worker reads it: a letter waits until it is replayed, ignored or overtaken by a load. */
  readonly dead: Queue<DeadLetter>;
  /** The braces are a hash tag, which keeps every key of both queues on one shard. */
  readonly prefix: string;
  /** Safe to show. */
  readonly address: string;
  readonly settings: QueueConfig;
  readonly redis: Redis;

  /** A `patient` connection holds its commands through an outage. Any other fails them after ten seconds. */
  static async open(settings: QueueConfig, emit: Emit, { patient = false } = {}): Promise<Queues> {
    const redis = await connect(settings.url, patient ? {} : { commandTimeout: 10_000 }, emit);
    const queues = new Queues(settings, redis);
    await queues.#ask(Promise.all([queues.jobs.waitUntilReady(), queues.dead.waitUntilReady()]));
    return queues;
  }

  private constructor(settings: QueueConfig, redis: Redis) {
    this.settings = settings;
    this.redis = redis;
    this.address = addressOf(settings.url);
    this.prefix = `{${settings.name.replaceAll(/[{}]/g, "")}}`;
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
    // The connection reports outages, and a command that fails rejects.
    for (const queue of [this.jobs, this.dead]) queue.on("error", () => {});
  }

  /** The jobs that are waiting, delayed or active. */
  openJobs(): Promise<BullJob<JobData>[]> {
    return this.#ask(this.jobs.getJobs(OPEN));
  }

  depth(): Promise<number> {
    return this.#ask(this.jobs.getJobCountByTypes(...OPEN));
  }

  /** The turn of the next job in line, or 0. */
  async nextTurn(): Promise<number> {
    const [next] = await this.#ask(this.jobs.getJobs("prioritized", 0, 0, true));
    return next?.priority ?? 0;
  }

  /** Not atomic: a call that fails may have added some of the jobs, each of them whole. */
  async addJobs(batch: readonly { data: JobData; turn: number }[]): Promise<void> {
    const entries = batch.map(({ data, turn }) => ({
      name: data.job.dataset,
      data,
      opts: { jobId: bullId(data.job.id), priority: turn },
    }));
    await this.#ask(this.jobs.addBulk(entries));
  }

  async deadLetters(): Promise<DeadLetter[]> {
    return (await this.#ask(this.dead.getJobs("waiting"))).map((entry) => entry.data);
  }

  /** A letter that is there already stays as it is. */
  async addDeadLetter(letter: DeadLetter): Promise<void> {
    await this.#ask(this.dead.add(letter.code, letter, { jobId: bullId(letter.job.id) }));
  }

  async removeDeadLetter(id: string): Promise<void> {
    await this.#ask(this.dead.remove(bullId(id)));
  }

  /** Never waits, so it also works in an outage. */
  close(): void {
    this.redis.disconnect();
  }

  #ask<T>(reply: Promise<T>): Promise<T> {
    return reply.catch((error: Error) => {
      throw new QueueError(`Redis at ${this.address} failed: ${error.message}`);
    });
  }
}
