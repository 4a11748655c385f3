/** Which version of the contract readers see. Like the current loads, it is a pure function of receipts and decisions. */
import type { ReceiptEntry } from "../records/receipts.ts";
import { CurrentLoads, newestSnapshots, type VersionReceipts } from "./current-loads.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";
import { isAdditive, type KeyHistory, snapshotTime } from "./key-history.ts";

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
    if (next.version > current!.version && missingDeliveries(current!, next, decisions).next().done) current = next;
  }
  return current;
}

/**
 * The current deliveries of `older` that readers would lose by moving to `newer`. What was current is judged by the
 * decisions from before `newer` was registered, so that a retraction or an undo months later cannot send readers back.
 */
export function* missingDeliveries(
  older: VersionReceipts,
  newer: RegisteredVersion,
  decisions: DecisionIndex,
): Generator<ReceiptEntry> {
  const then = decisions.asOf(newer.registeredAt);
  const { records, rule } = older;
  const current = new CurrentLoads(older, then, rule === "snapshot" ? newestSnapshots(older, then) : []);
  const isCovered = coverageOf(newer);
  const [olderIds, newerIds] = [records.receipts.hash("sourceId"), newer.records.receipts.hash("sourceId")];
  for (const row of current.rows) {
    if (newerIds.findSame(row, 1, olderIds).length > 0) continue;
    const delivery = records.entry(row);
    const time =
      rule === "snapshot"
        ? snapshotTime(records.key(delivery.keyHash), delivery, newer.ordersByArrival)
        : delivery.time;
    if (decisions.withdrawalOf(delivery) || isCovered(delivery, time, false)) continue;
    if (!isReplacedInGroup(delivery, older, newer)) yield delivery;
  }
  for (const fix of current.fixes.flatMap(({ deliveries }) => deliveries)) {
    if (!decisions.withdrawalOf(fix) && !newer.records.hasSource(fix.sourceId) && !isCovered(fix, fix.time, true))
      yield fix;
  }
}

/** The delivery's group is the one that `newer` would put it in, whose `path` may differ. */
function isReplacedInGroup(delivery: ReceiptEntry, { records }: VersionReceipts, { groups }: VersionReceipts): boolean {
  const details = groups && records.details(delivery);
  return !!details && groups.hasLaterThan(details.key, snapshotTime(records.key(delivery.keyHash), delivery, true));
}

/** A version covers a source that it lacks if it has its bytes, or a delivery that replaces it or has grown from it. */
function coverageOf(version: VersionReceipts): (delivery: ReceiptEntry, time: number, isFix: boolean) => boolean {
  const { rule, records, ordersByArrival } = version;
  const outgrown = new Set<string>();
  for (const history of records.keysLinkedBy("grew")) {
    for (const { load } of history.deliveries) history.ancestorsOf(load, outgrown);
  }
  return (delivery, time, isFix) => {
    const { load, keyHash, order } = delivery;
    if (isFix || isAdditive(rule)) return records.receipts.hash("load").find(load).length > 0 || outgrown.has(load);
    if (records.key(keyHash).deliveries.some((other) => compareDeliveries(other, delivery) > 0)) return true;
    const isNewer = (history: KeyHistory, other: ReceiptEntry): boolean =>
      ((other.order !== null && order !== null && compareAscii(other.order, order)) ||
        snapshotTime(history, other, ordersByArrival) - time) > 0;
    return rule === "snapshot" && records.keys().some((key) => key.deliveries.some((other) => isNewer(key, other)));
  };
}
