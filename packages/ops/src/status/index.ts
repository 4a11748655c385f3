/** `headrace status`: each dataset's backlog, dead letters and freshness. It reads the index, and lists the input. */
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dataset, type FailedDataset, whyInputIsShifted, whyRevisionIsOld } from "#dataset";
import { discover, isTemporaryKey, matchKey } from "#discover";
import { DeadLetterReconciler, readVersionGap, type Source, SourceStateIndex, sizeOf } from "#ledger";
import type { LastEventTime, Queues } from "#queue";
import type { Abortable } from "#store";
import type { Emit, DatasetStats } from "#telemetry";
import type { OpsContext } from "../index.ts";
import { isoTime } from "../time.ts";
import { findHealthIssues, type HealthIssue } from "./health.ts";

/** The object that `status --json` prints. */
export interface DatasetStatus extends DatasetStats {
  readonly healthy: boolean;
  readonly troubles: readonly HealthIssue[];
}

/** A dataset that cannot be listed gets its error instead of a status, and hides no other. */
export type StatusReport = DatasetStatus | FailedDataset;

type QueueActivity = Awaited<ReturnType<Queues["snapshot"]>> & { readonly lastTime: LastEventTime };

interface WatchOptions {
  readonly signal: AbortSignal;
  readonly emit: Emit;
}

export async function status({ datasets, queues }: OpsContext, { signal }: Abortable = {}): Promise<StatusReport[]> {
  const queue = queues && { ...(await queues.snapshot()), lastTime: await queues.lastEvents.read() };
  async function report(dataset: Dataset): Promise<StatusReport> {
    try {
      const counted = await readStats(dataset, queue, { signal });
      const shift = await whyInputIsShifted(dataset, { signal });
      const stats = { ...counted, shifted_input: shift !== null };
      const refusals = {
        old_revision: whyRevisionIsOld(dataset.contract, stats.newest_revision),
        shifted_input: shift,
      };
      const troubles = findHealthIssues(stats, refusals, Date.now());
      return { ...stats, healthy: troubles.length === 0, troubles };
    } catch (error) {
      signal?.throwIfAborted();
      return { dataset: dataset.name, error: error as Error };
    }
  }
  return Readable.from(datasets).map(report, { concurrency: 4 }).toArray();
}

/** For a long-running process. If Redis fails, storage alone still gives the backlog and the freshness. */
export async function statusDespiteRedis(context: OpsContext, options: WatchOptions): Promise<StatusReport[]> {
  try {
    if (context.queues?.redis.status === "ready") return await status(context, options);
  } catch (error) {
    options.signal.throwIfAborted();
    options.emit({ event: "queue_error", message: (error as Error).message });
  }
  return status({ ...context, queues: null }, options);
}

/** Yields the status at once and then at intervals. It ends only by rejecting, when its signal is aborted. */
export async function* watch(
  context: OpsContext,
  everyMs: number,
  options: WatchOptions,
): AsyncGenerator<StatusReport[]> {
  for (;;) {
    const next = performance.now() + everyMs;
    yield statusDespiteRedis(context, options);
    await sleep(Math.max(0, next - performance.now()), undefined, options);
  }
}

class SourceTotals {
  files = 0;
  bytes = 0;
  oldest: number | null = null;

  add(source: Source): void {
    this.files++;
    this.bytes += sizeOf(source);
    this.oldest = Math.min(this.oldest ?? source.time, source.time);
  }
}

/** Counts the unmatched files that were skipped for a name which is not temporary. A key's versions count once. */
class UnreadFiles {
  files = 0;
  first: DatasetStats["first_unread"] = null;
  #lastKey: string | undefined;

  add({ contract, settings }: Dataset, { key }: Source): void {
    if (key === this.#lastKey || isTemporaryKey(key)) return;
    this.#lastKey = key;
    // A superseded version of a batch's file is unmatched too, although its name is read.
    const match = matchKey(contract, key, settings);
    if (match.kind !== "unmatched") return;
    this.files++;
    this.first ??= { key, reason: match.reason };
  }
}

async function readStats(
  dataset: Dataset,
  queue: QueueActivity | null,
  options: Abortable,
): Promise<Omit<DatasetStats, "shifted_input">> {
  const { name, contract, settings, ledger } = dataset;
  // A folder that does not exist lists as empty, which would look like a healthy feed with nothing to do.
  await dataset.input.checkReadable(options);
  const index = await ledger.index.read(options);
  const [states, gap, newestRevision] = await Promise.all([
    SourceStateIndex.read(ledger, contract.version, { ...options, index }),
    readVersionGap(ledger, contract, { ...options, index }),
    ledger.contracts.readNewestRevision(contract, options),
  ]);
  const deadLetters = new DeadLetterReconciler(states, queue);
  const [pending, waiting] = [new SourceTotals(), new SourceTotals()];
  const unread = new UnreadFiles();
  let [listed, unmatched] = [0, 0];
  for await (const { state, job } of discover(dataset, { ...options, states })) {
    listed++;
    const isQueued = queue?.queued.has(job.id);
    deadLetters.observe(job.id, state);
    const isHeldBack = deadLetters.hasFailed(job.id) && !isQueued;
    if (isHeldBack || state === "finished" || state === "ignored") continue;
    if (state === "unmatched") {
      unmatched++;
      unread.add(dataset, job.source);
    } else if (state === "waiting") waiting.add(job.source);
    else if (state === "pending" || isQueued) pending.add(job.source);
  }

  const open = deadLetters.open();
  const byCode = Map.groupBy(open, ({ code }) => code);
  return {
    ...gap,
    revision: contract.revision,
    newest_revision: newestRevision,
    paused_at: states.decisions.pausedAt,
    listed,
    backlog: pending.files,
    backlog_bytes: pending.bytes,
    oldest_pending_at: isoTime(pending.oldest),
    waiting: waiting.files,
    oldest_waiting_at: isoTime(waiting.oldest),
    unmatched,
    unread: unread.files,
    first_unread: unread.first,
    queued: queue && queue.jobs.filter((job) => job.dataset === name).length,
    dead_letters: open.length,
    dead_letters_by_code: Object.fromEntries(byCode.entries().map(([code, letters]) => [code, letters.length])),
    last_load_at: isoTime(states.lastLoadedAt),
    expect_every_seconds: settings.expectEveryMs && settings.expectEveryMs / 1000,
    last_produced_at: isoTime(queue?.lastTime(name, "produced")),
    last_gone_at: isoTime(queue?.lastTime(name, "gone")),
    last_archive_failure_at: isoTime(queue?.lastTime(name, "archive_failed")),
  };
}
