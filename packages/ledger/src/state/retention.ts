/** Works out which stored data has been erased or has expired, and so must be deleted and never restored. */
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Withdrawal } from "../records/decisions.ts";
import type { ExpiryCutoffs } from "../records/expiries.ts";
import type { LoadRef } from "../records/layout.ts";
import { type Manifest, reloadHash } from "../records/manifest.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { LedgerError } from "../records/record.ts";
import { IdSet } from "./id-set.ts";

/** Why an object must be deleted. Undefined if it is to be kept. */
type DeletionReason = "erased" | "expired" | undefined;

/** A duplicate's receipt repeats the time of an earlier load, so its own arrival counts too. */
export function hasOriginalExpired({ loadedAt, arrival }: ReceiptEntry, cutoffs: ExpiryCutoffs): boolean {
  return Math.max(loadedAt, arrival) < cutoffs.originals;
}

export function hasAuditExpired({ completed_at }: Manifest, cutoffs: ExpiryCutoffs): boolean {
  return Date.parse(completed_at) < cutoffs.audit;
}

/** Applies erasures and expiry cutoffs to the receipts of every version. They need not have been recorded yet. */
export class RetentionIndex {
  readonly #ledger: Ledger;
  readonly #cutoffs: ExpiryCutoffs;
  readonly #erasedHashes: ReadonlySet<string>;
  readonly #erasedSources: Set<string>;
  /** These two are keyed by `keyOf`. */
  readonly #erasedLoads = new Map<string, LoadRef>();
  readonly #expiredAudits = new Set<string>();
  readonly #expiredSources = new IdSet();

  private constructor(ledger: Ledger, erasures: readonly Withdrawal[], cutoffs: ExpiryCutoffs) {
    this.#ledger = ledger;
    this.#cutoffs = cutoffs;
    this.#erasedHashes = new Set(erasures.flatMap(({ loads }) => loads));
    this.#erasedSources = new Set(erasures.flatMap(({ sources }) => sources));
  }

  static async read(
    ledger: Ledger,
    erasures: readonly Withdrawal[],
    cutoffs: ExpiryCutoffs,
    { signal }: Abortable = {},
  ): Promise<RetentionIndex> {
    const index = new RetentionIndex(ledger, erasures, cutoffs);
    const namedSources = new Set(index.#erasedSources);
    for (const version of await ledger.contracts.listVersions({ signal })) {
      await index.#addVersion(version, namedSources, { signal });
    }
    for (const { manifest } of (await ledger.readDecisions({ signal })).inForce("reload")) {
      if (hasAuditExpired(manifest, cutoffs)) index.#expiredAudits.add(keyOf(manifest));
    }
    return index;
  }

  /** Each erased load in each version, with every reload that it could have. Most of these were never written. */
  erasedLoads(): Iterable<LoadRef> {
    return this.#erasedLoads.values();
  }

  isErased(ref: LoadRef): boolean {
    return this.#erasedLoads.has(keyOf(ref));
  }

  reasonForAudit(ref: LoadRef): DeletionReason {
    return reasonOf(this.isErased(ref), this.#expiredAudits.has(keyOf(ref)));
  }

  reasonForOriginal(sourceId: string): DeletionReason {
    return reasonOf(this.#erasedSources.has(sourceId), this.#expiredSources.has(sourceId));
  }

  /** For the values of a quarantine record. An erased load's bytes may have been refused under another key before. */
  async readReasonForValues(entry: QuarantineEntry, options?: Abortable): Promise<DeletionReason> {
    const isErased = this.#erasedSources.has(entry.sourceId) || (await this.#refusedErasedBytes(entry, options));
    return reasonOf(isErased, entry.failedAt < this.#cutoffs.audit);
  }

  async #addVersion(version: number, namedSources: ReadonlySet<string>, options: Abortable): Promise<void> {
    const originals = new Set(this.#erasedHashes);
    for await (const entry of this.#ledger.receipts.list(version, options)) {
      if (this.#erasedHashes.has(entry.load)) this.#erasedSources.add(entry.sourceId);
      else if (namedSources.has(entry.sourceId) && entry.outcome === "loaded") originals.add(entry.load);
      if (entry.loadedAt < this.#cutoffs.audit) this.#expiredAudits.add(keyOf(entry));
      if (hasOriginalExpired(entry, this.#cutoffs)) this.#expiredSources.add(entry.sourceId);
    }
    // An interrupted reload has no decision, so the hashes of reloads are computed instead of looked up.
    const revisions = await this.#ledger.contracts.listRevisions(version, options);
    for (const original of originals) {
      for (const load of [original, ...revisions.slice(1).map((revision) => reloadHash(original, revision))]) {
        this.#erasedLoads.set(keyOf({ version, load }), { version, load });
      }
    }
  }

  async #refusedErasedBytes(entry: QuarantineEntry, options?: Abortable): Promise<boolean> {
    if (this.#erasedHashes.size === 0) return false;
    try {
      return this.#erasedHashes.has((await this.#ledger.quarantine.read(entry, options)).load ?? "");
    } catch (error) {
      // Values are written before their record, and the worker may have died in between.
      if (error instanceof LedgerError && error.code === "damaged_record") return false;
      throw error;
    }
  }
}

function keyOf({ version, load }: LoadRef): string {
  return `v${version}/${load}`;
}

function reasonOf(isErased: boolean, hasExpired: boolean): DeletionReason {
  return isErased ? "erased" : hasExpired ? "expired" : undefined;
}
