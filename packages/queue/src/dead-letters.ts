import { type Dataset, urlOf } from "#dataset";
import { type Job, jobFor } from "#discover";
import type { OpenDeadLetter } from "#ledger";
import type { Failure } from "#runner";

/** Why a source is held back, as the dead-letter queue holds it. For a quarantined source, this is only a copy. */
export interface DeadLetter {
  readonly job: Job;
  readonly url: string;
  readonly kind: "content" | Exclude<Failure["kind"], "gone">;
  readonly code: string;
  readonly message: string;
  readonly attempts: number;
  /** Milliseconds since 1970. */
  readonly failedAt: number;
}

/** Gives the letter from Redis or, if Redis has lost it, makes one from the newest quarantine record. */
export async function readDeadLetter(dataset: Dataset, open: OpenDeadLetter<DeadLetter>): Promise<DeadLetter> {
  const { letter, refusals, code, failedAt } = open;
  if (letter) return letter.kind === "content" ? { ...letter, attempts: refusals.length } : letter;
  const { source, version, revision, error } = await dataset.ledger.quarantine.read(refusals.at(-1)!);
  const job = jobFor({ dataset: dataset.name, version, revision }, source);
  const url = urlOf(dataset, source);
  return { job, url, kind: "content", code, message: error.message, attempts: refusals.length, failedAt };
}
