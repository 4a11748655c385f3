import type { Dataset } from "#dataset";
import { type IndexSnapshot, SourceStateIndex } from "#ledger";
import type { LastEventTime, Queues } from "#queue";
import type { Abortable } from "#store";
import type { Emit } from "#telemetry";

export type QueueActivity = Awaited<ReturnType<Queues["snapshot"]>> & { readonly lastTime: LastEventTime };

/** What Redis and then the ledger said of a dataset's configured version. It takes no listing of the input. */
export interface LedgerView {
  readonly dataset: Dataset;
  readonly queue: QueueActivity | null;
  readonly index: IndexSnapshot;
  readonly states: SourceStateIndex;
}

export interface WatchOptions {
  readonly signal: AbortSignal;
  readonly emit: Emit;
}

export async function readQueueActivity(queues: Queues): Promise<QueueActivity> {
  return { ...(await queues.snapshot()), lastTime: await queues.lastEvents.read() };
}

/** For a long-running process. Null if Redis fails, since storage alone still gives the backlog and the freshness. */
export async function readQueueIfUp(queues: Queues | null, options: WatchOptions): Promise<QueueActivity | null> {
  try {
    if (queues?.redis.status === "ready") return await readQueueActivity(queues);
  } catch (error) {
    options.signal.throwIfAborted();
    options.emit({ event: "queue_error", message: (error as Error).message });
  }
  return null;
}

export async function readLedgerView(
  dataset: Dataset,
  queue: QueueActivity | null,
  { signal }: Abortable,
): Promise<LedgerView> {
  const { ledger, contract } = dataset;
  const index = await ledger.index.read({ signal });
  return { dataset, queue, index, states: await SourceStateIndex.read(ledger, contract.version, { signal, index }) };
}
