import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Claim } from "../records/claims.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { jobId, type SourceKey } from "../records/source.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { IdSet } from "./id-set.ts";

/** What is left to do for a source. `new` means that the ledger has no record of it. */
export type SourceState = "new" | "pending" | "finished" | "quarantined" | "ignored";

/** For up to this many keys, listing each key's receipts is probably cheaper than listing all of them. */
const MAX_KEYS_LISTED_SINGLY = 100;

/**
 * The state of every source under one version of the contract, at one moment. Reading it costs four listings and one
 * read for each claim. Finished sources are kept as bare ids, so a million of them fit in a producer's memory.
 */
export class SourceStateIndex {
  readonly dataset: string;
  readonly version: number;
  readonly decisions: DecisionIndex;
  /** The claims of every version, by the id of the job that must finish each. */
  readonly claims = new Map<string, Claim>();
  /** The quarantine records, oldest first, of each source that has been neither loaded nor ignored since. */
  readonly quarantined = new Map<string, QuarantineEntry[]>();
  /** By key hash, the receipts of the keys that `readFailed` was asked about. */
  readonly keyReceipts = new Map<string, ReceiptEntry[]>();
  /** When the newest load was committed, in milliseconds since 1970. */
  lastLoadedAt: number | null = null;
  readonly #finished = new IdSet();

  private constructor(dataset: string, version: number, decisions: DecisionIndex) {
    this.dataset = dataset;
    this.version = version;
    this.decisions = decisions;
  }

  static async read(ledger: Ledger, version: number, { signal }: Abortable = {}): Promise<SourceStateIndex> {
    const index = new SourceStateIndex(ledger.dataset, version, await ledger.readDecisions({ signal }));
    await index.#addReceipts(ledger, { signal });
    for await (const entry of ledger.quarantine.list(version, { signal })) index.#addRefusal(entry);
    await index.#addClaims(ledger, { signal });
    return index;
  }

  /** A cheaper index, which answers only for the quarantined sources that `isWanted` picks and those under `keyHashes`. */
  static async readFailed(
    ledger: Ledger,
    version: number,
    keyHashes: readonly string[],
    isWanted: (source: SourceKey) => boolean,
  ): Promise<SourceStateIndex> {
    const index = new SourceStateIndex(ledger.dataset, version, await ledger.readDecisions());
    const refusals = (await Array.fromAsync(ledger.quarantine.list(version))).filter(
      (entry) => isWanted(entry) && !index.decisions.isIgnored(entry.sourceId),
    );
    const { keyReceipts } = index;
    for (const keyHash of [...keyHashes, ...refusals.map((entry) => entry.keyHash)]) keyReceipts.set(keyHash, []);
    for (const keyHash of keyReceipts.size <= MAX_KEYS_LISTED_SINGLY ? keyReceipts.keys() : [undefined]) {
      await index.#addReceipts(ledger, { keyHash });
    }
    for (const entry of refusals) index.#addRefusal(entry);
    await index.#addClaims(ledger, {});
    return index;
  }

  /** `awaitsArchive` says that the dataset has `archive` and the source is still in the input. */
  stateOf(sourceId: string, awaitsArchive = false): SourceState {
    if (this.claims.has(jobId(sourceId, this.version))) return "pending";
    const hasReceipt = this.#finished.has(sourceId);
    if (hasReceipt && !awaitsArchive) return "finished";
    if (this.decisions.isIgnored(sourceId)) return "ignored";
    if (hasReceipt) return "pending";
    return this.quarantined.has(sourceId) ? "quarantined" : "new";
  }

  async #addReceipts(ledger: Ledger, options: Abortable & { keyHash?: string }): Promise<void> {
    for await (const entry of ledger.receipts.list(this.version, options)) {
      const { sourceId, keyHash, outcome, loadedAt } = entry;
      // An entry's strings are slices of a whole page of the listing, which a copy does not keep in memory.
      this.keyReceipts.get(keyHash)?.push(structuredClone(entry));
      this.#finished.add(sourceId);
      if (outcome === "loaded") this.lastLoadedAt = Math.max(this.lastLoadedAt ?? loadedAt, loadedAt);
    }
  }

  #addRefusal(entry: QuarantineEntry): void {
    const { sourceId } = entry;
    if (this.#finished.has(sourceId) || this.decisions.isIgnored(sourceId)) return;
    this.quarantined.set(sourceId, [...(this.quarantined.get(sourceId) ?? []), entry]);
  }

  async #addClaims(ledger: Ledger, options: Abortable): Promise<void> {
    for await (const ref of ledger.claims.list(options)) {
      const claim = await ledger.claims.read(ref, options);
      // A reload's claim is finished by writing a decision, which only an operator's command may do.
      if (claim?.manifest.supersedes === null) this.claims.set(jobId(claim.source.id, ref.version), claim);
    }
  }
}
