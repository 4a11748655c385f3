/** Step 6 of loading: the receipt, with the fields that place its source in the order of deliveries. */
import { archiveKeysOf, type KeyHistory, type Receipt, rankOf } from "#ledger";
import type { Commit } from "./commit.ts";
import type { Attempt } from "./context.ts";
import { readNeighbours } from "./neighbours.ts";
import { encodeOrderBy } from "./snapshot-order.ts";

/** A backfilled source keeps the rank and the archive keys that it had. */
export async function buildReceipt(attempt: Attempt, commit: Commit, history: KeyHistory): Promise<Receipt> {
  const { dataset, job, earlierReceipt } = attempt;
  const { source = job.source } = commit;
  const { manifest, erased, isExempt = (await readNeighbours(attempt, history)).isExempt } = commit;
  return {
    outcome: erased ? "erased" : manifest.source_id === source.id ? "loaded" : "duplicate",
    source,
    rank: earlierReceipt?.rank ?? rankOf(dataset.name, source, history.receipts),
    checked: !isExempt,
    order: await encodeOrderBy(attempt, manifest),
    originals: earlierReceipt?.originals ?? archiveKeysOf(source, manifest),
    manifest,
  };
}
