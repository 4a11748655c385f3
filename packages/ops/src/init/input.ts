/** Chooses an input from which the next `run` loads the samples, and no other file that happens to be near them. */
import { existsSync } from "node:fs";
import { opendir } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { withoutTrailingSuffix, type S3Settings } from "#contract";
import { uniqueName } from "#draft";
import { isTemporaryKey, UNFINISHED_SUFFIX } from "#discover";

export interface SampleInput {
  readonly folder: string;
  /** The folder as it is written in the config. */
  readonly location: string;
  readonly s3?: S3Settings | undefined;
  /** Null when the folder holds only the samples, and their names need no mention. */
  readonly include: readonly string[] | null;
  /** The symbolic links to create, when the samples' own folder cannot be an input. */
  readonly links: readonly { readonly path: string; readonly target: string }[];
}

/**
 * The project's folder will hold the output, so neither it nor any folder above it can be an input. All the paths must be
 * absolute, with no link among their folders.
 */
export async function chooseInput(
  samples: readonly string[],
  projectFolder: string,
  dataset: string,
): Promise<SampleInput> {
  let folder = dirname(samples[0]!);
  while (!samples.every((sample) => contains(folder, sample))) folder = dirname(folder);
  const keys = samples.map((sample) => relative(folder, sample));
  const wouldBeSkipped = keys.some(isTemporaryKey);
  const isUnsuitable = contains(folder, projectFolder) || folder === join(projectFolder, "contracts") || wouldBeSkipped;
  const others = isUnsuitable ? null : await findOthers(folder, keys);
  // Every run would walk the other folders, however large or private they are.
  if (others === null || others === "folders") return linkSamples(samples, projectFolder, dataset);
  const include = others === "files" ? keys.map(escapeGlob) : includeForSuffixes(keys);
  const location = contains(projectFolder, folder)
    ? relative(projectFolder, folder).replace(/^(?=~|\w+:)/, "./")
    : folder;
  return { folder, location, include, links: [] };
}

function linkSamples(samples: readonly string[], projectFolder: string, dataset: string): SampleInput {
  const location = uniqueName(`input/${dataset}`, (name) => existsSync(join(projectFolder, name)));
  const folder = join(projectFolder, location);
  const names = new Set<string>();
  const links = samples.map((target, index) => {
    const own = basename(target)
      .replace(/^(?=[.~_])/, "sample")
      .replace(UNFINISHED_SUFFIX, "$&.txt");
    const name = names.has(own) ? `${index + 1}-${own}` : own;
    names.add(name);
    return { path: join(folder, name), target };
  });
  return { folder, location, include: includeForSuffixes([...names]), links };
}

/** A name such as `a.csv.txt` loads only if `include` names its suffix. Null if no key needs that. */
export function includeForSuffixes(keys: readonly string[]): string[] | null {
  const globs = keys.flatMap((key) => {
    const plain = withoutTrailingSuffix(key);
    return plain === null ? [] : `**/*${escapeGlob(key.slice(plain.length))}`;
  });
  return globs.length === 0 ? null : ["**/*", ...new Set(globs)];
}

function contains(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** What a folder holds besides the samples and the subfolders that lead to them. */
async function findOthers(folder: string, keys: readonly string[]): Promise<"nothing" | "files" | "folders"> {
  const samples = new Set(keys);
  const subfolders = new Set(["."]);
  for (const key of keys)
    for (let parent = dirname(key); parent !== "."; parent = dirname(parent)) subfolders.add(parent);
  let others: "nothing" | "files" = "nothing";
  for (const subfolder of subfolders) {
    for await (const entry of await opendir(join(folder, subfolder))) {
      const key = join(subfolder, entry.name);
      if (samples.has(key) || subfolders.has(key)) continue;
      if (!entry.isFile()) return "folders";
      others = "files";
    }
  }
  return others;
}

export function escapeGlob(key: string): string {
  return key.replace(/[\\*?[\]{}()!+@|^$"]/g, "\\$&");
}
