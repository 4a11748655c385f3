import { type Job as BullJob, DelayedError, WaitingError } from "bullmq";
import type { LoadResult } from "#load";
import { type Failure, failureOf } from "#runner";
import type { Emit } from "#telemetry";
import { type DeadLetter, forRedis } from "../dead-letters.ts";
import { Isolation } from "./isolation.ts";
import type { JobData, Queues } from "../queues.ts";

/** Loads one source. It rejects only when its signal is aborted. */
export type JobHandler = (data: JobData, signal: AbortSignal) => Promise<LoadResult>;

type QueuedJob = BullJob<JobData>;

/** A source is poison once it has killed this many workers while running alone. One death may be a coincidence. */
const POISON_AFTER_KILLS = 2;
/** How long a job of a dataset in `except` is delayed, so that another worker can take it. */
const OTHER_WORKERS_DELAY_MS = 5000;
const SAME_KEY_DELAY_MS = 250;

export interface ProcessorOptions {
  readonly queues: Queues;
  readonly handle: JobHandler;
  readonly emit: Emit;
  /** Datasets whose jobs are left to other workers. */
  readonly except: ReadonlySet<string>;
  /** Once aborted, no job is started. */
  readonly stopping: AbortSignal;
  /** Once aborted, running jobs go back to the queue. */
  readonly handBack: AbortSignal;
}

/**
 * Turns a load's result into a retry, a dead letter or a completed job. A job ends only after its dead letter is
 * written, so after a crash at any step it stalls and runs again.
 */
export class JobProcessor {
  readonly isolation = new Isolation();
  readonly #options: ProcessorOptions;

  constructor(options: ProcessorOptions) {
    this.#options = options;
  }

  async process(bullJob: QueuedJob, token: string, lockLost: AbortSignal): Promise<void> {
    const { emit, except, stopping, handBack } = this.#options;
    const isForOthers = except.has(bullJob.data.job.dataset);
    if (isForOthers || (await this.#mustWait(bullJob))) {
      await bullJob.moveToDelayed(Date.now() + (isForOthers ? OTHER_WORKERS_DELAY_MS : SAME_KEY_DELAY_MS), token);
      throw new DelayedError();
    }
    if ((bullJob.data.kills ?? 0) >= POISON_AFTER_KILLS) {
      const message =
        `Its worker died ${bullJob.stalledCounter} times while loading it, the last ${POISON_AFTER_KILLS} with no ` +
        "other job running. The usual cause is too little memory.";
      return this.#deadLetter(bullJob, { kind: "poison", code: "stalled", message }, bullJob.stalledCounter);
    }

    const signal = AbortSignal.any([lockLost, handBack]);
    const alone = bullJob.stalledCounter > 0;
    let result: LoadResult;
    try {
      result = await this.isolation.run(alone, () => {
        AbortSignal.any([lockLost, stopping]).throwIfAborted();
        return alone ? this.#handleAlone(bullJob, signal) : this.#options.handle(bullJob.data, signal);
      });
    } catch (error) {
      if (lockLost.aborted) {
        emit({ event: "job_lock_lost", ...jobFields(bullJob) });
      } else if (stopping.aborted) {
        await bullJob.moveToWait(token);
        emit({ event: "job_handed_back", ...jobFields(bullJob) });
      } else {
        return this.#retryOrDeadLetter(bullJob, failureOf(error));
      }
      // Tells BullMQ to leave the job as it is, with no attempt spent.
      throw new WaitingError();
    }

    if (result.status === "failed") return this.#retryOrDeadLetter(bullJob, result.error);
    if (result.status === "quarantined") return this.#deadLetter(bullJob, { ...result.error, kind: "content" });
    await this.#options.queues.removeDeadLetter(bullJob.data.job.id);
  }

  /** A job that has left the queue and been added again has a later turn, so two jobs never wait for each other. */
  async #mustWait({ data, priority }: QueuedJob): Promise<boolean> {
    const earlier = data.after === undefined ? undefined : await this.#options.queues.openJob(data.after);
    return earlier !== undefined && earlier.priority < priority;
  }

  /**
   * A stall does not prove that a job killed its worker, since a Redis outage or another job may have. So the job runs
   * alone, with its count of kills raised beforehand. If this process survives, it lowers the count again.
   */
  async #handleAlone(bullJob: QueuedJob, signal: AbortSignal): Promise<LoadResult> {
    const { data } = bullJob;
    await bullJob.updateData({ ...data, kills: (data.kills ?? 0) + 1 });
    this.#options.emit({ event: "job_isolated", ...jobFields(bullJob), stalls: bullJob.stalledCounter });
    try {
      return await this.#options.handle(data, signal);
    } finally {
      // After a wipe there is no job to update.
      await bullJob.updateData(data).catch(() => {});
    }
  }

  async #retryOrDeadLetter(bullJob: QueuedJob, { kind, code, message }: Failure): Promise<void> {
    if (kind === "gone") return;
    const attempt = bullJob.attemptsMade + 1;
    const attempts = bullJob.opts.attempts ?? 1;
    if (kind !== "infrastructure" || attempt >= attempts) return this.#deadLetter(bullJob, { kind, code, message });
    this.#options.emit({ event: "job_retried", ...jobFields(bullJob), code, message, attempt, attempts });
    throw new Error(message);
  }

  async #deadLetter(
    bullJob: QueuedJob,
    { kind, code, message }: Pick<DeadLetter, "kind" | "code" | "message">,
    attempts = bullJob.attemptsMade + 1,
  ): Promise<void> {
    const { queues, emit } = this.#options;
    const { job, url } = bullJob.data;
    await queues.removeDeadLetter(job.id);
    await queues.addDeadLetter(forRedis({ job, url, kind, code, message, attempts, failedAt: Date.now() }));
    emit({ event: "job_dead_lettered", ...jobFields(bullJob), code, message, attempts });
  }
}

function jobFields({ data }: QueuedJob): { id: string; dataset: string; source: string } {
  return { id: data.job.id, dataset: data.job.dataset, source: data.url };
}
