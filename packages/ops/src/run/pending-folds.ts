import { type Dataset, updateIndex, updateStates } from "#dataset";
import type { IndexRow } from "#ledger";
import { catchFailure } from "#load";
import { type DriftedField, type Emit, plural } from "#telemetry";
import { readDrift } from "../expectations/index.ts";

interface Unfolded {
  notes: number;
  /** Shared with whatever adds to it, and emptied in place. */
  readonly details: IndexRow[];
}

export interface FoldOptions {
  readonly signal: AbortSignal;
  readonly emit: Emit;
  /** Called at the end for each dataset that has drift, if the run recorded anything in it. */
  readonly onDrift?: ((dataset: string, drift: readonly DriftedField[]) => void) | undefined;
}

type Update = (...args: Parameters<typeof updateIndex>) => Promise<unknown>;

const MAX_NOTES = 2000;
const MAX_DETAILS = 50_000;

/** Folds what a run has recorded into each dataset's index: now and then, so that memory stays flat, and at the end. */
export class PendingFolds {
  readonly #options: FoldOptions;
  readonly #datasets = new Map<Dataset, Unfolded>();

  constructor(options: FoldOptions) {
    this.#options = options;
  }

  async add(dataset: Dataset, { notes, details }: Unfolded): Promise<void> {
    if (notes + details.length === 0) return;
    const unfolded = { notes: notes + (this.#datasets.get(dataset)?.notes ?? 0), details };
    this.#datasets.set(dataset, unfolded);
    if (unfolded.notes >= MAX_NOTES || details.length >= MAX_DETAILS) await this.#fold(updateIndex, dataset, unfolded);
  }

  async finish(): Promise<void> {
    const { emit, onDrift } = this.#options;
    const update: Update = async (dataset, options) => {
      const states = await updateStates(dataset, options);
      const drift = await readDrift(dataset, states, options);
      if (drift.length === 0) return;
      // The names come from inside a file, so they stay out of the log.
      const message = `no column reads ${plural(drift.length, "new field")}. The status has the names.`;
      emit({ event: "drift_found", dataset: dataset.name, message });
      onDrift?.(dataset.name, drift);
    };
    for (const [dataset, unfolded] of this.#datasets) await this.#fold(update, dataset, unfolded);
  }

  /** The loads are safe whether or not this succeeds, and the notes stay for the next process. */
  async #fold(update: Update, dataset: Dataset, unfolded: Unfolded): Promise<void> {
    unfolded.notes = 0;
    const updating = update(dataset, { ...this.#options, details: unfolded.details.splice(0) }).then(() => undefined);
    const failed = await catchFailure(updating, this.#options);
    if (failed) this.#options.emit({ event: "index_not_updated", dataset: dataset.name, ...failed.error });
  }
}
