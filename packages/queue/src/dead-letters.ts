import { type Dataset, urlOf } from "#dataset";
import { type Job, jobFor } from "#discover";
import type { OpenDeadLetter, RefusalReader } from "#ledger";
import { changedFileError } from "#load";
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

/** A message about a file's content can name its headers and fields, which an erasure could not remove from Redis. */
export function forRedis(letter: DeadLetter): DeadLetter {
  return letter.kind === "content" ? { ...letter, message: `See: headrace dlq show ${letter.job.id}` } : letter;
}

/** Gives a failed job's letter from Redis. For a quarantined source, it makes the letter from storage. */
export async function readDeadLetter(
  dataset: Dataset,
  open: OpenDeadLetter<DeadLetter>,
  readRefusal: RefusalReader = (entry) => dataset.ledger.quarantine.read(entry),
): Promise<DeadLetter> {
  const { letter, refusals, conflict, code, failedAt } = open;
  if (letter && letter.kind !== "content") return letter;
  const { source, version, revision, error } = conflict
    ? {
        ...conflict.receipt.manifest,
        source: conflict.receipt.source,
        error: changedFileError(conflict.receipt.source, conflict.with),
      }
    : await readRefusal(refusals.at(-1)!);
  const job = jobFor({ dataset: dataset.name, version, revision }, source);
  const attempts = Math.max(1, refusals.length);
  return { job, url: urlOf(dataset, source), kind: "content", code, message: error.message, attempts, failedAt };
}
