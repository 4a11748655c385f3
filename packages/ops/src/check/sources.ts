/** Groups the named files into the sources that they would be if they were in an input. */
import { type Contract, type DatasetConfig, formatOfFix, isS3Location } from "#contract";
import { peekRejectsOwner, type RejectsOwner } from "#convert/sampling";
import {
  Batch,
  ChecksumPattern,
  hasReadableFormat,
  type KeyMatch,
  keyFilter,
  MarkerPattern,
  matchKey,
  matchName,
} from "#discover";
import type { Skipped } from "#load";
import { type ConversionSpec, openStoredFile, type StoredFile } from "#runner";
import type { NamedFile } from "../named-files.ts";

export interface ReadableSource extends Pick<ConversionSpec, "files" | "captures"> {
  readonly url: string;
  /** Its file's key, or its batch's name. */
  readonly key: string;
  readonly fix?: { readonly load: string };
  /** Whether its captures rest on a guess at which folders of its path belong to its key. */
  readonly isKeyGuessed?: boolean;
}

export type Source = ReadableSource | { readonly url: string; readonly skipped: Skipped };

const EXCLUDED: Skipped = { status: "unmatched", reason: "the dataset's `include` or `exclude` leaves it out" };

/**
 * A file in the input of `dataset` is matched as discovery would match it, and the key of any other is guessed. The
 * sources' own markers and checksums are left out, as they are from a run's results.
 */
export async function findSources(
  named: readonly NamedFile[],
  contract: Contract,
  signal: AbortSignal,
  dataset?: DatasetConfig,
): Promise<Source[]> {
  const sources: Source[] = [];
  const batches = new Map<string, { batch: Batch; files: Map<string, StoredFile> }>();
  for (const { url, location, s3, object } of named) {
    const isInInput = dataset !== undefined && url.startsWith(`${dataset.input}/`);
    const name = isInInput ? url.slice(dataset.input.length + 1) : guessKey(contract, url, object.key);
    const match = isInInput ? matchKey(contract, name, dataset) : matchName(contract, name);
    if (isInInput && !keyFilter(dataset)(name)) {
      sources.push({ url, skipped: EXCLUDED });
      continue;
    }
    const file = { location, s3, object, name };
    const mayBeFix = (isInInput ? hasReadableFormat : formatOfFix)(contract, name);
    const owner = mayBeFix && (await peekRejectsOwner(openStoredFile(file, { signal }), contract));
    const isKeyGuessed =
      !isInInput && name.includes("/") && match.kind === "file" && Object.keys(match.captures).length > 0;
    if (owner) sources.push({ ...fixSource(contract, url, file, match, owner), isKeyGuessed });
    else if (match.kind === "unmatched") sources.push({ url, skipped: { status: "unmatched", reason: match.reason } });
    else if (match.kind === "file")
      sources.push({ url, key: name, files: [file], captures: match.captures, isKeyGuessed });
    else {
      const group = batches.get(match.batch) ?? { batch: new Batch(match.batch), files: new Map() };
      batches.set(match.batch, group);
      // No more files will come than those that were named, which is what a marker would say, if the dataset has one.
      if (!dataset || dataset.readyMarker) group.batch.marker = object;
      group.batch.add(match.table, { ...object, key: url });
      group.files.set(url, { ...file, table: match.table });
    }
  }

  for (const { batch, files } of batches.values()) {
    const urls = batch.files(contract).map(({ key }) => key);
    const reason = batch.whyIncomplete(contract);
    if (reason) sources.push({ url: urls[0]!, skipped: { status: "waiting", reason } });
    else sources.push({ url: urls[0]!, key: batch.name, files: urls.map((url) => files.get(url)!), captures: {} });
  }
  const companions = new Set(
    sources.flatMap((source) => {
      if (!dataset || !("files" in source)) return [];
      const root = source.url.slice(0, -source.files[0]!.name.length);
      return companionKeys(source, dataset).map((key) => root + key);
    }),
  );
  return sources.filter(({ url }) => !companions.has(url));
}

/** The keys of a source's ready marker and checksums. */
export function companionKeys(source: Source, dataset: DatasetConfig): string[] {
  if (!("files" in source) || source.fix) return [];
  const { key, files } = source;
  const checksum = ChecksumPattern.of(dataset);
  const checksums = checksum ? files.map(({ name }) => checksum.keyOf({ key }, { key: name })) : [];
  // A zip is a whole batch, so it waits for no batch's marker.
  const isZippedBatch = dataset.readyMarker?.includes("{batch}") && files[0]!.table === undefined;
  const marker = dataset.readyMarker && !isZippedBatch ? [new MarkerPattern(dataset.readyMarker).keyFor(key)] : [];
  return [...new Set([...marker, ...checksums])];
}

/**
 * A file of fixed rejects is a source by itself, under any name. A check cannot see its load, so it compares keys only
 * within the file, and must take any captures from the file's own name.
 */
function fixSource(contract: Contract, url: string, file: StoredFile, match: KeyMatch, owner: RejectsOwner): Source {
  const needsCaptures = contract.tables.some(({ columns }) => columns.some(({ fromPath }) => fromPath !== null));
  if (needsCaptures && match.kind !== "file") {
    const reason = `these fixed rejects load under any name, but to be checked they need one that fits ${contract.path}`;
    return { url, skipped: { status: "unmatched", reason } };
  }
  const files = [owner.table === null ? file : { ...file, table: owner.table }];
  const captures = match.kind === "file" ? match.captures : {};
  return { url, key: file.name, files, captures, fix: { load: owner.load } };
}

/** The shortest end of a file's path, or of its key in a bucket, that fits the contract. If none does, all of it. */
function guessKey(contract: Contract, url: string, objectKey: string): string {
  const parts = (isS3Location(url) ? objectKey : url.slice(1)).split("/");
  const ends = parts.map((_, index) => parts.slice(-1 - index).join("/"));
  return ends.find((end) => matchName(contract, end).kind !== "unmatched") ?? ends.at(-1)!;
}
