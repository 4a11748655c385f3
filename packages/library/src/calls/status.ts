import type { Config } from "#contract";
import type { ContextOptions } from "#ops";
import { status as readStatus, type StatusReport } from "#ops/status";
import { untilAborted } from "#queue";
import { withContext } from "../context.ts";

export function status(config: Config, options: ContextOptions): Promise<StatusReport[]> {
  return withContext(config, options, (context) => untilAborted(readStatus(context, options), options));
}
