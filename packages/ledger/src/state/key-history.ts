/**
 * What the deliveries of one key mean for the table. Everything here is a pure function of the key's receipts and
 * links, the contract's `delivery` and the decisions, so the order in which workers finished never matters.
 */
import type { Contract } from "#contract";
import type { Link } from "../records/links.ts";
import type { KeyRecords, ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareAscii, compareDeliveries } from "./delivery-order.ts";

export type DeliveryRule = Contract["delivery"];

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
  readonly #byLoad = new Map<string, Extract<Link, { load: string }>[]>();

  constructor({ keyHash, receipts, links }: KeyRecords) {
    this.keyHash = keyHash;
    this.links = links;
    for (const link of links) {
      if ("load" in link) this.#byLoad.set(link.load, [...(this.#byLoad.get(link.load) ?? []), link]);
    }
    // Racing workers may leave a source two receipts, of which the first listed counts.
    const listed = receipts.toSorted((a, b) => compareAscii(b.object, a.object));
    for (const receipt of [...new Map(listed.map((entry) => [entry.sourceId, entry])).values()].sort(
      compareDeliveries,
    )) {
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

  /** A source that repeats an ignored one is the same delivery, and so is ignored too. */
  isIgnored(sourceId: string, decisions: DecisionIndex): boolean {
    return this.repeatedBy(sourceId).some((id) => decisions.isGivenUp(id));
  }

  /** A source's id, and then those of the earlier sources that it repeats, newest first. */
  repeatedBy(sourceId: string): string[] {
    const ids = [sourceId];
    for (let link; (link = this.#repeatOf(ids.at(-1)!)) && !ids.includes(link.earlier); ) ids.push(link.earlier);
    return ids;
  }

  /** When the delivery was first made, if this source only repeats it. */
  repeatedSince(sourceId: string): number | undefined {
    return this.#repeatOf(sourceId)?.since;
  }

  judge(rule: DeliveryRule, decisions: DecisionIndex): KeyOutcome {
    if (!isAdditive(rule)) {
      const remaining = this.deliveries.filter((delivery) => !decisions.withdrawalOf(delivery));
      return { accepted: splitIntoRepeats(remaining).at(-1) ?? [], conflicts: [] };
    }
    const accepted: ReceiptEntry[] = [];
    const conflicts: ReceiptEntry[] = [];
    /** The accepted loads that nothing has grown from. */
    const newest = new Set<string>();
    for (const [index, delivery] of this.deliveries.entries()) {
      if (decisions.withdrawalOf(delivery)) continue;
      const { load, isChecked } = delivery;
      const grownFrom = this.#nearestAncestors(load, newest);
      const isAccepted =
        !isChecked ||
        newest.size === 0 ||
        newest.has(load) ||
        grownFrom.length > 0 ||
        (rule === "append" && this.#isMoreData(load, this.deliveries[index - 1]!.load, conflicts));
      (isAccepted ? accepted : conflicts).push(delivery);
      if (!isAccepted) continue;
      for (const earlier of grownFrom) newest.delete(earlier);
      newest.add(load);
    }
    return { accepted, conflicts };
  }

  #repeatOf(sourceId: string): Extract<Link, { kind: "repeats" }> | undefined {
    return this.links.filter((link) => link.kind === "repeats").find(({ source }) => source === sourceId);
  }

  /** Those of `among` that a load grew from. The search stops at each, so a file that has grown often costs little. */
  #nearestAncestors(load: string, among: ReadonlySet<string>): string[] {
    const seen = new Set([load]);
    for (const later of seen) {
      if (later !== load && among.has(later)) continue;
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
