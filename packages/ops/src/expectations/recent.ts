/** What `expect`, `volume` and drift share. */
import type { Manifest, VersionRecords } from "#ledger";

/** A deadline, a file or a new field that is older than this is no longer reported. */
export const HORIZON_MS = 8 * 7 * 86_400_000;

/** A batch has no captures, and its key is its name. Empty if the file's name did not have that part. */
export function capturedBy({ key, captures }: Pick<Manifest, "captures"> & { key: string }, name: string): string {
  return captures[name] ?? (name === "batch" ? key : "");
}

/** By row, how many records a file has, loaded or not. Blank lines, comments and footers are not records. */
export function recordCounts({ receipts }: VersionRecords): (row: number) => number {
  const [read, skipped] = [receipts.number("read"), receipts.number("skipped")];
  return (row) => read(row) - skipped(row);
}
