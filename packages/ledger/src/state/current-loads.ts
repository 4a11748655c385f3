/**
 * Which loads of a version are current. This is a pure function of the set of records and the decisions, so it does not
 * matter which worker finished first, and every reader of the same records gets the same answer.
 */
import { type Contract, isBatched } from "#contract";
import { compareKeys } from "#store";
import type { ReceiptDetails } from "../indexing/rows.ts";
import type { VersionRecords } from "../indexing/version-records.ts";
import { ORDER_DIGITS, type ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex, Replacement } from "./decision-index.ts";
import { compareAscii } from "./delivery-order.ts";
import { type Fix, orderFixes } from "./fixed-records.ts";
import { type DeliveryRule, isAdditive, type KeyHistory, snapshotTime } from "./key-history.ts";
import type { ReplacementGroups } from "./replacement-groups.ts";

/** The records of one version, and the rules by which one delivery replaces another. */
export interface VersionReceipts {
  readonly version: number;
  readonly rule: DeliveryRule;
  readonly ordersByArrival: boolean;
  readonly records: VersionRecords;
  /** Set if the contract has `replace_by`. */
  readonly groups?: ReplacementGroups | undefined;
}

export interface CurrentLoad {
  readonly version: number;
  /** The load to read: the deliveries' own, or the reload that replaced it. */
  readonly load: string;
  /** The loads of one revision have the same columns. */
  readonly revision: number;
  /** The current deliveries that hold its bytes, oldest first. Its rows count once, however many there are. */
  readonly deliveries: readonly ReceiptEntry[];
  readonly reload: Replacement | undefined;
  /** For a file of fixed rejects, the current load that it adds to, by its original hash. */
  readonly addsTo: string | undefined;
}

/** A key's newest delivery, which was first made at `time`. It has several receipts if it was copied or sent again. */
export interface Snapshot {
  readonly history: KeyHistory;
  readonly receipts: readonly ReceiptEntry[];
  readonly time: number;
}

/** A batch that is delivered again replaces its earlier load, even under `delivery: append`. */
export function deliveryRuleOf(contract: Contract): DeliveryRule {
  if (contract.delivery === "merge") return "append";
  return isAdditive(contract.delivery) && isBatched(contract) ? "replace" : contract.delivery;
}

/** The newest snapshot, or several if their receipts' names tie. `breakTie` then picks one. */
export function newestSnapshots({ records, ordersByArrival }: VersionReceipts, decisions: DecisionIndex): Snapshot[] {
  const snapshots = records.keys().flatMap((history) => {
    const receipts = history.judge("snapshot", decisions).accepted;
    return receipts[0] ? [{ history, receipts, time: snapshotTime(history, receipts[0], ordersByArrival) }] : [];
  });
  return allGreatest(snapshots, (a, b) => {
    const [first, second] = [a.receipts[0]!.order, b.receipts[0]!.order];
    const mayBeTruncated = first?.length === ORDER_DIGITS;
    return compareAscii(first, second) || (mayBeTruncated ? 0 : a.time - b.time);
  });
}

export function breakTie(
  snapshots: readonly Snapshot[],
  detailsOf: (entry: ReceiptEntry) => Pick<ReceiptDetails, "key" | "order">,
): Snapshot[] {
  return allGreatest(snapshots, (a, b) => {
    const [first, second] = [detailsOf(a.receipts[0]!), detailsOf(b.receipts[0]!)];
    return compareAscii(first.order, second.order) || a.time - b.time || compareKeys(first.key, second.key);
  }).slice(0, 1);
}

/**
 * Iterates over the current loads, oldest first. The files of fixed rejects that add to them come last, in the order in
 * which they were delivered. It keeps only the rows of their receipts, and makes each load's object as it goes.
 */
export class CurrentLoads implements Iterable<CurrentLoad> {
  /** The rows of the current deliveries, in no order. Files of fixed rejects are not among them. */
  readonly rows: Uint32Array;
  readonly fixes: readonly CurrentLoad[];
  readonly #records: VersionRecords;
  readonly #decisions: DecisionIndex;
  readonly #isCurrent: Uint8Array;

  /** Under `snapshot`, the caller chooses the current ones, since breaking a tie may take a read. */
  constructor({ rule, records, groups }: VersionReceipts, decisions: DecisionIndex, snapshots: readonly Snapshot[]) {
    this.#records = records;
    this.#decisions = decisions;
    this.#isCurrent = new Uint8Array(records.receipts.capacity);
    if (rule === "snapshot") for (const { receipts } of snapshots) this.#mark(receipts);
    else this.#markAccepted(rule);
    for (const row of groups?.replacedRows((each) => this.#isCurrent[each] === 1, decisions) ?? []) {
      this.#isCurrent[row] = 0;
    }
    this.rows = records.receipts.rows().filter((row) => this.#isCurrent[row]);
    this.fixes = this.#findHosts(orderFixes(records.keysLinkedBy("fixes"), decisions));
  }

  *[Symbol.iterator](): Generator<CurrentLoad> {
    for (const rows of this.rowsByLoad()) yield this.loadOf(rows);
    yield* this.fixes;
  }

  /** For each current load in order, the rows of its deliveries. Files of fixed rejects are not among them. */
  *rowsByLoad(): Generator<number[]> {
    const { receipts, compareRows } = this.#records;
    const isLeft = this.#isCurrent.slice();
    for (const row of this.rows.toSorted(compareRows)) {
      if (!isLeft[row]) continue;
      let rows = receipts.hash("load").findSame(row);
      if (rows.length > 1) rows = rows.filter((other) => isLeft[other]).sort(compareRows);
      for (const other of rows) isLeft[other] = 0;
      yield rows;
    }
  }

  /** Whether a delivery is current. Its load may be current through another. */
  has(receipt: ReceiptEntry): boolean {
    const isIt = ({ sourceId }: ReceiptEntry): boolean => sourceId === receipt.sourceId;
    return this.#isCurrent[this.#records.rowOf(receipt)] === 1 || this.fixes.some((fix) => fix.deliveries.some(isIt));
  }

  /** The oldest current delivery of a load, which is given by its original hash. Undefined if the load is not current. */
  deliveryOf(load: string): ReceiptEntry | undefined {
    const { receipts, compareRows, entry } = this.#records;
    const rows = receipts.hash("load").find(load);
    const [row] = rows.filter((each) => this.#isCurrent[each]).sort(compareRows);
    return row === undefined ? this.fixes.find((fix) => fix.deliveries[0]!.load === load)?.deliveries[0] : entry(row);
  }

  loadOf(rows: readonly number[]): CurrentLoad {
    return this.#toLoad(rows.map(this.#records.entry));
  }

  #mark(receipts: readonly ReceiptEntry[]): void {
    for (const receipt of receipts) this.#isCurrent[this.#records.rowOf(receipt)] = 1;
  }

  #markAccepted(rule: DeliveryRule): void {
    const { plain, others } = this.#records.splitPlain(this.#decisions.excludedNames);
    for (const row of plain) this.#isCurrent[row] = 1;
    const outgrown = new Set<string>();
    for (const history of this.#records.keys(others)) {
      const { accepted } = history.judge(rule, this.#decisions);
      this.#mark(accepted);
      if (isAdditive(rule)) for (const { load } of accepted) history.ancestorsOf(load, outgrown);
    }
    // A load that another has grown from is left out under every key, since its rows are in the longer one.
    for (const load of outgrown)
      for (const row of this.#records.receipts.hash("load").find(load)) this.#isCurrent[row] = 0;
  }

  /** Fixed rejects belong to their own load, or to the current load that has grown from it. */
  #findHosts(fixes: readonly Fix[]): CurrentLoad[] {
    if (fixes.length === 0) return [];
    const records = this.#records;
    const hosts = new Map<string, string>();
    const grown = Array.from(records.keysLinkedBy("grew")).sort((a, b) => compareAscii(a.keyHash, b.keyHash));
    for (const history of grown) {
      for (const { load } of history.deliveries.filter((entry) => this.#isCurrent[records.rowOf(entry)])) {
        for (const earlier of history.ancestorsOf(load)) hosts.set(earlier, load);
      }
    }
    return fixes.flatMap(({ repeats, owner }) => {
      const isCurrent = records.receipts
        .hash("load")
        .find(owner)
        .some((row) => this.#isCurrent[row]);
      const host = isCurrent ? owner : hosts.get(owner);
      return host === undefined ? [] : this.#toLoad(repeats, host);
    });
  }

  #toLoad(deliveries: readonly ReceiptEntry[], addsTo?: string): CurrentLoad {
    const reload = this.#decisions.replacementFor(deliveries[0]!);
    const { version, load, revision } = reload ?? deliveries[0]!;
    return { version, load, revision, deliveries, reload, addsTo };
  }
}

/** All the items that tie for first place. */
function allGreatest<T>(items: Iterable<T>, compare: (a: T, b: T) => number): T[] {
  let best: T[] = [];
  for (const item of items) {
    const sign = best[0] ? compare(item, best[0]) : 1;
    if (sign > 0) best = [item];
    else if (sign === 0) best.push(item);
  }
  return best;
}
