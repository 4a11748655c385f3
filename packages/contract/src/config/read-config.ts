import path from "node:path";
import type { ContractFile } from "../contract/contract.ts";
import { readContract } from "../contract/parse-contract.ts";
import { hasLooseBatches } from "../contract/zip.ts";
import { parseDuration } from "../quantities.ts";
import { UsageError } from "../usage-error.ts";
import { objectTree } from "../yaml/object-tree.ts";
import { Setting } from "../yaml/setting.ts";
import { errorAt, parseYaml, readYamlText } from "../yaml/tree.ts";
import type { Config, DatasetConfig, Environment, QueueConfig } from "./config.ts";
import { parseExpect, parseVolume } from "./expectations.ts";
import { readLocation } from "./location-schema.ts";
import { checkSentinelUrls, findOverlap, parseLocalPath, parseLocation } from "./locations.ts";
import { addReceivers, isReceiverSecret } from "./receivers.ts";
import { configSchema, type DatasetOptions, type QueueOptions } from "./schema.ts";
import { expandVariables } from "./variables.ts";

/** Reads a config and its contracts. Throws a UsageError that names the file and the line. */
export async function readConfig(file: string, env: Environment): Promise<Config> {
  const tree = parseYaml(await readYamlText(file, "config"), file, (value, line, keys) =>
    isReceiverSecret(keys)
      ? value
      : expandVariables(value, env, (message) => {
          throw errorAt(file, line, message);
        }),
  );
  return parseConfig(new Setting(file, tree), path.dirname(path.resolve(file)), env);
}

/**
 * For a config that is given as an object, whose paths are relative to the present working directory. The object is
 * copied at once. Each call of the result validates it as a file, and reads its contracts.
 */
export function objectConfigReader(object: unknown, env: Environment): () => Promise<Config> {
  const tree = objectTree(object, "config", (value, fail, keys) =>
    isReceiverSecret(keys) ? value : expandVariables(value, env, fail),
  );
  const base = process.cwd();
  return () => parseConfig(new Setting("config", tree), base, env);
}

async function parseConfig(root: Setting, base: string, env: Environment): Promise<Config> {
  const options = root.parse(configSchema);
  const output = readLocation(root.at("output"), options.output, base);

  const sentinels = options.queue?.sentinels;
  if (sentinels) root.at("queue", "sentinels").check(() => checkSentinelUrls(sentinels));

  const datasets: DatasetConfig[] = [];
  for (const [index, datasetOptions] of options.datasets.entries()) {
    const setting = root.at("datasets", index);
    const contractFile = await readContract(parseLocalPath(datasetOptions.contract, base));
    const dataset = parseDataset(setting, datasetOptions, contractFile, base);
    if (datasets.some(({ name }) => name === dataset.name)) {
      setting.at("contract").fail(`an earlier contract is also for the dataset ${dataset.name}: rename one of them`);
    }
    datasets.push(dataset);
  }
  const overlap = findOverlap(output, datasets, env);
  if (overlap !== null) root.at("datasets", overlap.index, overlap.key).fail(overlap.message);
  return {
    output: output.url,
    outputS3: output.s3,
    compression: options.compression ?? "zstd",
    queue: queueConfig(options.queue, env),
    datasets: addReceivers(datasets, root.at("notify"), options.notify ?? [], env),
  };
}

/** Builds a config from `--contract`, `--input` and `--output`. Paths are relative to the working directory. */
export async function configFromFlags(
  flags: { readonly contract: string; readonly input: string; readonly output: string },
  env: Environment,
): Promise<Config> {
  const input = parseLocationFlag("--input", flags.input);
  const output = parseLocationFlag("--output", flags.output);
  const datasets = [defaultDataset(await readContract(flags.contract), input)];
  const overlap = findOverlap({ url: output }, datasets, env);
  if (overlap !== null) throw new UsageError(overlap.message);
  return { output, compression: "zstd", queue: queueConfig(undefined, env), datasets };
}

function queueConfig(options: QueueOptions | undefined, env: Environment): QueueConfig {
  const url = options?.url ?? (env["REDIS_URL"] || "redis://127.0.0.1:6379");
  const { name = "headrace", attempts = 8, backoff = 5_000, lock = 30_000 } = options ?? {};
  const declared = options !== undefined || Boolean(env["REDIS_URL"] || env["REDIS_SENTINELS"]);
  const sentinels = options?.sentinels ?? env["REDIS_SENTINELS"]?.match(/[^,\s]+/g) ?? undefined;
  const key = env["HEADRACE_AUTOSCALER_KEY"];
  const autoscaler = key ? { key, database: Number(env["HEADRACE_AUTOSCALER_DATABASE"] ?? 0) } : undefined;
  return { declared, url, sentinels, autoscaler, name, attempts, backoffMs: backoff, lockMs: lock };
}

function defaultDataset(contractFile: ContractFile, input: string): DatasetConfig {
  return {
    name: contractFile.contract.dataset,
    contractFile,
    input,
    include: ["**/*"],
    exclude: [],
    readyMarker: null,
    checksum: null,
    expectEveryMs: null,
    expect: null,
    volume: null,
    archive: null,
    publish: true,
    notify: [],
    keep: { originalsMs: null, auditMs: null, tablesMs: parseDuration("7d") },
  };
}

function parseDataset(setting: Setting, options: DatasetOptions, contract: ContractFile, base: string): DatasetConfig {
  const input = readLocation(setting.at("input"), options.input, base);
  const defaults = defaultDataset(contract, input.url);
  const { archive, keep = {}, ready_marker: marker, checksum } = options;
  const to = archive?.to;
  if (archive !== undefined && (to !== undefined) === (archive.delete ?? false)) {
    setting.at("archive").fail("give either to: LOCATION or delete: true");
  }
  if (keep.originals !== undefined && to === undefined) {
    setting.at("keep", "originals").fail("only archived sources expire, so this needs archive.to");
  }
  const hasBatches = hasLooseBatches(contract.contract);
  if (marker !== undefined) {
    checkKeyPattern(setting.at("ready_marker"), marker, hasBatches ? "{batch}/_READY" : "{key}.done");
  }
  if (checksum !== undefined) {
    const isList = hasBatches && checksum.includes("{batch}");
    if (isList && contract.contract.zip && checksum.includes("{batch}/")) {
      setting.at("checksum").fail('a zip is not a folder, so it would wait for ever: use "{key}.sha256"');
    }
    checkKeyPattern(setting.at("checksum"), checksum, isList ? "{batch}/SHA256SUMS" : "{key}.sha256");
  }
  const archiveTo = to && readLocation(setting.at("archive", "to"), to, base);
  return {
    ...defaults,
    inputS3: input.s3,
    include: options.include ?? defaults.include,
    exclude: options.exclude ?? defaults.exclude,
    readyMarker: marker ?? null,
    checksum: checksum ?? null,
    expectEveryMs: options.expect_every ?? null,
    expect: options.expect ? parseExpect(setting.at("expect"), options.expect, contract.contract) : null,
    volume: options.volume ? parseVolume(setting.at("volume"), options.volume, contract.contract) : null,
    archive: archiveTo ? { to: archiveTo.url, s3: archiveTo.s3 } : archive ? { delete: true } : null,
    publish: options.publish ?? defaults.publish,
    keep: {
      originalsMs: keep.originals ?? null,
      auditMs: keep.audit ?? null,
      tablesMs: keep.tables ?? defaults.keep.tablesMs,
    },
  };
}

/** The pattern must have the same placeholder as the example. */
function checkKeyPattern(setting: Setting, pattern: string, example: string): void {
  const placeholder = /\{\w+\}/.exec(example)![0];
  const rest = pattern.replace(placeholder, "");
  if (rest === pattern || rest === "" || /[{}*]/.test(rest) || /^\.{0,2}\/|\/$/.test(pattern)) {
    setting.fail(`must be a key below the input, with ${placeholder} once and no other pattern, as in "${example}"`);
  }
}

function parseLocationFlag(flag: string, value: string): string {
  try {
    return parseLocation(value, process.cwd());
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${flag}: ${error.message}`) : error;
  }
}
