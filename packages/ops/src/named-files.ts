// Finds the files that the arguments of `init` and `check` name: local paths, and s3:// objects or prefixes.
import { basename, dirname, resolve } from "node:path";
import { findS3Settings, isS3Location, type Location, type S3Settings, UsageError } from "#contract";
import { isTemporaryKey } from "#discover";
import { type ObjectVersion, openStore, type Store } from "#store";

export interface NamedFile {
  /** An absolute path, or an s3:// URL. */
  readonly url: string;
  /** The file's folder, or its bucket. */
  readonly location: string;
  readonly s3: S3Settings | undefined;
  readonly object: ObjectVersion;
  /** The start of its key that the argument gave, if that was a prefix. */
  readonly prefix: string | null;
}

/**
 * Each file comes once. `locations` are the config's, whose S3 settings apply. Throws a UsageError for an argument that
 * names no file.
 */
export async function findNamedFiles(
  names: readonly string[],
  locations: readonly Location[],
  signal: AbortSignal,
): Promise<NamedFile[]> {
  const files = new Map<string, NamedFile>();
  for (const name of names) {
    for (const file of isS3Location(name) ? await findInS3(name, locations, signal) : [await findLocal(resolve(name))])
      files.set(file.url, file);
  }
  return [...files.values()];
}

async function findLocal(url: string): Promise<NamedFile> {
  const location = dirname(url);
  const object = await (await openStore(location)).stat(basename(url));
  if (!object) throw new UsageError(`${url} is not a file.`);
  return { url, location, s3: undefined, object, prefix: null };
}

/** A URL is an object, or else a folder, or else the start of some names. So `in` never takes the files of `in_old/`. */
async function findInS3(url: string, locations: readonly Location[], signal: AbortSignal): Promise<NamedFile[]> {
  const [, location, key = ""] = /^(s3:\/\/[\w.-]+)(?:\/(.*))?$/s.exec(url) ?? [];
  if (!location) throw new UsageError(`${url} has no bucket. Write s3://bucket/key or s3://bucket/prefix.`);
  const s3 = findS3Settings(url, locations, process.env);
  const store = await openStore(location, s3);
  const isFolder = key === "" || key.endsWith("/");
  const object = isFolder ? undefined : await store.stat(key, { signal });
  if (object) return [{ url, location, s3, object, prefix: null }];
  for (const prefix of isFolder ? [key] : [`${key}/`, key]) {
    const objects = await listCurrent(store, prefix, signal);
    if (objects.length > 0)
      return objects.map((object) => ({ url: store.url(object.key), location, s3, object, prefix }));
  }
  const hint = key.includes("*") ? " A prefix takes no wildcard: end it before the *." : "";
  throw new UsageError(`${url} is not an object, and no file is under it.${hint}`);
}

/** Passes over what a load would: folder markers, hidden names and unfinished uploads. */
async function listCurrent(store: Store, prefix: string, signal: AbortSignal): Promise<ObjectVersion[]> {
  const folderLength = prefix.lastIndexOf("/") + 1;
  const newest = new Map<string, ObjectVersion>();
  for await (const object of store.listVersions(prefix, { signal })) {
    const { key } = object;
    if (!key.endsWith("/") && !isTemporaryKey(key.slice(folderLength))) newest.set(key, object);
  }
  return [...newest.values()];
}
