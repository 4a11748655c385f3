/** Which version of the contract readers see. Like the current loads, it is a pure function of receipts and decisions. */
import type { ReceiptEntry } from "../records/receipts.ts";
import { currentKeys, currentLoads, snapshotTime, type VersionReceipts } from "./current-loads.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";
import { isAdditive } from "./key-history.ts";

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
  const then = decisions.asOf(newer.registeredAt);
  const isCovered = coverageOf(newer);
  const current = currentKeys(older, then);
  const histories = new Map(current.map(({ history }) => [history.keyHash, history]));
  return currentLoads(older, current, then).flatMap(({ deliveries, addsTo }) =>
    deliveries.filter((delivery) => {
      const history = addsTo === undefined ? histories.get(delivery.keyHash) : undefined;
      const time =
        history && older.rule === "snapshot" ? snapshotTime(history, delivery, newer.ordersByArrival) : delivery.time;
      return !decisions.withdrawalOf(delivery) && !isCovered(delivery, time, addsTo !== undefined);
    }),
  );
}

/** A version covers a delivery if it has that source or its bytes, or a delivery that replaces it or has grown from it. */
function coverageOf(version: VersionReceipts): (delivery: ReceiptEntry, time: number, isFix: boolean) => boolean {
  const { rule, keys, ordersByArrival } = version;
  const receipts = keys.flatMap((history) => history.receipts);
  const sources = new Set(receipts.map(({ sourceId }) => sourceId));
  const loads = new Set(receipts.map(({ load }) => load));
  const outgrown = new Set<string>();
  for (const history of keys) for (const { load } of history.deliveries) history.ancestorsOf(load, outgrown);
  const byKey = new Map(keys.map((history) => [history.keyHash, history.deliveries]));
  const snapshots = (rule === "snapshot" ? keys : []).flatMap((history) =>
    history.deliveries.map((receipt) => ({
      order: receipt.order,
      time: snapshotTime(history, receipt, ordersByArrival),
    })),
  );
  return (delivery, time, isFix) => {
    const { sourceId, load, keyHash, order } = delivery;
    if (sources.has(sourceId)) return true;
    if (isFix || isAdditive(rule)) return loads.has(load) || outgrown.has(load);
    return (
      (byKey.get(keyHash) ?? []).some((other) => compareDeliveries(other, delivery) > 0) ||
      snapshots.some(
        (other) =>
          ((other.order !== null && order !== null && compareAscii(other.order, order)) || other.time - time) > 0,
      )
    );
  };
}
