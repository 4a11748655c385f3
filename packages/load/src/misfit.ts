/** The reasons why a file that meets its contract must still not load beside the other deliveries of its key. */
import { REASONS_FIELD } from "#contract";
import type { FileProblem } from "#convert";
import {
  compareDeliveries,
  type DeliveryRule,
  deliveryRuleOf,
  isAdditive,
  type KeyHistory,
  type Manifest,
  type ReceiptEntry,
  type Source,
} from "#ledger";
import type { Candidate } from "./candidate.ts";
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
  { bundle, isRejectsFile }: Extract<Candidate, { bundle: unknown }>,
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
  // These checks only have doubts, which end once an operator has replayed the file, or it has loaded before.
  const isTrusted = attempt.isReplay || inEarlierVersion || history.deliveries.some((entry) => entry.load === load);
  const doubt = isTrusted
    ? undefined
    : ((await checkNotTail(attempt, neighbours, manifest)) ??
      (await checkNotCorrected(attempt, neighbours, load)) ??
      (await checkNotPostdated(attempt, manifest)) ??
      (isRejectsFile ? await checkUnmarkedRejects(attempt, history) : undefined));
  return (
    doubt ??
    (await checkUnchanged(attempt, history, receipt, { mayDisplace: inEarlierVersion !== undefined })) ??
    (inEarlierVersion && (await checkMarksFit(attempt, inEarlierVersion, manifest))) ??
    (mayHaveFixes ? checkKeysFit(attempt, load, bundle) : undefined)
  );
}

async function readRule({ dataset, job, signal }: Attempt): Promise<DeliveryRule> {
  return deliveryRuleOf((await dataset.ledger.contracts.read(job.version, job.revision, { signal })).contract);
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
  const { job, decisions } = attempt;
  const rule = await readRule(attempt);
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
  const isSuspect = earlier.length > 0 && counts.quarantined > 0 && !dialect?.header_line;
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
  const isCorrected = (history: KeyHistory): boolean => {
    const holders = history.descendantsOf([load]).add(load);
    const later = history.deliveries.filter((entry) => compareDeliveries(entry, position) > 0);
    return later.length > 0 && !later.some((entry) => holders.has(entry.load));
  };
  if (!wasRefused || !histories.some(isCorrected)) return undefined;
  if (!isAdditive(await readRule(attempt))) return undefined;
  const { key } = attempt.job.source;
  const summary = `An earlier version of the contract quarantined ${key}, and a later file of that name has loaded.`;
  const advice = "If that was its correction, ignore this one. If not, replay it by its id.";
  return { code: "corrected_file", message: `${summary} ${advice}`, summary, file: key };
}

/** Rejects whose marks have been cleared are an ordinary delivery, but a few rows must not replace a whole file. */
async function checkUnmarkedRejects(attempt: Attempt, history: KeyHistory): Promise<FileProblem | undefined> {
  const rule = await readRule(attempt);
  if (rule !== "snapshot" && (isAdditive(rule) || history.deliveries.length === 0)) return undefined;
  const { key } = attempt.job.source;
  const summary = `${key} has the field ${REASONS_FIELD} but no marks in it, so it would replace a load and not add to it.`;
  const advice = `Export the rejects again, and leave ${REASONS_FIELD} as it is. If this is the whole file, replay it.`;
  return { code: "bad_rejects", message: `${summary} ${advice}`, summary, file: key };
}
