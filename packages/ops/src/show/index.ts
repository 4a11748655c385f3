/** `headrace show`: what happened to a file. Storage answers, so the answer outlives the job. Redis adds work in progress. */
import { Readable } from "node:stream";
import { type Dataset, urlOf } from "#dataset";
import {
  type DecisionIndex,
  type DecisionRecord,
  type IndexSnapshot,
  jobId,
  LoadVisibility,
  type LookupOptions,
  type Manifest,
  type QuarantineRecord,
  type Receipt,
  SourceStateIndex,
  type SourceKey,
  type SourceStatus,
  sizeOf,
  unlessDamaged,
} from "#ledger";
import { changedFileError } from "#load";
import type { DeadLetter } from "#queue";
import type { Abortable } from "#store";
import { findOpenDeadLetters } from "../dlq/list.ts";
import type { OpsContext } from "../index.ts";
import { isoTime } from "../time.ts";
import { findMatches, inDeliveryOrder, type Match } from "./matches.ts";
import { readVisibilityFields, type VisibilityFields } from "./visibility.ts";

export type { DeliveryRef, VisibilityFields } from "./visibility.ts";

/** One delivery under one version of the contract: the object that `show --json` prints. It holds no cell value. */
export interface Delivery extends Partial<VisibilityFields> {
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

/** Describes the deliveries that a name stands for, oldest first. `earlier` counts those that `limit` left out. */
export async function show(
  { datasets, queues }: OpsContext,
  text: string,
  options: ShowOptions = {},
): Promise<{ deliveries: Delivery[]; earlier: number }> {
  const { limit = 20, signal } = options;
  const queue = queues && (await queues.snapshot());
  const indexes = new Map<Dataset, IndexSnapshot>();
  const states = new Map<string, Promise<SourceStateIndex>>();
  function readStates(dataset: Dataset, version: number): Promise<SourceStateIndex> {
    const [name, index] = [`${dataset.name}-v${version}`, indexes.get(dataset)];
    if (!states.has(name)) states.set(name, SourceStateIndex.read(dataset.ledger, version, { signal, index }));
    return states.get(name)!;
  }
  async function findIn(dataset: Dataset): Promise<Match[]> {
    const index = await dataset.ledger.index.read({ signal });
    indexes.set(dataset, index);
    return findMatches(dataset, text, () => readStates(dataset, dataset.contract.version), { ...options, index });
  }
  const matches = (await Promise.all(datasets.map(findIn))).flat();
  const shown = (await inDeliveryOrder(matches, { signal })).slice(-limit);

  // A quarantined source's error comes from storage. Only Redis knows why any other job failed.
  const ids = new Set(shown.map(({ history }) => history.sourceId));
  const isWanted = ({ sourceId }: SourceKey): boolean => ids.has(sourceId);
  const failures = new Map<string, DeadLetter | undefined>();
  for (const dataset of new Set(queue?.letters.length ? shown.map((match) => match.dataset) : [])) {
    const configured = await readStates(dataset, dataset.contract.version);
    for (const { id, letter } of await findOpenDeadLetters(dataset, configured, queue, isWanted)) {
      if (letter?.kind !== "content") failures.set(id, letter);
    }
  }
  const visibilities = new Map<Dataset, LoadVisibility>();
  for (const dataset of new Set(shown.flatMap((match) => (match.history.receipt ? match.dataset : [])))) {
    const visibility = await unlessDamaged(LoadVisibility.read(dataset.ledger, indexes.get(dataset)!, { signal }));
    if (visibility) visibilities.set(dataset, visibility);
  }
  async function describeMatch(match: Match): Promise<Delivery> {
    const { dataset, history } = match;
    const [{ sourceId, version, receipt }, visibility] = [history, visibilities.get(dataset)];
    const id = jobId(sourceId, version);
    const inQueue = { isQueued: queue?.queued.has(id) ?? false, failure: failures.get(id) };
    return {
      ...(await readDelivery(match, await readStates(dataset, version), inQueue, { signal })),
      ...(receipt && visibility && (await readVisibilityFields(dataset.ledger, visibility, receipt, { signal }))),
    };
  }
  const deliveries = await Readable.from(shown).map(describeMatch, { concurrency: 8 }).toArray();
  return { deliveries, earlier: matches.length - shown.length };
}

async function readDelivery(
  { dataset, history, found }: Match,
  states: SourceStateIndex,
  { isQueued, failure }: { readonly isQueued: boolean; readonly failure: DeadLetter | undefined },
  options: Abortable,
): Promise<Delivery> {
  const { ledger } = dataset;
  const { version, sourceId } = history;
  const { decisions } = states;
  const [receipt, refusals] = await Promise.all([
    history.receipt && ledger.receipts.read(history.receipt, options),
    Promise.all(history.refusals.map((entry) => ledger.quarantine.read(entry, options))),
  ]);
  const { source } = receipt ?? refusals[0] ?? found!.job;
  const failed = failure && { error: { code: failure.code, message: failure.message } };

  function state(): Pick<Delivery, "status" | "reason" | "error"> {
    const status = states.statusOf(history);
    const conflict = states.quarantined.get(sourceId)?.conflict;
    if (conflict) return { status, error: changedFileError(source, conflict.with) };
    if (receipt) return { status, ...failed };
    if (isQueued) return { status: "queued" };
    if (status !== "quarantined") return { status };
    if (found?.state === "ignored") return { status: decisions.isErased(sourceId) ? "erased" : "ignored" };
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
  const reload = decisions.replacementFor(receipt.manifest);
  const manifest = reload ? await ledger.decisions.readManifest(reload.decision, options) : receipt.manifest;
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
