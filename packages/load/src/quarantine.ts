/** Records that a source was refused for its content. The source itself stays where it is. */
import type { RecordProblem, Refused } from "#convert";
import type { Dataset } from "#dataset";
import type { Job } from "#discover";
import { keyHash, refusalRow } from "#ledger";
import { WRITER } from "#runner";
import type { Abortable } from "#store";
import type { Attempt } from "./context.ts";
import type { Quarantined } from "./result.ts";

/** Lists the fields to keep, so that a field which is added to a problem stays out of logs until it is named here. */
export function withoutValues(problems: readonly RecordProblem[]): Quarantined["problems"] {
  return problems.map(({ record, line, table, column, code, message, file, member, field, option }) => {
    return { record, line, table, column, code, message, file, ...(member && { member }), field, option };
  });
}

/** A source that is refused for its place among its key's deliveries has only an `error`, and perhaps its hashes. */
export async function quarantine(
  attempt: Attempt,
  refusal: Partial<Refused> & Pick<Refused, "error">,
  load: string | null,
): Promise<Quarantined> {
  const { id, source, version, revision } = attempt.job;
  const { error, hashes = null, sizes, layouts, counts = null, problems: withValues = [] } = refusal;
  const problems = withoutValues(withValues);
  const failed_at = new Date().toISOString();
  const entry = await attempt.dataset.ledger.quarantine.create(
    { source, version, revision, writer: WRITER, failed_at, load, hashes, sizes, error, problems, layouts, counts },
    { values: withValues.map(({ value, raw }) => ({ value, raw })), sides: refusal.sides },
    attempt,
  );
  attempt.refusals.push(refusalRow(entry, { source, load, hashes }));
  return { status: "quarantined", id, error, problems, counts };
}

/** The outcome that a quarantined source got when it was last tried. Undefined if it has no quarantine record. */
export async function readLastRefusal(
  { ledger }: Dataset,
  job: Job,
  options: Abortable,
): Promise<Quarantined | undefined> {
  const listing = ledger.quarantine.list(job.version, { signal: options.signal, keyHash: keyHash(job.source.key) });
  const entry = (await Array.fromAsync(listing)).findLast(({ sourceId }) => sourceId === job.source.id);
  if (!entry) return undefined;
  const { error, problems, counts } = await ledger.quarantine.read(entry, options);
  return { status: "quarantined", id: job.id, error, problems, counts };
}
