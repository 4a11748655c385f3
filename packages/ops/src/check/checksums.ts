import type { DatasetConfig } from "#contract";
import { ChecksumPattern } from "#discover";
import { FileChecksum } from "#load";
import type { StoredFile } from "#runner";
import { type Abortable, openStore } from "#store";

/** Reads the checksum that lies beside a file of a source. A file with none is checked all the same, as it may be a sample. */
export async function readChecksum(
  dataset: DatasetConfig,
  source: { readonly key: string },
  { location, s3, object, name }: StoredFile,
  options: Abortable,
): Promise<FileChecksum | undefined> {
  const pattern = ChecksumPattern.of(dataset);
  if (!pattern) return undefined;
  // This is the input, or what would be the input if the file is not in it.
  const root = `${location}/${object.key}`.slice(0, -name.length - 1);
  const file = { ...object, key: name };
  const checksum = await FileChecksum.read(
    await openStore(root || "/", s3),
    pattern.keyOf(source, file),
    file,
    options,
  );
  return checksum.newest && checksum;
}
