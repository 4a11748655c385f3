// Gathers all that a person needs to decide about one dead letter. It holds the file's values, so never log it.
import type { QuarantineRecord } from "#ledger";
import { inputFiles } from "#load";
import { unlessGone } from "#store";
import { adviseOnDeadLetter, type DeadLetterAdvice } from "../check/dead-letter.ts";
import { type Excerpt, problemExcerpt } from "../check/excerpt.ts";
import { readErrorExcerpt } from "../check/problem-file.ts";
import { type DeadLetterDetails, type ListedDeadLetter, readDetails } from "../dlq/list.ts";

export interface Diagnosis extends DeadLetterDetails, DeadLetterAdvice {
  readonly key: string;
  /** A problem has no excerpt once its values have expired. */
  readonly problems: readonly (DeadLetterDetails["problems"][number] & { readonly excerpt: Excerpt | null })[];
  /** The line at which the whole file was refused, for as long as the source can still be read. */
  readonly excerpt: Excerpt | null;
  /** Each time that it was quarantined, oldest first. */
  readonly refusals: readonly Pick<QuarantineRecord, "failed_at" | "revision" | "error">[];
  /** For a batch, the tables that have a file, each with rejects of its own. */
  readonly tables: readonly string[];
}

export async function diagnose(letter: ListedDeadLetter, signal: AbortSignal): Promise<Diagnosis> {
  const { dataset, job, refusals } = letter;
  const [details, records] = await Promise.all([
    readDetails(letter),
    Promise.all(refusals.map((entry) => dataset.ledger.quarantine.read(entry))),
  ]);
  return {
    ...details,
    key: job.source.key,
    ...(await explain(letter, details, records.at(-1), signal)),
    refusals: records.map(({ failed_at, revision, error }) => ({ failed_at, revision, error })),
    tables: job.source.files.flatMap(({ table }) => table ?? []),
    ...(await adviseOnDeadLetter(letter, details, signal)),
  };
}

/** Reads the stored quarantine record with its values. For a failure that has no record, it returns the dead letter. */
export async function readQuarantineRecord(letter: ListedDeadLetter): Promise<object> {
  const details = await readDetails(letter);
  const last = letter.refusals.at(-1);
  return last ? { ...(await letter.dataset.ledger.quarantine.read(last)), problems: details.problems } : details;
}

async function explain(
  letter: ListedDeadLetter,
  details: DeadLetterDetails,
  record: QuarantineRecord | undefined,
  signal: AbortSignal,
): Promise<Pick<Diagnosis, "problems" | "excerpt">> {
  if (!record) return { problems: [], excerpt: null };
  const { contract } = await letter.dataset.ledger.contracts.read(record.version, record.revision);
  const layouts = record.layouts ?? [];
  const problems = details.problems.map(({ value = null, raw, ...rest }) => {
    if (raw === undefined) return { ...rest, excerpt: null };
    const problem = { ...rest, value, raw };
    return { ...problem, excerpt: problemExcerpt(problem, contract, layouts) };
  });
  const files = inputFiles(letter.dataset, letter.job.source);
  const excerpt = await unlessGone(() => readErrorExcerpt(files, record.error, contract, { signal }));
  return { problems, excerpt: excerpt ? { ...excerpt, sides: details.sides } : null };
}
