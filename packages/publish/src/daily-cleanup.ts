/** Lets a dataset that is only ever published, and never pruned, stop growing. */
import type { Dataset } from "#dataset";
import { failureOf } from "#runner";
import { type Abortable, unlessLocked } from "#store";
import type { Emit } from "#telemetry";
import { listCleanup } from "./delta/index.ts";
import type { Target } from "./targets.ts";

const DAY_MS = 86_400_000;

/**
 * Deletes what the tables no longer need, if a day has passed since `cleanedAt`, and returns the time to pass next. The
 * tables are right without it, so a failure is only logged.
 */
export async function cleanUpIfDue(
  { name: dataset, ledger, settings }: Dataset,
  targets: readonly Target[],
  cleanedAt: number | undefined,
  { signal, emit }: Abortable & { readonly emit: Emit },
): Promise<number> {
  const now = Date.now();
  if (cleanedAt === undefined || Math.abs(now - cleanedAt) < DAY_MS) return cleanedAt ?? now;
  for (const { name, delta, state } of targets) {
    try {
      const cutoff = (await ledger.store.now({ signal })) - settings.keep.tablesMs;
      await unlessLocked(delta.delete(Object.values(await listCleanup(delta, state!, cutoff)).flat()));
    } catch (error) {
      signal?.throwIfAborted();
      const { code, message } = failureOf(error);
      emit({ event: "cleanup_failed", dataset, table: name, code, message });
    }
  }
  return now;
}
