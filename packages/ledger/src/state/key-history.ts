/**
 * What the deliveries of one key mean for the table. Everything here is a pure function of the key's receipts and
 * links, the contract's `delivery` and the decisions, so the order in which workers finished never matters.
 */
import type { Contract } from "#contract";
import type { Link } from "../records/links.ts";
import { firstListed, type KeyRecords, type ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareDeliveries } from "./delivery-order.ts";

/** How files replace each other. A merge picks among records, and keeps its files as `append` does. */
export type DeliveryRule = Exclude<Contract["delivery"], "merge">;

type LoadLink = Extract<Link, { load: string }>;

const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** A later delivery, and the one just before it, whose bytes have not been compared yet. */
export type UncomparedPair = readonly [later: ReceiptEntry, earlier: ReceiptEntry];

export interface KeyOutcome {
  /** The deliveries that count, oldest first. Under `append`, a later one may have grown from an earlier one. */
  readonly accepted: readonly ReceiptEntry[];
  /** Deliveries that have loaded but do not count, because they may be corrections. Each is a dead letter. */
  readonly conflicts: readonly ReceiptEntry[];
}

/** Whether each delivery of a key adds rows, as opposed to replacing the one before. */
export function isAdditive(rule: DeliveryRule): boolean {
  return rule === null || rule === "append";
}

export class KeyHistory {
  readonly keyHash: string;
  /** One receipt for each source, oldest delivery first. Files of fixed rejects are not among these. */
  readonly deliveries: ReceiptEntry[] = [];
  /** The receipts of files of fixed rejects, oldest first. */
  readonly fixes: ReceiptEntry[] = [];
  readonly links: readonly Link[];
  /** By load, the links that compare it with earlier loads or say what it fixes. */
  readonly #byLoad: ReadonlyMap<string, readonly LoadLink[]>;
  /** By source id, the link to the source that it repeats. */
  readonly #repeats: ReadonlyMap<string, Extract<Link, { kind: "repeats" }>>;

  constructor({ keyHash, receipts, links }: KeyRecords) {
    this.keyHash = keyHash;
    this.links = links;
    // Most keys have no links, and a producer reads a million of them.
    const [ofLoads, repeats] = [
      links.filter((link) => "load" in link),
      links.filter((link) => link.kind === "repeats"),
    ];
    this.#byLoad = ofLoads.length > 0 ? Map.groupBy(ofLoads, ({ load }) => load) : NONE;
    this.#repeats = repeats.length > 0 ? new Map(repeats.map((link) => [link.source, link])) : NONE;
    for (const receipt of firstListed(receipts).sort(compareDeliveries)) {
      (this.ownerOf(receipt.load) ? this.fixes : this.deliveries).push(receipt);
    }
  }

  /** Every source's receipt, oldest first. */
  get receipts(): ReceiptEntry[] {
    return this.fixes.length === 0 ? this.deliveries : [...this.deliveries, ...this.fixes].sort(compareDeliveries);
  }

  /** The history as it would be with more records. */
  with(receipts: readonly ReceiptEntry[], links: readonly Link[]): KeyHistory {
    const { keyHash } = this;
    return new KeyHistory({ keyHash, receipts: [...this.receipts, ...receipts], links: [...this.links, ...links] });
  }

  /** For a file of fixed rejects, the load that they came from. */
  ownerOf(load: string): string | undefined {
    return this.#byLoad.get(load)?.find(({ kind }) => kind === "fixes")?.earlier;
  }

  /** The loads whose bytes a load begins with, directly or through others. */
  ancestorsOf(load: string, found = new Set<string>()): Set<string> {
    for (const pending = [load]; pending.length > 0; ) {
      for (const { kind, earlier } of this.#byLoad.get(pending.pop()!) ?? []) {
        if (kind !== "grew" || found.has(earlier)) continue;
        found.add(earlier);
        pending.push(earlier);
      }
    }
    return found;
  }

  /** The loads that begin with the bytes of any of `loads`, directly or through others. */
  descendantsOf(loads: readonly string[]): Set<string> {
    const byEarlier = Map.groupBy(
      this.links.filter((link): link is LoadLink => link.kind === "grew"),
      ({ earlier }) => earlier,
    );
    const found = new Set(loads.flatMap((own) => byEarlier.get(own) ?? []).map(({ load }) => load));
    for (const earlier of found) for (const { load } of byEarlier.get(earlier) ?? []) found.add(load);
    return found;
  }

  /** How a load's bytes compare with an earlier load's. Undefined if they have not been compared. */
  compare(load: string, earlier: string): "grew" | "differs" | "unknown" | undefined {
    const kinds = this.#byLoad.get(load)?.flatMap((link) => (link.earlier === earlier ? link.kind : []));
    return (["grew", "differs", "unknown"] as const).find((kind) => kinds?.includes(kind));
  }

  /** These arise only when two deliveries loaded at the same time, so that neither saw the other's receipt. */
  uncomparedPairs(): UncomparedPair[] {
    return this.deliveries.flatMap((later, index): UncomparedPair[] => {
      const earlier = this.deliveries[index - 1];
      const isNeeded = earlier && later.isChecked && later.load !== earlier.load;
      return isNeeded && !this.compare(later.load, earlier.load) ? [[later, earlier]] : [];
    });
  }

  /** The links that can affect what counts. That two loads differ matters only if one came just after the other. */
  decisiveLinks(): Link[] {
    const adjacent = new Set(this.deliveries.slice(1).map(({ load }, index) => load + this.deliveries[index]!.load));
    return this.links.filter(
      (link) => (link.kind !== "differs" && link.kind !== "unknown") || adjacent.has(link.load + link.earlier),
    );
  }

  /** The sources that pass `test`, and those that repeat one of them. Such a source is the same delivery. */
  sourcesRepeating(test: (sourceId: string) => boolean): Set<string> {
    const byEarlier = Map.groupBy(this.#repeats.values(), ({ earlier }) => earlier);
    const found = new Set([...this.deliveries.map(({ sourceId }) => sourceId), ...byEarlier.keys()].filter(test));
    for (const earlier of found) for (const { source } of byEarlier.get(earlier) ?? []) found.add(source);
    return found;
  }

  /** A source's id, and then those of the earlier sources that it repeats, newest first. */
  repeatedBy(sourceId: string): string[] {
    const ids = new Set([sourceId]);
    for (const id of ids) ids.add(this.#repeats.get(id)?.earlier ?? id);
    return [...ids];
  }

  /** When the delivery was first made, if this source only repeats it. */
  repeatedSince(sourceId: string): number | undefined {
    return this.#repeats.get(sourceId)?.since;
  }

  judge(rule: DeliveryRule, decisions: DecisionIndex): KeyOutcome {
    const discarded = decisions.hasDiscarded ? this.sourcesRepeating((id) => decisions.isDiscarded(id)) : undefined;
    const isOut = (delivery: ReceiptEntry): boolean =>
      !!decisions.withdrawalOf(delivery) || !!discarded?.has(delivery.sourceId);
    if (!isAdditive(rule)) {
      const remaining = this.deliveries.filter((delivery) => !isOut(delivery));
      return { accepted: splitIntoRepeats(remaining).at(-1) ?? [], conflicts: [] };
    }
    const accepted: ReceiptEntry[] = [];
    const conflicts: ReceiptEntry[] = [];
    /** The accepted loads that nothing has grown from. */
    const newest = new Set<string>();
    const outgrown = new Set<string>();
    for (const [index, delivery] of this.deliveries.entries()) {
      if (isOut(delivery)) continue;
      const { load, isChecked } = delivery;
      const grownFrom = this.#nearestAncestors(load, newest, outgrown);
      const isAccepted =
        !isChecked ||
        newest.size === 0 ||
        newest.has(load) ||
        grownFrom.length > 0 ||
        (rule === "append" && this.#isMoreData(load, this.deliveries[index - 1]!.load, conflicts));
      (isAccepted ? accepted : conflicts).push(delivery);
      if (!isAccepted) continue;
      for (const earlier of grownFrom) {
        newest.delete(earlier);
        outgrown.add(earlier);
      }
      newest.add(load);
    }
    return { accepted, conflicts };
  }

  /** Those of `among` that a load grew from. The search skips `outgrown` loads, so a long history costs nothing. */
  #nearestAncestors(load: string, among: ReadonlySet<string>, outgrown: ReadonlySet<string>): string[] {
    const seen = new Set([load]);
    for (const later of seen) {
      if (later !== load && (among.has(later) || outgrown.has(later))) continue;
      for (const { kind, earlier } of this.#byLoad.get(later) ?? []) if (kind === "grew") seen.add(earlier);
    }
    return [...seen].filter((earlier) => earlier !== load && among.has(earlier));
  }

  /** Under `append`, a file counts beside the earlier ones only once it is known not to repeat their rows. */
  #isMoreData(load: string, previous: string, conflicts: readonly ReceiptEntry[]): boolean {
    const comparison = load === previous ? "grew" : this.compare(load, previous);
    return comparison === "differs" || (comparison === "grew" && !conflicts.some((other) => other.load === previous));
  }
}

/** Groups receipts into deliveries. The same bytes again, with nothing between, are the same delivery. */
export function splitIntoRepeats(receipts: readonly ReceiptEntry[]): ReceiptEntry[][] {
  const groups: ReceiptEntry[][] = [];
  for (const receipt of receipts) {
    const group = groups.at(-1);
    if (receipt.isChecked && group?.[0]!.load === receipt.load) group.push(receipt);
    else groups.push([receipt]);
  }
  return groups;
}

/**
 * The time by which a snapshot is ordered: its modification time, or its arrival if that is earlier, as first recorded.
 * A snapshot that the first release loaded keeps its plain modification time, unless the contract asks for `arrival`.
 */
export function snapshotTime(history: KeyHistory, receipt: ReceiptEntry, ordersByArrival: boolean): number {
  if (!receipt.isChecked && !ordersByArrival) return receipt.time;
  const { deliveries } = history;
  let index = deliveries.findIndex(({ sourceId }) => sourceId === receipt.sourceId);
  while (deliveries[index - 1]?.load === receipt.load) index--;
  const { sourceId, time, arrival } = deliveries[index]!;
  return history.repeatedSince(sourceId) ?? Math.min(time, arrival);
}
