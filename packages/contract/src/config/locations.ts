// Parses and checks the locations that a config names: S3 prefixes, local folders and the Redis URL.
import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { refuse } from "../usage-error.ts";
import type { DatasetConfig, Environment } from "./config.ts";
import { type Location, serverOf } from "./s3-settings.ts";

const MAX_SYMLINK_HOPS = 40;

/** Whether a location is in S3. Any other is a local folder. */
export function isS3Location(location: string): boolean {
  return location.startsWith("s3://");
}

/** Returns `s3://bucket/prefix` or an absolute folder, with no trailing slash. A prefix is never URL-decoded. */
export function parseLocation(text: string, base: string): string {
  if (text === "") refuse("cannot be empty");
  if (!/^(s3[an]?:|[a-z][a-z0-9+.-]+:\/\/)/i.test(text)) return parseLocalPath(text, base);
  const [, bucket, prefix = ""] = /^s3:\/\/([a-z0-9][\w.-]*)(\/.*)?$/is.exec(text) ?? [];
  if (!bucket)
    refuse(
      "must be s3://bucket/prefix or a folder. For another server, write { url: s3://bucket/prefix, endpoint: URL }",
    );
  const folders = prefix.replace(/\/+$/, "");
  if (/\/(\.{0,2})(\/|$)/.test(folders)) refuse("a prefix cannot have an empty part, or a part that is . or ..");
  if (folders.includes("*")) refuse("a prefix is a folder, not a glob: choose files with include");
  return `s3://${bucket}${folders}`;
}

export function parseLocalPath(text: string, base: string): string {
  return path.resolve(base, text.replace(/^~(?=\/|$)/, homedir));
}

/** Text with which that of every location below this one starts. It follows symbolic links, and nothing has to exist. */
function realPrefix(location: Location, env: Environment): string {
  if (isS3Location(location.url)) return `${serverOf(location, env)} ${location.url}/`;
  return path.join(followLinks(location.url, MAX_SYMLINK_HOPS), path.sep);
}

function followLinks(folder: string, hops: number): string {
  try {
    return realpathSync.native(folder);
  } catch {
    if (path.dirname(folder) === folder) return folder;
  }
  const parent = followLinks(path.dirname(folder), hops);
  const resolved = path.join(parent, path.basename(folder));
  try {
    // Follow a dangling link too, because it resolves as soon as Headrace creates its target.
    return hops === 0 ? resolved : followLinks(path.resolve(parent, readlinkSync(resolved)), hops - 1);
  } catch {
    return resolved;
  }
}

interface Overlap {
  /** The index of the dataset, and the config key in it, that the message is about. */
  readonly index: number;
  readonly key: "input" | "archive";
  readonly message: string;
}

/** Finds the first overlap by which Headrace would load its own output, or archive a file that it still needs. */
export function findOverlap(output: Location, datasets: readonly DatasetConfig[], env: Environment): Overlap | null {
  const isWithin = (inner: Location, outer: Location): boolean =>
    realPrefix(inner, env).startsWith(realPrefix(outer, env));
  const overlap = (a: Location, b: Location): boolean => isWithin(a, b) || isWithin(b, a);
  // The output may be a whole bucket that also holds the inputs, as long as they are outside these folders.
  const folderNames = ["_headrace", "_audit", "_current", ...datasets.map(({ name }) => name)];
  const outputFolders = folderNames.map((name) => ({ ...output, url: `${output.url}/${name}` }));
  const inputs = datasets.map(({ name, input, inputS3 }) => ({ name, url: input, s3: inputS3 }));

  for (const [index, { archive }] of datasets.entries()) {
    const input = inputs[index]!;
    const at = (key: Overlap["key"], message: string): Overlap => ({ index, key, message });
    if (isWithin(output, input)) {
      return at("input", `the output ${output.url} is inside the input ${input.url}: move it out`);
    }
    const inputClash = outputFolders.find((folder) => overlap(input, folder));
    if (inputClash) return at("input", `the input ${input.url} overlaps ${inputClash.url}, where output goes`);
    if (archive === null) continue;

    const peer = inputs.find((other) => other !== input && overlap(input, other));
    if (peer) return at("archive", `this input overlaps that of ${peer.name}, which would lose the archived files`);
    if (!("to" in archive)) continue;
    const to = { url: archive.to, s3: archive.s3 };
    const reader = inputs.find((other) => overlap(to, other));
    if (reader !== undefined) {
      const relation = isWithin(to, reader) ? "is inside" : "contains";
      return at("archive", `the archive ${to.url} ${relation} the input ${reader.url}: keep them apart`);
    }
    const archiveClash = outputFolders.find((folder) => overlap(to, folder));
    if (archiveClash) return at("archive", `the archive ${to.url} overlaps ${archiveClash.url}, where output goes`);
  }
  return null;
}

/**
 * The message never quotes the URL, which may contain a password. An unencoded `/`, `?` or `#` in one is refused,
 * because the text before it would be parsed as the host, and other messages do show the host.
 */
export function checkRedisUrl(url: string, name?: string): void {
  const parsed = URL.parse(url);
  if (parsed?.hostname && /^rediss?:$/.test(parsed.protocol) && /^\/?\d*$/.test(parsed.pathname)) {
    const credentials = `${parsed.username}:${parsed.password}`;
    if (!parsed.hash && !parsed.search.includes("@") && isPercentEncoded(credentials)) return;
  }
  const rule = "must be a URL such as redis://host:6379/0, or rediss: for TLS, with any password percent-encoded";
  refuse(name ? `${name} ${rule}.` : rule);
}

/** The Redis client has one login and one TLS setting for all the Sentinels. */
export function checkSentinelUrls(urls: readonly string[], name?: string): void {
  for (const url of urls) checkRedisUrl(url, name && `Each of ${name}`);
  const parsed = urls.map((url) => new URL(url));
  const logins = new Set(parsed.map(({ protocol, username, password }) => `${protocol}${username}:${password}`));
  if (logins.size === 1 && parsed.every(({ port, pathname }) => port && pathname.length <= 1)) return;
  const rule = "must be URLs such as redis://:PASSWORD@host:26379, which differ only in their host and port";
  refuse(name ? `${name} ${rule}.` : rule);
}

function isPercentEncoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
