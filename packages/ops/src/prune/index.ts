import type { Dataset } from "#dataset";
import type { DecisionRecord } from "#ledger";
import type { Abortable, Store } from "#store";
import { type Deletion, deleteAll, describeDeletion, planDeletions, sweepScratch } from "./deletions.ts";

export type { Deletion };

/** No live writer leaves a staged file untouched for this long. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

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
  const erasures = (await ledger.readDecisions(options)).inForce("erase");
  const stagedUntil = await stagedCutoff(ledger.store, erasures.at(-1), options);
  const targets = await planDeletions(dataset, erasures, cutoffs, { signal: options.signal, stagedUntil });
  if (!options.delete) return yield* targets.map((target) => describeDeletion(dataset, target, false));

  const { expired = [], erased = [] } = Object.groupBy(targets, ({ why }) => why);
  for (const kind of new Set(expired.map(({ what }) => (what === "original" ? "originals" : "audit")))) {
    if (cutoffs[kind] > recorded[kind]) await ledger.expiries.add(kind, cutoffs[kind], options);
  }
  yield* deleteAll(dataset, expired, options);
  if (erasures.length > 0) await sweepScratch();
  // These come last, since a scheduled prune may not be allowed to delete a table.
  yield* deleteAll(dataset, erased, options);
}

/** The time comes from the store, so that a machine whose clock is ahead deletes nothing early. */
async function cutoffFor(store: Store, keepMs: number | null, options: Abortable): Promise<number> {
  return keepMs === null ? 0 : Math.floor((await store.now(options)) - keepMs);
}

/** Spares the files that have been staged lately and since the last erasure, so that a nightly prune fails no load. */
async function stagedCutoff(store: Store, erasure: DecisionRecord | undefined, options: Abortable): Promise<number> {
  if (!erasure) return 0;
  const [now, erasedAt] = [await store.now(options), Date.parse(erasure.decided_at)];
  return Math.max(now - ABANDONED_AFTER_MS, erasedAt <= now ? erasedAt : 0);
}
