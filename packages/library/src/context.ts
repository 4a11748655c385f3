import type { Config } from "#contract";
import { type ContextOptions, openContext, type OpsContext } from "#ops";
import { untilAborted } from "./call.ts";

/** Lends `work` the datasets and their queues. Each call has its own connection to Redis, which ends with it. */
export async function withContext<T>(
  config: Config,
  options: ContextOptions,
  work: (context: OpsContext) => Promise<T>,
): Promise<T> {
  const opening = openContext(config, options);
  try {
    return await work(await untilAborted(opening, options));
  } finally {
    opening.then(
      ({ queues }) => queues?.close(),
      () => {},
    );
  }
}
