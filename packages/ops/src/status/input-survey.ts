/** The part of a dataset's status that takes a listing of its input, and so grows with the files that are left there. */
import { type Dataset, whyInputIsShifted } from "#dataset";
import { discover, isTemporaryKey, matchKey } from "#discover";
import { DeadLetterReconciler, type OpenDeadLetter, type Source, sizeOf } from "#ledger";
import type { DeadLetter } from "#queue";
import type { Abortable } from "#store";
import type { DatasetStats } from "#telemetry";
import { isoTime } from "../time.ts";
import type { LedgerView } from "./ledger-view.ts";

export const EMPTY_INPUT = {
  shifted_input: false,
  listed: 0,
  backlog: 0,
  backlog_bytes: 0,
  oldest_pending_at: null,
  waiting: 0,
  oldest_waiting_at: null,
  oldest_waiting: null,
  unmatched: 0,
  unread: 0,
  first_unread: null,
} satisfies Partial<DatasetStats>;

export type InputStats = Pick<DatasetStats, keyof typeof EMPTY_INPUT>;

export interface InputSurvey {
  readonly stats: InputStats;
  /** How the input has shifted, in words. Null if it has not. */
  readonly shift: string | null;
}

class SourceTotals {
  files = 0;
  bytes = 0;
  oldest: number | null = null;

  add(source: Source): void {
    this.files++;
    this.bytes += sizeOf(source);
    this.oldest = Math.min(this.oldest ?? source.time, source.time);
  }
}

/** Counts the unmatched files that were skipped for a name which is not temporary. A key's versions count once. */
class UnreadFiles {
  files = 0;
  first: DatasetStats["first_unread"] = null;
  #lastKey: string | undefined;

  add({ contract, settings }: Dataset, { key }: Source): void {
    if (key === this.#lastKey || isTemporaryKey(key)) return;
    this.#lastKey = key;
    // A superseded version of a batch's file is unmatched too, although its name is read.
    const match = matchKey(contract, key, settings);
    if (match.kind !== "unmatched") return;
    this.files++;
    this.first ??= { key, reason: match.reason };
  }
}

/** Also gives the open dead letters, since only the input tells whether one that failed to archive is still there. */
export async function surveyInput(
  { dataset, states, queue }: LedgerView,
  { signal }: Abortable,
): Promise<InputSurvey & { readonly deadLetters: readonly OpenDeadLetter<DeadLetter>[] }> {
  // A folder that does not exist lists as empty, which would look like a healthy feed with nothing to do.
  await dataset.input.checkReadable({ signal });
  const deadLetters = new DeadLetterReconciler(states, queue);
  const [pending, waiting] = [new SourceTotals(), new SourceTotals()];
  const unread = new UnreadFiles();
  let [listed, unmatched] = [0, 0];
  let oldestWaiting: DatasetStats["oldest_waiting"] = null;
  for await (const found of discover(dataset, { signal, states })) {
    const { state, job } = found;
    listed++;
    const isQueued = queue?.queued.has(job.id);
    deadLetters.observe(job.id, state);
    const isHeldBack = deadLetters.hasFailed(job.id) && !isQueued;
    if (isHeldBack || state === "finished" || state === "ignored") continue;
    if (state === "unmatched") {
      unmatched++;
      unread.add(dataset, job.source);
    } else if (state === "waiting") {
      if (job.source.time < (waiting.oldest ?? Infinity)) oldestWaiting = { key: job.source.key, reason: found.reason };
      waiting.add(job.source);
    } else if (state === "pending" || isQueued) pending.add(job.source);
  }

  const shift = await whyInputIsShifted(dataset, { signal });
  const stats = {
    shifted_input: shift !== null,
    listed,
    backlog: pending.files,
    backlog_bytes: pending.bytes,
    oldest_pending_at: isoTime(pending.oldest),
    waiting: waiting.files,
    oldest_waiting_at: isoTime(waiting.oldest),
    oldest_waiting: oldestWaiting,
    unmatched,
    unread: unread.files,
    first_unread: unread.first,
  };
  return { stats, shift, deadLetters: deadLetters.open() };
}
