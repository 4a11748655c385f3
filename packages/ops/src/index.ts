/** Each command has a folder here, with its own entry point, such as `#ops/retract`. This file has what they share. */
import { type Config, UsageError } from "#contract";
import { type Dataset, openDatasets } from "#dataset";
import { QueueError, Queues, RedisUnreachable } from "#queue";
import { type Abortable, openStore } from "#store";
import type { Emit } from "#telemetry";

/** The datasets that an operator's command works on and, if there is a fleet, its queues. */
export interface OpsContext {
  readonly datasets: readonly Dataset[];
  /** Null when storage alone is used. */
  readonly queues: Queues | null;
}

export interface ContextOptions extends Abortable {
  readonly datasets?: readonly string[] | undefined;
  /** False to use storage alone. */
  readonly queue: boolean;
  readonly emit: Emit;
  readonly onWarning?: (message: string) => void;
}

/**
 * If the user named a queue, it must answer, or a list of dead letters would silently lack its failed jobs. Otherwise
 * Redis at the default address is used if it is there. When it is not, that is a warning.
 */
export async function openContext(config: Config, options: ContextOptions): Promise<OpsContext> {
  const datasets = await openDatasets(config, options.datasets);
  // This check fails within seconds, while a listing would keep retrying. A folder may simply not exist yet.
  const output = await openStore(config.output, config.outputS3);
  if (output.kind === "s3") await output.checkReadable({ signal: options.signal });
  if (!options.queue) return { datasets, queues: null };
  try {
    return { datasets, queues: await Queues.open(config.queue, options.emit, { signal: options.signal }) };
  } catch (error) {
    if (error instanceof RedisUnreachable && !config.queue.declared) {
      options.onWarning?.("No queue is configured and no local Redis answers, so storage alone is used.");
      return { datasets, queues: null };
    }
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`${error.message} With --no-queue, storage alone is used.`, {
      cause: new QueueError(error.message),
    });
  }
}
