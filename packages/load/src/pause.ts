/** Keeps a paused dataset from loading. A pause is a decision in storage, so it binds every process and outlives Redis. */
import type { Dataset } from "#dataset";
import { failureOf } from "#runner";
import type { Abortable } from "#store";
import type { LoadOutcome } from "./result.ts";

const CACHE_MS = 1000;

/** The outcome that a source gets instead of being loaded. Undefined if its dataset is not paused. */
export async function checkPaused({ ledger }: Dataset, options: Abortable): Promise<LoadOutcome | undefined> {
  try {
    const { pausedAt } = await ledger.readDecisions(options);
    return pausedAt ? { status: "waiting", reason: "its dataset is paused" } : undefined;
  } catch (error) {
    options.signal?.throwIfAborted();
    return { status: "failed", error: failureOf(error) };
  }
}

/** Caches `checkPaused`, so that it costs one listing a second for each dataset, however many files are loading. */
export class PauseCache {
  readonly #cache = new Map<Dataset, { until: number; outcome: Promise<LoadOutcome | undefined> }>();
  readonly #options: Abortable;

  constructor(options: Abortable) {
    this.#options = options;
  }

  async check(dataset: Dataset): Promise<LoadOutcome | undefined> {
    let cached = this.#cache.get(dataset);
    if (!cached || cached.until < performance.now()) {
      cached = { until: performance.now() + CACHE_MS, outcome: checkPaused(dataset, this.#options) };
      this.#cache.set(dataset, cached);
    }
    const outcome = await cached.outcome;
    if (outcome?.status === "failed") this.#cache.delete(dataset);
    return outcome;
  }
}
