/** `headrace init`: drafts a contract from sample files, and sets up a project in which `run` loads them. */
import { existsSync } from "node:fs";
import { access, constants, mkdir, stat, symlink, writeFile, realpath } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { createDecoder, UsageError } from "#contract";
import { datasetNameFor, type Draft, draftContract, inlineYaml, uniqueName } from "#draft";
import { localFile } from "../local-file.ts";
import { type SampleInput, chooseInput } from "./input.ts";
import { findS3Samples, type S3Samples } from "./s3-samples.ts";

export interface InitOptions {
  readonly dataset?: string | undefined;
  readonly encoding?: string | undefined;
  /** It may write a tab as `\t`, and any other control character as in `\x01`. */
  readonly delimiter?: string | undefined;
  readonly noHeader?: boolean | undefined;
  readonly signal: AbortSignal;
}

export interface InitResult {
  readonly draft: Draft;
  readonly contractPath: string;
  readonly input: SampleInput;
  /** If a config existed already, the entry to add under its `datasets`. Null if a new config was written. */
  readonly entry: string | null;
}

/** Drafts a contract from local files or from s3:// URLs, and writes nothing. */
export async function draftFrom(paths: readonly string[], options: InitOptions): Promise<Draft> {
  return draftSamples(paths, await findS3Samples(paths, options.signal), options);
}

async function draftSamples(paths: readonly string[], remote: S3Samples | null, options: InitOptions): Promise<Draft> {
  const local = remote ? [] : [...new Map(paths.map((path) => [resolve(path), path])).values()];
  for (const path of local) await checkIsFile(path);
  const samples = remote?.samples ?? local.map((path) => localFile(path, options.signal));
  const draft = await draftContract(samples, {
    dataset: datasetFor(paths, remote, options),
    encoding: encodingFor(options),
    delimiter: delimiterFor(options),
    noHeader: options.noHeader,
  });
  return { ...draft, warnings: [...draft.warnings, ...(remote?.warnings ?? [])] };
}

/** Writes a draft beside the config, and the config too if there is none. It never changes an existing file. */
export async function init(paths: readonly string[], configPath: string, options: InitOptions): Promise<InitResult> {
  const projectFolder = dirname(resolve(configPath));
  const remote = await findS3Samples(paths, options.signal);
  const dataset = datasetFor(paths, remote, options);
  const contractPath = join(projectFolder, "contracts", `${dataset}.yaml`);
  if (existsSync(contractPath)) {
    const shown = relative(".", contractPath);
    throw new UsageError(`${shown} exists. Give another name with --dataset NAME, or print the draft with --stdout.`);
  }
  const draft = await draftSamples(paths, remote, options);
  try {
    await mkdir(dirname(contractPath), { recursive: true });
    const input = remote?.input ?? (await chooseInput(paths, await realpath(projectFolder), dataset));
    const entry = entryFor(dataset, input);
    await writeFile(contractPath, draft.text, { flag: "wx" });
    for (const { path, target } of input.links) {
      await mkdir(dirname(path), { recursive: true });
      await symlink(relative(await realpath(dirname(path)), target), path);
    }
    if (existsSync(configPath)) return { draft, contractPath, input, entry };
    const output = uniqueName("lake", (name) => existsSync(join(projectFolder, name)));
    const config = `# A location is a folder, from this file, or an s3:// prefix.\noutput: ${output}\ndatasets:\n${entry}\n`;
    await writeFile(configPath, config, { flag: "wx" });
    return { draft, contractPath, input, entry: null };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(
      `Cannot set up ${projectFolder} (${error.message}). --stdout prints the draft and writes nothing.`,
    );
  }
}

function entryFor(dataset: string, { location, include }: SampleInput): string {
  // In a config, `${` starts a variable.
  const lines = [
    `  - contract: contracts/${dataset}.yaml`,
    `    input: ${inlineYaml(location.replaceAll("${", () => "$${"))}`,
  ];
  const note = include?.includes("**/*")
    ? "a suffix after .csv or .json is read only if it is named"
    : "other files lie there: widen this to take later deliveries";
  if (include) lines.push(`    include: ${inlineYaml(include)} # ${note}`);
  return lines.join("\n");
}

function datasetFor(paths: readonly string[], remote: S3Samples | null, { dataset }: InitOptions): string {
  if (dataset === undefined)
    return datasetNameFor(remote?.samples.map(({ name }) => name) ?? paths.map((path) => resolve(path)));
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

async function checkIsFile(path: string): Promise<void> {
  const found = await stat(path).catch(() => null);
  if (found?.isDirectory()) throw new UsageError(`${path} is a folder. Name its files, as in ${join(path, "*.csv")}.`);
  if (!found?.isFile()) throw new UsageError(`${path} is not a file on this machine.`);
  await access(path, constants.R_OK).catch(() => Promise.reject(new UsageError(`${path} may not be read.`)));
}
