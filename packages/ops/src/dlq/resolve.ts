/** The two ways to resolve a dead letter: try it again, or give up on it. */
import { UsageError } from "#contract";
import { type Dataset, registerContract } from "#dataset";
import type { Job } from "#discover";
import { arrivalOf, findSources, jobId, parseHash, parseName, type Ignore } from "#ledger";
import { Backlog } from "#queue";
import type { OpsContext } from "../index.ts";
import { listSourceIds, requireOne } from "../names.ts";
import { prepareToLoad, type RunOptions, runTasks } from "../run/index.ts";
import { type DeadLetterFilter, type ListedDeadLetter, listDeadLetters, nameTest } from "./list.ts";

export interface ReplayResult {
  readonly replayed: readonly ListedDeadLetter[];
  /** These matched a filter but were skipped, since loading one would bring back rows that its vendor has corrected. */
  readonly corrected: readonly ListedDeadLetter[];
}

/** The object that `dlq ignore --undo --json` prints. */
export interface Unignored {
  readonly id: string;
  readonly dataset: string;
  readonly ignored_at: string;
}

/**
 * Tries dead letters again under the newest revision. With a queue they become new jobs, whose attempts and stalls
 * start from zero. Without one they are loaded in this process, and their results go to `onResult`.
 */
export async function replay(
  context: OpsContext,
  filter: DeadLetterFilter,
  options: RunOptions & { readonly dryRun?: boolean | undefined },
): Promise<ReplayResult> {
  const { ids = [] } = filter;
  const { maxBad } = options;
  if (maxBad && ids.length === 0)
    throw new UsageError("--max-bad is a decision about one file, so name each by its id.");
  // A key suggests the newest file, so only the id of a corrected file says that its old rows are really wanted.
  const isNamedById = ({ job }: ListedDeadLetter): boolean => ids.some((text) => job.id.startsWith(text.toLowerCase()));
  const letters = await listDeadLetters(context, filter, options);
  const { replayed = [], corrected = [] } = Object.groupBy(letters, (letter) =>
    letter.corrected && !isNamedById(letter) ? "corrected" : "replayed",
  );
  if (options.dryRun) return { replayed, corrected };

  const { queues } = context;
  const newestRevision = new Map<Dataset, number>();
  for (const dataset of new Set(replayed.map((letter) => letter.dataset))) {
    const { name, ledger, contract } = dataset;
    if ((await ledger.readDecisions(options)).pausedAt) {
      throw new UsageError(`${name} is paused, so nothing was replayed. Resume it first.`);
    }
    await (queues ? registerContract : prepareToLoad)(dataset, options);
    newestRevision.set(dataset, await ledger.contracts.readNewestRevision(contract, options));
  }
  const newJob = ({ job, dataset }: ListedDeadLetter): Job => ({ ...job, revision: newestRevision.get(dataset)! });
  const oldestFirst = replayed.toSorted((a, b) => arrivalOf(a.job.source) - arrivalOf(b.job.source));

  if (queues) {
    // The letter is removed first. In the other order, this could remove the letter of a quick second failure. A crash in
    // between has the effect of a wipe of Redis, which the next producer pass repairs.
    const writer = (await Backlog.read(queues)).writer();
    for (const letter of oldestFirst) {
      await queues.removeDeadLetter(letter.job.id);
      await writer.add({ job: newJob(letter), url: letter.url, maxBad, isReplay: true });
    }
    await writer.flush();
  } else {
    const tasks = oldestFirst.map((letter) => ({
      dataset: letter.dataset,
      found: { state: "pending", url: letter.url, job: newJob(letter) } as const,
    }));
    await runTasks(tasks, { ...options, isReplay: true });
  }
  return { replayed, corrected };
}

/** Gives up on dead letters, in every version. The decision is kept in storage, so it outlives Redis. */
export async function ignoreDeadLetters(
  context: OpsContext,
  filter: DeadLetterFilter,
  { dryRun = false } = {},
): Promise<ListedDeadLetter[]> {
  const chosen = await listDeadLetters(context, filter);
  for (const [{ ledger }, letters] of dryRun ? [] : Map.groupBy(chosen, ({ dataset }) => dataset)) {
    // A failed job has left no record in storage, by which a copy of its file could be recognised.
    const failed = letters.flatMap(({ kind, job }) => (kind === "content" ? [] : job.source));
    const loaded = letters.flatMap(({ isConflict, job }) => (isConflict ? job.source.id : []));
    await ledger.decisions.add(
      ignoring(
        letters.map(({ job }) => job.source.id),
        { failed, loaded },
      ),
    );
    for (const { job } of letters) await context.queues?.removeDeadLetter(job.id);
    // Giving up on a file that conflicts with another can change which loads are current.
    if (loaded.length > 0) await context.queues?.publishRequests.add(ledger.dataset);
  }
  return chosen;
}

/** A decision about `sources`, with as much of `details` as concerns them. */
function ignoring(sources: string[], details: Pick<Ignore, "failed" | "loaded">): Ignore {
  const failed = details.failed?.filter(({ id }) => sources.includes(id));
  const loaded = details.loaded?.filter((id) => sources.includes(id));
  return { kind: "ignore", sources, ...(failed?.[0] && { failed }), ...(loaded?.[0] && { loaded }) };
}

interface UnignoreOptions {
  readonly dryRun?: boolean | undefined;
  /** Called for a dataset in which one of the sources had loaded, so that its current loads may have changed. */
  readonly onLoadFreed?: (dataset: Dataset) => void;
}

/** Undoes an `ignore`, so that a quarantined source is a dead letter again and any other is pending. */
export async function unignore(
  { datasets, queues }: OpsContext,
  { ids: texts = [], code, since = 0 }: DeadLetterFilter,
  { dryRun, onLoadFreed }: UnignoreOptions = {},
): Promise<Unignored[]> {
  if (code !== undefined) throw new UsageError("An ignored file has no code. Give --undo ids, --since or --all.");
  const ignored = [];
  for (const dataset of datasets) {
    // A decision names only ids, so the sources of any keys that were given are looked up.
    const keys = texts
      .filter((text) => parseHash(text).version === undefined)
      .map((text) => ({ ...parseName(text, dataset), hash: undefined }));
    const keyHashes = new Map(
      (await findSources(dataset.ledger, keys)).map((found) => [found.sourceId, found.keyHash]),
    );
    for (const name of keys) for (const id of await listSourceIds(dataset, name)) keyHashes.set(id, name.keyHashes[0]!);
    for (const decision of (await dataset.ledger.readDecisions()).inForce("ignore")) {
      for (const sourceId of decision.sources) {
        const id = jobId(sourceId, dataset.contract.version);
        ignored.push({ id, sourceId, keyHash: keyHashes.get(sourceId) ?? "", dataset, decision });
      }
    }
  }
  const byId = new Map(ignored.map((source) => [source.id, source]));
  function findId(text: string): string {
    if (byId.has(text)) return text;
    const candidates = [...byId.values()].filter((source) => nameTest(text, source.dataset)(source));
    return requireOne(candidates, text, "ignored file", `"headrace show KEY" gives a file's id and its state.`).id;
  }
  const named = new Set(texts.map(findId));
  const chosen = ignored.filter(
    ({ id, decision }) => (texts.length === 0 || named.has(id)) && Date.parse(decision.decided_at) >= since,
  );

  for (const [decision, sources] of dryRun ? [] : Map.groupBy(chosen, (source) => source.decision)) {
    const { dataset } = sources[0]!;
    const { decisions } = dataset.ledger;
    const freed = new Set(sources.map(({ sourceId }) => sourceId));
    const remaining = decision.sources.filter((sourceId) => !freed.has(sourceId));
    // A decision can only be undone whole, so the remaining sources are ignored again first. A crash then frees none.
    if (remaining.length > 0) await decisions.add(ignoring(remaining, decision));
    await decisions.undo([decision]);
    if (!decision.loaded?.some((sourceId) => freed.has(sourceId))) continue;
    onLoadFreed?.(dataset);
    await queues?.publishRequests.add(dataset.name);
  }
  return chosen.map(({ id, dataset, decision }) => ({ id, dataset: dataset.name, ignored_at: decision.decided_at }));
}
