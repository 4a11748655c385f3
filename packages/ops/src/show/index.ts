/** `headrace show`: what happened to a file. Storage answers, so the answer outlives the job. Redis adds work in progress. */
import { Readable } from "node:stream";
import { isBatched } from "#contract";
import { type Dataset, urlOf } from "#dataset";
import { type DiscoveredSource, discover } from "#discover";
import {
  compareDeliveries,
  type DecisionIndex,
  type DecisionRecord,
  type DeliveryPosition,
  findSources,
  jobId,
  keyHash,
  type LookupOptions,
  type Manifest,
  type Name,
  nameMatches,
  parseName,
  type QuarantineRecord,
  type Receipt,
  readPosition,
  type SourceHistory,
  type SourceStatus,
  sizeOf,
  sourceOf,
  statusOf,
} from "#ledger";
import type { DeadLetter } from "#queue";
import type { Abortable } from "#store";
import { findOpenDeadLetters } from "../dlq/list.ts";
import type { OpsContext } from "../index.ts";
import { isoTime } from "../time.ts";

/** One delivery under one version of the contract: the object that `show --json` prints. It holds no cell value. */
export interface Delivery {
  readonly dataset: string;
  readonly version: number;
  /** Its job's id, which also names its dead letter. */
  readonly id: string;
  readonly source: string;
  readonly version_id: string | null;
  readonly bytes: number;
  readonly delivered_at: string;
  readonly status: SourceStatus | "failed" | "queued" | "pending" | "waiting" | "unmatched";
  /** Why it is waiting or unmatched. */
  readonly reason?: string;
  /** Why it is a dead letter. */
  readonly error?: { readonly code: string; readonly message: string };
  /** Each time that it was quarantined, oldest first. */
  readonly refusals: readonly Pick<QuarantineRecord, "failed_at" | "revision" | "error" | "problems">[];
  /** The decisions in force that name it or its load. */
  readonly decisions: readonly Pick<DecisionRecord, "number" | "kind" | "decided_at">[];
  readonly load?: string;
  readonly output?: string;
  /** False if the load's `_SUCCESS` is missing. */
  readonly published?: boolean;
  readonly counts?: Manifest["counts"];
  readonly manifest?: Manifest;
  /** The copies of its files that are in the archive. */
  readonly originals?: readonly string[];
}

export interface ShowOptions extends LookupOptions {
  /** How many of the newest deliveries to describe. Each costs a few requests. */
  readonly limit?: number | undefined;
}

interface Match {
  readonly dataset: Dataset;
  readonly history: SourceHistory;
  /** Set for a source that is in the input, and that the ledger has no record of. */
  readonly found?: DiscoveredSource;
}

/** Describes the deliveries that a name stands for, oldest first. `earlier` counts those that `limit` left out. */
export async function show(
  { datasets, queues }: OpsContext,
  text: string,
  options: ShowOptions = {},
): Promise<{ deliveries: Delivery[]; earlier: number }> {
  const { limit = 20, signal } = options;
  const queue = queues && (await queues.snapshot());
  const matches = (await Promise.all(datasets.map((dataset) => findMatches(dataset, text, options)))).flat();
  const shown = (await inDeliveryOrder(matches, { signal })).slice(-limit);

  // A quarantined source's error comes from storage. Only Redis knows why any other job failed.
  const ids = new Set(shown.map(({ history }) => history.sourceId));
  const failures = new Map<string, DeadLetter | undefined>();
  for (const dataset of new Set(queue?.letters.length ? shown.map((match) => match.dataset) : [])) {
    for (const { id, letter } of await findOpenDeadLetters(dataset, queue, ({ sourceId }) => ids.has(sourceId))) {
      if (letter?.kind !== "content") failures.set(id, letter);
    }
  }
  function describeMatch(match: Match): Promise<Delivery> {
    const id = jobId(match.history.sourceId, match.history.version);
    return readDelivery(match, { isQueued: queue?.queued.has(id) ?? false, failure: failures.get(id) }, { signal });
  }
  const deliveries = await Readable.from(shown).map(describeMatch, { concurrency: 8 }).toArray();
  return { deliveries, earlier: matches.length - shown.length };
}

async function findMatches(dataset: Dataset, text: string, options: LookupOptions): Promise<Match[]> {
  const name = parseName(text, dataset);
  const histories = await findSources(dataset.ledger, [name], options);
  const matches: Match[] = histories.map((history) => ({ dataset, history }));
  const recorded = new Set(histories.map(({ sourceId, version }) => jobId(sourceId, version)));
  if (!(await mayHaveUnrecorded(dataset, name, recorded, options))) return matches;

  for await (const found of discover(dataset, { signal: options.signal })) {
    const { id, source, version } = found.job;
    const history = { version, sourceId: source.id, keyHash: keyHash(source.key), receipt: undefined, refusals: [] };
    if (!recorded.has(id) && nameMatches(name, history)) matches.push({ dataset, history, found });
  }
  return matches;
}

/** Whether the input may hold a delivery of this name with no record yet. Only then is it worth listing all of it. */
async function mayHaveUnrecorded(
  { input, contract }: Dataset,
  { key }: Name,
  recorded: ReadonlySet<string>,
  { signal }: Abortable,
): Promise<boolean> {
  if (key === undefined) return false;
  if (isBatched(contract) || !recorded.values().some((id) => id.endsWith(`-v${contract.version}`))) return true;
  for await (const file of input.listVersions(key, { signal })) {
    const { id } = sourceOf(contract.dataset, key, [file]);
    if (file.key === key && !recorded.has(jobId(id, contract.version))) return true;
  }
  return false;
}

/** A source has one place in the order, taken from a receipt if it has one. Its versions follow one another there. */
async function inDeliveryOrder(matches: readonly Match[], { signal }: Abortable): Promise<Match[]> {
  const positions = new Map<string, DeliveryPosition>();
  for (const [sourceId, own] of Map.groupBy(matches, ({ history }) => history.sourceId)) {
    const { dataset, history, found } = own.find((match) => match.history.receipt) ?? own[0]!;
    positions.set(sourceId, await readPosition(dataset.ledger, history, { signal, source: found?.job.source }));
  }
  return matches.toSorted(
    ({ history: a }, { history: b }) =>
      compareDeliveries(positions.get(a.sourceId)!, positions.get(b.sourceId)!) || a.version - b.version,
  );
}

async function readDelivery(
  { dataset, history, found }: Match,
  { isQueued, failure }: { readonly isQueued: boolean; readonly failure: DeadLetter | undefined },
  options: Abortable,
): Promise<Delivery> {
  const { ledger } = dataset;
  const { version, sourceId } = history;
  const [receipt, refusals, decisions] = await Promise.all([
    history.receipt && ledger.receipts.read(history.receipt, options),
    Promise.all(history.refusals.map((entry) => ledger.quarantine.read(entry, options))),
    ledger.readDecisions(options),
  ]);
  const { source } = receipt ?? refusals[0] ?? found!.job;
  const failed = failure && { error: { code: failure.code, message: failure.message } };

  function state(): Pick<Delivery, "status" | "reason" | "error"> {
    const status = statusOf(history, decisions);
    if (receipt) return { status, ...failed };
    if (isQueued) return { status: "queued" };
    if (status === "ignored") return { status };
    if (failed) return { status: "failed", ...failed };
    if (!found) return { status, error: refusals.at(-1)!.error };
    return "reason" in found ? { status: found.state, reason: found.reason } : { status: "pending" };
  }

  return {
    dataset: dataset.name,
    version,
    id: jobId(sourceId, version),
    source: urlOf(dataset, source),
    version_id: source.files[0]!.versionId ?? null,
    bytes: sizeOf(source),
    delivered_at: isoTime(source.time),
    ...state(),
    refusals: refusals.map(({ failed_at, revision, error, problems }) => ({ failed_at, revision, error, problems })),
    decisions: decisions
      .about(sourceId, history.receipt)
      .map(({ number, kind, decided_at }) => ({ number, kind, decided_at })),
    ...(receipt && (await readLoadFields(dataset, receipt, decisions, options))),
  };
}

async function readLoadFields(
  { ledger, archive }: Dataset,
  receipt: Receipt,
  decisions: DecisionIndex,
  options: Abortable,
): Promise<Partial<Delivery>> {
  const manifest = decisions.replacementFor(receipt.manifest) ?? receipt.manifest;
  const urls = await Promise.all(
    receipt.originals.map(async (key) => (await archive?.stat(key, options)) && archive?.url(key)),
  );
  return {
    load: manifest.load,
    output: ledger.loads.url(manifest),
    published: await ledger.loads.isPublished(manifest, options),
    counts: manifest.counts,
    manifest,
    originals: urls.filter((url) => url !== undefined),
  };
}
