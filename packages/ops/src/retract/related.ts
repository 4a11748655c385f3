/** Finds everything that an erasure must cover, starting from the one load or quarantined file that was named. */
import { UsageError } from "#contract";
import {
  committerFirst,
  type ReceiptEntry,
  type Refusal,
  readDatasetHistory,
  readRefusals,
  type Withdrawal,
} from "#ledger";
import type { Abortable } from "#store";
import type { NamedLoad, NamedRefusal } from "../names.ts";

/** What a decision names of a receipt or a quarantine record. */
type Delivery = Pick<Refusal, "load" | "sourceId">;

export function toWithdrawal(deliveries: readonly Delivery[]): Withdrawal {
  return {
    loads: [...new Set(deliveries.flatMap(({ load }) => load ?? []))],
    sources: [...new Set(deliveries.map(({ sourceId }) => sourceId))],
  };
}

/**
 * Follows the file through its receipts and its quarantine records, until neither leads to another source or hash. That
 * finds its duplicates, its loads in other versions, which may have other hashes, and the files of its fixed rejects.
 */
export async function readRelatedRecords(
  named: NamedLoad | NamedRefusal,
  options: Abortable,
): Promise<{ receipts: readonly ReceiptEntry[]; refusals: readonly Refusal[] }> {
  const { ledger } = named.dataset;
  const [{ versions }, allRefusals] = await Promise.all([
    readDatasetHistory(ledger, options),
    readRefusals(ledger, options),
  ]);
  const keys = versions.flatMap((version) => version.keys);
  const allReceipts = keys.flatMap((key) => key.receipts).sort(committerFirst);
  const fixes = keys.flatMap(({ links }) => links).filter((link) => link.kind === "fixes");
  const own = named.load === null ? allRefusals.filter(({ sourceId }) => sourceId === named.sourceId) : [];
  if (named.load === null && own.length === 0) {
    throw new UsageError(
      `The quarantine records of ${named.id} are damaged. Restore them, or delete them and run again.`,
    );
  }

  for (let known: readonly Delivery[] = [...named.deliveries, ...own], count = 0; ; ) {
    const { loads, sources } = toWithdrawal(known);
    const names = new Set<string | null>([...loads, ...sources]);
    for (const { load, earlier } of fixes) if (names.has(earlier)) names.add(load);
    const isRelated = ({ load, sourceId }: Delivery): boolean => names.has(load) || names.has(sourceId);
    const [receipts, refusals] = [allReceipts.filter(isRelated), allRefusals.filter(isRelated)];
    known = [...receipts, ...refusals];
    if (known.length <= count) return { receipts, refusals };
    count = known.length;
  }
}
