/**
 * Which loads of a version are current. This is a pure function of the set of records and the decisions, so it does not
 * matter which worker finished first, and every reader of the same listing gets the same answer.
 */
import { type Contract, isBatched } from "#contract";
import { compareKeys } from "#store";
import type { Manifest } from "../records/manifest.ts";
import { ORDER_DIGITS, type ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";
import { orderFixes } from "./fixed-records.ts";
import { type DeliveryRule, isAdditive, type KeyHistory } from "./key-history.ts";

/** The records of one version, and the rules by which one delivery replaces another. */
export interface VersionReceipts {
  readonly version: number;
  readonly rule: DeliveryRule;
  readonly ordersByArrival: boolean;
  readonly keys: readonly KeyHistory[];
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
  /** For a file of fixed rejects, the current load that it adds to, by its original hash. */
  readonly addsTo: string | undefined;
}

/** The current receipts of one key. Under `snapshot` they are one delivery, which was first made at `time`. */
export interface CurrentKey {
  readonly history: KeyHistory;
  readonly receipts: readonly ReceiptEntry[];
  readonly time: number;
}

/** The parts of a receipt that its name has no room for. They are needed only to break a tie between snapshots. */
export type SnapshotOrder = (entry: ReceiptEntry) => { readonly key: string; readonly order: string | null };

/** A batch that is delivered again replaces its earlier load, even under `delivery: append`. */
export function deliveryRuleOf(contract: Contract): DeliveryRule {
  if (contract.delivery === "merge") return "append";
  return isAdditive(contract.delivery) && isBatched(contract) ? "replace" : contract.delivery;
}

/** Under `snapshot`, this gives several keys only if their receipts' names tie. `breakTie` then picks one. */
export function currentKeys(version: VersionReceipts, decisions: DecisionIndex): CurrentKey[] {
  const { rule, keys, ordersByArrival } = version;
  const current = keys.flatMap((history) => {
    const receipts = history.judge(rule, decisions).accepted;
    return receipts[0] ? { history, receipts, time: snapshotTime(history, receipts[0], ordersByArrival) } : [];
  });
  if (rule === "snapshot") {
    const newest = allGreatest(current, (a, b) => compareAscii(a.receipts[0]!.order, b.receipts[0]!.order));
    const mayBeTruncated = newest[0]?.receipts[0]!.order?.length === ORDER_DIGITS;
    return mayBeTruncated ? newest : allGreatest(newest, (a, b) => a.time - b.time);
  }
  if (!isAdditive(rule)) return current;
  // A load that another has grown from is left out under every key, since its rows are in the longer one.
  const outgrown = new Set<string>();
  for (const { history, receipts } of current) for (const { load } of receipts) history.ancestorsOf(load, outgrown);
  if (outgrown.size === 0) return current;
  return current.map((key) => ({ ...key, receipts: key.receipts.filter(({ load }) => !outgrown.has(load)) }));
}

/**
 * The time by which a snapshot is ordered: its modification time, or its arrival if that is earlier, as first recorded.
 * A snapshot that the first release loaded keeps its plain modification time, unless the contract asks for `arrival`.
 */
export function snapshotTime(history: KeyHistory, receipt: ReceiptEntry, ordersByArrival: boolean): number {
  if (!receipt.isChecked && !ordersByArrival) return receipt.time;
  const { deliveries } = history;
  let index = deliveries.indexOf(receipt);
  while (deliveries[index - 1]?.load === receipt.load) index--;
  const { sourceId, time, arrival } = deliveries[index]!;
  return history.repeatedSince(sourceId) ?? Math.min(time, arrival);
}

export function breakTie(snapshots: readonly CurrentKey[], fullOrder: SnapshotOrder): CurrentKey[] {
  return allGreatest(snapshots, (a, b) => {
    const [first, second] = [fullOrder(a.receipts[0]!), fullOrder(b.receipts[0]!)];
    return compareAscii(first.order, second.order) || a.time - b.time || compareKeys(first.key, second.key);
  }).slice(0, 1);
}

/**
 * Groups the current deliveries into loads, oldest first. The files of fixed rejects that add to them come last, in the
 * order in which they were delivered.
 */
export function currentLoads(
  { version, keys }: VersionReceipts,
  current: readonly CurrentKey[],
  decisions: DecisionIndex,
): CurrentLoad[] {
  const toLoad = (deliveries: readonly ReceiptEntry[], addsTo?: string): CurrentLoad => {
    const reload = decisions.replacementFor(deliveries[0]!);
    const { load, revision } = reload ?? deliveries[0]!;
    return { version, load, revision, deliveries, reload, addsTo };
  };
  const receipts = current.flatMap((key) => key.receipts).sort(compareDeliveries);
  const loads = Array.from(Map.groupBy(receipts, ({ load }) => load).values(), (deliveries) => toLoad(deliveries));

  const fixes = orderFixes(keys, decisions);
  if (fixes.length === 0) return loads;
  // Fixed rejects belong to their own load, or to the current load that has grown from it.
  const hosts = new Map<string, string>();
  for (const { history, receipts } of current) {
    for (const { load } of receipts) for (const earlier of history.ancestorsOf(load)) hosts.set(earlier, load);
  }
  for (const { load } of receipts) hosts.set(load, load);
  return [
    ...loads,
    ...fixes.flatMap(({ repeats, owner }) => (hosts.has(owner) ? toLoad(repeats, hosts.get(owner)) : [])),
  ];
}

/** All the items that tie for first place. */
function allGreatest<T>(items: readonly T[], compare: (a: T, b: T) => number): T[] {
  let best: T[] = [];
  for (const item of items) {
    const sign = best[0] ? compare(item, best[0]) : 1;
    if (sign > 0) best = [item];
    else if (sign === 0) best.push(item);
  }
  return best;
}
