// Parses and checks the locations that a config names: S3 prefixes, local folders and the Redis URL.
import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { refuse } from "../usage-error.ts";
import type { DatasetConfig } from "./config.ts";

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
  if (!bucket) refuse("must be s3://bucket/prefix or a folder. Endpoints and keys go in the AWS variables");
  const folders = prefix.replace(/\/+$/, "");
  if (/\/(\.{0,2})(\/|$)/.test(folders)) refuse("a prefix cannot have an empty part, or a part that is . or ..");
  if (folders.includes("*")) refuse("a prefix is a folder, not a glob: choose files with include");
  return `s3://${bucket}${folders}`;
}

export function parseLocalPath(text: string, base: string): string {
  return path.resolve(base, text.replace(/^~(?=\/|$)/, homedir));
}

/** Whether `inner` is `outer` or is below it, after following symbolic links. Neither has to exist yet. */
function isWithin(inner: string, outer: string): boolean {
  return realPrefix(inner).startsWith(realPrefix(outer));
}

function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

function realPrefix(location: string): string {
  return isS3Location(location) ? `${location}/` : path.join(followLinks(location, MAX_SYMLINK_HOPS), path.sep);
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
export function findOverlap(output: string, datasets: readonly DatasetConfig[]): Overlap | null {
  // The output may be a whole bucket that also holds the inputs, as long as they are outside these folders.
  const folderNames = ["_headrace", "_audit", "_current", ...datasets.map(({ name }) => name)];
  const outputFolders = folderNames.map((name) => `${output}/${name}`);

  for (const [index, dataset] of datasets.entries()) {
    const { input, archive } = dataset;
    const at = (key: Overlap["key"], message: string): Overlap => ({ index, key, message });
    if (isWithin(output, input)) return at("input", `the output ${output} is inside the input ${input}: move it out`);
    const inputClash = outputFolders.find((folder) => overlap(input, folder));
    if (inputClash) return at("input", `the input ${input} overlaps ${inputClash}, where output goes`);
    if (archive === null) continue;

    const peer = datasets.find((other) => other !== dataset && overlap(input, other.input));
    if (peer) return at("archive", `this input overlaps that of ${peer.name}, which would lose the archived files`);
    if (!("to" in archive)) continue;
    const reader = datasets.find((other) => overlap(archive.to, other.input));
    if (reader !== undefined) {
      const relation = isWithin(archive.to, reader.input) ? "is inside" : "contains";
      return at("archive", `the archive ${archive.to} ${relation} the input ${reader.input}: keep them apart`);
    }
    const archiveClash = outputFolders.find((folder) => overlap(archive.to, folder));
    if (archiveClash) return at("archive", `the archive ${archive.to} overlaps ${archiveClash}, where output goes`);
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

function isPercentEncoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
