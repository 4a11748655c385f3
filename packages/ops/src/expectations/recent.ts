/** What `expect` and `volume` share. */
import type { Manifest } from "#ledger";

/** A deadline or a file that is older than this is no longer judged. */
export const HORIZON_MS = 8 * 7 * 86_400_000;

/** A batch has no captures, and its key is its name. Empty if the file's name did not have that part. */
export function capturedBy({ key, captures }: Pick<Manifest, "captures"> & { key: string }, name: string): string {
  return captures[name] ?? (name === "batch" ? key : "");
}
