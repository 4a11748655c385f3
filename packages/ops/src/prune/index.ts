import type { Dataset } from "#dataset";
import type { DecisionIndex, DecisionRecord } from "#ledger";
import { failureOf, LoadError } from "#runner";
import type { Abortable, Store } from "#store";
import {
  type Deletion,
  deleteAll,
  describeDeletion,
  failIfErasureIsLocked,
  planDeletions,
  sweepScratch,
} from "./deletions.ts";
import { type PruneOptions, TablePruner } from "./tables.ts";

export type { Deletion };

/** No live writer leaves a staged file untouched for this long. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

/**
 * `headrace prune`: deletes what is older than the dataset's `keep`, and anything expired or erased that a frozen worker
 * or publisher wrote when it resumed. It also finishes erasures. A table that fails is reported at the end.
 */
export function prune(dataset: Dataset, options: PruneOptions = {}): AsyncGenerator<Deletion> {
  return failIfErasureIsLocked(pruneTablesAndLoads(dataset, options));
}

async function* pruneTablesAndLoads(dataset: Dataset, options: PruneOptions): AsyncGenerator<Deletion> {
  const tables = new TablePruner(dataset, options);
  try {
    yield* tables.cleanUp();
    const decisions = await dataset.ledger.readDecisions(options);
    yield* pruneLoads(dataset, decisions, options);
    yield* tables.finishErasures(decisions);
  } catch (error) {
    if (tables.failures.length === 0 || options.signal?.aborted) throw error;
    tables.failures.push(failureOf(error).message);
  }
  if (tables.failures.length === 0) return;
  throw new LoadError({ kind: "refused", code: "tables_not_pruned", message: tables.failures.join("\n  ") });
}

/** An expiry is recorded first, so an interrupted prune leaves nothing that looks lost. */
async function* pruneLoads(
  dataset: Dataset,
  decisions: DecisionIndex,
  options: PruneOptions,
): AsyncGenerator<Deletion> {
  const { ledger, settings } = dataset;
  const recorded = await ledger.expiries.read(options);
  const cutoffs = {
    originals: Math.max(recorded.originals, await cutoffFor(ledger.store, settings.keep.originalsMs, options)),
    audit: Math.max(recorded.audit, await cutoffFor(ledger.store, settings.keep.auditMs, options)),
  };
  const erasures = decisions.inForce("erase");
  const stagedUntil = await stagedCutoff(ledger.store, erasures.at(-1), options);
  const targets = await planDeletions(dataset, erasures, cutoffs, { signal: options.signal, stagedUntil });
  if (!options.delete) return yield* targets.map((target) => describeDeletion(dataset, target, false));

  const { expired = [], erased = [] } = Object.groupBy(targets, ({ why }) => why);
  for (const kind of new Set(expired.map(({ what }) => (what === "original" ? "originals" : "audit")))) {
    if (cutoffs[kind] > recorded[kind]) await ledger.expiries.add(kind, cutoffs[kind], options);
  }
  yield* deleteAll(dataset, expired, options);
  if (erasures.length > 0) await sweepScratch();
  // These come last, since a scheduled prune may not be allowed to delete a load.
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
