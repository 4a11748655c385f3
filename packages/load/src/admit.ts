/** The checks that a job must pass before its source is converted. */
import { readsAsZip } from "#contract";
import type { FileProblem } from "#convert";
import { isOverdue, isSuperseded, matchKey, SUPERSEDED, whyRedeliveryWaits } from "#discover";
import { type KeyHistory, sourceOf } from "#ledger";
import { LoadError } from "#runner";
import type { Attempt } from "./context.ts";
import type { Skipped } from "./result.ts";

const WRONG_TABLES: Skipped = { status: "unmatched", reason: "its files are not those of this version's tables" };

/** A job comes from Redis, which is not trusted to decide what is read, written and deleted. */
export function validateJob({ dataset, job }: Pick<Attempt, "dataset" | "job">): void {
  const { source, version, revision, claim } = job;
  const refuse = (code: string, message: string): never => {
    throw new LoadError({ kind: "refused", code, message });
  };
  if (source.files.some(({ key }) => /(?:^|[/\\])\.\.(?:[/\\]|$)/.test(key))) {
    refuse("outside_input", `The job names a key outside ${dataset.input.location}.`);
  }
  const { id, time } = sourceOf(dataset.name, source.key, source.files);
  const isWellFormed = [version, revision].every(Number.isSafeInteger) && /^(?:[0-9a-f]{64})?$/.test(claim ?? "");
  if (job.dataset !== dataset.name || id !== source.id || time !== source.time || !isWellFormed) {
    refuse("bad_job", `The job is not one that a producer makes for ${dataset.name}.`);
  }
}

/**
 * Repeats discovery's checks for a source with no receipt, since its job may be a replay or may have waited long. Gives
 * the reason to skip the source or to quarantine it, or undefined if it is to be converted.
 */
export async function checkStillDue(attempt: Attempt, history: KeyHistory): Promise<Skipped | FileProblem | undefined> {
  const { dataset, job } = attempt;
  if (job.unlessFix && !job.unlessFix.isForChecksum) return job.unlessFix;
  const { contract } = await dataset.ledger.contracts.read(job.version, job.revision, attempt);
  const { files } = job.source;
  for (const { key, table } of files) {
    const match = matchKey(contract, key, dataset.settings);
    if (match.kind === "unmatched") return { status: "unmatched", reason: match.reason };
    if (table !== (match.kind === "batch" ? match.table : undefined)) return WRONG_TABLES;
  }
  const required = contract.tables.filter(({ file, optional }) => file !== null && !optional);
  // A zip's tables are found only when it is opened.
  if (readsAsZip(contract, job.source.key) && files[0]!.table === undefined) return undefined;
  if (!required.every(({ name }) => files.some(({ table }) => table === name))) return WRONG_TABLES;

  // The rest is for a batch that is delivered again. If an earlier version loaded it, its files belong together.
  const last = history.deliveries.at(-1);
  if (!last || files[0]!.table === undefined || attempt.earlierReceipt) return undefined;
  const loaded = (await dataset.ledger.receipts.read(last, attempt)).source;
  if (files.some((file) => isSuperseded(file, loaded))) return { status: "unmatched", reason: SUPERSEDED };
  const reason = whyRedeliveryWaits(job.source, loaded);
  if (reason === undefined || attempt.isReplay) return undefined;
  if (!isOverdue(job.source)) return { status: "waiting", reason };
  const summary = `${job.source.key} has been incomplete for over an hour: ${reason}.`;
  const advice = "If no more is coming, replay it, which loads the newest of each file.";
  return { code: "incomplete_batch", message: `${summary} ${advice}`, summary };
}
