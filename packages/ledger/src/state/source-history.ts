/** What the ledger says about individual sources, for commands that report on them or act on them. */
import type { Abortable } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import type { IndexedRefusal, RefusalDetails } from "../indexing/rows.ts";
import type { VersionRecords } from "../indexing/version-records.ts";
import type { Ledger } from "../ledger.ts";
import { digestsOf, type Manifest } from "../records/manifest.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { keyHash, type Source, type SourceKey } from "../records/source.ts";
import { KeyHistory } from "./key-history.ts";

/** One source under one version of the contract. It has a receipt, a refusal, or both. */
export interface SourceHistory extends SourceKey {
  readonly version: number;
  readonly receipt: ReceiptEntry | undefined;
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly IndexedRefusal[];
  /** The receipts and links of its key. */
  readonly key: KeyHistory;
}

/** Lists the receipts and links of one key. A worker relies on this, since the index lacks what has no note yet. */
export async function readKeyHistory(
  ledger: Ledger,
  version: number,
  keyHash: string,
  options?: Abortable,
): Promise<KeyHistory> {
  const [records] = await Array.fromAsync(
    ledger.receipts.listByKey(version, { prefix: `${keyHash}/`, signal: options?.signal }),
  );
  return new KeyHistory(records ?? { keyHash, receipts: [], links: [] });
}

/** The history of each source under one key. */
export function sourceHistories(records: VersionRecords, keyHash: string): SourceHistory[] {
  const { version } = records;
  const key = records.key(keyHash);
  const refusals = Map.groupBy(records.refusalsByKey.get(keyHash) ?? [], ({ sourceId }) => sourceId);
  const receipts = new Map(key.receipts.map((receipt) => [receipt.sourceId, receipt]));
  return Array.from(new Set([...receipts.keys(), ...refusals.keys()]), (sourceId) => {
    return { version, sourceId, keyHash, receipt: receipts.get(sourceId), refusals: refusals.get(sourceId) ?? [], key };
  });
}

/** Makes a request only if the index has just the record's name. */
export async function readRefusalDetails(
  ledger: Ledger,
  refusal: IndexedRefusal,
  options?: Abortable,
): Promise<RefusalDetails> {
  return refusal.details ?? ledger.quarantine.read(refusal, options);
}

/** A source's receipts in every version, newest version first. */
export async function readSourceReceipts(ledger: Ledger, source: Source, options?: Abortable): Promise<ReceiptEntry[]> {
  const entries: ReceiptEntry[] = [];
  for (const version of await ledger.contracts.listVersions(options)) {
    entries.push(...(await readKeyHistory(ledger, version, keyHash(source.key), options)).receipts);
  }
  return entries.filter(({ sourceId }) => sourceId === source.id);
}

/** The receipts of a load, or of a source, in every version and in the order of `committerFirst`. */
export function receiptsOf(index: IndexSnapshot, loadOrSourceId: string): ReceiptEntry[] {
  return index.versions
    .flatMap((records) => records.bySource(loadOrSourceId) ?? records.byLoad(loadOrSourceId))
    .sort(committerFirst);
}

/** Orders the receipts of one load: the newest commit first, and the source that committed it before its duplicates. */
export function committerFirst(a: ReceiptEntry, b: ReceiptEntry): number {
  return b.loadedAt - a.loadedAt || Number(b.outcome === "loaded") - Number(a.outcome === "loaded");
}

/**
 * Finds the source that a file of rejects was exported from, by the load that its marks name. That source may have been
 * loaded or quarantined, in any version. `captures` are given only if it has loaded in `version`.
 */
export async function findOwnerOfRejects(
  ledger: Ledger,
  load: string,
  version: number,
  { signal }: Abortable,
): Promise<{ source: Source; hashes: readonly string[]; captures?: Manifest["captures"] } | undefined> {
  const index = await ledger.index.read({ signal });
  const receipts = receiptsOf(index, load);
  const entry = receipts.find((receipt) => receipt.version === version) ?? receipts[0];
  if (entry) {
    const { source, manifest } = await ledger.receipts.read(entry, { signal });
    const hashes = digestsOf(manifest).map(({ sha256 }) => sha256);
    return { source, hashes, ...(entry.version === version && { captures: manifest.captures }) };
  }
  for (const { refusalsByKey } of index.versions) {
    const refusals = [...refusalsByKey.values()].flat();
    for (const refusal of refusals.sort((a, b) => b.failedAt - a.failedAt)) {
      const record = await readRefusalDetails(ledger, refusal, { signal });
      if (record.load === load) return { source: record.source, hashes: record.hashes! };
    }
  }
  return undefined;
}
