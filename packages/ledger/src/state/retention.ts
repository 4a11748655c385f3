/** Works out which stored data has been erased or has expired, and so must be deleted and never restored. */
import { Readable } from "node:stream";
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Withdrawal } from "../records/decisions.ts";
import type { ExpiryCutoffs } from "../records/expiries.ts";
import type { LoadRef } from "../records/layout.ts";
import { type Manifest, reloadHash } from "../records/manifest.ts";
import type { QuarantineEntry, QuarantineRecord } from "../records/quarantine.ts";
import type { Receipt, ReceiptEntry } from "../records/receipts.ts";
import { unlessDamaged } from "../records/record.ts";
import type { ErasedRecord } from "../records/scrubbing.ts";
import type { Source } from "../records/source.ts";
import { IdSet } from "./id-set.ts";

/** Why an object must be deleted. Undefined if it is to be kept. */
type DeletionReason = "erased" | "expired" | undefined;

/** A quarantine record, with the fields that say which bytes it is about. */
export interface Refusal extends QuarantineEntry, Pick<QuarantineRecord, "source" | "load" | "hashes"> {}

const READS_AT_ONCE = { concurrency: 32 };

/** A duplicate's receipt repeats the time of an earlier load, so its own arrival counts too. */
export function hasOriginalExpired({ loadedAt, arrival }: ReceiptEntry, cutoffs: ExpiryCutoffs): boolean {
  return Math.max(loadedAt, arrival) < cutoffs.originals;
}

export function hasAuditExpired({ completed_at }: Pick<Manifest, "completed_at">, cutoffs: ExpiryCutoffs): boolean {
  return Date.parse(completed_at) < cutoffs.audit;
}

/** Reads the quarantine records of every version, since their names hold no hash. A damaged one is left out. */
export async function readRefusals(ledger: Ledger, { signal }: Abortable = {}): Promise<Refusal[]> {
  async function* entries(): AsyncGenerator<QuarantineEntry> {
    for (const version of await ledger.contracts.listVersions({ signal })) {
      yield* ledger.quarantine.list(version, { signal });
    }
  }
  async function read(entry: QuarantineEntry): Promise<Refusal[]> {
    const record = await unlessDamaged(ledger.quarantine.read(entry, { signal }));
    return record ? [{ ...entry, source: record.source, load: record.load, hashes: record.hashes }] : [];
  }
  return Readable.from(entries()).flatMap(read, READS_AT_ONCE).toArray();
}

/** Applies erasures and expiry cutoffs to the records of every version. They need not have been recorded yet. */
export class RetentionIndex {
  readonly erasedReceipts: Receipt[] = [];
  /** The erased sources that were quarantined. No worker visits those, so the erasure must take them out of the input. */
  readonly erasedRefusedSources = new Map<string, Source>();
  /** The records to scrub, whether or not that has been done. */
  readonly erasedRecords: ErasedRecord[] = [];
  readonly #ledger: Ledger;
  readonly #cutoffs: ExpiryCutoffs;
  readonly #erasedHashes: ReadonlySet<string>;
  readonly #erasedSources: Set<string>;
  /** These two are keyed by `keyOf`. */
  readonly #erasedLoads = new Map<string, LoadRef>();
  readonly #expiredAudits = new Set<string>();
  readonly #expiredSources = new IdSet();
  /** The ids of the sources that were quarantined and hold erased bytes. */
  readonly #erasedRefusals = new Set<string>();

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
    for (const reload of (await ledger.readDecisions({ signal })).inForce("reload")) {
      if (hasAuditExpired(reload.manifest, cutoffs)) index.#expiredAudits.add(keyOf(reload.manifest));
      if (index.isErased(reload)) index.erasedRecords.push({ kind: "decision", key: ledger.decisions.keyOf(reload) });
    }
    if (erasures.length > 0) index.#addRefusals(await readRefusals(ledger, { signal }));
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

  /** For the values of a quarantine record, which may not exist: a worker writes the values first. */
  reasonForValues({ sourceId, failedAt }: QuarantineEntry): DeletionReason {
    const isErased = this.#erasedSources.has(sourceId) || this.#erasedRefusals.has(sourceId);
    return reasonOf(isErased, failedAt < this.#cutoffs.audit);
  }

  async #addVersion(version: number, namedSources: ReadonlySet<string>, options: Abortable): Promise<void> {
    const { contracts, receipts } = this.#ledger;
    const originals = new Set(this.#erasedHashes);
    const erased: ReceiptEntry[] = [];
    for await (const entry of receipts.list(version, options)) {
      if (this.#erasedHashes.has(entry.load)) this.#erasedSources.add(entry.sourceId);
      else if (namedSources.has(entry.sourceId) && entry.outcome === "loaded") originals.add(entry.load);
      if (this.#erasedSources.has(entry.sourceId)) erased.push(entry);
      if (entry.loadedAt < this.#cutoffs.audit) this.#expiredAudits.add(keyOf(entry));
      if (hasOriginalExpired(entry, this.#cutoffs)) this.#expiredSources.add(entry.sourceId);
    }
    for (const entry of erased) this.erasedRecords.push({ kind: "receipt", key: receipts.keyOf(entry) });
    const reading = Readable.from(erased).map((entry) => receipts.read(entry, options), READS_AT_ONCE);
    for await (const receipt of reading) this.erasedReceipts.push(receipt);

    // An interrupted reload has no decision, so the hashes of reloads are computed instead of looked up.
    const revisions = await contracts.listRevisions(version, options);
    for (const original of originals) {
      for (const load of [original, ...revisions.slice(1).map((revision) => reloadHash(original, revision))]) {
        this.#erasedLoads.set(keyOf({ version, load }), { version, load });
      }
    }
  }

  /**
   * Erased bytes may also have been refused under another key, where other captures give them another load hash, or in
   * another delivery of their batch. Such a source is not erased itself, but what its records say about the bytes is.
   */
  #addRefusals(refusals: readonly Refusal[]): void {
    const named = refusals.filter(({ sourceId }) => this.#erasedSources.has(sourceId));
    for (const { source } of named) this.erasedRefusedSources.set(source.id, source);
    const keys = new Set([...named, ...this.erasedReceipts].map(({ source }) => source.key));
    const fileHashes = new Set([
      ...named.flatMap(({ hashes }) => hashes ?? []),
      ...this.erasedReceipts.flatMap(({ manifest }) => manifest.sources.map(({ sha256 }) => sha256)),
      ...this.erasedReceipts.flatMap(({ manifest }) => manifest.zip?.sha256 ?? []),
    ]);
    const isErasedFile = (hash: string): boolean => fileHashes.has(hash);
    for (const { source, load, hashes } of refusals) {
      // Unrelated batches often share one file, such as a header with no rows.
      const hasErasedFile = keys.has(source.key) ? hashes?.some(isErasedFile) : hashes?.every(isErasedFile);
      const isErased = this.#erasedSources.has(source.id) || this.#erasedHashes.has(load ?? "");
      if (isErased || hasErasedFile) this.#erasedRefusals.add(source.id);
    }
    for (const { sourceId, object } of refusals) {
      if (this.#erasedRefusals.has(sourceId)) this.erasedRecords.push({ kind: "quarantine", key: object });
    }
  }
}

function keyOf({ version, load }: LoadRef): string {
  return `v${version}/${load}`;
}

function reasonOf(isErased: boolean, hasExpired: boolean): DeletionReason {
  return isErased ? "erased" : hasExpired ? "expired" : undefined;
}
