import { DelayedError, type Job as BullJob, WaitingError } from "bullmq";
import type { Emit } from "#telemetry";
import { isOutage } from "./connection.ts";
import type { Queues } from "./queues.ts";
import { backoff } from "./retries/backoff.ts";
import { BackoffWorker, HAND_BACK_MS, waitAtMost } from "./work.ts";

/** With `declined`, the job is left for another publisher, or for this one a moment later. */
export type PassOutcome = "done" | "failed" | "declined";

export interface PublishWorkOptions {
  /** It rejects only if it was cut short by a stop. */
  readonly pass: (dataset: string) => Promise<PassOutcome>;
  readonly concurrency: number;
  readonly emit: Emit;
}

const DECLINED_DELAY_MS = 500;

/**
 * Makes a pass for each request. Gives a function that stops taking them, and resolves once the passes have ended, as
 * `idle` tells, and Redis has heard of it. The queues must be opened with `waitOutOutages`.
 */
export function takePublishRequests(
  queues: Queues,
  { pass, concurrency, emit }: PublishWorkOptions,
): (idle: Promise<unknown>) => Promise<void> {
  const { lockMs, backoffMs } = queues.settings;
  const { queue } = queues.publishRequests;

  // A pass that loses its lock goes on, since it is safe beside any other, and may be far into a long merge.
  async function process(job: BullJob, token?: string): Promise<void> {
    const outcome = await pass(job.name).catch(async () => {
      await job.moveToWait(token);
      throw new WaitingError();
    });
    if (outcome === "failed") throw new Error("The pass failed.");
    if (outcome === "done") return;
    await job.moveToDelayed(Date.now() + DECLINED_DELAY_MS, token);
    throw new DelayedError();
  }
  const worker = new BackoffWorker(queue.name, process, {
    connection: queues.redis,
    prefix: queues.prefix,
    concurrency,
    lockDuration: lockMs,
    stalledInterval: lockMs,
    maxStalledCount: 2 ** 31,
    runRetryDelay: 1000,
    // Handing a job back wakes no other publisher, so an idle one asks Redis every second.
    drainDelay: 1,
    settings: { backoffStrategy: (failures) => backoff(backoffMs, failures) },
  });
  worker.on("error", (error) => {
    // BullMQ gives these errors no class. A lost job or lock is only a lost hint.
    const isHarmless = /^(could not renew lock|Missing (key|lock)|Lock mismatch)/.test(error.message);
    if (!isOutage(error) && !isHarmless) emit({ event: "queue_error", message: error.message });
  });
  // A restart often brings the fix for a dataset that fails, so its backoff ends here.
  queue.promoteJobs().catch(() => {});

  return async (idle) => {
    const closed = worker.close();
    await idle;
    await waitAtMost(HAND_BACK_MS, closed);
  };
}
