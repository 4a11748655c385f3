/** Step 6 of loading: the receipt, with the fields that place its source in the order of deliveries. */
import { archiveKeysOf, type KeyHistory, type Manifest, type Receipt, rankOf } from "#ledger";
import type { Commit } from "./commit.ts";
import type { Attempt } from "./context.ts";
import { readNeighbours } from "./neighbours.ts";

const SIGN_BIT = 1n << 63n;

/** A backfilled source keeps the rank and the archive keys that it had. */
export async function buildReceipt(attempt: Attempt, commit: Commit, history: KeyHistory): Promise<Receipt> {
  const { dataset, job, earlierReceipt } = attempt;
  const { source } = job;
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

/**
 * A load's `order_by` value, as hex digits that sort as the values do. Receipts store it, so the encoding must never
 * change. It is null without `order_by`, or if the key holds no valid value, which only a file with no rows can survive.
 */
async function encodeOrderBy(attempt: Attempt, { version, revision, captures }: Manifest): Promise<string | null> {
  const { orderBy } = (await attempt.dataset.ledger.contracts.read(version, revision, attempt)).contract;
  if (!orderBy) return null;
  const { converterFor, Origin } = await import("#convert/sampling");
  const captured = captures[orderBy.fromPath!]!;
  const text = orderBy.trim === false ? captured : captured.replace(/^[ \t]+|[ \t]+$/g, "");
  const value = converterFor(orderBy, false).convert(text, Origin.Cell, []);
  if (typeof value === "string") return Buffer.from(value).toString("hex") || null;
  if (typeof value === "bigint") return (value + (1n << 127n)).toString(16).padStart(32, "0");
  if (typeof value !== "number") return null;
  // The bits of a positive double sort in the same order as its value.
  const magnitude = new BigUint64Array(Float64Array.of(Math.abs(value)).buffer)[0]!;
  return (value < 0 ? SIGN_BIT - magnitude : SIGN_BIT + magnitude).toString(16).padStart(16, "0");
}
