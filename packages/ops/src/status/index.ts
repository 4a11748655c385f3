/** `headrace status`: each dataset's backlog, dead letters and freshness. It reads the index, and lists the input. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type Dataset, type FailedDataset, whyContractIsRefused, whyRevisionIsOld } from "#dataset";
import { type DatasetHistory, type OpenDeadLetter, readDatasetHistory, versionGapOf } from "#ledger";
import { readLag } from "#publish";
import type { DeadLetter } from "#queue";
import type { Abortable } from "#store";
import type { DatasetStats } from "#telemetry";
import { readExpectationStats } from "../expectations/index.ts";
import type { OpsContext } from "../index.ts";
import { isoTime } from "../time.ts";
import { findHealthIssues, type HealthIssue } from "./health.ts";
import { EMPTY_INPUT, type InputStats, type InputSurvey, surveyInput } from "./input-survey.ts";
import {
  type LedgerView,
  type QueueActivity,
  readLedgerView,
  readQueueActivity,
  readQueueIfUp,
  type WatchOptions,
} from "./ledger-view.ts";

/** The object that `status --json` prints. */
export interface DatasetStatus extends DatasetStats {
  readonly healthy: boolean;
  readonly troubles: readonly HealthIssue[];
}

/** A dataset that cannot be listed gets its error instead of a status, and hides no other. */
export type StatusReport = DatasetStatus | FailedDataset;

/** A report, with what notifications need besides. */
export interface StatusReading {
  readonly report: StatusReport;
  readonly deadLetters: readonly OpenDeadLetter<DeadLetter>[];
  /** The ids of the jobs that are in the queue, if it was read. */
  readonly queued: ReadonlySet<string> | undefined;
  /** When the reading began, in milliseconds since 1970. */
  readonly at: number;
}

interface ReadingOptions extends Abortable {
  /** Called for each dataset as soon as it has been read. */
  readonly onReading?: ((reading: StatusReading) => void) | undefined;
}

export type DeadLetterStats = Pick<DatasetStats, "dead_letters" | "dead_letters_by_code">;
export type LedgerStats = Omit<DatasetStats, keyof InputStats | keyof DeadLetterStats>;

export const DATASETS_AT_ONCE = 4;

export async function status({ datasets, queues }: OpsContext, options: Abortable = {}): Promise<StatusReport[]> {
  return readReports(datasets, queues && (await readQueueActivity(queues)), options);
}

/** Like `status`, but answers from storage alone if Redis fails. */
export async function statusDespiteRedis(
  context: OpsContext,
  options: WatchOptions & ReadingOptions,
): Promise<StatusReport[]> {
  return readReports(context.datasets, await readQueueIfUp(context.queues, options), options);
}

/** Yields the status at once and then at intervals. It ends only by rejecting, when its signal is aborted. */
export async function* watch(
  context: OpsContext,
  everyMs: number,
  options: WatchOptions & ReadingOptions,
): AsyncGenerator<StatusReport[]> {
  for (;;) {
    const next = performance.now() + everyMs;
    yield statusDespiteRedis(context, options);
    await sleep(Math.max(0, next - performance.now()), undefined, options);
  }
}

function readReports(
  datasets: readonly Dataset[],
  queue: QueueActivity | null,
  { signal, onReading }: ReadingOptions,
): Promise<StatusReport[]> {
  return pLimit(DATASETS_AT_ONCE).map(datasets, async (dataset) => {
    const reading = await readStatus(dataset, queue, { signal });
    onReading?.(reading);
    return reading.report;
  });
}

/** It rejects only if the signal is aborted. */
export async function readStatus(
  dataset: Dataset,
  queue: QueueActivity | null,
  { signal }: Abortable,
): Promise<StatusReading> {
  const at = Date.now();
  let deadLetters: StatusReading["deadLetters"] = [];
  async function read(): Promise<DatasetStatus> {
    const view = await readLedgerView(dataset, queue, { signal });
    const stats = await readLedgerStats(view, { signal });
    const survey = await surveyInput(view, { signal });
    deadLetters = survey.deadLetters;
    return assess(dataset, { ...stats, ...countDeadLetters(survey.deadLetters) }, survey);
  }
  const report = await orFailure(dataset, read(), { signal });
  return { report, deadLetters, queued: queue?.queued, at };
}

/** Turns an error into the dataset's answer, unless the signal has been aborted. */
export function orFailure<T>({ name }: Dataset, work: Promise<T>, { signal }: Abortable): Promise<T | FailedDataset> {
  return work.catch((error: Error) => {
    signal?.throwIfAborted();
    return { dataset: name, error };
  });
}

export async function readLedgerStats(view: LedgerView, { signal }: Abortable): Promise<LedgerStats> {
  const { dataset, queue, index, states } = view;
  const { name, contract, settings, ledger } = dataset;
  const [history, newestRevision] = await Promise.all([
    readDatasetHistory(ledger, { signal, index }),
    ledger.contracts.readNewestRevision(contract, { signal }),
  ]);
  return {
    ...versionGapOf(contract, history),
    revision: contract.revision,
    newest_revision: newestRevision,
    contract_refusal: contract.revision < newestRevision ? null : await whyContractIsRefused(dataset, { signal }),
    paused_at: states.decisions.pausedAt,
    queued: queue && queue.jobs.filter((job) => job.dataset === name).length,
    last_load_at: isoTime(states.lastLoadedAt),
    expect_every_seconds: settings.expectEveryMs && settings.expectEveryMs / 1000,
    ...(await readExpectationStats(view, history, { signal })),
    last_produced_at: isoTime(queue?.lastTime(name, "produced")),
    last_gone_at: isoTime(queue?.lastTime(name, "gone")),
    last_archive_failure_at: isoTime(queue?.lastTime(name, "archive_failed")),
    undelivered: settings.notify.length > 0 ? await (await import("#notify")).readUndelivered(dataset, { signal }) : [],
    ...(await readPublishStats(view, history, { signal })),
  };
}

async function readPublishStats(
  { dataset: { ledger, settings }, index }: LedgerView,
  history: DatasetHistory,
  options: Abortable,
): Promise<Pick<DatasetStats, "unpublished_since" | "publish_error" | "tables">> {
  if (!settings.publish) return { unpublished_since: null, publish_error: null, tables: [] };
  const { since, failure, tables } = await readLag(ledger, index, history, options);
  return {
    unpublished_since: isoTime(since),
    publish_error: failure ? { code: failure.code, message: failure.message } : null,
    tables: tables.map(({ name, root, version, rows, files }) => {
      const path = ledger.store.url(root);
      return { table: name, path, version, rows, files };
    }),
  };
}

export function countDeadLetters(open: readonly { readonly code: string }[]): DeadLetterStats {
  const byCode = Map.groupBy(open, ({ code }) => code);
  return {
    dead_letters: open.length,
    dead_letters_by_code: Object.fromEntries(byCode.entries().map(([code, letters]) => [code, letters.length])),
  };
}

export function assess(dataset: Dataset, known: LedgerStats & DeadLetterStats, survey: InputSurvey): DatasetStatus {
  const troubles = findTroubles(dataset, known, survey);
  return { ...known, ...survey.stats, healthy: troubles.length === 0, troubles };
}

/** Without a survey, it leaves out the troubles that only the input shows. */
export function findTroubles(
  { contract }: Dataset,
  known: LedgerStats & DeadLetterStats,
  survey?: InputSurvey,
): HealthIssue[] {
  const refusals = {
    old_revision: whyRevisionIsOld(contract, known.newest_revision),
    shifted_input: survey?.shift ?? null,
  };
  return findHealthIssues({ ...known, ...(survey?.stats ?? EMPTY_INPUT) }, refusals, Date.now());
}
