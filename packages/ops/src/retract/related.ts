/** Finds everything that an erasure must cover, starting from the one load or quarantined file that was named. */
import { UsageError } from "#contract";
import { committerFirst, type ReceiptEntry, type Refusal, readRefusals, receiptsOf, type Withdrawal } from "#ledger";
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
  // An erasure must also find the records whose workers died before they told the index.
  const [index, allRefusals] = await Promise.all([
    ledger.index.read({ signal: options.signal, scan: "now" }),
    readRefusals(ledger, options),
  ]);
  const keys = index.versions.flatMap((records) => [...records.keysLinkedBy("fixes")]);
  const fixes = keys.flatMap(({ links }) => links).filter((link) => link.kind === "fixes");
  const own = named.load === null ? allRefusals.filter(({ sourceId }) => sourceId === named.sourceId) : [];
  if (named.load === null && own.length === 0) {
    throw new UsageError(
      `The quarantine records of ${named.id} are damaged. Restore them, or delete them and run "headrace verify --repair".`,
    );
  }

  for (let known: readonly Delivery[] = [...named.deliveries, ...own], count = 0; ; ) {
    const { loads, sources } = toWithdrawal(known);
    const names = new Set([...loads, ...sources]);
    for (const { load, earlier } of fixes) if (names.has(earlier)) names.add(load);
    const isRelated = ({ load, sourceId }: Delivery): boolean => names.has(load ?? sourceId) || names.has(sourceId);
    const found = [...names].flatMap((name) => receiptsOf(index, name));
    const receipts = [...new Map(found.map((entry) => [ledger.receipts.keyOf(entry), entry])).values()].sort(
      committerFirst,
    );
    const refusals = allRefusals.filter(isRelated);
    known = [...receipts, ...refusals];
    if (known.length <= count) return { receipts, refusals };
    count = known.length;
  }
}
