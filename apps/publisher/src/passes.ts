import pLimit, { type LimitFunction } from "p-limit";
import type { Dataset } from "#dataset";
import type { PublishNotifier } from "#notify";
import { type PublishedTable, Publisher } from "#publish";
import { failureOf } from "#runner";
import type { Emit } from "#telemetry";

export interface PassOptions {
  /** How many datasets are published at once. Each may have a DuckDB, so this bounds the memory. */
  readonly concurrency: number;
  readonly emit: Emit;
  /** Called after each pass that changed a table. */
  readonly onChange: (tables: readonly PublishedTable[]) => void;
}

/** Runs the passes of one process: a few datasets at once, and one pass at a time for each. */
export class Passes {
  readonly #options: PassOptions;
  /** Each is kept for the life of the process, since it holds what it has read of the ledger and the tables. */
  readonly #publishers: ReadonlyMap<string, Publisher>;
  readonly #notifiers: ReadonlyMap<string, PublishNotifier>;
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #limit: LimitFunction;
  readonly #abort = new AbortController();
  #isStopping = false;

  constructor(datasets: readonly Dataset[], notifiers: ReadonlyMap<string, PublishNotifier>, options: PassOptions) {
    this.#notifiers = notifiers;
    this.#options = options;
    this.#publishers = new Map(datasets.map((dataset) => [dataset.name, new Publisher(dataset)]));
    this.#limit = pLimit(options.concurrency);
  }

  /** It declines a dataset that is not its own, or that has a pass already. It rejects only after `stop`. */
  async run(dataset: string): Promise<"done" | "failed" | "declined"> {
    const publisher = this.#publishers.get(dataset);
    if (!publisher || this.#running.has(dataset)) return "declined";
    const pass = this.#limit(() => this.#publish(publisher));
    this.#running.set(dataset, pass);
    return pass.finally(() => this.#running.delete(dataset));
  }

  /** Starts no more passes, and aborts those that are still running after `graceMs`. A pass may end at any point. */
  async stop(graceMs: number): Promise<void> {
    this.#isStopping = true;
    const deadline = setTimeout(() => this.#abort.abort(), graceMs);
    await Promise.allSettled(this.#running.values());
    clearTimeout(deadline);
  }

  async #publish(publisher: Publisher): Promise<"done" | "failed"> {
    if (this.#isStopping) throw new Error("The publisher is stopping.");
    const { emit, onChange } = this.#options;
    const { signal } = this.#abort;
    const dataset = publisher.dataset.name;
    const startedAt = performance.now();
    const elapsed = (): number => Math.round(performance.now() - startedAt);
    const notifier = this.#notifiers.get(dataset);
    let tables: PublishedTable[] | undefined;
    try {
      await notifier?.prepare();
      tables = await publisher.publish({ signal, emit });
      const changed = tables.filter((table) => table.changed).map(({ table }) => table);
      emit({ event: "dataset_published", dataset, changed, ms: elapsed() });
      if (changed.length > 0) onChange(tables);
      return "done";
    } catch (error) {
      signal.throwIfAborted();
      const { code, message } = failureOf(error);
      emit({ event: "publish_failed", dataset, code, message, ms: elapsed() });
      return "failed";
    } finally {
      // This waits for the store, but for no receiver.
      await notifier?.tell(publisher, tables);
    }
  }
}
