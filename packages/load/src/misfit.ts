/** The reasons why a file that meets its contract must still not load beside the other deliveries of its key. */
import type { FileProblem } from "#convert";
import {
  type Bundle,
  compareDeliveries,
  deliveryRuleOf,
  isAdditive,
  type KeyHistory,
  type Manifest,
  type ReceiptEntry,
  type Source,
} from "#ledger";
import type { Attempt } from "./context.ts";
import { checkKeysFit, checkMarksFit } from "./earlier-fixes.ts";
import type { Neighbours } from "./neighbours.ts";
import { checkNotPostdated } from "./snapshot-order.ts";
import { endsMidRecordAside } from "./set-aside.ts";

const MAX_LOADS_NAMED = 10;

/** `history` has the source's links, but no receipt for it. */
export async function findMisfit(
  attempt: Attempt,
  neighbours: Neighbours,
  history: KeyHistory,
  bundle: Bundle,
): Promise<FileProblem | undefined> {
  const { manifest, source } = bundle;
  const { load } = manifest;
  const receipt = {
    ...neighbours.position,
    object: "",
    load,
    outcome: "loaded",
    isChecked: !neighbours.isExempt,
  } as ReceiptEntry;
  const inEarlierVersion = neighbours.histories
    .flatMap(({ deliveries }) => deliveries)
    .find(({ sourceId }) => sourceId === source.id);
  // Finding fixes costs a listing of all the receipts, so it is done only if an earlier stage may have had rejects.
  const stages = history.ancestorsOf(load);
  const mayHaveFixes = history.deliveries.some(
    (entry) => stages.has(entry.load) && (entry.quarantined > 0 || attempt.decisions.replacementFor(entry)),
  );
  return (
    (await checkNotTail(attempt, neighbours, manifest)) ??
    (await checkNotCorrected(attempt, neighbours, load)) ??
    (await checkUnchanged(attempt, history, receipt, { mayDisplace: inEarlierVersion !== undefined })) ??
    (inEarlierVersion || history.deliveries.some((entry) => entry.load === load)
      ? undefined
      : await checkNotPostdated(attempt, manifest)) ??
    (inEarlierVersion && (await checkMarksFit(attempt, inEarlierVersion, manifest))) ??
    (mayHaveFixes ? checkKeysFit(attempt, load, bundle) : undefined)
  );
}

/** `earlier` are the deliveries of its key that count. A file that has grown has one for each stage. */
export function changedFileError({ key }: Source, earlier: readonly ReceiptEntry[]): FileProblem {
  const loads = [...new Set(earlier.map(({ load }) => load.slice(0, 12)))];
  const how =
    loads.length > MAX_LOADS_NAMED ? 'which "headrace show" lists' : `with "headrace retract ${loads.join(" ")}"`;
  const summary = `${key} has changed since it was loaded, and may be a correction or more data.`;
  const advice =
    "If such files are corrections, set `delivery: replace` in a new revision of the contract. If they are more data, " +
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
  const { dataset, job, decisions } = attempt;
  const rule = deliveryRuleOf((await dataset.ledger.contracts.read(job.version, job.revision, attempt)).contract);
  const hasLoaded = history.deliveries.some(({ sourceId }) => sourceId === receipt.sourceId);
  const before = history.judge(rule, decisions);
  const after = hasLoaded ? before : history.with([receipt], []).judge(rule, decisions);
  const isNew = ({ sourceId }: ReceiptEntry): boolean =>
    sourceId === receipt.sourceId || !(mayDisplace || before.conflicts.some((other) => other.sourceId === sourceId));
  const others = before.accepted.filter(({ load }) => load !== receipt.load);
  return after.conflicts.some(isNew) && others.length > 0 ? changedFileError(job.source, others) : undefined;
}

/**
 * A writer that opens its path again after the file was archived makes a new file of the rest. If the format has a
 * header, that file is refused for the lack of one. If not, the only sign is the record that was cut in two.
 */
async function checkNotTail(
  attempt: Attempt,
  { earlier }: Neighbours,
  { counts, dialect }: Manifest,
): Promise<FileProblem | undefined> {
  const { key } = attempt.job.source;
  const isSuspect = earlier.length > 0 && counts.quarantined > 0 && !dialect?.header_line && !attempt.isReplay;
  if (!isSuspect || !(await endsMidRecordAside(attempt.dataset, key, attempt))) return undefined;
  const summary = `${key} may be the rest of the last file of that name, which ended in the middle of a record.`;
  return {
    code: "split_file",
    message: `${summary} If so, deliver the whole file again. If not, replay this one.`,
    summary,
    file: key,
  };
}

/** A looser version must not load a file that an earlier one quarantined, beside the correction that followed it. */
async function checkNotCorrected(
  attempt: Attempt,
  { histories, position, wasRefused }: Neighbours,
  load: string,
): Promise<FileProblem | undefined> {
  const { dataset, job, isReplay } = attempt;
  const isCorrected = (history: KeyHistory): boolean => {
    const holders = history.descendantsOf([load]).add(load);
    const later = history.deliveries.filter((entry) => compareDeliveries(entry, position) > 0);
    return later.length > 0 && !later.some((entry) => holders.has(entry.load));
  };
  if (!wasRefused || isReplay || !histories.some(isCorrected)) return undefined;
  if (!isAdditive(deliveryRuleOf((await dataset.ledger.contracts.read(job.version, job.revision, attempt)).contract)))
    return undefined;
  const { key } = job.source;
  const summary = `An earlier version of the contract quarantined ${key}, and a later file of that name has loaded.`;
  const advice = "If that was its correction, ignore this one. If not, replay it by its id.";
  return { code: "corrected_file", message: `${summary} ${advice}`, summary, file: key };
}
