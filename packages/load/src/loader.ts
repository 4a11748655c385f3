import { type Dataset, urlOf } from "#dataset";
import { type DiscoveredSource, isDue, type Job } from "#discover";
import type { LoadRef, Manifest, ReceiptEntry } from "#ledger";
import { failureOf, Runner } from "#runner";
import type { Abortable } from "#store";
import { IGNORED } from "./compare.ts";
import type { LoadContext, LoadOptions } from "./context.ts";
import { loadSource } from "./handler.ts";
import { readLastRefusal } from "./quarantine.ts";
import { rebuildLoad } from "./rebuild.ts";
import { finishReloads, type ReloadOutcome, reloadLoad } from "./reload.ts";
import type { Failed, LoadOutcome, LoadResult } from "./result.ts";

export interface SettleOptions extends LoadOptions {
  /** Tries quarantined sources again. */
  readonly retry?: boolean | undefined;
}

/** Loads, rebuilds and reloads sources on one pool of threads. Any number of calls may be in progress at once. */
export class Loader {
  readonly #runner: Runner;

  constructor({ threads }: { threads: number }) {
    this.#runner = new Runner(threads);
  }

  /**
   * Runs one job, for a worker or for `run`, even if its source was quarantined or ignored. A failure is a result, so
   * this rejects only with the signal's reason.
   */
  async load(dataset: Dataset, job: Job, options: LoadOptions = {}): Promise<LoadResult> {
    const outcome = await catchFailure(loadSource(this.#context(dataset, options), job), options);
    const isOutside = outcome.status === "failed" && outcome.error.code === "outside_input";
    return { dataset: dataset.name, source: isOutside ? job.source.key : urlOf(dataset, job.source), ...outcome };
  }

  /**
   * Gives the result for a source in any state. It calls `load` for one that is due, and also for a finished one, which
   * is rebuilt if its load has gone.
   */
  async settle(dataset: Dataset, found: DiscoveredSource, options: SettleOptions = {}): Promise<LoadResult> {
    let outcome: LoadOutcome | undefined;
    if (isDue(found, options.retry)) return this.load(dataset, found.job, options);
    if ("reason" in found) outcome = { status: found.state, reason: found.reason };
    else if (found.state === "ignored") outcome = IGNORED;
    else if (found.state === "quarantined") {
      const refusal = await catchFailure(readLastRefusal(dataset, found.job, options), options);
      outcome = refusal?.status === "quarantined" && found.isCorrected ? { ...refusal, corrected: true } : refusal;
    }
    return outcome ? { dataset: dataset.name, source: found.url, ...outcome } : this.load(dataset, found.job, options);
  }

  /** Unlike `load`, this and the next two methods throw their failures. */
  rebuild(
    dataset: Dataset,
    deliveries: readonly ReceiptEntry[],
    original: Manifest,
    options: LoadOptions,
  ): Promise<void> {
    return rebuildLoad(this.#context(dataset, options), deliveries, original);
  }

  reload(
    dataset: Dataset,
    deliveries: readonly ReceiptEntry[],
    revision: number,
    options: LoadOptions,
  ): Promise<ReloadOutcome> {
    return reloadLoad(this.#context(dataset, options), deliveries, revision);
  }

  finishReloads(dataset: Dataset, original: LoadRef, options: LoadOptions): Promise<boolean> {
    return finishReloads(this.#context(dataset, options), original);
  }

  /** Call this once every load has ended or been aborted. */
  close(): Promise<void> {
    return this.#runner.close();
  }

  #context(dataset: Dataset, options: LoadOptions): LoadContext {
    return { ...options, dataset, runner: this.#runner };
  }
}

/** Turns any error into a `failed` outcome, unless the signal was aborted. */
export async function catchFailure<T>(work: Promise<T>, { signal }: Abortable): Promise<T | Failed> {
  try {
    return await work;
  } catch (error) {
    signal?.throwIfAborted();
    return { status: "failed", error: failureOf(error) };
  }
}
