/**
 * Finds which deliveries of a key are dead letters, and which a later one has replaced. Unlike `KeyHistory` it makes
 * requests, for the contract's `delivery` and for the bodies of records.
 */
import type { Contract } from "#contract";
import type { Abortable } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import type { IndexedRefusal } from "../indexing/rows.ts";
import type { Ledger } from "../ledger.ts";
import type { Receipt, ReceiptEntry } from "../records/receipts.ts";
import { arrivalOf, type SourceKey } from "../records/source.ts";
import { deliveryRuleOf } from "./current-loads.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareDeliveries, positionOf } from "./delivery-order.ts";
import { type DeliveryRule, isAdditive, type KeyHistory } from "./key-history.ts";
import { ReplacementGroups, readCaptures } from "./replacement-groups.ts";
import { readRefusalDetails } from "./source-history.ts";

/** A source that needs an operator because of its content. */
export interface QuarantinedSource extends SourceKey {
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly IndexedRefusal[];
  /** Set if it has loaded, but does not count because it conflicts `with` earlier deliveries of its key. */
  readonly conflict?: { readonly receipt: Receipt; readonly with: readonly ReceiptEntry[] };
  /** A later delivery of its key has loaded without replacing it, and may be its correction. */
  readonly isCorrected: boolean;
  /** What held it back has changed, so it is to be tried again with no operator. */
  readonly isDue: boolean;
}

export class KeyReader {
  readonly #ledger: Ledger;
  readonly #index: IndexSnapshot;
  readonly #version: number;
  readonly #decisions: DecisionIndex;
  #rules: Promise<{ rule: DeliveryRule; contract: Contract }> | undefined;
  #groups: Promise<ReplacementGroups | undefined> | undefined;

  constructor(ledger: Ledger, index: IndexSnapshot, version: number, decisions: DecisionIndex) {
    this.#ledger = ledger;
    this.#index = index;
    this.#version = version;
    this.#decisions = decisions;
  }

  /** Whether the contract lets a delivery conflict with an earlier one of its key, instead of replacing it. */
  async allowsConflicts(options: Abortable): Promise<boolean> {
    return isAdditive((await this.#readRules(options)).rule);
  }

  /** The deliveries that have loaded but do not count. One that has not been compared yet is due. */
  async *readConflicts(history: KeyHistory, options: Abortable): AsyncGenerator<QuarantinedSource> {
    if (history.deliveries.length < 2) return;
    const { accepted, conflicts } = history.judge((await this.#readRules(options)).rule, this.#decisions);
    const uncompared = new Set(conflicts.length > 0 ? history.uncomparedPairs().map(([later]) => later) : []);
    for (const entry of conflicts) {
      const { sourceId, keyHash } = entry;
      const receipt = await this.#ledger.receipts.read(entry, options);
      const conflict = { receipt, with: accepted.filter((other) => compareDeliveries(other, entry) < 0) };
      yield { sourceId, keyHash, refusals: [], conflict, isCorrected: false, isDue: uncompared.has(entry) };
    }
  }

  /** Describes a source that has only `refusals`. Null if a later load has replaced it. */
  async readRefused(
    history: KeyHistory,
    refusals: readonly IndexedRefusal[],
    options: Abortable,
  ): Promise<QuarantinedSource | null> {
    const { sourceId, keyHash, code, revision } = refusals.at(-1)!;
    const later = await this.#readLaterLoads(history, refusals, options);
    if (later === "replacement" || (await this.#isReplacedInGroup(history, refusals.at(-1)!, options))) return null;
    // A changed file was waiting for a revision that states `delivery`.
    const rules = code === "changed_file" && later === "none" ? await this.#readRules(options) : undefined;
    const isDue = rules !== undefined && rules.rule !== null && rules.contract.revision > revision;
    return { sourceId, keyHash, refusals, isCorrected: later === "other", isDue };
  }

  /** What has loaded under a quarantined source's key since it was delivered. Fixed rejects do not count. */
  async #readLaterLoads(
    history: KeyHistory,
    refusals: readonly IndexedRefusal[],
    options: Abortable,
  ): Promise<"none" | "replacement" | "other"> {
    if (history.deliveries.length === 0) return "none";
    const { source, load } = await readRefusalDetails(this.#ledger, refusals.at(-1)!, options);
    const position = positionOf(this.#ledger.dataset, source, history.receipts, refusals[0]!.failedAt);
    const later = history.deliveries.filter((delivery) => compareDeliveries(delivery, position) > 0);
    if (later.length === 0) return "none";
    if (!isAdditive((await this.#readRules(options)).rule)) return "replacement";
    const contained = new Set(later.map((delivery) => delivery.load));
    for (const delivery of later) history.ancestorsOf(delivery.load, contained);
    return load !== null && contained.has(load) ? "replacement" : "other";
  }

  async #isReplacedInGroup(history: KeyHistory, refusal: IndexedRefusal, options: Abortable): Promise<boolean> {
    const groups = await this.#readGroups(options);
    if (!groups) return false;
    const { source } = await readRefusalDetails(this.#ledger, refusal, options);
    const time = history.repeatedSince(source.id) ?? Math.min(Math.floor(source.time), arrivalOf(source));
    return groups.hasLaterThan(source.key, time);
  }

  #readGroups(options: Abortable): Promise<ReplacementGroups | undefined> {
    return (this.#groups ??= this.#readRules(options).then(async ({ contract }) => {
      if (contract.replaceBy.length === 0) return undefined;
      const index = await readCaptures(this.#ledger, this.#index, options);
      return new ReplacementGroups(contract, index.version(this.#version));
    }));
  }

  /** The newest revision and its rule, which are read only if some question needs them. */
  #readRules(options: Abortable): Promise<{ rule: DeliveryRule; contract: Contract }> {
    const { contracts } = this.#ledger;
    return (this.#rules ??= contracts.listRevisions(this.#version, options).then(async (revisions) => {
      const { contract } = await contracts.read(this.#version, revisions.at(-1) ?? 0, options);
      return { rule: deliveryRuleOf(contract), contract };
    }));
  }
}
