/** Rebuilding: converts a damaged load's source again under its original rules, to restore the same rows. */
import type { Manifest, ReceiptEntry } from "#ledger";
import { LoadError } from "#runner";
import { withCandidate } from "./candidate.ts";
import { commitBundle, republish } from "./commit.ts";
import type { LoadContext } from "./context.ts";
import { withAnyCopy } from "./copies.ts";

/**
 * Publishes `original` again, given its receipts. The same release and codec give the same bytes, so only damaged files
 * are written. Another release or codec gives other bytes for the same rows, and then every file is replaced.
 */
export function rebuildLoad(
  context: LoadContext,
  deliveries: readonly ReceiptEntry[],
  original: Manifest,
): Promise<void> {
  const { claims, loads } = context.dataset.ledger;
  return withAnyCopy(context, deliveries, original, (attempt) =>
    withCandidate(attempt, original, async (candidate) => {
      // A rebuild that is refused has thrown already.
      const { bundle } = candidate as Extract<typeof candidate, { bundle: unknown }>;
      await requireNotErased(context, deliveries[0]!);
      if (await loads.isPublished(original, attempt)) return republish(attempt, bundle);
      // Without a `_SUCCESS`, a worker may be rebuilding the load too, so it goes through a claim.
      const { claim } = await commitBundle(attempt, bundle, { isRebuild: true });
      if (claim) await claims.delete(claim, attempt);
    }),
  );
}

export async function requireNotErased(context: LoadContext, delivery: ReceiptEntry): Promise<void> {
  if ((await context.dataset.ledger.readDecisions(context)).withdrawalOf(delivery) !== "erased") return;
  throw new LoadError({ kind: "refused", code: "erased", message: "It was erased, and cannot be brought back." });
}
