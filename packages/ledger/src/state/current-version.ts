/** Which version of the contract readers see. Like the current loads, it is a pure function of receipts and decisions. */
import type { ReceiptEntry } from "../records/receipts.ts";
import { currentDeliveries, type VersionReceipts } from "./current-loads.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";

export interface RegisteredVersion extends VersionReceipts {
  /** When its first revision was registered. */
  readonly registeredAt: string;
}

/**
 * Starts from the version that was last promoted, or else the first. Each later version then takes over if it is
 * missing none of the current one's deliveries. `versions` are in rising order.
 */
export function currentVersion<Version extends RegisteredVersion>(
  versions: readonly Version[],
  decisions: DecisionIndex,
): Version | undefined {
  let current = versions.find(({ version }) => version === decisions.promotedVersion) ?? versions[0];
  for (const next of versions) {
    if (next.version > current!.version && missingDeliveries(current!, next, decisions).length === 0) current = next;
  }
  return current;
}

/**
 * The current deliveries of `older` that readers would lose by moving to `newer`. What was current is judged by the
 * decisions from before `newer` was registered, so that a retraction or an undo months later cannot send readers back.
 */
export function missingDeliveries(
  older: VersionReceipts,
  newer: RegisteredVersion,
  decisions: DecisionIndex,
): ReceiptEntry[] {
  const isCovered = coverageOf(newer);
  return currentDeliveries(older, decisions.asOf(newer.registeredAt)).filter(
    (delivery) => !decisions.withdrawalOf(delivery) && !isCovered(delivery),
  );
}

/** A version covers a delivery if it has that source, the same bytes from another, or a delivery that replaces it. */
function coverageOf({ rule, receipts }: VersionReceipts): (delivery: ReceiptEntry) => boolean {
  const sources = new Set(receipts.map(({ sourceId }) => sourceId));
  if ((rule ?? "append") === "append") {
    const loads = new Set(receipts.map(({ load }) => load));
    return ({ sourceId, load }) => sources.has(sourceId) || loads.has(load);
  }
  const byKey = Map.groupBy(receipts, ({ keyHash }) => keyHash);
  const isLaterSnapshot = (a: ReceiptEntry, b: ReceiptEntry): boolean =>
    ((a.order !== null && b.order !== null && compareAscii(a.order, b.order)) || a.time - b.time) > 0;
  const newest = receipts.reduce((best, entry) => (isLaterSnapshot(entry, best!) ? entry : best), receipts[0]);
  return (delivery) =>
    sources.has(delivery.sourceId) ||
    (byKey.get(delivery.keyHash) ?? []).some((other) => compareDeliveries(other, delivery) > 0) ||
    (rule === "snapshot" && newest !== undefined && isLaterSnapshot(newest, delivery));
}
