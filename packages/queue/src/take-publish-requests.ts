import { DelayedError, type Job as BullJob, WaitingError } from "bullmq";
import type { Emit } from "#telemetry";
import { HAND_BACK_MS, QueueWorker, waitAtMost } from "./queue-worker.ts";
import type { Queues } from "./queues.ts";

/** With `declined`, the job is left for another publisher, or for this one a moment later. */
export type PassOutcome = "done" | "failed" | "declined";

export interface PublishWorkOptions {
  /** It rejects only if it was cut short by a stop. */
  readonly pass: (dataset: string) => Promise<PassOutcome>;
  readonly concurrency: number;
  readonly emit: Emit;
}

export interface RequestTaker {
  /** True while Redis refuses to hand out requests, although it may still accept them. */
  readonly isBlocked: () => boolean;
  /** Takes no more requests. It resolves once the passes have ended, as `idle` tells, and Redis has heard of it. */
  readonly stop: (idle: Promise<unknown>) => Promise<void>;
}

const DECLINED_DELAY_MS = 500;

/** A lost job or lock is only a lost hint. */
const LOST_REQUEST = /^(could not renew lock|Missing (key|lock)|Lock mismatch)/;

/** Makes a pass for each request. The queues must be opened with `waitOutOutages`. */
export function takePublishRequests(queues: Queues, { pass, concurrency, emit }: PublishWorkOptions): RequestTaker {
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
  const worker = new QueueWorker(queue.name, process, { queues, concurrency, emit, harmless: LOST_REQUEST });
  // A restart often brings the fix for a dataset that fails, so its backoff ends here.
  queue.promoteJobs().catch(() => {});

  return {
    isBlocked: () => worker.isBlocked,
    async stop(idle) {
      const closed = worker.close();
      await idle;
      await waitAtMost(HAND_BACK_MS, closed);
    },
  };
}
