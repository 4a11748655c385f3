/** Compares one load with what its receipts, the decisions and the expiries say that it should be. */
import type { Dataset } from "#dataset";
import {
  type Damage,
  type DecisionIndex,
  type ExpiryCutoffs,
  hasAuditExpired,
  hasOriginalExpired,
  inspectLoad,
  type Manifest,
  type ReceiptEntry,
  readSourceReceipts,
} from "#ledger";
import { findArchivedCopy } from "#load";
import type { Abortable } from "#store";

export interface LoadProblem {
  readonly code: Damage["code"] | "no_receipt" | "unfinished" | "out_of_date";
  readonly what: Damage["what"] | "original" | "load" | "reload" | "index";
  readonly url: string;
}

/** The records that explain why something is absent or has been replaced, at one moment. */
export interface DecisionsAndExpiries {
  readonly decisions: DecisionIndex;
  readonly cutoffs: ExpiryCutoffs;
}

export interface Examination {
  /** The manifest to which a repair restores the load. For a load that was reloaded, it is the replacement's. */
  readonly manifest: Manifest;
  readonly problems: readonly LoadProblem[];
}

export async function readDecisionsAndExpiries({ ledger }: Dataset, options: Abortable): Promise<DecisionsAndExpiries> {
  return { decisions: await ledger.readDecisions(options), cutoffs: await ledger.expiries.read(options) };
}

/** Undefined for an erased load. A load that is only retracted is examined, since it may be restored. */
export async function examine(
  dataset: Dataset,
  receipts: readonly ReceiptEntry[],
  { decisions, cutoffs }: DecisionsAndExpiries,
  { signal }: Abortable,
): Promise<Examination | undefined> {
  const { ledger } = dataset;
  const deliveries = receipts.filter((entry) => decisions.withdrawalOf(entry) !== "erased");
  if (!deliveries[0]) return undefined;
  const replacement = decisions.replacementFor(deliveries[0]);
  const copies = replacement ? [await ledger.decisions.readManifest(replacement.decision, { signal })] : [];
  for (const [entry] of replacement ? [] : Map.groupBy(deliveries, ({ loadedAt }) => loadedAt).values()) {
    copies.push((await ledger.receipts.read(entry!, { signal })).manifest);
  }
  const withoutAudit = copies.some((copy) => hasAuditExpired(copy, cutoffs));
  const { manifest, damage } = await inspectLoad(ledger, copies, { signal, withoutAudit });
  const problems: LoadProblem[] = [...damage];
  for (const entry of dataset.archive ? deliveries : []) {
    const url = await findLostOriginal(dataset, entry, cutoffs, { signal });
    if (url !== undefined) problems.push({ code: "missing", what: "original", url });
  }
  return { manifest, problems };
}

/** Looks in the input first, since a file leaves the input only after it is in the archive. */
async function findLostOriginal(
  dataset: Dataset,
  entry: ReceiptEntry,
  cutoffs: ExpiryCutoffs,
  options: Abortable,
): Promise<string | undefined> {
  const { input, archive, ledger } = dataset;
  if (hasOriginalExpired(entry, cutoffs)) return undefined;
  const { source, originals } = await ledger.receipts.read(entry, options);
  if (await input.stat(source.files[0]!, options)) return undefined;
  for (const key of originals) {
    if (await archive!.stat(key, options)) continue;
    // Another version may have archived the source under its own keys, and that copy may have expired since.
    const others = await readSourceReceipts(ledger, source, options);
    const hasExpired = others.some((other) => hasOriginalExpired(other, cutoffs));
    return hasExpired || (await findArchivedCopy(dataset, others, options)) ? undefined : archive!.url(key);
  }
  return undefined;
}
