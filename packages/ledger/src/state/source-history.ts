/** What the ledger's listings say about individual sources, for commands that report on them or act on them. */
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { keyHash, type Source, type SourceKey } from "../records/source.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { type DeliveryPosition, positionOf, readKeyReceipts } from "./delivery-order.ts";

/** One source under one version of the contract. It has a receipt, a refusal, or both. */
export interface SourceHistory extends SourceKey {
  readonly version: number;
  readonly receipt: ReceiptEntry | undefined;
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly QuarantineEntry[];
}

export type SourceStatus = ReceiptEntry["outcome"] | "retracted" | "quarantined" | "ignored";

/** A receipt overrides both a refusal and an `ignore`. */
export function statusOf({ receipt, sourceId }: SourceHistory, decisions: DecisionIndex): SourceStatus {
  if (receipt) return decisions.withdrawalOf(receipt) ?? receipt.outcome;
  return decisions.isIgnored(sourceId) ? "ignored" : "quarantined";
}

/** The history of every source of a version, or only of those under one key. It costs two listings. */
export async function* readSourceHistories(
  ledger: Ledger,
  version: number,
  options?: Abortable & { keyHash?: string },
): AsyncGenerator<SourceHistory> {
  const refusals = await Array.fromAsync(ledger.quarantine.list(version, options));
  const unloaded = Map.groupBy(refusals, ({ sourceId }) => sourceId);
  // One key's receipts are listed together, so a second receipt of a source is known by looking back only that far.
  let seen = { keyHash: "", sourceIds: new Set<string>() };
  for await (const receipt of ledger.receipts.list(version, options)) {
    const { sourceId, keyHash } = receipt;
    if (keyHash !== seen.keyHash) seen = { keyHash, sourceIds: new Set() };
    if (seen.sourceIds.has(sourceId)) continue;
    seen.sourceIds.add(sourceId);
    yield { version, sourceId, keyHash, receipt, refusals: unloaded.get(sourceId) ?? [] };
    unloaded.delete(sourceId);
  }
  for (const [sourceId, own] of unloaded) {
    yield { version, sourceId, keyHash: own[0]!.keyHash, receipt: undefined, refusals: own };
  }
}

/** A source's place in the order of deliveries. Without a receipt, that takes its `source` or a read of its refusal. */
export async function readPosition(
  ledger: Ledger,
  { version, keyHash, receipt, refusals: [first] }: SourceHistory,
  options: Abortable & { readonly source?: Source | undefined } = {},
): Promise<DeliveryPosition> {
  if (receipt) return receipt;
  const source = options.source ?? (await ledger.quarantine.read(first!, options)).source;
  const receipts = await readKeyReceipts(ledger, version, keyHash, options);
  return positionOf(ledger.dataset, source, receipts, first?.failedAt ?? Infinity);
}

/** A source's receipts in every version, newest version first. */
export async function readSourceReceipts(ledger: Ledger, source: Source, options?: Abortable): Promise<ReceiptEntry[]> {
  const entries: ReceiptEntry[] = [];
  for (const version of await ledger.contracts.listVersions(options)) {
    entries.push(...(await readKeyReceipts(ledger, version, keyHash(source.key), options)));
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
