/**
 * Archives the checksums of a source. They leave the input before its files do: while a file is there its source is
 * pending, so a crash in between is repaired. A checksum that was left without its file would stay for ever.
 */
import { ChecksumPattern } from "#discover";
import type { Checksum, Receipt, SourceFile } from "#ledger";
import { LoadError } from "#runner";
import type { ObjectVersion, Store } from "#store";
import type { Attempt } from "./context.ts";

/** With no `archive`, they are only deleted. */
export async function archiveChecksums(attempt: Attempt, receipt: Receipt, archive: Store | null): Promise<void> {
  const { source, originals } = receipt;
  const pattern = ChecksumPattern.of(attempt.dataset.settings);
  const verified = source.files.filter((file) => pattern && file.checksum?.key === pattern.keyOf(source, file));
  for (const file of archive ? verified : []) {
    await copyAndVerify(attempt, file.checksum!, archive!, `${originals[source.files.indexOf(file)]}.checksum`);
  }
  for (const [key, files] of Map.groupBy(verified, ({ checksum }) => checksum!.key)) await remove(attempt, key, files);
}

async function copyAndVerify(attempt: Attempt, checksum: Checksum, archive: Store, name: string): Promise<void> {
  const bytes = await attempt.dataset.input.get(checksum, attempt);
  // It has been archived already, or the next delivery's has overwritten it. The receipt has its digest.
  if (!bytes) return;
  for (const write of ["create", "replace"] as const) {
    await archive[write](name, bytes, attempt);
    if ((await archive.get(name, attempt))?.equals(bytes)) return;
  }
  const message = `${archive.url(name)} does not read back as it was written.`;
  throw new LoadError({ kind: "infrastructure", code: "archive_failed", message });
}

/** Deletes the checksum that `files` share, unless another version of one of them may need it. */
async function remove(attempt: Attempt, key: string, files: readonly SourceFile[]): Promise<void> {
  const { input } = attempt.dataset;
  const listVersions = (each: string): Promise<ObjectVersion[]> =>
    Array.fromAsync(input.listVersions(each, { through: each, signal: attempt.signal }));
  let hasOlder = false;
  for (const file of files) {
    const versions = await listVersions(file.key);
    // The same bytes may have been sent again, with no new checksum.
    if ((versions.at(-1) ?? file).id !== file.id) return;
    hasOlder ||= versions.length > 1;
  }
  // Deleting a version uncovers the one below it, so those go too, unless they may be an older file's.
  const versions = await listVersions(key);
  const end = versions.findLastIndex(({ id }) => files.some(({ checksum }) => checksum!.id === id)) + 1;
  for (const version of versions.slice(0, end).slice(hasOlder ? -1 : 0)) await input.delete(version, attempt);
}
