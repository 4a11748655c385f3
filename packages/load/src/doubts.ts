/**
 * Signs that a file would make the table wrong, although it might be meant. Each quarantines the file, and an operator's
 * replay overrules it.
 */
import { REASONS_FIELD } from "#contract";
import type { FileProblem } from "#convert";
import {
  compareDeliveries,
  isAdditive,
  type KeyHistory,
  type Manifest,
  type ManifestFixes,
  parseRecordNumbers,
} from "#ledger";
import type { ValidCandidate } from "./candidate.ts";
import { type Attempt, readDeliveryRule } from "./context.ts";
import type { Neighbours } from "./neighbours.ts";
import { checkMarksAreCurrent } from "./numbering.ts";
import { endsMidRecordAside } from "./set-aside.ts";
import { checkNotPostdated } from "./snapshot-order.ts";

export async function findDoubt(
  attempt: Attempt,
  neighbours: Neighbours,
  history: KeyHistory,
  { manifest, isRejectsFile }: ValidCandidate,
): Promise<FileProblem | undefined> {
  const { load, fixes } = manifest;
  if (fixes) return checkAllMarked(manifest, fixes) ?? checkMarksAreCurrent(attempt, fixes);
  return (
    (await checkNotTail(attempt, neighbours, manifest)) ??
    (await checkNotCorrected(attempt, neighbours, load)) ??
    (await checkNotPostdated(attempt, manifest)) ??
    checkNothingErased(attempt, history, load) ??
    (isRejectsFile ? checkUnmarkedRejects(attempt, history) : undefined)
  );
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
  if (!isAdditive(await readDeliveryRule(attempt))) return undefined;
  const { key } = attempt.job.source;
  const summary = `An earlier version of the contract quarantined ${key}, and a later file of that name has loaded.`;
  const advice = "If that was its correction, ignore this one. If not, replay it by its id.";
  return { code: "corrected_file", message: `${summary} ${advice}`, summary, file: key };
}

/** Rejects whose marks have been cleared are an ordinary delivery, but a few rows must not replace a whole file. */
async function checkUnmarkedRejects(attempt: Attempt, history: KeyHistory): Promise<FileProblem | undefined> {
  const rule = await readDeliveryRule(attempt);
  const { contract } = await attempt.dataset.ledger.contracts.read(attempt.job.version, attempt.job.revision, attempt);
  const replacesOtherKeys = rule === "snapshot" || contract.replaceBy.length > 0;
  if (!replacesOtherKeys && (isAdditive(rule) || history.deliveries.length === 0)) return undefined;
  const { key } = attempt.job.source;
  const summary = `${key} has the field ${REASONS_FIELD} but no marks in it, so it would replace a load and not add to it.`;
  const advice = `Export the rejects again, and leave ${REASONS_FIELD} as it is. If this is the whole file, replay it.`;
  return { code: "bad_rejects", message: `${summary} ${advice}`, summary, file: key };
}

/** A row with no mark takes the place of no record. So if it is not really new, it counts twice. */
function checkAllMarked({ counts }: Manifest, { originals }: ManifestFixes): FileProblem | undefined {
  const unmarked = parseRecordNumbers(originals).filter((original) => original === 0).length - counts.quarantined;
  if (unmarked <= 0) return undefined;
  const summary = `These are fixed rejects, but ${unmarked} of the records ${unmarked === 1 ? "has" : "have"} no mark in ${REASONS_FIELD}.`;
  const advice =
    "Put back any mark that was cleared, and leave out rows that have loaded. If such rows are new, replay this file.";
  return { code: "bad_rejects", message: `${summary} ${advice}`, summary };
}

/** An erased file may go on growing in the input. Once a later stage has been accepted with its rows, others may follow. */
function checkNothingErased({ job, decisions }: Attempt, history: KeyHistory, load: string): FileProblem | undefined {
  const ancestors = history.ancestorsOf(load);
  const newest = history.deliveries.findLast((entry) => ancestors.has(entry.load));
  const isErased = newest
    ? decisions.withdrawalOf(newest) === "erased"
    : ancestors.values().some((stage) => decisions.isErased(stage));
  // A receipt with the outcome `erased` has no counts. Any other shows whether the stage was only a header.
  if (!isErased || (newest?.read === 0 && newest.outcome !== "erased")) return undefined;
  const { key } = job.source;
  const summary = `${key} has grown from a file that was erased, and so has the erased records.`;
  const advice = "Deliver it without them, and erase this one. Or replay it, which loads them again.";
  return { code: "erased_content", message: `${summary} ${advice}`, summary, file: key };
}
