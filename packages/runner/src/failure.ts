import { LedgerError } from "#ledger";
import { StoreError } from "#store";

/** Why a load failed for a reason other than its content. It is plain data, and never holds a cell value. */
export interface Failure {
  /**
   * - `infrastructure`: a store, the scratch disk or Headrace failed. This is the only kind that is retried.
   * - `poison`: the source crashed or hung its thread.
   * - `gone`: the source was overwritten or deleted after it was listed.
   * - `refused`: no retry can help, as with a job for a key outside the input.
   */
  readonly kind: "infrastructure" | "poison" | "gone" | "refused";
  readonly code: string;
  readonly message: string;
}

/** A failure whose kind is known where it is thrown. */
export class LoadError extends Error {
  override readonly name = "LoadError";
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** Classifies any error by whether a retry can help. An unknown error is retried. */
export function failureOf(error: unknown): Failure {
  if (error instanceof LoadError) return error.failure;
  if (error instanceof StoreError) {
    const kind = error.kind === "permanent" || error.kind === "locked" ? "refused" : "infrastructure";
    return { kind, code: error.code, message: error.message };
  }
  if (error instanceof LedgerError) {
    // During a rolling deployment, the retry may reach a worker that has the newer release or config.
    const kind = error.code === "damaged_record" ? "refused" : "infrastructure";
    return { kind, code: error.code, message: error.message };
  }
  if (!isSystemError(error)) return { kind: "infrastructure", code: "internal_error", message: String(error) };
  // Stores throw only their own errors, so this one comes from the scratch disk.
  if (error.code === "ENOSPC" || error.code === "EDQUOT") return scratchFullError().failure;
  const message = `The scratch folder failed (${error.message}). TMPDIR must be a folder that can be written.`;
  return { kind: "infrastructure", code: "scratch_failed", message };
}

export function scratchFullError(): LoadError {
  const message = "The scratch disk is full. Free some space, or point TMPDIR at a larger disk.";
  return new LoadError({ kind: "infrastructure", code: "scratch_full", message });
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && "syscall" in error;
}
