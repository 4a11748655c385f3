import { setTimeout as sleep } from "node:timers/promises";
import { lastWrittenAt } from "#discover";
import type { ObjectVersion } from "#store";
import type { LoadContext } from "./context.ts";

/** How long a file in a folder must have been unchanged before it is read. */
const QUIET_PERIOD_MS = 2000;

/** A file in a folder is visible while it is being written. If it changes during this wait, the read fails as `gone`. */
export async function waitForQuietPeriod(
  { dataset, signal }: LoadContext,
  files: readonly ObjectVersion[],
): Promise<void> {
  if (dataset.input.kind === "s3") return;
  const writtenAt = Math.max(...files.map(lastWrittenAt));
  const wait = Math.min(
    QUIET_PERIOD_MS,
    Math.ceil(writtenAt + QUIET_PERIOD_MS - (await dataset.input.now({ signal }))),
  );
  if (wait > 0) await sleep(wait, undefined, { signal });
}
