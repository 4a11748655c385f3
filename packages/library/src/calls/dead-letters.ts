import type { Config } from "#contract";
import type { ContextOptions } from "#ops";
import * as dlq from "#ops/dlq";
import { publishTables } from "#ops/publish";
import type { PublishedTable } from "#publish";
import { withContext } from "../context.ts";
import type { LoadOptions } from "./run.ts";

export { summarise } from "#ops/dlq";

export interface Replay extends dlq.ReplayResult {
  /** The address of the Redis that has the new jobs. Null if storage alone was used. */
  readonly queue: string | null;
  readonly tables: PublishedTable[];
}

export function listDeadLetters(
  config: Config,
  filter: dlq.DeadLetterFilter,
  options: ContextOptions,
): Promise<dlq.ListedDeadLetter[]> {
  return withContext(config, options, (context) => dlq.listDeadLetters(context, filter, options));
}

/** With a queue, the workers load the files and a publisher follows. Without one, both happen in this process. */
export function replay(
  config: Config,
  filter: dlq.DeadLetterFilter,
  options: LoadOptions & ContextOptions & { readonly dryRun?: boolean | undefined },
): Promise<Replay> {
  const { whileLoading = (start) => start() } = options;
  return withContext(config, options, async (context) => {
    const start = (): Promise<dlq.ReplayResult> => dlq.replay(context, filter, options);
    if (context.queues) return { ...(await start()), queue: context.queues.address, tables: [] };
    const result = await whileLoading(start);
    const datasets = options.dryRun ? [] : result.replayed.map(({ dataset }) => dataset);
    return { ...result, queue: null, tables: await publishTables(datasets, options) };
  });
}
