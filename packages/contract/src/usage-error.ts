/** A bad config, contract or flag. Its message says what to fix and is shown as it is, with exit code 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

export function refuse(message: string): never {
  throw new UsageError(message);
}
