import type { VersionRecords } from "../indexing/version-records.ts";
import type { DecisionIndex } from "./decision-index.ts";

/**
 * Marks, by row, what the vendor has delivered and no operator has withdrawn. Unlike the current loads, this includes a
 * delivery that a later one has replaced. Files of fixed rejects are left out.
 */
export function markDelivered(records: VersionRecords, decisions: DecisionIndex): Uint8Array {
  const isDelivered = new Uint8Array(records.receipts.capacity);
  const { plain, others } = records.splitPlain(decisions.excludedNames);
  for (const row of plain) isDelivered[row] = 1;
  for (const { deliveries } of records.keys(others)) {
    for (const delivery of deliveries) {
      if (!decisions.withdrawalOf(delivery) && !decisions.isDiscarded(delivery.sourceId))
        isDelivered[records.rowOf(delivery)] = 1;
    }
  }
  return isDelivered;
}

/** Orders rows by arrival. S3's times are whole seconds, so within one, the file that loaded first comes first. */
export function byArrival({ receipts, arrival, compareRows }: VersionRecords): (a: number, b: number) => number {
  const loadedAt = receipts.number("loadedAt");
  return (a, b) => arrival(a) - arrival(b) || loadedAt(a) - loadedAt(b) || compareRows(a, b);
}
