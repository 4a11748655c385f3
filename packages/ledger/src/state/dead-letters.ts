/**
 * Which sources are waiting for an operator. A dead letter has two possible records: a quarantine record in storage,
 * if the source's content was refused, and a letter in Redis, if its job failed for any reason.
 *
 * Storage has the last word. A quarantined source is a dead letter even after Redis is wiped, and a letter in Redis is
 * stale once its source is finished or ignored. A source that is back in the queue is not a dead letter.
 */
import type { QuarantineEntry } from "../records/quarantine.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import { jobId, keyHash, type Source, type SourceKey } from "../records/source.ts";
import { compareDeliveries, positionOf } from "./delivery-order.ts";
import type { SourceState, SourceStateIndex } from "./source-state.ts";

/** The part of a letter in Redis that matters here. */
interface QueueLetter {
  readonly job: { readonly id: string; readonly dataset: string; readonly version: number; readonly source: Source };
  /** `content` if the letter is a copy of a quarantine record. */
  readonly kind: string;
  readonly code: string;
  readonly failedAt: number;
}

/** What Redis held, for all datasets. It must be read before storage, since that is the way that a source moves. */
export interface QueueSnapshot<Letter> {
  /** The ids of the jobs that are waiting, delayed or active. */
  readonly queued: ReadonlySet<string>;
  readonly letters: readonly Letter[];
}

export interface OpenDeadLetter<Letter> extends SourceKey {
  readonly id: string;
  /** These two are of its latest failure. */
  readonly code: string;
  readonly failedAt: number;
  /** Its quarantine records, oldest first. Empty if its content was never refused. */
  readonly refusals: readonly QuarantineEntry[];
  /** The receipts of a quarantined source's key, if the states come from `SourceStateIndex.readFailed`. */
  readonly keyReceipts: readonly ReceiptEntry[];
  /** Absent if Redis has no letter for its latest failure. */
  readonly letter?: Letter;
}

/** Reconciles the letters in Redis with storage, for one dataset. With no queue, storage alone answers. */
export class DeadLetterReconciler<Letter extends QueueLetter> {
  readonly #states: SourceStateIndex;
  readonly #queued: ReadonlySet<string>;
  readonly #letters: ReadonlyMap<string, Letter>;
  readonly #observed = new Map<string, string>();

  constructor(states: SourceStateIndex, queue: QueueSnapshot<Letter> | null) {
    // Letters of a newer version belong to a newer config, and are left to the processes that have it.
    const own = queue?.letters.filter(({ job }) => job.dataset === states.dataset && job.version <= states.version);
    this.#states = states;
    this.#queued = queue?.queued ?? new Set();
    this.#letters = new Map(own?.map((letter) => [letter.job.id, letter]));
  }

  /**
   * Reports a source that is in the input, and so may still need archiving. Returns whether a letter holds it back. A
   * source that is never reported is taken to have left the input.
   */
  observe(id: string, state: SourceState | "waiting" | "unmatched"): boolean {
    const letter = this.#letters.get(id);
    if (letter) this.#observed.set(id, state);
    return letter !== undefined && !this.#isStale(letter);
  }

  /** The letters that should be removed from Redis. */
  stale(): Letter[] {
    return [...this.#letters.values()].filter((letter) => this.#isStale(letter));
  }

  open(): OpenDeadLetter<Letter>[] {
    const { quarantined, version, keyReceipts } = this.#states;
    const open = new Map<string, OpenDeadLetter<Letter>>();
    for (const [sourceId, refusals] of quarantined) {
      const { keyHash, code, failedAt } = refusals.at(-1)!;
      const id = jobId(sourceId, version);
      open.set(id, { id, sourceId, keyHash, code, failedAt, refusals, keyReceipts: keyReceipts.get(keyHash) ?? [] });
    }
    for (const [id, letter] of this.#letters) {
      const { job, code, failedAt } = letter;
      const stored = open.get(id);
      if (this.#isStale(letter) || (stored && stored.failedAt > failedAt)) continue;
      const source = { sourceId: job.source.id, keyHash: keyHash(job.source.key) };
      open.set(id, { id, ...source, refusals: [], keyReceipts: [], ...stored, code, failedAt, letter });
    }
    return [...open.values()].filter(({ id }) => !this.#queued.has(id));
  }

  #isStale({ job, kind }: Letter): boolean {
    if (job.version < this.#states.version) return true;
    const state = this.#observed.get(job.id) ?? this.#states.stateOf(job.source.id);
    return kind === "content" ? state !== "quarantined" : state === "finished" || state === "ignored";
  }
}

/** Whether a later delivery of a quarantined source's key has loaded, which is probably the vendor's correction. */
export function isCorrected(
  dataset: string,
  source: Source,
  { refusals, keyReceipts }: OpenDeadLetter<unknown>,
): boolean {
  if (!refusals[0]) return false;
  const position = positionOf(dataset, source, keyReceipts, refusals[0].failedAt);
  return keyReceipts.some((receipt) => compareDeliveries(receipt, position) > 0);
}
