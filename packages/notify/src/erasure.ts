import type { Ledger } from "#ledger";
import type { PublicationCursor } from "#publish";
import type { Abortable } from "#store";
import type { HealthTold } from "./health-news.ts";
import { Outbox } from "./outbox.ts";

/**
 * Withdraws the waiting notifications that an erasure of loads makes wrong. A `drift` has names from inside a file, and a
 * `published` has versions that can no longer be read. What is still true is then told anew, under another id.
 */
export async function withdrawForErasure(ledger: Ledger, options: Abortable): Promise<void> {
  for (const outbox of await Outbox.listAll<HealthTold>(ledger, "health", options)) {
    await outbox.update((state) => {
      if (!state?.pending.some(({ type }) => type === "drift")) return undefined;
      const told = { ...state.told, drift: [], drift_at: 0 };
      return { ...state, told, pending: state.pending.filter(({ type }) => type !== "drift") };
    }, options);
  }
  for (const outbox of await Outbox.listAll<PublicationCursor>(ledger, "published", options)) {
    // The receiver may or may not have had it. No publication has this time, so the next notification is `rebuilt`.
    await outbox.update(
      (state) => state?.pending[0] && { told: { ...state.told, published_at: 0 }, pending: [] },
      options,
    );
  }
}
