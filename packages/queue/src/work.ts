import { setTimeout as sleep } from "node:timers/promises";
import { type Job as BullJob, Worker } from "bullmq";
import { ReplyError } from "ioredis";
import type { Emit } from "#telemetry";
import { isOutage } from "./connection.ts";
import { backoff } from "./retries/backoff.ts";
import { type JobHandler, JobProcessor } from "./retries/processor.ts";
import type { JobData, Queues } from "./queues.ts";

/** How long a stopping worker tries to hand its jobs back. After that they stall, and another worker takes them. */
export const HAND_BACK_MS = 3000;

const RETRY_DELAY_MS = 1000;

/**
 * BullMQ backs off only after a lost connection, and would spin on a Redis that answers with errors, as a full one does.
 * `moveToActive` is protected, and may change in any release, so package.json pins BullMQ's exact version.
 */
export class BackoffWorker<Data> extends Worker<Data> {
  /** Hears whether Redis refused each request for a job. */
  onFetch: (isRefused: boolean) => void = () => {};

  protected override async moveToActive(token: string, name?: string): Promise<BullJob<Data>> {
    try {
      const job = await super.moveToActive(token, name);
      this.onFetch(false);
      return job;
    } catch (error) {
      if (error instanceof ReplyError) {
        this.onFetch(true);
        await sleep(RETRY_DELAY_MS);
      }
      throw error;
    }
  }
}

export interface WorkOptions {
  readonly handle: JobHandler;
  readonly concurrency: number;
  readonly emit: Emit;
  /** Once it is aborted, running jobs have `graceMs` to finish and are then handed back. */
  readonly signal: AbortSignal;
  readonly graceMs: number;
  /** Stops once nothing is waiting, delayed or active, in any worker. */
  readonly untilEmpty?: boolean | undefined;
  /** Datasets whose jobs are left to other workers. */
  readonly except?: ReadonlySet<string>;
}

/** Takes jobs until it is told to stop. The queues must be opened with `waitOutOutages`. */
export async function work(queues: Queues, options: WorkOptions): Promise<void> {
  const { handle, concurrency, emit, signal, except = new Set() } = options;
  const { name, lockMs, backoffMs } = queues.settings;
  const stopping = new AbortController();
  const handBack = new AbortController();
  const processor = new JobProcessor({
    queues,
    handle,
    emit,
    except,
    stopping: stopping.signal,
    handBack: handBack.signal,
  });

  // While a job runs alone, this worker takes no others, which would only wait here instead of running elsewhere.
  const adjustConcurrency = (): void => {
    worker.concurrency = processor.isolation.isExclusive ? 1 : concurrency;
  };
  const worker: BackoffWorker<JobData> = new BackoffWorker<JobData>(
    name,
    // BullMQ passes a signal only to a function that declares all three parameters.
    (bullJob, token, lockLost) => {
      const processed = processor.process(bullJob, token!, lockLost!);
      adjustConcurrency();
      return processed.finally(adjustConcurrency);
    },
    {
      connection: queues.redis,
      prefix: queues.prefix,
      concurrency,
      lockDuration: lockMs,
      stalledInterval: lockMs,
      // Past this count BullMQ would fail a job without calling the processor, which handles stalls itself.
      maxStalledCount: 2 ** 31,
      runRetryDelay: RETRY_DELAY_MS,
      // Handing a job back wakes no other worker, so an idle worker polls every second.
      drainDelay: 1,
      settings: { backoffStrategy: (failures) => backoff(backoffMs, failures) },
    },
  );
  worker.on("lockRenewalFailed", (ids) => {
    for (const id of ids) worker.cancelJob(id);
  });
  let isBlocked = false;
  worker.onFetch = (isRefused) => {
    if (isRefused !== isBlocked) emit({ event: isRefused ? "worker_blocked" : "worker_unblocked" });
    isBlocked = isRefused;
  };
  worker.on("error", (error: Error & { command?: { name: string } }) => {
    // An idle worker asks for a job only after this command, which waits for one, has answered.
    if (error.command?.name === "bzpopmin") worker.onFetch(true);
    // Lost locks are reported by the processor. BullMQ gives that error no class.
    const isReportedElsewhere = isOutage(error) || error.message.startsWith("could not renew lock");
    if (!isReportedElsewhere) emit({ event: "queue_error", message: error.message });
  });
  emit({ event: "worker_started", redis: queues.address, queue: name, concurrency });

  const signalled = new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
  if (!signal.aborted) {
    await Promise.race([signalled, ...(options.untilEmpty ? [untilEmpty(queues, except, stopping.signal)] : [])]);
  }
  emit({ event: "worker_stopping", reason: signal.aborted ? "signal" : "empty" });
  stopping.abort();

  // `close` has no timeout of its own, and cannot be forced once it has begun.
  const closed = worker.close();
  await waitAtMost(options.graceMs, closed);
  handBack.abort();
  await waitAtMost(HAND_BACK_MS, closed);
}

async function untilEmpty(queues: Queues, except: ReadonlySet<string>, stopping: AbortSignal): Promise<void> {
  const isEmpty = async (): Promise<boolean> =>
    except.size === 0
      ? (await queues.depth()) === 0
      : (await queues.openJobs()).every(({ data }) => except.has(data.job.dataset));
  // A Redis that is loading or failing over answers with errors, which the worker reports.
  while (!stopping.aborted && !(await isEmpty().catch(() => false))) await sleep(except.size === 0 ? 100 : 1000);
}

export function waitAtMost(ms: number, promise: Promise<void>): Promise<void> {
  return Promise.race([promise, sleep(ms, undefined, { ref: false })]);
}
