/** What a replay would do to a dead letter, and what has come of one. */
import { UsageError } from "#contract";
import { parseHash, SourceStateIndex } from "#ledger";
import { findArchivedSource, type LoadResult } from "#load";
import { type Abortable, StoreError } from "#store";
import type { OpsContext } from "../index.ts";
import { isoTime } from "../time.ts";
import { findDeadLetters, type ListedDeadLetter, readListed } from "./list.ts";

/** It is cheap to read, and changes whenever the advice on a dead letter may. */
export interface ReplayPlan {
  readonly failed_at: string;
  readonly revision: number;
  /** The file and the fingerprint of the config's contract. */
  readonly contract_path: string;
  readonly contract_sha256: string;
  /** Why a replay cannot load the file now, whatever it holds. */
  readonly obstacle: Pick<ReplayFailure, "code" | "message"> | null;
}

export interface ReplayFailure {
  /** Its path or URL, or its id if nothing is recorded of it. */
  readonly source: string;
  /** An error's code, or the status of a file that was skipped. */
  readonly code: string;
  readonly message: string;
}

export interface ReplayOutcome {
  /** How many files have each status. */
  readonly outcomes: Partial<Record<LoadResult["status"] | "queued", number>>;
  /** The first few files that did not load. */
  readonly failures: ReplayFailure[];
}

const MAX_FAILURES = 3;
const GONE = { code: "gone", message: "The file was deleted or overwritten in the input." };
const ENDED = { code: "gone", message: "Its job has ended, because the file is gone or its dataset was paused." };

export async function readReplayPlan(letter: ListedDeadLetter, options: Abortable): Promise<ReplayPlan> {
  const { ledger, contract, settings } = letter.dataset;
  return {
    failed_at: isoTime(letter.failedAt),
    revision: await ledger.contracts.readNewestRevision(contract, options),
    contract_path: settings.contractFile.path!,
    contract_sha256: settings.contractFile.sha256,
    obstacle: await findObstacle(letter, options),
  };
}

async function findObstacle(letter: ListedDeadLetter, options: Abortable): Promise<ReplayPlan["obstacle"]> {
  const { name, ledger, settings } = letter.dataset;
  if (await isSourceGone(letter, options)) return GONE;
  try {
    await ledger.contracts.check(settings.contractFile, options);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { code: "bad_contract", message: error.message };
  }
  const { pausedAt } = await ledger.readDecisions(options);
  return pausedAt ? { code: "paused", message: `Nothing of ${name} can be replayed until it is resumed.` } : null;
}

/** False for someone who may not read the input. A conflict has loaded already, and needs no file. */
async function isSourceGone({ dataset, job, isConflict }: ListedDeadLetter, options: Abortable): Promise<boolean> {
  if (isConflict) return false;
  try {
    const files = await Promise.all(job.source.files.map((file) => dataset.input.stat(file, options)));
    // A batch that was sent again in part takes its other files from the archive.
    const isInInput = dataset.archive ? files.some(Boolean) : files.every(Boolean);
    return !isInInput && !(await findArchivedSource(dataset, job, options));
  } catch (error) {
    if (error instanceof StoreError) return false;
    throw error;
  }
}

/** Adds the result of a file that was replayed in this process. */
export function addResult(outcome: ReplayOutcome, result: LoadResult): void {
  const { status, source } = result;
  if ("error" in result) {
    const { code, message } = result.error.code === "gone" ? GONE : result.error;
    add(outcome, status, { source, code, message });
  } else if ("reason" in result) {
    add(outcome, status, { source, code: status, message: `It was skipped because ${result.reason}.` });
  } else add(outcome, status);
}

/** What became of the jobs of a replay. While any is still queued, it counts only those. */
export async function readReplayOutcome(
  context: OpsContext,
  ids: readonly string[],
  options: Abortable,
): Promise<ReplayOutcome> {
  const queue = await context.queues?.snapshot();
  const queued = ids.filter((id) => queue?.queued.has(id)).length;
  if (queued > 0) return { outcomes: { queued }, failures: [] };

  const outcome: ReplayOutcome = { outcomes: {}, failures: [] };
  const deadLetters = new Map((await findDeadLetters(context)).map((ref) => [ref.id, ref]));
  const indexes = await Promise.all(
    context.datasets.map(({ ledger, contract }) => SourceStateIndex.read(ledger, contract.version, options)),
  );
  for (const id of ids) {
    const ref = deadLetters.get(id);
    if (ref) {
      const letter = outcome.failures.length < MAX_FAILURES ? await readListed(ref) : undefined;
      // A worker records nothing of a file that is gone, so its letter still gives the failure before the replay.
      const cause = letter && ((await isSourceGone(letter, options)) ? GONE : letter);
      const status = (ref.letter?.kind ?? "content") === "content" ? "quarantined" : "failed";
      add(outcome, status, cause && { source: letter.url, code: cause.code, message: cause.message });
      continue;
    }
    const states = indexes.map((index) => index.stateOf(parseHash(id).hash ?? id));
    if (states.includes("finished")) add(outcome, "loaded");
    else if (states.includes("ignored") || states.includes("replaced")) add(outcome, "ignored");
    else add(outcome, "failed", { source: id, ...ENDED });
  }
  return outcome;
}

function add({ outcomes, failures }: ReplayOutcome, status: LoadResult["status"], failure?: ReplayFailure): void {
  outcomes[status] = (outcomes[status] ?? 0) + 1;
  if (failure && failures.length < MAX_FAILURES) failures.push(failure);
}
