/**
 * Which loads of a version are current. This is a pure function of the set of receipts and the decisions, so it does
 * not matter which worker finished first, and every reader of the same listing gets the same answer.
 */
import { type Contract, isBatched } from "#contract";
import { compareKeys } from "#store";
import type { Manifest } from "../records/manifest.ts";
import { ORDER_DIGITS, type ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";

/** The receipts of one version, in any order, and the rule by which one delivery replaces another. */
export interface VersionReceipts {
  readonly version: number;
  readonly rule: Contract["delivery"];
  readonly receipts: readonly ReceiptEntry[];
}

export interface CurrentLoad {
  readonly version: number;
  /** The load to read: the deliveries' own, or the reload that replaced it. */
  readonly load: string;
  /** The loads of one revision have the same columns. */
  readonly revision: number;
  /** The current deliveries that hold its bytes, oldest first. Its rows count once, however many there are. */
  readonly deliveries: readonly ReceiptEntry[];
  /** The manifest of a reload, which no receipt holds. */
  readonly reload: Manifest | undefined;
}

/** The parts of a receipt that its name has no room for. They are needed only to break a tie between snapshots. */
export type SnapshotOrder = (entry: ReceiptEntry) => { readonly key: string; readonly order: string | null };

type Comparison = (a: ReceiptEntry, b: ReceiptEntry) => number;

/** A batch that is delivered again replaces its earlier load, even under `delivery: append`. */
export function deliveryRuleOf(contract: Contract): VersionReceipts["rule"] {
  return (contract.delivery ?? "append") === "append" && isBatched(contract) ? "replace" : contract.delivery;
}

/**
 * The deliveries that are current as far as the receipts' names tell. Under `snapshot` there are several only if their
 * names tie, and then `currentLoads` picks one.
 */
export function currentDeliveries({ rule, receipts }: VersionReceipts, decisions: DecisionIndex): ReceiptEntry[] {
  // Racing workers may leave a source two receipts, of which the first listed counts.
  const sources = greatestBy(receipts, "sourceId", (a, b) => compareAscii(b.object, a.object));
  const remaining = sources.filter((delivery) => !decisions.withdrawalOf(delivery));
  if ((rule ?? "append") === "append") return remaining;
  const newestOfEachKey = greatestBy(remaining, "keyHash", compareDeliveries);
  if (rule === "replace") return newestOfEachKey;
  const newest = allGreatest(newestOfEachKey, (a, b) => compareAscii(a.order, b.order));
  const mayBeTruncated = newest[0]?.order?.length === ORDER_DIGITS;
  return mayBeTruncated ? newest : allGreatest(newest, (a, b) => a.time - b.time);
}

/** Groups the result of `currentDeliveries` into loads, oldest delivery first. */
export function currentLoads(
  { version, rule, receipts }: VersionReceipts,
  decisions: DecisionIndex,
  fullOrder: SnapshotOrder,
): CurrentLoad[] {
  const compareSnapshots: Comparison = (a, b) =>
    compareAscii(fullOrder(a).order, fullOrder(b).order) ||
    a.time - b.time ||
    compareKeys(fullOrder(a).key, fullOrder(b).key);
  const current = rule === "snapshot" ? allGreatest(receipts, compareSnapshots).slice(0, 1) : receipts;
  const byLoad = Map.groupBy(current.toSorted(compareDeliveries), ({ load }) => load);
  return Array.from(byLoad, ([original, deliveries]) => {
    const reload = decisions.replacementFor({ version, load: original });
    const { load, revision } = reload ?? deliveries[0]!;
    return { version, load, revision, deliveries, reload };
  });
}

/** All the entries that tie for first place. */
function allGreatest(entries: readonly ReceiptEntry[], compare: Comparison): ReceiptEntry[] {
  let best: ReceiptEntry[] = [];
  for (const entry of entries) {
    const sign = best[0] ? compare(entry, best[0]) : 1;
    if (sign > 0) best = [entry];
    else if (sign === 0) best.push(entry);
  }
  return best;
}

/** The greatest entry for each value of `field`. */
function greatestBy(
  entries: readonly ReceiptEntry[],
  field: "sourceId" | "keyHash",
  compare: Comparison,
): ReceiptEntry[] {
  const best = new Map<string, ReceiptEntry>();
  for (const entry of entries) {
    const other = best.get(entry[field]);
    if (!other || compare(entry, other) > 0) best.set(entry[field], entry);
  }
  return [...best.values()];
}
