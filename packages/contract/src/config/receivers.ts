/** The config's `notify`. Its URLs and secrets are filled in only when they are used, so only a sender needs them. */
import { refuse, UsageError } from "../usage-error.ts";
import type { Setting } from "../yaml/setting.ts";
import type { KeyPath } from "../yaml/tree.ts";
import type { DatasetConfig, Endpoint, Environment, Receiver } from "./config.ts";
import type { ReceiverOptions } from "./schema.ts";
import { expandVariables } from "./variables.ts";

const VARIABLE = /(?<!\$)\$\{([A-Za-z_]\w{0,63})\}/;

/** Whether the value at this path of keys must keep its variables when the config is read. */
export function isReceiverSecret([root, , key]: KeyPath): boolean {
  return root === "notify" && (key === "slack" || key === "webhook" || key === "secret");
}

/** Gives each dataset its receivers. */
export function addReceivers(
  datasets: readonly DatasetConfig[],
  setting: Setting,
  list: readonly ReceiverOptions[],
  env: Environment,
): DatasetConfig[] {
  const receivers: Receiver[] = [];
  for (const [index, options] of list.entries()) {
    const own = setting.at(index);
    checkDatasets(own, options, datasets);
    const receiver = parseReceiver(own, options, env);
    // Each name is a folder, and some file systems ignore case.
    const isTaken = (name: string): boolean => receivers.some((one) => one.name.toLowerCase() === name.toLowerCase());
    if (options.name && isTaken(options.name)) own.at("name").fail("an earlier receiver has this name");
    let { name } = receiver;
    for (let number = 2; isTaken(name); number++) name = `${receiver.name}-${number}`;
    receivers.push({ ...receiver, name });
  }
  return datasets.map((dataset) => ({
    ...dataset,
    notify: receivers.filter((_, index) => list[index]!.datasets?.includes(dataset.name) ?? true),
  }));
}

function checkDatasets(
  setting: Setting,
  { on, datasets: names }: ReceiverOptions,
  all: readonly DatasetConfig[],
): void {
  const known = all.map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown) setting.at("datasets").fail(`there is no dataset "${unknown}". Choose from: ${known.join(", ")}`);
  if (on?.includes("published") && !all.some(({ name, publish }) => publish && (names ?? known).includes(name))) {
    setting.at("on").fail("published is about the tables, and these datasets have publish: false");
  }
}

function parseReceiver(setting: Setting, options: ReceiverOptions, env: Environment): Receiver {
  const { slack, webhook, secret, on = ["dead_letter", "unhealthy", "recovered", "drift"] } = options;
  if ((slack === undefined) === (webhook === undefined)) setting.fail("give either slack: URL or webhook: URL");
  if (slack && secret) setting.at("secret").fail("only a webhook is signed");
  const kind = slack ? "slack" : "webhook";
  const address = (slack ?? webhook)!;

  function read<T>(key: string, text: string, parse: (text: string) => T): () => T {
    const value = (): T => setting.at(key).check(() => parse(expandVariables(text, env).trim()));
    if (!VARIABLE.test(text)) value();
    return value;
  }
  const url = read(kind, address, parseUrl);
  const key = secret === undefined ? undefined : read("secret", secret, parseSecret);
  const resolve = (): Endpoint => ({ kind, url: url(), key: key?.() });
  return { name: options.name ?? VARIABLE.exec(address)?.[1] ?? kind, kind, on, resolve };
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) ? url : refuse("must be an http:// or https:// URL");
}

/** Like the libraries of Standard Webhooks, this takes the Base64 with or without its prefix. */
function parseSecret(text: string): Uint8Array {
  const base64 = text.replace(/^whsec_/, "");
  const key = Buffer.from(base64, "base64");
  if (key.length > 0 && key.toString("base64").replace(/=+$/, "") === base64.replace(/=+$/, "")) return key;
  throw new UsageError('must be whsec_ and then Base64, as from: echo "whsec_$(openssl rand -base64 32)"');
}
