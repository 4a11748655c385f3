/** Finds the checksums that no file in the input needs once a source has left it. */
import type { Dataset } from "#dataset";
import { ChecksumPattern } from "#discover";
import type { Source, SourceFile } from "#ledger";
import type { Abortable, ObjectVersion, Store } from "#store";

/** The versions of a source's checksums that may leave the input with it. It only lists the input. */
export async function* findSpentChecksums(
  dataset: Dataset,
  source: Source,
  options: Abortable,
): AsyncGenerator<ObjectVersion> {
  for (const [key, files] of Map.groupBy(filesWithChecksums(dataset, source), ({ checksum }) => checksum!.key))
    yield* await findSpentVersions(dataset.input, key, files, options);
}

export function filesWithChecksums({ settings }: Dataset, source: Source): SourceFile[] {
  const pattern = ChecksumPattern.of(settings);
  return source.files.filter((file) => pattern && file.checksum?.key === pattern.keyOf(source, file));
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
