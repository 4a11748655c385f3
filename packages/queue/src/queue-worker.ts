import { setTimeout as sleep } from "node:timers/promises";
import { type Job as BullJob, type Processor, Worker } from "bullmq";
import { ReplyError } from "ioredis";
import type { Emit } from "#telemetry";
import { isOutage } from "./connection.ts";
import type { Queues } from "./queues.ts";
import { backoff } from "./retries/backoff.ts";

/** How long a stopping process tries to hand its jobs back. After that they stall, and another process takes them. */
export const HAND_BACK_MS = 3000;

const RETRY_DELAY_MS = 1000;

interface QueueWorkerOptions {
  readonly queues: Queues;
  readonly concurrency: number;
  readonly emit: Emit;
  /** Matches the messages of errors that need no log line. BullMQ gives its errors no class. */
  readonly harmless: RegExp;
}

/**
 * BullMQ's worker, as both workers and publishers run it. BullMQ backs off only after a lost connection, and would spin
 * on a Redis that answers with errors, as a full one does. This one waits, and reports that it is blocked.
 * `moveToActive` is protected, and may change in any release, so package.json pins BullMQ's exact version.
 */
export class QueueWorker<Data> extends Worker<Data> {
  readonly #emit: Emit;
  #isBlocked = false;

  constructor(name: string, processor: Processor<Data>, { queues, concurrency, emit, harmless }: QueueWorkerOptions) {
    const { lockMs, backoffMs } = queues.settings;
    super(name, processor, {
      connection: queues.redis,
      prefix: queues.prefix,
      concurrency,
      lockDuration: lockMs,
      stalledInterval: lockMs,
      // Past this count BullMQ would fail a job without calling the processor.
      maxStalledCount: 2 ** 31,
      runRetryDelay: RETRY_DELAY_MS,
      // Handing a job back wakes no other process, so an idle one polls every second.
      drainDelay: 1,
      settings: { backoffStrategy: (failures) => backoff(backoffMs, failures) },
    });
    this.#emit = emit;
    this.on("error", (error: Error & { command?: { name: string } }) => {
      // An idle worker asks for a job only after this command, which waits for one, has answered.
      if (error.command?.name === "bzpopmin") this.#setBlocked(true);
      if (!isOutage(error) && !harmless.test(error.message)) emit({ event: "queue_error", message: error.message });
    });
  }

  /** Whether Redis refused the latest request for a job. */
  get isBlocked(): boolean {
    return this.#isBlocked;
  }

  /** BullMQ calls this with no time after a wait for a job has failed, and would try ten times a second. */
  override delay(ms = RETRY_DELAY_MS, abort?: Parameters<Worker["delay"]>[1]): Promise<void> {
    return super.delay(ms, abort);
  }

  protected override async moveToActive(token: string, name?: string): Promise<BullJob<Data>> {
    try {
      const job = await super.moveToActive(token, name);
      this.#setBlocked(false);
      return job;
    } catch (error) {
      if (error instanceof ReplyError) {
        this.#setBlocked(true);
        await this.delay();
      }
      throw error;
    }
  }

  #setBlocked(isBlocked: boolean): void {
    if (isBlocked !== this.#isBlocked) this.#emit({ event: isBlocked ? "worker_blocked" : "worker_unblocked" });
    this.#isBlocked = isBlocked;
  }
}

export function waitAtMost(ms: number, promise: Promise<void>): Promise<void> {
  return Promise.race([promise, sleep(ms, undefined, { ref: false })]);
}
