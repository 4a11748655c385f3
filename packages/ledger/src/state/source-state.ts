import { Readable } from "node:stream";
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Claim } from "../records/claims.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { Receipt, ReceiptEntry } from "../records/receipts.ts";
import { jobId, keyHash, type Source, type SourceKey } from "../records/source.ts";
import { deliveryRuleOf } from "./current-loads.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareDeliveries, positionOf } from "./delivery-order.ts";
import { IdSet } from "./id-set.ts";
import { type DeliveryRule, isAdditive, KeyHistory } from "./key-history.ts";
import type { SourceHistory } from "./source-history.ts";

/** What is left to do for a source. `new` means that the ledger has no record of it. */
export type SourceState = "new" | "pending" | "finished" | "quarantined" | "ignored" | "replaced";

export type SourceStatus = ReceiptEntry["outcome"] | "retracted" | "quarantined" | "ignored" | "replaced";

/** A source that needs an operator because of its content. */
export interface QuarantinedSource extends SourceKey {
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly QuarantineEntry[];
  /** Set if it has loaded, but does not count because it conflicts `with` earlier deliveries of its key. */
  readonly conflict?: { readonly receipt: Receipt; readonly with: readonly ReceiptEntry[] };
  /** A later delivery of its key has loaded without replacing it, and may be its correction. */
  readonly isCorrected: boolean;
  /** What held it back has changed, so it is to be tried again with no operator. */
  readonly isDue: boolean;
}

/** For up to this many keys, listing each key's receipts is probably cheaper than listing all of them. */
const MAX_KEYS_LISTED_SINGLY = 100;

/**
 * The state of every source under one version of the contract, at one moment. Reading it costs four listings, and a
 * read for each claim and for each quarantined source whose key has also loaded. Finished sources are kept as bare ids,
 * so a million of them fit in a producer's memory.
 */
export class SourceStateIndex {
  readonly dataset: string;
  readonly version: number;
  readonly decisions: DecisionIndex;
  /** The claims of every version, by the id of the job that must finish each. */
  readonly claims = new Map<string, Claim>();
  /** By source id, the sources that are dead letters because of their content. */
  readonly quarantined = new Map<string, QuarantinedSource>();
  /** When the newest load was committed, in milliseconds since 1970. */
  lastLoadedAt: number | null = null;
  /** Whether any record has been rejected, so that a file of fixed rejects could come. */
  hasRejects = false;
  readonly #ledger: Ledger;
  readonly #finished = new IdSet();
  /** The sources with no receipt that need nothing more, and those whose names have been checked for fixed rejects. */
  readonly #closed = new Map<string, "ignored" | "replaced">();
  readonly #ordinary = new Set<string>();
  /** By source id, the key under which each file of fixed rejects, and each quarantined source, is recorded. */
  readonly #keyHashes = new Map<string, string>();
  #rules: Promise<{ rule: DeliveryRule; revision: number }> | undefined;

  private constructor(ledger: Ledger, version: number, decisions: DecisionIndex) {
    this.#ledger = ledger;
    this.dataset = ledger.dataset;
    this.version = version;
    this.decisions = decisions;
  }

  /**
   * With `only`, the index answers just for the sources under those keys, and for the quarantined sources that
   * `isWanted` picks. For a few keys, that spares the listing of all the receipts.
   */
  static async read(
    ledger: Ledger,
    version: number,
    options: Abortable & {
      only?: { keyHashes: readonly string[]; isWanted: (source: SourceKey) => boolean } | undefined;
    } = {},
  ): Promise<SourceStateIndex> {
    const { signal, only } = options;
    const index = new SourceStateIndex(ledger, version, await ledger.readDecisions({ signal }));
    const entries = await Array.fromAsync(ledger.quarantine.list(version, { signal }));
    const refusals = Map.groupBy(only ? entries.filter(only.isWanted) : entries, ({ keyHash }) => keyHash);
    // Rejects that were exported from an earlier version may come before anything has loaded in this one.
    index.hasRejects =
      entries.length > 0 || version > 1 || index.decisions.inForce("reload").some(({ manifest }) => !manifest.complete);

    const keys = new Set([...(only?.keyHashes ?? []), ...refusals.keys()]);
    const troubled: KeyHistory[] = [];
    for (const keyHash of only && keys.size <= MAX_KEYS_LISTED_SINGLY ? keys : [undefined]) {
      for await (const records of ledger.receipts.listByKey(version, { keyHash, signal })) {
        const history = index.#addKey(new KeyHistory(records));
        if (refusals.has(history.keyHash)) troubled.push(history);
        else if (history.deliveries.length > 1) await index.#addConflicts(history, { signal });
      }
    }
    const loadedKeys = new Map(troubled.map((history) => [history.keyHash, history]));
    async function addRefusals([keyHash, own]: [string, QuarantineEntry[]]): Promise<void> {
      const history = loadedKeys.get(keyHash) ?? new KeyHistory({ keyHash, receipts: [], links: [] });
      await index.#addConflicts(history, { signal });
      await index.#addRefusals(history, own, { signal });
    }
    await Readable.from(refusals).forEach(addRefusals, { concurrency: 32 });
    await index.#addClaims({ signal });
    return index;
  }

  /** `awaitsArchive` says that the dataset has `archive` and the source is still in the input. */
  stateOf(sourceId: string, awaitsArchive = false): SourceState {
    if (this.claims.has(jobId(sourceId, this.version))) return "pending";
    if (this.quarantined.has(sourceId)) return "quarantined";
    const hasReceipt = this.#finished.has(sourceId);
    if (hasReceipt && !awaitsArchive) return "finished";
    if (this.decisions.isIgnored(sourceId)) return "ignored";
    if (hasReceipt) return "pending";
    return this.decisions.isErased(sourceId) ? "ignored" : (this.#closed.get(sourceId) ?? "new");
  }

  /** What `show` and the console say of a source of this version. */
  statusOf({ sourceId, receipt, key }: SourceHistory): SourceStatus {
    if (this.quarantined.has(sourceId)) return "quarantined";
    const repeats = key.repeatedBy(sourceId);
    if (repeats.some((id) => this.decisions.isDiscarded(id))) return "ignored";
    if (receipt) return this.decisions.withdrawalOf(receipt) ?? receipt.outcome;
    if (repeats.some((id) => this.decisions.isErased(id))) return "erased";
    return repeats.some((id) => this.decisions.isIgnored(id))
      ? "ignored"
      : (this.#closed.get(sourceId) ?? "quarantined");
  }

  /** The later load of its key that has taken a loaded source's place, if one has. */
  async findReplacement({ receipt, key }: SourceHistory, options: Abortable): Promise<string | undefined> {
    if (!receipt || key.deliveries.length < 2 || !key.deliveries.includes(receipt)) return undefined;
    const { rule } = await this.#readRules(options);
    const { accepted } = key.judge(rule, this.decisions);
    const grown = key.descendantsOf([receipt.load]);
    const load = accepted.findLast((other) => !isAdditive(rule) || grown.has(other.load))?.load;
    return load === receipt.load || this.decisions.withdrawalOf(receipt) ? undefined : load;
  }

  /** Whether a file whose name does not load could be fixed rejects, and has not been opened to find out. */
  mayBeFix(sourceId: string): boolean {
    return this.hasRejects && !this.#ordinary.has(sourceId);
  }

  /** Whether a file is recorded as a source by itself. A batch of that one file has the same id, but another key. */
  isRecordedAlone({ id, key }: Source): boolean {
    return this.#keyHashes.has(id) && this.#keyHashes.get(id) === keyHash(key);
  }

  #addKey(history: KeyHistory): KeyHistory {
    for (const { sourceId } of history.fixes) this.#keyHashes.set(sourceId, history.keyHash);
    for (const { sourceId, outcome, loadedAt, quarantined } of history.receipts) {
      this.#finished.add(sourceId);
      this.hasRejects ||= quarantined > 0;
      if (outcome === "loaded") this.lastLoadedAt = Math.max(this.lastLoadedAt ?? loadedAt, loadedAt);
    }
    for (const link of history.links) {
      if (link.kind === "ordinary") this.#ordinary.add(link.source);
      if (link.kind !== "repeats") continue;
      // The newest source of a delivery stands for it.
      this.#closed.set(link.earlier, "replaced");
    }
    const ignored = history.links.length > 0 ? history.sourcesRepeating((id) => this.decisions.isGivenUp(id)) : [];
    for (const sourceId of ignored) this.#closed.set(sourceId, "ignored");
    return history;
  }

  async #addConflicts(history: KeyHistory, options: Abortable): Promise<void> {
    if (history.deliveries.length < 2) return;
    const { accepted, conflicts } = history.judge((await this.#readRules(options)).rule, this.decisions);
    const uncompared = new Set(conflicts.length > 0 ? history.uncomparedPairs().map(([later]) => later) : []);
    for (const entry of conflicts) {
      const { sourceId, keyHash } = entry;
      if (this.#closed.has(sourceId) && !uncompared.has(entry)) continue;
      const receipt = await this.#ledger.receipts.read(entry, options);
      const conflict = { receipt, with: accepted.filter((other) => compareDeliveries(other, entry) < 0) };
      this.quarantined.set(sourceId, {
        sourceId,
        keyHash,
        refusals: [],
        conflict,
        isCorrected: false,
        isDue: uncompared.has(entry),
      });
    }
  }

  async #addRefusals(history: KeyHistory, entries: readonly QuarantineEntry[], options: Abortable): Promise<void> {
    for (const [sourceId, refusals] of Map.groupBy(entries, (entry) => entry.sourceId)) {
      this.#keyHashes.set(sourceId, history.keyHash);
      if (this.stateOf(sourceId) !== "new") continue;
      const last = refusals.at(-1)!;
      const later = await this.#readLaterLoads(history, refusals, options);
      if (later === "replacement") {
        this.#closed.set(sourceId, "replaced");
        continue;
      }
      // A changed file was waiting for a revision that states `delivery`.
      const rules = last.code === "changed_file" && later === "none" ? await this.#readRules(options) : undefined;
      const isDue = rules !== undefined && rules.rule !== null && rules.revision > last.revision;
      this.quarantined.set(sourceId, {
        sourceId,
        keyHash: last.keyHash,
        refusals,
        isCorrected: later === "other",
        isDue,
      });
    }
  }

  /** What has loaded under a quarantined source's key since it was delivered. Fixed rejects do not count. */
  async #readLaterLoads(
    history: KeyHistory,
    refusals: readonly QuarantineEntry[],
    options: Abortable,
  ): Promise<"none" | "replacement" | "other"> {
    if (history.deliveries.length === 0) return "none";
    const { source, load } = await this.#ledger.quarantine.read(refusals.at(-1)!, options);
    const position = positionOf(this.dataset, source, history.receipts, refusals[0]!.failedAt);
    const later = history.deliveries.filter((delivery) => compareDeliveries(delivery, position) > 0);
    if (later.length === 0) return "none";
    if (!isAdditive((await this.#readRules(options)).rule)) return "replacement";
    const contained = new Set(later.map((delivery) => delivery.load));
    for (const delivery of later) history.ancestorsOf(delivery.load, contained);
    return load !== null && contained.has(load) ? "replacement" : "other";
  }

  /** The newest revision's rule, which is read only if some key has had several deliveries. */
  #readRules(options: Abortable): Promise<{ rule: DeliveryRule; revision: number }> {
    const { contracts } = this.#ledger;
    return (this.#rules ??= contracts.listRevisions(this.version, options).then(async (revisions) => {
      const { contract } = await contracts.read(this.version, revisions.at(-1) ?? 0, options);
      return { rule: deliveryRuleOf(contract), revision: contract.revision };
    }));
  }

  async #addClaims(options: Abortable): Promise<void> {
    for await (const ref of this.#ledger.claims.list(options)) {
      const claim = await this.#ledger.claims.read(ref, options);
      // A reload's claim is finished by writing a decision, which only an operator's command may do.
      if (claim?.manifest.supersedes === null) this.claims.set(jobId(claim.source.id, ref.version), claim);
    }
  }
}
