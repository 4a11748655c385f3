import { setTimeout as sleep } from "node:timers/promises";
import type { Emit } from "#telemetry";
import { HAND_BACK_MS, QueueWorker, waitAtMost } from "./queue-worker.ts";
import type { JobData, Queues } from "./queues.ts";
import { type JobHandler, JobProcessor } from "./retries/processor.ts";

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
  const { name } = queues.settings;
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
  const worker: QueueWorker<JobData> = new QueueWorker<JobData>(
    name,
    // BullMQ passes a signal only to a function that declares all three parameters.
    (bullJob, token, lockLost) => {
      const processed = processor.process(bullJob, token!, lockLost!);
      adjustConcurrency();
      return processed.finally(adjustConcurrency);
    },
    // The processor reports a lost lock.
    { queues, concurrency, emit, harmless: /^could not renew lock/ },
  );
  worker.on("lockRenewalFailed", (ids) => {
    for (const id of ids) worker.cancelJob(id);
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
