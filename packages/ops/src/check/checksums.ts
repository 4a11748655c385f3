/** Finds the checksums that lie beside the files of a check. A file with none is checked all the same, as it may be a sample. */
import type { DatasetConfig } from "#contract";
import { ChecksumPattern, matchName } from "#discover";
import { FileChecksum } from "#load";
import type { StoredFile } from "#runner";
import { type Abortable, openStore } from "#store";

export type ChecksumSettings = Pick<DatasetConfig, "contractFile" | "input" | "inputS3" | "checksum">;

interface ChecksumPlace {
  /** The input, or what would be the input if the file is not in it. */
  readonly root: string;
  readonly key: string;
  readonly fileKey: string;
}

function locate(settings: ChecksumSettings | undefined, file: StoredFile): ChecksumPlace | undefined {
  const pattern = settings && ChecksumPattern.of(settings);
  if (!pattern) return undefined;
  const { contractFile, input } = settings;
  const url = `${file.location}/${file.object.key}`;
  const root = url.startsWith(`${input}/`) ? input : url.slice(0, -file.name.length - 1);
  const fileKey = url.slice(root.length + 1);
  const match = matchName(contractFile.contract, fileKey);
  const source = { key: match.kind === "batch" ? match.batch : fileKey };
  return { root, fileKey, key: pattern.keyOf(source, { key: fileKey }) };
}

/** The path or URL at which a file's checksum would be. */
export function checksumUrl(settings: ChecksumSettings | undefined, file: StoredFile): string | undefined {
  const place = locate(settings, file);
  return place && `${place.root}/${place.key}`;
}

export async function readChecksum(
  settings: ChecksumSettings | undefined,
  file: StoredFile,
  options: Abortable,
): Promise<FileChecksum | undefined> {
  const place = locate(settings, file);
  if (!place) return undefined;
  const store = await openStore(place.root || "/", file.s3);
  const checksum = await FileChecksum.read(store, place.key, { ...file.object, key: place.fileKey }, options);
  return checksum.newest && checksum;
}
