/** Files whose content is at fault: putting them aside, finding them again, and giving up on them. */
import type { FileCode, RecordProblem, Refused } from "#convert";
import type { QuarantineEntry, ReceiptEntry } from "#ledger";
import type { Abortable } from "#store";
import type { Attempt } from "./attempt.ts";
import { type Dataset, urlOf } from "./dataset.ts";
import { type Job, jobFor, jobId, sourceIdOf } from "./job.ts";
import type { Quarantined } from "./result.ts";
import { WRITER } from "./writer.ts";

/** A quarantined source that has been neither loaded nor ignored since. */
export interface OpenQuarantine {
  /** Its job's id. */
  readonly id: string;
  readonly code: FileCode;
  /** In milliseconds since 1970. */
  readonly failedAt: number;
  readonly attempts: number;
  /** A later delivery under its key has been loaded, and is probably its correction. */
  readonly corrected: boolean;
  /** Its newest record. */
  readonly entry: QuarantineEntry;
}

export interface QuarantineDetails extends Pick<Quarantined, "error" | "problems" | "counts"> {
  /** Under the revision that refused it. */
  readonly job: Job;
  readonly url: string;
  readonly failedAt: number;
}

/** Up to this many keys, a listing of each is cheaper than one of all the receipts is likely to be. */
const FEW_KEYS = 100;

/** Lists the fields to keep, so that a field which is added to a problem stays out of logs until it is named here. */
export function withoutValues(problems: readonly RecordProblem[]): Quarantined["problems"] {
  return problems.map(({ record, line, table, column, code, message, file, field, option }) => ({
    record,
    line,
    table,
    column,
    code,
    message,
    file,
    field,
    option,
  }));
}

export async function quarantine(attempt: Attempt, refusal: Refused, load: string | null): Promise<Quarantined> {
  const { id, source, version, revision } = attempt.job;
  const { hashes, error, layouts, counts } = refusal;
  const problems = withoutValues(refusal.problems);
  const failed_at = new Date().toISOString();
  await attempt.dataset.ledger.quarantine.create(
    { source, version, revision, writer: WRITER, failed_at, load, hashes, error, problems, layouts, counts },
    refusal.problems.map(({ value, raw }) => ({ value, raw })),
    attempt,
  );
  return { status: "quarantined", id, error, problems, counts };
}

/** From listings alone. `only` picks by job id, which spares the listing of all receipts when it picks few. */
export async function openQuarantine(
  dataset: Dataset,
  options?: Abortable & { readonly only?: (id: string) => boolean },
): Promise<OpenQuarantine[]> {
  const { ledger, contract } = dataset;
  const ignored = await ledger.decisions.ignored(options);
  const entries = await Array.fromAsync(ledger.quarantine.list(contract.version, options));
  const unheeded = entries.filter(
    ({ sourceId, version }) => !ignored.has(sourceId) && (options?.only?.(jobId(sourceId, version)) ?? true),
  );
  const histories = await historiesOf(dataset, new Set(unheeded.map((entry) => entry.keyHash)), options);

  const open: OpenQuarantine[] = [];
  for (const [sourceId, records] of Map.groupBy(unheeded, (entry) => entry.sourceId)) {
    const entry = records.at(-1)!;
    const history = histories.get(entry.keyHash) ?? [];
    if (history.some((receipt) => receipt.sourceId === sourceId)) continue;
    const corrected = history.some((receipt) => receipt.time >= entry.time);
    const { code, failedAt, version } = entry;
    open.push({ id: jobId(sourceId, version), code, failedAt, attempts: records.length, corrected, entry });
  }
  return open;
}

async function historiesOf(
  { ledger, contract }: Dataset,
  keyHashes: ReadonlySet<string>,
  options?: Abortable,
): Promise<Map<string, ReceiptEntry[]>> {
  const entries: ReceiptEntry[] = [];
  if (keyHashes.size <= FEW_KEYS) {
    for (const hash of keyHashes) entries.push(...(await ledger.receipts.history(contract.version, hash, options)));
  } else {
    for await (const entry of ledger.receipts.list(contract.version, options)) {
      if (keyHashes.has(entry.keyHash)) entries.push(structuredClone(entry));
    }
  }
  return Map.groupBy(entries, (entry) => entry.keyHash);
}

export async function readQuarantined(
  dataset: Dataset,
  { entry }: Pick<OpenQuarantine, "entry">,
  options?: Abortable,
): Promise<QuarantineDetails> {
  const { source, version, revision, error, problems, counts } = await dataset.ledger.quarantine.read(entry, options);
  const job = jobFor({ dataset: dataset.name, version, revision }, source);
  return { job, url: urlOf(dataset, source), error, problems, counts, failedAt: entry.failedAt };
}

/** How a source that discovery found quarantined was last refused. */
export async function lastRefusal(dataset: Dataset, job: Job, options?: Abortable): Promise<Quarantined | undefined> {
  const listing = dataset.ledger.quarantine.list(job.version, { signal: options?.signal, key: job.source.key });
  const entry = (await Array.fromAsync(listing)).findLast(({ sourceId }) => sourceId === job.source.id);
  if (!entry) return undefined;
  const { error, problems, counts } = await dataset.ledger.quarantine.read(entry, options);
  return { status: "quarantined", id: job.id, error, problems, counts };
}

/** Gives up on the sources of these jobs, quarantined or not, in every version. */
export async function ignore(dataset: Dataset, jobIds: readonly string[], options?: Abortable): Promise<void> {
  if (jobIds.length > 0)
    await dataset.ledger.decisions.add({ kind: "ignore", sources: jobIds.map(sourceIdOf) }, options);
}
