import path from "node:path";
import type { Config, ContractFile, DatasetConfig, QueueConfig } from "./config.ts";
import { configSchema, type DatasetOptions, type QueueOptions } from "./config-schema.ts";
import { isBatched } from "./contract.ts";
import { parseLocalPath, parseLocation } from "./location.ts";
import { findOverlap } from "./overlaps.ts";
import { readContract } from "./read-contract.ts";
import { faultAt, Setting } from "./setting.ts";
import { UsageError } from "./usage-error.ts";
import { parseYaml, readYamlText } from "./yaml-tree.ts";

type Environment = Readonly<Record<string, string | undefined>>;

/** Reads a config and its contracts. Throws a UsageError that names the file and the line. */
export async function readConfig(file: string, env: Environment): Promise<Config> {
  const tree = parseYaml(await readYamlText(file, "config"), file, (value, line) =>
    value.replace(/\$\$\{|\$\{([^}]*)\}?/g, (found, name: string | undefined) => {
      if (name === undefined) return "${";
      if (!/^\$\{[A-Za-z_]\w*\}$/.test(found)) throw faultAt(file, line, "write a variable as ${NAME}, or $${ for ${");
      // Were an empty variable let through, `${LAKE}/raw` would be a folder at the root of the disk.
      if (!Object.hasOwn(env, name) || !env[name]) throw faultAt(file, line, `the variable ${name} is not set`);
      return env[name];
    }),
  );
  const root = new Setting(file, tree);
  const options = root.read(configSchema);
  const base = path.dirname(path.resolve(file));
  const output = root.at("output").check(() => parseLocation(options.output, base));

  const datasets: DatasetConfig[] = [];
  for (const [index, written] of options.datasets.entries()) {
    const setting = root.at("datasets", index);
    const contractFile = await readContract(parseLocalPath(written.contract, base));
    const dataset = readDataset(setting, written, contractFile, base);
    if (datasets.some(({ name }) => name === dataset.name)) {
      setting
        .at("contract")
        .fail(`an earlier contract is also for the dataset ${dataset.name}: each needs its own name`);
    }
    datasets.push(dataset);
  }
  const overlap = findOverlap(output, datasets);
  if (overlap !== null) root.at("datasets", overlap.index, overlap.key).fail(overlap.message);
  return { output, compression: options.compression ?? "zstd", queue: readQueue(options.queue, env), datasets };
}

/** The config that `--contract`, `--input` and `--output` stand for. Relative paths start at the working folder. */
export async function configFromFlags(
  flags: { readonly contract: string; readonly input: string; readonly output: string },
  env: Environment,
): Promise<Config> {
  const [input, output] = (["input", "output"] as const).map((flag) =>
    labelled(`--${flag}`, () => parseLocation(flags[flag], process.cwd())),
  );
  const datasets = [plainDataset(await readContract(flags.contract), input!)];
  const overlap = findOverlap(output!, datasets);
  if (overlap !== null) throw new UsageError(overlap.message);
  return { output: output!, compression: "zstd", queue: readQueue(undefined, env), datasets };
}

function readQueue(options: QueueOptions | undefined, env: Environment): QueueConfig {
  const url = options?.url ?? (env["REDIS_URL"] || "redis://127.0.0.1:6379");
  const { name = "headrace", attempts = 8, backoff = 5_000, lock = 30_000 } = options ?? {};
  const declared = options !== undefined || Boolean(env["REDIS_URL"]);
  return { declared, url, name, attempts, backoffMs: backoff, lockMs: lock };
}

function plainDataset(contractFile: ContractFile, input: string): DatasetConfig {
  return {
    name: contractFile.contract.dataset,
    contractFile,
    input,
    include: ["**/*"],
    exclude: [],
    readyMarker: null,
    expectEveryMs: null,
    archive: null,
    keep: { originalsMs: null, auditMs: null },
  };
}

function readDataset(
  setting: Setting,
  options: DatasetOptions,
  contractFile: ContractFile,
  base: string,
): DatasetConfig {
  const input = setting.at("input").check(() => parseLocation(options.input, base));
  const plain = plainDataset(contractFile, input);
  const { archive, keep = {}, ready_marker: marker } = options;
  const to = archive?.to;
  if (archive !== undefined && (to !== undefined) === (archive.delete ?? false)) {
    setting.at("archive").fail("give either to: LOCATION or delete: true");
  }
  if (keep.originals !== undefined && to === undefined) {
    setting.at("keep", "originals").fail("only archived sources expire, so this needs archive.to");
  }
  if (marker !== undefined) checkMarker(setting.at("ready_marker"), marker, contractFile);
  return {
    ...plain,
    include: options.include ?? plain.include,
    exclude: options.exclude ?? plain.exclude,
    readyMarker: marker ?? null,
    expectEveryMs: options.expect_every ?? null,
    archive:
      to !== undefined
        ? { to: setting.at("archive", "to").check(() => parseLocation(to, base)) }
        : archive === undefined
          ? null
          : { delete: true },
    keep: { originalsMs: keep.originals ?? null, auditMs: keep.audit ?? null },
  };
}

function checkMarker(setting: Setting, marker: string, { contract }: ContractFile): void {
  const [slot, example] = isBatched(contract) ? ["{batch}", "{batch}/_READY"] : ["{key}", "{key}.done"];
  const rest = marker.replace(slot, "");
  if (rest === marker || rest === "" || /[{}*]/.test(rest) || /^\.{0,2}\/|\/$/.test(marker)) {
    setting.fail(`must name an object below the input, with ${slot} once and no other pattern, as in "${example}"`);
  }
}

function labelled<T>(label: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${label}: ${error.message}`) : error;
  }
}
