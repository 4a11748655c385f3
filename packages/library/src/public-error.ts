import { UsageError } from "#contract";
import { LedgerError } from "#ledger";
import { failureOf } from "#runner";
import { StoreError } from "#store";
import { HeadraceError } from "./api/errors.ts";

/** Gives an error of any package its public class and code. */
export function publicError(cause: unknown): HeadraceError {
  if (cause instanceof HeadraceError) return cause;
  if (cause instanceof StoreError || cause instanceof LedgerError) {
    return new HeadraceError(cause.code, cause.message);
  }
  // A QueueError is told by its name, because to import its class would load the Redis client.
  const queueError = [cause, (cause as Error | undefined)?.cause].find(isQueueError);
  if (queueError) {
    const message = `${queueError.message} With the option \`queue: false\`, storage alone is used.`;
    return new HeadraceError("queue_unavailable", message);
  }
  if (cause instanceof UsageError) return new HeadraceError("usage", cause.message);
  const { code, message } = failureOf(cause);
  return new HeadraceError(code.startsWith("scratch_") ? "scratch_failed" : "internal_error", message, { cause });
}

function isQueueError(error: unknown): error is Error {
  return error instanceof Error && error.name === "QueueError";
}
