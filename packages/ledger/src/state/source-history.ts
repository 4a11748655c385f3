/** What the ledger's listings say about individual sources, for commands that report on them or act on them. */
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Manifest } from "../records/manifest.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { keyHash, type Source, type SourceKey } from "../records/source.ts";
import { KeyHistory } from "./key-history.ts";

/** One source under one version of the contract. It has a receipt, a refusal, or both. */
export interface SourceHistory extends SourceKey {
  readonly version: number;
  readonly receipt: ReceiptEntry | undefined;
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly QuarantineEntry[];
  /** The receipts and links of its key. */
  readonly key: KeyHistory;
}

/** The receipts and links of one key. */
export async function readKeyHistory(
  ledger: Ledger,
  version: number,
  keyHash: string,
  options?: Abortable,
): Promise<KeyHistory> {
  const [records] = await Array.fromAsync(ledger.receipts.listByKey(version, { keyHash, signal: options?.signal }));
  return new KeyHistory(records ?? { keyHash, receipts: [], links: [] });
}

/** The history of every source of a version, or only of those under one key. It costs two listings. */
export async function* readSourceHistories(
  ledger: Ledger,
  version: number,
  options?: Abortable & { keyHash?: string },
): AsyncGenerator<SourceHistory> {
  const refusals = Map.groupBy(
    await Array.fromAsync(ledger.quarantine.list(version, options)),
    ({ keyHash }) => keyHash,
  );
  function* sourcesOf(key: KeyHistory): Generator<SourceHistory> {
    const { keyHash } = key;
    const bySource = Map.groupBy(refusals.get(keyHash) ?? [], ({ sourceId }) => sourceId);
    const receipts = new Map(key.receipts.map((receipt) => [receipt.sourceId, receipt]));
    refusals.delete(keyHash);
    for (const sourceId of new Set([...receipts.keys(), ...bySource.keys()])) {
      const receipt = receipts.get(sourceId);
      yield { version, sourceId, keyHash, receipt, refusals: bySource.get(sourceId) ?? [], key };
    }
  }
  for await (const records of ledger.receipts.listByKey(version, options)) yield* sourcesOf(new KeyHistory(records));
  for (const keyHash of refusals.keys()) yield* sourcesOf(new KeyHistory({ keyHash, receipts: [], links: [] }));
}

/** A source's receipts in every version, newest version first. */
export async function readSourceReceipts(ledger: Ledger, source: Source, options?: Abortable): Promise<ReceiptEntry[]> {
  const entries: ReceiptEntry[] = [];
  for (const version of await ledger.contracts.listVersions(options)) {
    entries.push(...(await readKeyHistory(ledger, version, keyHash(source.key), options)).receipts);
  }
  return entries.filter(({ sourceId }) => sourceId === source.id);
}

/** The receipts of every version that pass `test`, in the order of `committerFirst`. */
export async function listReceiptsWhere(
  ledger: Ledger,
  test: (entry: ReceiptEntry) => boolean,
  { signal }: Abortable = {},
): Promise<ReceiptEntry[]> {
  const entries: ReceiptEntry[] = [];
  for (const version of await ledger.contracts.listVersions({ signal })) {
    for await (const entry of ledger.receipts.list(version, { signal })) if (test(entry)) entries.push(entry);
  }
  return entries.sort(committerFirst);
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
  const receipts = await listReceiptsWhere(ledger, (entry) => entry.load === load, { signal });
  const entry = receipts.find((receipt) => receipt.version === version) ?? receipts[0];
  if (entry) {
    const { source, manifest } = await ledger.receipts.read(entry, { signal });
    const hashes = manifest.sources.map(({ sha256 }) => sha256);
    return { source, hashes, ...(entry.version === version && { captures: manifest.captures }) };
  }
  for (const other of await ledger.contracts.listVersions({ signal })) {
    const refusals = await Array.fromAsync(ledger.quarantine.list(other, { signal }));
    for (const refusal of refusals.sort((a, b) => b.failedAt - a.failedAt)) {
      const record = await ledger.quarantine.read(refusal, { signal });
      if (record.load === load) return { source: record.source, hashes: record.hashes! };
    }
  }
  return undefined;
}
