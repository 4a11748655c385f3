/** `headrace init`: drafts a contract from sample files, and sets up a project in which `run` loads them. */
import { existsSync } from "node:fs";
import { access, constants, mkdir, stat, symlink, writeFile, realpath } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { createDecoder, type Location, UsageError } from "#contract";
import { isTemporaryKey } from "#discover";
import { datasetNameFor, type Draft, draftContract, inlineYaml, type Sample, uniqueName } from "#draft";
import { openStore } from "#store";
import { localFile } from "../local-file.ts";
import { chooseDataFiles } from "./data-files.ts";
import { type SampleInput, chooseInput } from "./input.ts";
import { findS3Samples } from "./s3-samples.ts";

export interface InitOptions {
  readonly dataset?: string | undefined;
  readonly encoding?: string | undefined;
  /** It may write a tab as `\t`, and any other control character as in `\x01`. */
  readonly delimiter?: string | undefined;
  readonly noHeader?: boolean | undefined;
  readonly sheet?: string | undefined;
  /** The locations of a config that exists already, whose settings apply to samples in their buckets. */
  readonly locations?: readonly Location[] | undefined;
  readonly signal: AbortSignal;
}

export interface InitResult {
  readonly draft: Draft;
  readonly contractPath: string;
  readonly input: SampleInput;
  /** The path or the URL of one of the samples. */
  readonly sample: string;
  /** If a config existed already, the entry to add under its `datasets`. Null if a new config was written. */
  readonly entry: string | null;
}

/** The files to draft from, and the input from which the next `run` loads them. */
interface Feed {
  readonly dataset: string;
  readonly samples: readonly Sample[];
  readonly input: SampleInput;
  readonly warnings: readonly string[];
}

/** Drafts a contract from local files or from s3:// URLs, and writes nothing. */
export async function draftFrom(paths: readonly string[], options: InitOptions): Promise<Draft> {
  return draftFeed(await findFeed(paths, resolve(), options), options);
}

/** Each sample gets the key under which a load will find it, since that is what `path` must match. */
async function findFeed(paths: readonly string[], projectFolder: string, options: InitOptions): Promise<Feed> {
  const remote = await findS3Samples(paths, options.locations ?? [], options.signal);
  if (remote) {
    const keyOf = ({ name }: Sample): string => name.slice(remote.input.location.length + 1);
    const samples = remote.samples.map((sample) => ({ ...sample, key: keyOf(sample) }));
    const urls = samples.map(({ name }) => name);
    return { ...remote, samples, dataset: datasetFor(urls, options) };
  }
  // A file's place is its path with any links among its folders resolved, so a file that is named twice has one.
  const pathByPlace = new Map<string, string>();
  for (const path of (await Promise.all(paths.map(filesAt))).flat())
    pathByPlace.set(join(await realpath(dirname(path)), basename(path)), path);
  const absolutePaths = Array.from(pathByPlace.values(), (path) => resolve(path));
  const dataset = datasetFor(absolutePaths, options);
  const project = existsSync(projectFolder) ? await realpath(projectFolder) : projectFolder;
  const input = await chooseInput([...pathByPlace.keys()], project, dataset);
  const linkByPlace = new Map(input.links.map(({ path, target }) => [target, path]));
  const samples = [...pathByPlace].map(([place, path]) => ({
    ...localFile(path, options.signal),
    key: relative(input.folder, linkByPlace.get(place) ?? place),
  }));
  return { dataset, samples, input, warnings: [] };
}

async function draftFeed({ samples, warnings, dataset }: Feed, options: InitOptions): Promise<Draft> {
  const draft = await draftContract(samples, {
    dataset,
    encoding: encodingFor(options),
    delimiter: delimiterFor(options),
    noHeader: options.noHeader,
    sheet: options.sheet,
  });
  return { ...draft, warnings: [...draft.warnings, ...warnings] };
}

/** Writes a draft beside the config, and the config too if there is none. It never changes an existing file. */
export async function init(paths: readonly string[], configPath: string, options: InitOptions): Promise<InitResult> {
  const projectFolder = dirname(resolve(configPath));
  const feed = await findFeed(paths, projectFolder, options);
  const { dataset, input } = feed;
  const contractPath = join(projectFolder, "contracts", `${dataset}.yaml`);
  if (existsSync(contractPath)) {
    const shown = relative(".", contractPath);
    throw new UsageError(`${shown} exists. Give another name with --dataset NAME, or print the draft with --stdout.`);
  }
  const draft = await draftFeed(feed, options);
  const result = { draft, contractPath, input, sample: feed.samples[0]!.name };
  try {
    await mkdir(dirname(contractPath), { recursive: true });
    const entry = entryFor(dataset, input);
    await writeFile(contractPath, draft.text, { flag: "wx" });
    for (const { path, target } of input.links) {
      await mkdir(dirname(path), { recursive: true });
      await symlink(relative(await realpath(dirname(path)), target), path);
    }
    if (existsSync(configPath)) return { ...result, entry };
    const output = uniqueName("lake", (name) => existsSync(join(projectFolder, name)));
    const config = `# A location is a folder, from this file, or an s3:// prefix.\noutput: ${output}\ndatasets:\n${entry}\n`;
    await writeFile(configPath, config, { flag: "wx" });
    return { ...result, entry: null };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(
      `Cannot set up ${projectFolder} (${error.message}). --stdout prints the draft and writes nothing.`,
    );
  }
}

function entryFor(dataset: string, { location, s3, include }: SampleInput): string {
  // In a config, `${` starts a variable.
  const url = location.replaceAll("${", () => "$${");
  const input = s3 && {
    url,
    region: s3.region,
    endpoint: s3.endpoint,
    profile: s3.profile,
    role_arn: s3.roleArn,
    // The entry is printed, and the config may have taken the id from a secret.
    external_id: s3.externalId && "${EXTERNAL_ID}",
    requester_pays: s3.requesterPays,
    kms_key_id: s3.kmsKeyId,
  };
  const lines = [`  - contract: contracts/${dataset}.yaml`, `    input: ${inlineYaml(input ?? url)}`];
  const note = include?.includes("**/*")
    ? "a suffix after .csv or .json is read only if it is named"
    : "other files lie there: widen this to take later deliveries";
  if (include) lines.push(`    include: ${inlineYaml(include)} # ${note}`);
  return lines.join("\n");
}

function datasetFor(names: readonly string[], { dataset }: InitOptions): string {
  if (dataset === undefined) return datasetNameFor(names);
  if (/^[a-z][a-z\d_]{0,79}$/.test(dataset)) return dataset;
  throw new UsageError("--dataset takes a lower-case letter, then up to 79 lower-case letters, digits and _.");
}

function encodingFor({ encoding = "utf-8" }: InitOptions): string {
  try {
    return createDecoder(encoding).encoding;
  } catch {
    throw new UsageError(`--encoding takes a WHATWG label, such as windows-1252 or utf-16le, and not "${encoding}".`);
  }
}

function delimiterFor({ delimiter }: InitOptions): string | undefined {
  const text = delimiter
    ?.replace(/^tab$|\\t/g, "\t")
    .replace(/\\(?:x|u00|0)([01][\da-f])/gi, (escape, code: string) =>
      String.fromCharCode(Number.parseInt(code, escape[1] === "0" ? 8 : 16)),
    );
  if (text === undefined || /^[^"\r\n\\]{1,16}$/.test(text)) return text;
  throw new UsageError(
    "--delimiter takes up to 16 characters, such as ';', '\\t' or '\\x01', with no quote or line break.",
  );
}

/** A folder stands for the files under it that a load would read by their suffixes. */
async function filesAt(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => null);
  if (!found?.isFile() && !found?.isDirectory()) throw new UsageError(`${path} is not a file on this machine.`);
  await access(path, constants.R_OK).catch(() => Promise.reject(new UsageError(`${path} may not be read.`)));
  if (found.isFile()) return [path];
  const keys = await Array.fromAsync((await openStore(resolve(path))).list(""));
  const data = chooseDataFiles(
    keys.filter((key) => !isTemporaryKey(key)),
    (key) => key,
  );
  if (data.length === 0)
    throw new UsageError(
      `${path} has no file with the suffix of a known format. Name its files, as in ${join(path, "*")}.`,
    );
  return data.sort().map((key) => join(path, key));
}
