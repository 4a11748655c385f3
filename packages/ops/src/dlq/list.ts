import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import {
  DeadLetterReconciler,
  keyHash,
  nameMatches,
  type OpenDeadLetter,
  parseName,
  type QuarantineEntry,
  type QuarantineRecord,
  type QueueSnapshot,
  type RefusalReader,
  type SourceKey,
  SourceStateIndex,
} from "#ledger";
import { type DeadLetter, readDeadLetter, untilAborted } from "#queue";
import type { Abortable } from "#store";
import type { OpsContext } from "../index.ts";
import { requireOne } from "../names.ts";
import { isoTime } from "../time.ts";

/** Each part that is given narrows the choice. With none, every dead letter is chosen. */
export interface DeadLetterFilter {
  /** Each is an id, the start of one, or a key, and must stand for exactly one dead letter. */
  readonly ids?: readonly string[] | undefined;
  readonly code?: string | undefined;
  /** Milliseconds since 1970. */
  readonly since?: number | undefined;
  /** Lets a choice that was made from a list leave out whatever failed after the list was made. */
  readonly until?: number | undefined;
}

/** What the index and Redis say about a dead letter. */
export interface DeadLetterRef extends OpenDeadLetter<DeadLetter> {
  readonly dataset: Dataset;
}

export interface ListedDeadLetter extends DeadLetter {
  readonly dataset: Dataset;
  /** Its quarantine records, oldest first. */
  readonly refusals: readonly QuarantineEntry[];
  /** Whether it was quarantined, and a later delivery of its key has loaded that may be its correction. */
  readonly corrected: boolean;
  /** Whether it has loaded, and only does not count. */
  readonly isConflict: boolean;
}

/** The object that `dlq list --json` prints. */
export interface DeadLetterSummary extends Pick<DeadLetter, "code" | "message" | "attempts"> {
  readonly id: string;
  readonly dataset: string;
  readonly source: string;
  readonly failed_at: string;
}

/** The object that `dlq show --json` prints. */
export interface DeadLetterDetails extends DeadLetterSummary, Pick<ListedDeadLetter, "kind" | "corrected"> {
  readonly version: number;
  readonly revision: number;
  readonly counts: QuarantineRecord["counts"];
  /** For a wrong control total, that total and the records' sum, until they expire. They are customers' data. */
  readonly sides?: string | undefined;
  /** `value` and `raw` are customers' data, and are absent once they have expired. */
  readonly problems: readonly (QuarantineRecord["problems"][number] & { value?: string | null; raw?: string })[];
}

/** The sources that are waiting for an operator, oldest failure first. */
export async function listDeadLetters(
  context: OpsContext,
  filter: DeadLetterFilter = {},
  { signal }: Abortable = {},
): Promise<ListedDeadLetter[]> {
  const { code, since = 0, until = Infinity } = filter;
  const chosen = (await findDeadLetters(context, filter.ids, { signal }))
    .filter((ref) => ref.code === (code ?? ref.code) && ref.failedAt >= since && ref.failedAt <= until)
    .sort((a, b) => a.failedAt - b.failedAt);
  const readers = new Map<Dataset, RefusalReader>();
  for (const [dataset, own] of Map.groupBy(chosen, (ref) => ref.dataset)) {
    readers.set(dataset, await dataset.ledger.refusalCache.reader(own.length, { signal }));
  }
  const read = (ref: DeadLetterRef): Promise<ListedDeadLetter> => readListed(ref, readers.get(ref.dataset));
  return Readable.from(chosen).map(read, { concurrency: 32 }).toArray();
}

/** Finds the dead letters with these names, or all of them, without reading their records. */
export async function findDeadLetters(
  { datasets, queues }: OpsContext,
  texts: readonly string[] = [],
  { signal }: Abortable = {},
): Promise<DeadLetterRef[]> {
  const queue = queues && (await untilAborted(queues.snapshot(), { signal }));
  async function findIn(dataset: Dataset): Promise<DeadLetterRef[]> {
    const tests = texts.map((text) => nameTest(text, dataset));
    const isWanted = (source: SourceKey): boolean => !tests[0] || tests.some((test) => test(source));
    const states = await SourceStateIndex.read(dataset.ledger, dataset.contract.version, { signal });
    const open = await findOpenDeadLetters(dataset, states, queue, isWanted, { signal });
    return open.map((letter) => ({ ...letter, dataset }));
  }
  const found = (await Promise.all(datasets.map(findIn))).flat();
  if (texts.length === 0) return found;
  const hint = `It may have been replayed, loaded or ignored; "headrace dlq list" shows the rest.`;
  const named = texts.map((text) => {
    const tests = new Map(datasets.map((dataset) => [dataset, nameTest(text, dataset)]));
    const candidates = found.filter((ref) => tests.get(ref.dataset)!(ref));
    return requireOne(candidates, text, "dead letter", hint);
  });
  return [...new Set(named)];
}

/** Dead letters belong to the config's version, so an id that ends in another version names none. */
export function nameTest(text: string, dataset: Dataset): (source: SourceKey) => boolean {
  const name = parseName(text, dataset);
  const { version } = dataset.contract;
  return (source) => (name.version ?? version) === version && nameMatches(name, source);
}

/** The open dead letters of the sources that `isWanted` picks. Unlike `status`, this runs no discovery. */
export async function findOpenDeadLetters(
  dataset: Dataset,
  states: SourceStateIndex,
  queue: QueueSnapshot<DeadLetter> | null,
  isWanted: (source: SourceKey) => boolean,
  options?: Abortable,
): Promise<OpenDeadLetter<DeadLetter>[]> {
  const { name, settings, input } = dataset;
  const letters = (queue?.letters ?? []).filter(
    ({ job }) => job.dataset === name && isWanted({ sourceId: job.source.id, keyHash: keyHash(job.source.key) }),
  );
  const reconciler = new DeadLetterReconciler(states, queue && { ...queue, letters });

  // A source that loaded but failed to archive is a dead letter for as long as it is in the input.
  async function observeIfUnarchived({ job: { id, source } }: DeadLetter): Promise<void> {
    const files = await Promise.all(source.files.map((file) => input.stat(file, options)));
    if (files.some(Boolean)) reconciler.observe(id, states.stateOf(source.id, true));
  }
  const loaded = letters.filter(({ job }) => settings.archive && states.stateOf(job.source.id) === "finished");
  await Readable.from(loaded).forEach(observeIfUnarchived, { concurrency: 32 });
  return reconciler.open().filter(isWanted);
}

export async function readListed({ dataset, ...open }: DeadLetterRef, read?: RefusalReader): Promise<ListedDeadLetter> {
  const letter = await readDeadLetter(dataset, open, read);
  return { ...letter, dataset, refusals: open.refusals, corrected: open.isCorrected, isConflict: !!open.conflict };
}

export function summarise({ job, url, code, message, attempts, failedAt }: DeadLetter): DeadLetterSummary {
  return { id: job.id, dataset: job.dataset, source: url, code, message, attempts, failed_at: isoTime(failedAt) };
}

export async function readDetails(letter: ListedDeadLetter): Promise<DeadLetterDetails> {
  const { dataset, refusals, kind, job, corrected } = letter;
  const { quarantine } = dataset.ledger;
  const last = refusals.at(-1);
  const [record, stored] = last ? await Promise.all([quarantine.read(last), quarantine.readValues(last)]) : [];
  return {
    ...summarise(letter),
    kind,
    version: job.version,
    revision: job.revision,
    corrected,
    counts: record?.counts ?? null,
    sides: stored?.sides,
    problems: record?.problems.map((problem, index) => ({ ...problem, ...stored?.values[index] })) ?? [],
  };
}
