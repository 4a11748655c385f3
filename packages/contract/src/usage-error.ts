/** A bad config, contract or flag. The message says what to fix, and the command prints it unchanged and exits 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** Throws a UsageError, also from inside an expression. */
export function refuse(message: string): never {
  throw new UsageError(message);
}
