import { type Dataset, updateIndex, updateStates } from "#dataset";
import type { IndexRow } from "#ledger";
import { catchFailure } from "#load";
import type { Emit } from "#telemetry";

interface Unfolded {
  notes: number;
  /** Shared with whatever adds to it, and emptied in place. */
  readonly details: IndexRow[];
}

const MAX_NOTES = 2000;
const MAX_DETAILS = 50_000;

/** Folds what a run has recorded into each dataset's index: now and then, so that memory stays flat, and at the end. */
export class PendingFolds {
  readonly #options: { readonly signal: AbortSignal; readonly emit: Emit };
  readonly #datasets = new Map<Dataset, Unfolded>();

  constructor(options: { readonly signal: AbortSignal; readonly emit: Emit }) {
    this.#options = options;
  }

  async add(dataset: Dataset, { notes, details }: Unfolded): Promise<void> {
    if (notes + details.length === 0) return;
    const unfolded = { notes: notes + (this.#datasets.get(dataset)?.notes ?? 0), details };
    this.#datasets.set(dataset, unfolded);
    if (unfolded.notes >= MAX_NOTES || details.length >= MAX_DETAILS) await this.#fold(updateIndex, dataset, unfolded);
  }

  async finish(): Promise<void> {
    for (const [dataset, unfolded] of this.#datasets) await this.#fold(updateStates, dataset, unfolded);
  }

  /** The loads are safe whether or not this succeeds, and the notes stay for the next process. */
  async #fold(update: typeof updateIndex | typeof updateStates, dataset: Dataset, unfolded: Unfolded): Promise<void> {
    unfolded.notes = 0;
    const updating = update(dataset, { ...this.#options, details: unfolded.details.splice(0) }).then(() => undefined);
    const failed = await catchFailure(updating, this.#options);
    if (failed) this.#options.emit({ event: "index_not_updated", dataset: dataset.name, ...failed.error });
  }
}
