import { Readable } from "node:stream";
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Claim } from "../records/claims.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { jobId, keyHash, type Source, type SourceKey } from "../records/source.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { IdSet } from "./id-set.ts";
import { KeyHistory } from "./key-history.ts";
import { KeyReader, type QuarantinedSource } from "./key-reader.ts";
import type { SourceHistory } from "./source-history.ts";

/** What is left to do for a source. `new` means that the ledger has no record of it. */
export type SourceState = "new" | "pending" | "finished" | "quarantined" | "ignored" | "replaced";

export type SourceStatus = ReceiptEntry["outcome"] | "retracted" | "quarantined" | "ignored" | "replaced";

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
  readonly keys: KeyReader;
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
  /** The sources with no receipt that need nothing more. */
  readonly #closed = new Map<string, "ignored" | "replaced">();
  /** The sources that have been opened, and found to hold no fixed rejects. */
  readonly #ordinary = new Set<string>();
  /** By source id, the key under which each file of fixed rejects, and each quarantined source, is recorded. */
  readonly #keyHashes = new Map<string, string>();

  private constructor(ledger: Ledger, version: number, decisions: DecisionIndex) {
    this.#ledger = ledger;
    this.dataset = ledger.dataset;
    this.version = version;
    this.decisions = decisions;
    this.keys = new KeyReader(ledger, version, decisions);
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
      // The newest source of a delivery stands for it.
      if (link.kind === "repeats") this.#closed.set(link.earlier, "replaced");
    }
    const ignored = history.links.length > 0 ? history.sourcesRepeating((id) => this.decisions.isGivenUp(id)) : [];
    for (const sourceId of ignored) this.#closed.set(sourceId, "ignored");
    return history;
  }

  async #addConflicts(history: KeyHistory, options: Abortable): Promise<void> {
    for await (const source of this.keys.readConflicts(history, options)) {
      if (source.isDue || !this.#closed.has(source.sourceId)) this.quarantined.set(source.sourceId, source);
    }
  }

  async #addRefusals(history: KeyHistory, entries: readonly QuarantineEntry[], options: Abortable): Promise<void> {
    for (const [sourceId, refusals] of Map.groupBy(entries, (entry) => entry.sourceId)) {
      this.#keyHashes.set(sourceId, history.keyHash);
      if (this.stateOf(sourceId) !== "new") continue;
      const source = await this.keys.readRefused(history, refusals, options);
      if (source) this.quarantined.set(sourceId, source);
      else this.#closed.set(sourceId, "replaced");
    }
  }

  async #addClaims(options: Abortable): Promise<void> {
    for await (const ref of this.#ledger.claims.list(options)) {
      const claim = await this.#ledger.claims.read(ref, options);
      // A reload's claim is finished by writing a decision, which only an operator's command may do.
      if (claim?.manifest.supersedes === null) this.claims.set(jobId(claim.source.id, ref.version), claim);
    }
  }
}
