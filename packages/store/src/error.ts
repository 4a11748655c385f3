/**
 * - `gone`: the object or version does not exist, or it changed while it was being read.
 * - `denied`: the credentials were refused, or lack a permission.
 * - `transient`: a retry may succeed, as after a timeout, a reset, a 5xx or a failure to connect.
 * - `full`: no space or quota is left.
 * - `locked`: Object Lock keeps a version from being deleted, until its retention ends or its legal hold is lifted.
 * - `permanent`: the same request can never succeed, as for an object in Glacier or a key that is not a valid path.
 * - `misconfigured`: the location, bucket or region is wrong, or the store lacks a feature that Headrace needs.
 */
export type StoreErrorKind = "gone" | "denied" | "transient" | "full" | "locked" | "permanent" | "misconfigured";

/** The one error class that stores throw. Its one-line message says what failed and, if known, how to fix it. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly kind: StoreErrorKind;
  /** The error code that appears in logs, metrics and dead letters. */
  readonly code: `store_${StoreErrorKind}`;
  /** True if a start-up check failed, in which case a wrong address is as likely a cause as an outage. */
  atStartUp = false;

  constructor(kind: StoreErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
    this.code = `store_${kind}`;
  }
}

export function isGone(error: unknown): error is StoreError {
  return error instanceof StoreError && error.kind === "gone";
}

export function isLocked(error: unknown): error is StoreError {
  return error instanceof StoreError && error.kind === "locked";
}

export function isTransient(error: unknown): error is StoreError {
  return error instanceof StoreError && error.kind === "transient";
}

/** Runs an operation, and returns undefined instead of throwing if the object is `gone`. */
export async function unlessGone<T>(operation: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await operation();
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

/** Waits for a delete that only tidies up, and for which it is enough that a locked version is hidden. */
export async function unlessLocked(deleting: Promise<void>): Promise<void> {
  try {
    await deleting;
  } catch (error) {
    if (!isLocked(error)) throw error;
  }
}
