// Gathers all that a person needs to decide about one dead letter. It holds the file's values, so never log it.
import type { FileProblem, InputFile } from "#convert";
import type { QuarantineRecord } from "#ledger";
import { unlessGone } from "#store";
import { type Cause, CauseGrouper } from "../check/causes.ts";
import { type Excerpt, problemExcerpt, readFileExcerpt } from "../check/excerpt.ts";
import { type Details, type Entry, showDeadLetter } from "../dead-letters/list.ts";

export interface Diagnosis extends Details {
  readonly key: string;
  /** A problem has no excerpt once its values have expired. */
  readonly problems: readonly (Details["problems"][number] & { readonly excerpt: Excerpt | null })[];
  readonly causes: readonly Cause[];
  /** The line at which the whole file was refused, for as long as the source can still be read. */
  readonly excerpt: Excerpt | null;
  /** Each time that it was quarantined, oldest first. */
  readonly refusals: readonly Pick<QuarantineRecord, "failed_at" | "revision" | "error">[];
  /** For a batch, the tables that have a file, each with rejects of its own. */
  readonly tables: readonly string[];
  /** The revision that a replay would use. */
  readonly newest_revision: number;
}

export async function diagnose(entry: Entry, signal: AbortSignal): Promise<Diagnosis> {
  const { dataset, job } = entry;
  const [details, records, revisions] = await Promise.all([
    showDeadLetter(entry),
    readRefusals(entry),
    dataset.ledger.contracts.revisions(job.version),
  ]);
  return {
    ...details,
    key: job.source.key,
    ...(await explain(entry, details, records, signal)),
    refusals: records.map(({ failed_at, revision, error }) => ({ failed_at, revision, error })),
    tables: job.source.files.flatMap(({ table }) => table ?? []),
    newest_revision: Math.max(dataset.contract.revision, ...revisions),
  };
}

/** Reads the stored quarantine record with its values. For a failure that has no record, it returns the dead letter. */
export async function quarantineRecord(entry: Entry): Promise<object> {
  const details = await showDeadLetter(entry);
  if (!entry.quarantine) return details;
  return { ...(await entry.dataset.ledger.quarantine.read(entry.quarantine.entry)), problems: details.problems };
}

async function readRefusals({ dataset: { ledger }, job }: Entry): Promise<QuarantineRecord[]> {
  const entries = await Array.fromAsync(ledger.quarantine.list(job.version, { key: job.source.key }));
  const own = entries.filter(({ sourceId }) => sourceId === job.source.id);
  return Promise.all(own.map((one) => ledger.quarantine.read(one)));
}

async function explain(
  entry: Entry,
  details: Details,
  records: readonly QuarantineRecord[],
  signal: AbortSignal,
): Promise<Pick<Diagnosis, "problems" | "causes" | "excerpt">> {
  const record = records.find(({ failed_at }) => Date.parse(failed_at) === entry.quarantine?.failedAt);
  if (!record) return { problems: [], causes: [], excerpt: null };
  const { contract } = await entry.dataset.revisions.read(record.version, record.revision);
  const grouper = new CauseGrouper(contract);
  const layouts = record.layouts ?? [];
  const problems = details.problems.map(({ value = null, raw, ...rest }) => {
    if (raw === undefined) return { ...rest, excerpt: null };
    const problem = { ...rest, value, raw };
    grouper.add(problem, layouts);
    return { ...problem, excerpt: problemExcerpt(problem, contract, layouts) };
  });
  const { file, line }: FileProblem = record.error;
  const excerpt = await unlessGone(() => readFileExcerpt(inputFile(entry, file, signal), line, contract));
  return { problems, causes: grouper.causes(), excerpt: excerpt ?? null };
}

function inputFile({ dataset, job }: Entry, name: string | undefined, signal: AbortSignal): InputFile | undefined {
  const file = job.source.files.find(({ key }) => key === name);
  if (!file) return undefined;
  return {
    name: file.key,
    async open() {
      const bytes = await dataset.input.read(file, { signal });
      return { bytes, contentEncoding: bytes.contentEncoding };
    },
  };
}
