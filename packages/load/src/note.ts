/** Tells the index what a job has recorded. Until the note exists the source is pending, so a crash only delays it. */
import {
  entryOf,
  type IndexRow,
  type KeyHistory,
  linkRow,
  type Receipt,
  readKeyHistory,
  receiptRow,
  refusalRow,
} from "#ledger";
import type { Attempt } from "./context.ts";

/** A note repeats this many of its key's receipts, in case their workers died and their files have been overwritten. */
const RECENT_RECEIPTS = 10;

/** For a job that has just written records. `listed` is its key's history from before it did. */
export async function leaveNote(attempt: Attempt, listed: KeyHistory, receipt?: Receipt): Promise<void> {
  const { job, newLinks, refusals, dataset } = attempt;
  if (!receipt && newLinks.length + refusals.length === 0) return;
  const history = listed.with(receipt ? [entryOf(receipt)] : [], newLinks);
  const recent = [...listed.receipts.slice(-RECENT_RECEIPTS), ...(receipt ? [entryOf(receipt)] : [])];
  const names = new Set<unknown>(recent.flatMap(({ load, sourceId }) => [load, sourceId]));
  // The index may have a receipt only with its links. A source with no receipt may have links from an earlier try.
  const links = history
    .decisiveLinks()
    .filter((link) => !receipt || newLinks.includes(link) || Object.values(link).some((field) => names.has(field)));
  const rows = [...recent.map(receiptRow), ...links.map((link) => linkRow(job.version, history.keyHash, link))];
  await dataset.ledger.index.inbox.add([...rows, ...refusals, ...(receipt ? [receiptRow(receipt)] : [])], attempt);
}

/** For a job whose source had a receipt already. Its earlier try may have died at any point, so the whole key is noted. */
export async function leaveFullNote(attempt: Attempt, receipt: Receipt): Promise<void> {
  const { index, quarantine } = attempt.dataset.ledger;
  const { version, keyHash } = entryOf(receipt);
  const history = await readKeyHistory(attempt.dataset.ledger, version, keyHash, attempt);
  const rows: IndexRow[] = [
    ...history.receipts.map(receiptRow),
    ...history.decisiveLinks().map((link) => linkRow(version, keyHash, link)),
    ...(await Array.fromAsync(quarantine.list(version, { keyHash, signal: attempt.signal }), (entry) =>
      refusalRow(entry),
    )),
  ];
  await index.inbox.add([...rows, receiptRow(receipt)], attempt);
}
