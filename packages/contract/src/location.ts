import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { refuse } from "./usage-error.ts";

/** Whether a location is in S3. Any other is a local folder. */
export function isS3Location(location: string): boolean {
  return location.startsWith("s3://");
}

/** `s3://bucket/prefix` or an absolute folder, with no trailing slash. A prefix is taken literally, never decoded. */
export function parseLocation(text: string, base: string): string {
  if (text === "") refuse("cannot be empty");
  if (!/^(s3[an]?:|[a-z][a-z0-9+.-]+:\/\/)/i.test(text)) return parseLocalPath(text, base);
  const [, bucket, prefix = ""] = /^s3:\/\/([a-z0-9][\w.-]*)(\/.*)?$/is.exec(text) ?? [];
  if (bucket === undefined)
    refuse("must be s3://bucket/prefix or a folder. Endpoints and keys go in the AWS variables");
  const folders = prefix.replace(/\/+$/, "");
  if (/\/(\.{0,2})(\/|$)/.test(folders)) refuse("a prefix cannot have an empty part, or . or .. as one");
  if (folders.includes("*")) refuse("a prefix is a folder, not a glob: choose files with include");
  return `s3://${bucket}${folders}`;
}

export function parseLocalPath(text: string, base: string): string {
  return path.resolve(base, text.replace(/^~(?=\/|$)/, homedir));
}

/** Whether `inner` is `outer` or lies below it, wherever symbolic links lead. Neither has to exist yet. */
export function isWithin(inner: string, outer: string): boolean {
  return asFolder(inner).startsWith(asFolder(outer));
}

export function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

function asFolder(location: string): string {
  return isS3Location(location) ? `${location}/` : path.join(followLinks(location, 40), path.sep);
}

function followLinks(folder: string, hops: number): string {
  try {
    return realpathSync.native(folder);
  } catch {
    if (path.dirname(folder) === folder) return folder;
  }
  const parent = followLinks(path.dirname(folder), hops);
  const here = path.join(parent, path.basename(folder));
  try {
    // A link to a folder that is not there yet leads there as soon as Headrace creates it.
    return hops === 0 ? here : followLinks(path.resolve(parent, readlinkSync(here)), hops - 1);
  } catch {
    return here;
  }
}
