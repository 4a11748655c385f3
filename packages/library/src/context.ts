import type { Config } from "#contract";
import { type ContextOptions, openContext, type OpsContext } from "#ops";

/** Lends `work` the datasets and their queues. Each call has its own connection to Redis, which ends with it. */
export async function withContext<T>(
  config: Config,
  options: ContextOptions,
  work: (context: OpsContext) => Promise<T>,
): Promise<T> {
  const context = await openContext(config, options);
  try {
    return await work(context);
  } finally {
    context.queues?.close();
  }
}
