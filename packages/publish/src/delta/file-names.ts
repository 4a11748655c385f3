// A paused publisher looks like a dead one, so a file's age cannot show that it is abandoned. Its name holds the one
// commit that may add it: once that commit exists, a file that is not live will never be live.
import { randomUUID } from "node:crypto";

export const DATA_FILE_PREFIX = "part-";

/**
 * Returns a fresh path for a data file. `intendedVersion` is the one after that of the state that was read, or 0 for a
 * new table. The path has no character that a URI would have to encode.
 */
export function newFileName(intendedVersion: number): string {
  return `${DATA_FILE_PREFIX}${String(intendedVersion).padStart(10, "0")}-${randomUUID()}.parquet`;
}

/** Returns undefined for a path that `newFileName` did not make. */
export function intendedVersionOf(path: string): number | undefined {
  const digits = /^part-(\d{10,})-[\da-f-]{36}\.parquet$/.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
