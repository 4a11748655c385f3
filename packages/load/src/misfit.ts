/** The reasons why a file that meets its contract must still not load beside the other deliveries of its key. */
import type { FileProblem } from "#convert";
import { entryOf, type KeyHistory, type ReceiptEntry, type Source } from "#ledger";
import type { ValidCandidate } from "./candidate.ts";
import { type Attempt, readDeliveryRule } from "./context.ts";
import { findDoubt } from "./doubts.ts";
import { checkKeysFit } from "./fixed-keys.ts";
import type { Neighbours } from "./neighbours.ts";
import { checkMarksFit } from "./numbering.ts";

const MAX_LOADS_NAMED = 10;

/** `history` has the source's links, but no receipt for it. */
export async function findMisfit(
  attempt: Attempt,
  neighbours: Neighbours,
  history: KeyHistory,
  candidate: ValidCandidate,
): Promise<FileProblem | undefined> {
  const { manifest, bundle } = candidate;
  const { load } = manifest;
  const inEarlierVersion = neighbours.histories
    .flatMap(({ receipts }) => receipts)
    .find(({ sourceId }) => sourceId === attempt.job.source.id);
  const isTrusted = attempt.isReplay || inEarlierVersion || history.receipts.some((entry) => entry.load === load);
  const doubt = isTrusted ? undefined : await findDoubt(attempt, neighbours, history, candidate);
  if (doubt || manifest.fixes) return doubt;

  const { source } = attempt.job;
  const planned = { outcome: "loaded", source, rank: 0, checked: !neighbours.isExempt, order: null, manifest } as const;
  const { arrival, time, rank } = neighbours.position;
  const receipt = { ...entryOf({ ...planned, originals: [] }), arrival, time, rank };
  // Finding fixes takes the whole index, so it is done only if an earlier stage may have had rejects.
  const stages = history.ancestorsOf(load);
  const withRejects = history.deliveries.findLast(
    (entry) => stages.has(entry.load) && (entry.quarantined > 0 || attempt.decisions.replacementFor(entry)),
  );
  const predecessor = inEarlierVersion ?? withRejects;
  return (
    (await checkUnchanged(attempt, history, receipt, { mayDisplace: inEarlierVersion !== undefined })) ??
    (predecessor && (await checkMarksFit(attempt, predecessor, manifest))) ??
    (withRejects && checkKeysFit(attempt, [load, ...stages], bundle))
  );
}

/** `earlier` are the deliveries of its key that count. A file that has grown has one for each stage. */
export function changedFileError({ key }: Source, earlier: readonly ReceiptEntry[]): FileProblem {
  const loads = [...new Set(earlier.map(({ load }) => load.slice(0, 12)))];
  const how =
    loads.length > MAX_LOADS_NAMED ? 'which "headrace show" lists' : `with "headrace retract ${loads.join(" ")}"`;
  const summary = `${key} has changed since it was loaded, and may be a correction or more data.`;
  const advice =
    "If such files are corrections, or repeat the earlier rows, set `delivery: replace` in a new revision of the " +
    "contract. If they have only new rows, " +
    `set \`delivery: append\`. Or withdraw the earlier ${loads.length > 1 ? "loads" : "load"}, ${how}, and replay this file.`;
  return { code: "changed_file", message: `${summary} ${advice}`, summary, file: key, option: "delivery" };
}

/**
 * Refuses a delivery that is a conflict, or would be one if it had a receipt. One that would only turn a later load into
 * a conflict is refused too, since that load's rows are in the table already. A backfill `mayDisplace` it.
 */
export async function checkUnchanged(
  attempt: Attempt,
  history: KeyHistory,
  receipt: ReceiptEntry,
  { mayDisplace = false } = {},
): Promise<FileProblem | undefined> {
  if (history.deliveries.every(({ load }) => load === receipt.load) || !receipt.isChecked) return undefined;
  const { job, decisions } = attempt;
  const rule = await readDeliveryRule(attempt);
  const hasLoaded = history.deliveries.some(({ sourceId }) => sourceId === receipt.sourceId);
  const before = history.judge(rule, decisions);
  const after = hasLoaded ? before : history.with([receipt], []).judge(rule, decisions);
  const isNew = ({ sourceId }: ReceiptEntry): boolean =>
    sourceId === receipt.sourceId || !(mayDisplace || before.conflicts.some((other) => other.sourceId === sourceId));
  const others = before.accepted.filter(({ load }) => load !== receipt.load);
  return after.conflicts.some(isNew) && others.length > 0 ? changedFileError(job.source, others) : undefined;
}
