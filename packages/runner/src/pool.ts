import { createRequire } from "node:module";
import { getHeapStatistics } from "node:v8";
import pLimit, { type LimitFunction } from "p-limit";
import type { Piscina } from "piscina";
import type { Conversion } from "#convert";
import type { Abortable } from "#store";
import { LoadError } from "./failure.ts";
import { type Offer, ThreadLender } from "./spare-threads.ts";
import type { ThreadProgress, ThreadReply, ThreadTask } from "./thread.ts";

export interface ProgressOptions extends Abortable {
  /** Called a few times a second with the stored bytes of the source that have been read so far. */
  readonly onProgress?: ((bytes: number) => void) | undefined;
}

const POLL_MS = 100;
/** A longer gap between polls means that the process was frozen or asleep, which must not count against `limits.time`. */
const MAX_POLL_GAP_MS = 5 * POLL_MS;
const IDLE_MS = 60_000;
/** V8 lets a heap grow to four times its live size if its limit is 2 GiB or more, and otherwise to twice. */
const MAX_HEAP_MIB = Math.min(2000, Math.floor(getHeapStatistics().heap_size_limit / 2 ** 20));

/** Conversion threads, started on demand and then reused. A thread that is aborted or runs out of time is killed. */
export class ThreadPool {
  readonly #size: number;
  readonly #entry: string;
  /** Tasks queue here instead of in Piscina, so that only running tasks are polled. */
  readonly #limit: LimitFunction;
  readonly #lender: ThreadLender;
  #threads: Promise<Piscina> | undefined;

  constructor(size: number, entry = createRequire(import.meta.url).resolve("#thread")) {
    this.#size = size;
    this.#entry = entry;
    this.#limit = pLimit(size);
    this.#lender = new ThreadLender(size, (offer, signal) => this.#runOffer(offer, signal));
  }

  /** Rejects with a LoadError, or with the signal's reason. */
  convert(task: ThreadTask, options: ProgressOptions = {}): Promise<Conversion> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      const abandon = (): void => reject(signal?.reason);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", abandon, { once: true });
      this.#lender.countFiles(1);
      this.#limit(() => {
        signal?.removeEventListener("abort", abandon);
        return this.#run(task, options);
      })
        .finally(() => this.#lender.countFiles(-1))
        .then(resolve, reject);
    });
  }

  async close(): Promise<void> {
    const threads = await this.#threads;
    this.#threads = undefined;
    await threads?.destroy();
  }

  async #run(task: ThreadTask, { signal, onProgress }: ProgressOptions): Promise<Conversion> {
    signal?.throwIfAborted();
    const threads = await (this.#threads ??= this.#start());
    const shared = new SharedArrayBuffer(24);
    const slot = (index: number): Float64Array => new Float64Array(shared, 8 * index, 1);
    const progress: ThreadProgress = { started: slot(0), bytes: slot(1), waitedMs: slot(2) };
    const { timeMs } = task.contract.limits;
    const stop = new AbortController();
    let [spentMs, polledAt] = [0, performance.now()];
    const poll = setInterval(() => {
      onProgress?.(progress.bytes[0]!);
      const now = performance.now();
      if (progress.started[0]) spentMs += Math.min(now - polledAt, MAX_POLL_GAP_MS);
      polledAt = now;
      if (spentMs > timeMs) stop.abort(timedOut(timeMs, progress));
    }, POLL_MS);

    const abort = (): void => stop.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    // If a thread fails to start, Piscina leaves its task waiting for ever.
    const abortUnlessStarted = (error: unknown): void => {
      if (!progress.started[0]) stop.abort(died(error, progress));
    };
    threads.on("error", abortUnlessStarted);

    const ended = new AbortController();
    const lender = this.#lender.link(ended.signal);
    let reply: ThreadReply;
    try {
      signal?.throwIfAborted();
      const options = { filename: this.#entry, signal: stop.signal, transferList: [lender.port] };
      reply = await threads.run({ task, progress, lender }, options);
    } catch (error) {
      signal?.throwIfAborted();
      stop.signal.throwIfAborted();
      throw died(error, progress);
    } finally {
      ended.abort();
      clearInterval(poll);
      signal?.removeEventListener("abort", abort);
      threads.off("error", abortUnlessStarted);
    }
    if (reply.status === "failed") throw new LoadError(reply.failure);
    onProgress?.(progress.bytes[0]!);
    return reply;
  }

  async #runOffer(offer: Offer, ended: AbortSignal): Promise<void> {
    const threads = (await this.#threads)!;
    // The error may be that this task's thread could not start. The file's own thread then converts the segment.
    const failed = new AbortController();
    const abort = (): void => failed.abort();
    const signal = AbortSignal.any([ended, failed.signal]);
    threads.on("error", abort);
    try {
      await threads.run(offer, { filename: this.#entry, name: "runOffer", signal, transferList: [offer.reply] });
    } finally {
      threads.off("error", abort);
    }
  }

  async #start(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    const threads = new Piscina({
      // A thread runs the built files, whatever conditions and loaders the process was started with.
      execArgv: [],
      minThreads: 0,
      maxThreads: this.#size,
      idleTimeout: IDLE_MS,
      // A thread that blocks between tasks would not notice its S3 connections closing.
      atomics: "disabled",
      recordTiming: false,
      resourceLimits: { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: MAX_HEAP_MIB },
    });
    // A thread that dies while idle harms no load, and the next task starts another.
    return threads.setMaxListeners(0).on("error", () => {});
  }
}

function timedOut(timeMs: number, { waitedMs }: ThreadProgress): LoadError {
  const stopped = `The conversion was stopped after ${timeMs / 1000} s`;
  if (waitedMs[0]! > timeMs / 2) {
    const message = `${stopped}, most of which it waited for storage. If storage is always so slow, raise limits.time.`;
    return new LoadError({ kind: "infrastructure", code: "store_slow", message });
  }
  const message = `${stopped}. If it needs longer, raise limits.time.`;
  return new LoadError({ kind: "poison", code: "time_limit", message });
}

function died(error: unknown, progress: ThreadProgress): LoadError {
  const cause = error instanceof Error ? error.message : "unknown";
  // A source is not poison if its thread died before starting on it.
  const kind = progress.started[0] ? "poison" : "infrastructure";
  return new LoadError({ kind, code: "thread_died", message: `The conversion's thread died: ${cause}` });
}
