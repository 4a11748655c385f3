/**
 * Which sources are waiting for an operator. A dead letter has two possible records: a quarantine record in storage,
 * if the source's content was refused, and a letter in Redis, if its job failed for any reason.
 *
 * Storage has the last word. A quarantined source is a dead letter even after Redis is wiped, and a letter in Redis is
 * stale once its source is finished, ignored or replaced. A source that is back in the queue is not a dead letter.
 */
import { jobId, keyHash, type Source } from "../records/source.ts";
import type { QuarantinedSource } from "./key-reader.ts";
import type { SourceState, SourceStateIndex } from "./source-state.ts";

/** The part of a letter in Redis that matters here. */
interface QueueLetter {
  readonly job: { readonly id: string; readonly dataset: string; readonly version: number; readonly source: Source };
  /** `content` if the letter is a copy of a quarantine record. */
  readonly kind: string;
  readonly code: string;
  readonly failedAt: number;
}

/** What Redis held, for all datasets. Read it before storage, or a job that ends in between is seen in neither. */
export interface QueueSnapshot<Letter> {
  /** The ids of the jobs that are waiting, delayed or active. */
  readonly queued: ReadonlySet<string>;
  readonly letters: readonly Letter[];
}

export interface OpenDeadLetter<Letter> extends Omit<QuarantinedSource, "isDue"> {
  readonly id: string;
  /** These two are of its latest failure. */
  readonly code: string;
  readonly failedAt: number;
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

  /** Reports the state of a source that is in the input. A source that is never reported is taken to have left it. */
  observe(id: string, state: SourceState | "waiting" | "unmatched"): void {
    if (this.#letters.has(id)) this.#observed.set(id, state);
  }

  /** Whether a job has failed for good, for a reason other than its content, and so must not be enqueued again. */
  hasFailed(id: string): boolean {
    const letter = this.#letters.get(id);
    return letter !== undefined && letter.kind !== "content" && !this.#isStale(letter);
  }

  /** The letters that should be removed from Redis. */
  stale(): Letter[] {
    return [...this.#letters.values()].filter((letter) => this.#isStale(letter));
  }

  open(): OpenDeadLetter<Letter>[] {
    const { quarantined, version } = this.#states;
    const open = new Map<string, OpenDeadLetter<Letter>>();
    for (const source of quarantined.values()) {
      const { sourceId, refusals, conflict } = source;
      const id = jobId(sourceId, version);
      const { code, failedAt } = refusals.at(-1) ?? {
        code: "changed_file",
        failedAt: Date.parse(conflict!.receipt.manifest.completed_at),
      };
      open.set(id, { ...source, id, code, failedAt });
    }
    for (const [id, letter] of this.#letters) {
      const { job, code, failedAt } = letter;
      const stored = open.get(id);
      if (this.#isStale(letter) || (stored && stored.failedAt > failedAt)) continue;
      const source = { sourceId: job.source.id, keyHash: keyHash(job.source.key) };
      open.set(id, { id, ...source, refusals: [], isCorrected: false, ...stored, code, failedAt, letter });
    }
    return [...open.values()].filter(({ id }) => !this.#queued.has(id));
  }

  #isStale({ job, kind }: Letter): boolean {
    if (job.version < this.#states.version) return true;
    const state = this.#observed.get(job.id) ?? this.#states.stateOf(job.source.id);
    return kind === "content" ? state !== "quarantined" : ["finished", "ignored", "replaced"].includes(state);
  }
}
