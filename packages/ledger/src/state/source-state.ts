import { Readable } from "node:stream";
import type { Abortable } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import type { IndexedRefusal } from "../indexing/rows.ts";
import type { VersionRecords } from "../indexing/version-records.ts";
import type { Ledger } from "../ledger.ts";
import type { Claim } from "../records/claims.ts";
import { OUTCOMES, type ReceiptEntry } from "../records/receipts.ts";
import { jobId, keyHash, type Source } from "../records/source.ts";
import type { IndexOptions } from "./dataset-history.ts";
import type { DecisionIndex } from "./decision-index.ts";
import type { KeyHistory } from "./key-history.ts";
import { KeyReader, type QuarantinedSource } from "./key-reader.ts";
import type { SourceHistory } from "./source-history.ts";

/** What is left to do for a source. `new` means that the ledger has no record of it. */
export type SourceState = "new" | "pending" | "finished" | "quarantined" | "ignored" | "replaced";

export type SourceStatus = ReceiptEntry["outcome"] | "retracted" | "quarantined" | "ignored" | "replaced";

/**
 * The state of every source under one version of the contract, at one moment. Beyond the index and the decisions, it
 * costs a listing of the claims and a read for each.
 */
export class SourceStateIndex {
  readonly dataset: string;
  readonly version: number;
  readonly decisions: DecisionIndex;
  readonly records: VersionRecords;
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
  readonly #earlierVersions: readonly VersionRecords[];
  /** The sources with no receipt that need nothing more. */
  readonly #closed = new Map<string, "ignored" | "replaced">();
  /** The sources that have been opened, and found to hold no fixed rejects. */
  readonly #ordinary = new Set<string>();
  /** By source id, the key under which each file of fixed rejects, and each quarantined source, is recorded. */
  readonly #keyHashes = new Map<string, string>();

  private constructor(ledger: Ledger, index: IndexSnapshot, version: number, decisions: DecisionIndex) {
    this.#ledger = ledger;
    this.#earlierVersions = index.versions.filter((records) => records.version < version);
    this.dataset = ledger.dataset;
    this.version = version;
    this.decisions = decisions;
    this.records = index.version(version);
    this.keys = new KeyReader(ledger, index, version, decisions);
  }

  static async read(ledger: Ledger, version: number, options: IndexOptions = {}): Promise<SourceStateIndex> {
    const { signal, index = await ledger.index.read({ signal }) } = options;
    const states = new SourceStateIndex(ledger, index, version, await ledger.readDecisions({ signal }));
    const { records } = states;
    states.#addTotals();
    for (const history of records.keysLinkedBy("fixes", "repeats", "ordinary")) states.#addLinks(history);
    const { others } = records.splitPlain();
    if (others.length > 0 && (await states.keys.allowsConflicts({ signal }))) {
      for (const history of records.keys(others)) await states.#addConflicts(history, { signal });
    }
    await Readable.from(records.refusalsByKey).forEach(
      ([keyHash, refusals]) => states.#addRefusals(records.key(keyHash), refusals, { signal }),
      { concurrency: 32 },
    );
    await states.#addClaims({ signal });
    return states;
  }

  /** The last quarantine record of each source that is a dead letter because of it. */
  get openRefusals(): IndexedRefusal[] {
    return [...this.quarantined.values()].flatMap(({ refusals }) => refusals.slice(-1));
  }

  /** `awaitsArchive` says that the dataset has `archive` and the source is still in the input. */
  stateOf(sourceId: string, awaitsArchive = false): SourceState {
    if (this.claims.has(jobId(sourceId, this.version))) return "pending";
    if (this.quarantined.has(sourceId)) return "quarantined";
    const hasReceipt = this.records.hasSource(sourceId);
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

  /** Whether a source has a receipt in an earlier version of the contract. */
  hasLoadedEarlier(sourceId: string): boolean {
    return this.#earlierVersions.some((records) => records.hasSource(sourceId));
  }

  /** Whether a file whose name does not load could be fixed rejects, and has not been opened to find out. */
  mayBeFix(sourceId: string): boolean {
    return this.hasRejects && !this.#ordinary.has(sourceId);
  }

  /** Whether a file is recorded as a source by itself. A batch of that one file has the same id, but another key. */
  isRecordedAlone({ id, key }: Source): boolean {
    return this.#keyHashes.has(id) && this.#keyHashes.get(id) === keyHash(key);
  }

  #addTotals(): void {
    const { receipts, refusals } = this.records;
    const hasReloadedRejects = this.decisions.inForce("reload").some(({ manifest }) => !manifest.complete);
    // Rejects that were exported from an earlier version may come before anything has loaded in this one.
    this.hasRejects = refusals.size > 0 || this.version > 1 || hasReloadedRejects;
    const [outcome, loadedAt] = [receipts.number("outcome"), receipts.number("loadedAt")];
    const quarantined = receipts.number("quarantined");
    for (const row of receipts.rows()) {
      this.hasRejects ||= quarantined(row) > 0;
      if (OUTCOMES[outcome(row)] === "loaded") this.lastLoadedAt = Math.max(this.lastLoadedAt ?? 0, loadedAt(row));
    }
  }

  #addLinks(history: KeyHistory): void {
    for (const { sourceId } of history.fixes) this.#keyHashes.set(sourceId, history.keyHash);
    for (const link of history.links) {
      if (link.kind === "ordinary") this.#ordinary.add(link.source);
      // The newest source of a delivery stands for it.
      if (link.kind === "repeats") this.#closed.set(link.earlier, "replaced");
    }
    for (const id of history.sourcesRepeating((each) => this.decisions.isGivenUp(each)))
      this.#closed.set(id, "ignored");
  }

  async #addConflicts(history: KeyHistory, options: Abortable): Promise<void> {
    for await (const source of this.keys.readConflicts(history, options)) {
      const isClosed = this.#closed.has(source.sourceId) || this.decisions.isGivenUp(source.sourceId);
      if (source.isDue || !isClosed) this.quarantined.set(source.sourceId, source);
    }
  }

  async #addRefusals(history: KeyHistory, entries: readonly IndexedRefusal[], options: Abortable): Promise<void> {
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
