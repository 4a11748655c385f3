import type { Dataset } from "#dataset";
import type { Abortable, Store } from "#store";
import { type Deletion, deleteAll, describeDeletion, planDeletions } from "./deletions.ts";

export type { Deletion };

export interface PruneOptions extends Abortable {
  /** Without it, what would be deleted is only listed. */
  readonly delete?: boolean | undefined;
}

/**
 * `headrace prune`: deletes what is older than the dataset's `keep`, and anything expired or erased that a frozen worker
 * wrote again when it resumed. An expiry is recorded first, so an interrupted prune leaves nothing that looks lost.
 */
export async function* prune(dataset: Dataset, options: PruneOptions = {}): AsyncGenerator<Deletion> {
  const { ledger, settings } = dataset;
  const recorded = await ledger.expiries.read(options);
  const cutoffs = {
    originals: Math.max(recorded.originals, await cutoffFor(ledger.store, settings.keep.originalsMs, options)),
    audit: Math.max(recorded.audit, await cutoffFor(ledger.store, settings.keep.auditMs, options)),
  };
  const targets = await planDeletions(
    dataset,
    (await ledger.readDecisions(options)).inForce("erase"),
    cutoffs,
    options,
  );
  if (!options.delete) return yield* targets.map((target) => describeDeletion(dataset, target, false));

  const { expired = [], erased = [] } = Object.groupBy(targets, ({ why }) => why);
  for (const kind of new Set(expired.map(({ what }) => (what === "original" ? "originals" : "audit")))) {
    if (cutoffs[kind] > recorded[kind]) await ledger.expiries.add(kind, cutoffs[kind], options);
  }
  yield* deleteAll(dataset, expired, options);
  // These come last, since a scheduled prune may not be allowed to delete a table.
  yield* deleteAll(dataset, erased, options);
}

/** The time comes from the store, so that a machine whose clock is ahead deletes nothing early. */
async function cutoffFor(store: Store, keepMs: number | null, options: Abortable): Promise<number> {
  return keepMs === null ? 0 : Math.floor((await store.now(options)) - keepMs);
}
