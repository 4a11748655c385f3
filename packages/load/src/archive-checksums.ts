/**
 * Archives the checksums of a source. They leave the input before its files do: while a file is there its source is
 * pending, so a crash in between is repaired. A checksum that was left without its file would stay for ever.
 */
import { type Dataset, deleteFromInput } from "#dataset";
import { ChecksumPattern } from "#discover";
import type { Checksum, Receipt, Source, SourceFile } from "#ledger";
import { LoadError } from "#runner";
import type { Abortable, ObjectVersion, Store } from "#store";
import type { Attempt } from "./context.ts";

/** With no `archive`, they are only deleted. */
export async function archiveChecksums(attempt: Attempt, receipt: Receipt, archive: Store | null): Promise<void> {
  const { source, originals } = receipt;
  const { dataset } = attempt;
  for (const file of archive ? filesWithChecksums(dataset, source) : []) {
    await copyAndVerify(attempt, file.checksum!, archive!, `${originals[source.files.indexOf(file)]}.checksum`);
  }
  for await (const version of findSpentChecksums(dataset, source, attempt))
    await deleteFromInput(dataset, version, attempt);
}

/** The versions of a source's checksums that may leave the input with it. It only lists the input. */
export async function* findSpentChecksums(
  dataset: Dataset,
  source: Source,
  options: Abortable,
): AsyncGenerator<ObjectVersion> {
  for (const [key, files] of Map.groupBy(filesWithChecksums(dataset, source), ({ checksum }) => checksum!.key))
    yield* await findSpentVersions(dataset.input, key, files, options);
}

function filesWithChecksums({ settings }: Dataset, source: Source): SourceFile[] {
  const pattern = ChecksumPattern.of(settings);
  return source.files.filter((file) => pattern && file.checksum?.key === pattern.keyOf(source, file));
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

/** Gives the checksum that `files` share, unless another version of one of them may need it. */
async function findSpentVersions(
  input: Store,
  key: string,
  files: readonly SourceFile[],
  { signal }: Abortable,
): Promise<ObjectVersion[]> {
  const listVersions = (each: string): Promise<ObjectVersion[]> =>
    Array.fromAsync(input.listVersions(each, { through: each, signal }));
  let hasOlder = false;
  for (const file of files) {
    const versions = await listVersions(file.key);
    // The same bytes may have been sent again, with no new checksum.
    if ((versions.at(-1) ?? file).id !== file.id) return [];
    hasOlder ||= versions.length > 1;
  }
  // Deleting a version uncovers the one below it, so those go too, unless they may be an older file's.
  const versions = await listVersions(key);
  const end = versions.findLastIndex(({ id }) => files.some(({ checksum }) => checksum!.id === id)) + 1;
  return versions.slice(0, end).slice(hasOlder ? -1 : 0);
}
