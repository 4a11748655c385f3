/** Finds samples in S3, and the input from which the next `run` loads them and the files that come after them. */
import { isS3Location, type Location, UsageError } from "#contract";
import { isTemporaryKey } from "#discover";
import type { Sample } from "#draft";
import { openStoredFile } from "#runner";
import { openStore } from "#store";
import { findNamedFiles, type NamedFile } from "../named-files.ts";
import { chooseDataFiles } from "./data-files.ts";
import { escapeGlob, includeForSuffixes, type SampleInput } from "./input.ts";

export interface S3Samples {
  /** Each is named by its URL. */
  readonly samples: readonly Sample[];
  readonly input: SampleInput;
  readonly warnings: readonly string[];
}

/** A prefix may hold years of files, and a draft reads each sample several times. */
const MAX_SAMPLES = 20;

/** Returns null if all the samples are local. */
export async function findS3Samples(
  names: readonly string[],
  locations: readonly Location[],
  signal: AbortSignal,
): Promise<S3Samples | null> {
  if (!names.some(isS3Location)) return null;
  const files = names.every(isS3Location) ? await findNamedFiles(names, locations, signal) : [];
  if (new Set(files.map(({ location, s3 }) => `${location} ${s3?.endpoint}`)).size !== 1)
    throw new UsageError("A feed has one input. Give samples that are all local, or all in one bucket.");
  const listed = files.filter(({ prefix }) => prefix !== null);
  const data = chooseDataFiles(listed, ({ object }) => object.key);
  const candidates = (data.length > 0 ? data : listed).filter(({ object }) => object.size > 0);
  const newest = new Set(candidates.toSorted((a, b) => b.object.order - a.object.order).slice(0, MAX_SAMPLES));
  const chosen = files.filter((file) => file.prefix === null || newest.has(file));
  if (chosen.length === 0) throw new UsageError(`Every file under ${names.join(" and ")} is empty.`);
  const warning = `The draft is from the newest ${MAX_SAMPLES} of ${candidates.length} files. To try the others, give check the same prefix.`;
  return {
    samples: chosen.map(({ url, location, s3, object }) =>
      openStoredFile({ name: url, location, s3, object }, { signal }),
    ),
    input: { ...(await chooseInput(files, chosen, signal)), s3: files[0]!.s3 },
    warnings: candidates.length > MAX_SAMPLES ? [warning] : [],
  };
}

/** The input is the deepest folder that has all that was named. It takes what was named, and no other file. */
async function chooseInput(
  files: readonly NamedFile[],
  chosen: readonly NamedFile[],
  signal: AbortSignal,
): Promise<SampleInput> {
  const starts = [...new Set(files.map(({ prefix, object }) => prefix ?? object.key))];
  let folder = starts[0]!.replace(/[^/]*$/, "");
  while (!starts.every((start) => start.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  const location = `${files[0]!.location}/${folder}`.replace(/\/$/, "");
  const keyOf = ({ object }: NamedFile): string => object.key.slice(folder.length);
  const skipped = chosen.find((file) => isTemporaryKey(keyOf(file)));
  if (skipped)
    throw new UsageError(
      `A load passes over ${skipped.url}, as a hidden or unfinished file. Copy it to another name, and draft from that.`,
    );

  const named = new Set(files.map(keyOf));
  const keys = (await openStore(location, files[0]!.s3)).list("", { signal });
  for await (const key of starts.includes(folder) ? [] : keys) {
    if (named.has(key) || key === "" || key.endsWith("/") || isTemporaryKey(key)) continue;
    const globs = files.flatMap((file) => {
      if (file.prefix === null) return escapeGlob(keyOf(file));
      const start = escapeGlob(file.prefix.slice(folder.length));
      return start.endsWith("/") ? `${start}**` : [`${start}*`, `${start}*/**`];
    });
    return { folder: location, location, include: [...new Set(globs)], links: [] };
  }
  return { folder: location, location, include: includeForSuffixes(chosen.map(keyOf)), links: [] };
}
