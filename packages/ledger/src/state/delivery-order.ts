/** The one order of deliveries. It decides which delivery replaces which, and the order in which commands list them. */
import type { ReceiptEntry } from "../records/receipts.ts";
import { arrivalOf, type Source, sourceId } from "../records/source.ts";

/** Where a source stands in that order. A receipt's name holds it. */
export type DeliveryPosition = Pick<ReceiptEntry, "arrival" | "time" | "rank" | "sourceId">;

/** Oldest first. The delivery that reached the input last is the newest, even a restored backup with an old time. */
export function compareDeliveries(a: DeliveryPosition, b: DeliveryPosition): number {
  return a.arrival - b.arrival || a.time - b.time || a.rank - b.rank || compareAscii(a.sourceId, b.sourceId);
}

/** Null comes first. */
export function compareAscii(a: string | null, b: string | null): number {
  return a === b ? 0 : (a ?? "") < (b ?? "") ? -1 : 1;
}

/**
 * A source's position among the deliveries of its key that have the same time, given that key's receipts.
 *
 * S3's times are whole seconds, so only the order of a listing tells such versions apart, and archiving removes
 * versions from the listing. Archived versions have receipts, though. So the versions that are still listed take, in
 * order, the ranks that no receipt holds.
 */
export function rankOf(dataset: string, source: Source, receipts: readonly ReceiptEntry[]): number {
  const tied = receipts.filter((entry) => entry.time === Math.floor(source.time));
  const ranks = new Map(tied.map((entry) => [entry.sourceId, entry.rank]));
  const taken = new Set(ranks.values());
  const nextFree = (rank: number): number => {
    while (taken.has(++rank));
    return rank;
  };

  // A batch is made of each file's newest version, so its earlier deliveries either have receipts or never load.
  const { key, table, follows = [] } = source.files[0]!;
  let rank = -1;
  for (const id of table === undefined ? follows : []) {
    rank = ranks.get(sourceId(dataset, [{ key, id }])) ?? nextFree(rank);
  }
  return nextFree(rank);
}

/**
 * The position of a source that has no receipt, and that was in the input at `seenAt`.
 *
 * It gets the rank that it would have had then. If it has since been overwritten within the same second, its successor
 * never saw it and took that same rank, so it is placed just before.
 */
export function positionOf(
  dataset: string,
  source: Source,
  receipts: readonly ReceiptEntry[],
  seenAt: number,
): DeliveryPosition {
  const loadedBefore = receipts.filter(({ loadedAt }) => loadedAt <= seenAt);
  const rank = rankOf(dataset, source, loadedBefore) - 0.5;
  return { arrival: arrivalOf(source), time: Math.floor(source.time), rank, sourceId: source.id };
}
