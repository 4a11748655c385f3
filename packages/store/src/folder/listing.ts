import { type Dirent, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { MAX_SYNC_IO_BYTES } from "../chunks.ts";
import { compareKeys, type ListOptions } from "../store.ts";
import { ASIDE_FOLDER } from "./aside.ts";
import { finishDelete, isPendingDelete } from "./delete.ts";
import {
  decodeName,
  encodePath,
  errorCode,
  folderError,
  isMissing,
  statIfExists,
  withStoreErrors,
} from "./file-system.ts";
import { PROBE_PREFIX } from "./time.ts";
import { STAGING_FOLDER } from "./writer.ts";

/** A file or a subfolder. A subfolder's key ends in `/`, so it sorts where the keys of its files belong. */
interface FolderEntry {
  key: string;
  isLink: boolean;
}

/** Callers stat each file synchronously, so the listing yields to the event loop after this many keys. */
const KEYS_BETWEEN_PAUSES = 512;

/**
 * Lists the keys of the regular files under `root`, in order. It follows symbolic links, except those to a folder that
 * overlaps one it already covers, because they would list files twice or loop endlessly.
 */
export function listFiles(root: string, prefix: string, { signal, after = "" }: ListOptions): AsyncGenerator<string> {
  async function* visit(folder: string, covered: string[]): AsyncGenerator<string> {
    let count = 0;
    for (const { key, isLink } of await readEntries(root, folder, prefix, after)) {
      if (++count % KEYS_BETWEEN_PAUSES === 0) await setImmediate();
      signal?.throwIfAborted();
      if (!key.endsWith("/")) {
        if (compareKeys(key, after) > 0) yield key;
      } else if (!isLink) yield* visit(key, covered);
      else {
        const target = join(root, key);
        if (!covered.some((other) => foldersOverlap(other, target))) yield* visit(key, [...covered, target]);
      }
    }
  }
  return visit(prefix.slice(0, prefix.lastIndexOf("/") + 1), [root]);
}

/** Whether `listFiles` would reach a file of this key. It reads no folder, so a large one costs nothing. */
export function isListable(root: string, key: string): boolean {
  const names = key.split("/");
  if (names.some((name) => isHidden(name) || isPendingDelete(name))) return false;
  const covered = [root];
  let path = root;
  for (const name of names.slice(0, -1)) {
    path = join(path, name);
    if (!statIfExists(path)) return false;
    if (!withStoreErrors("list", path, () => lstatSync(encodePath(path))).isSymbolicLink()) continue;
    if (covered.some((other) => foldersOverlap(other, path))) return false;
    covered.push(path);
  }
  return true;
}

function isHidden(name: string): boolean {
  return name === STAGING_FOLDER || name === ASIDE_FOLDER || name.startsWith(PROBE_PREFIX);
}

function foldersOverlap(...folders: [string, string]): boolean {
  const [a, b] = folders.map((path) => withStoreErrors("list", path, () => join(realpathSync(encodePath(path)), sep)));
  return a!.startsWith(b!) || b!.startsWith(a!);
}

async function readEntries(root: string, folder: string, prefix: string, after: string): Promise<FolderEntry[]> {
  const path = join(root, folder);
  const entries: FolderEntry[] = [];
  try {
    for (const entry of await readFolder(path)) {
      const name = decodeName(entry.name);
      const key = folder + name;
      if (isHidden(name) || !key.startsWith(prefix)) continue;
      if (entry.isFile() && compareKeys(key, after) <= 0) continue;
      if (isPendingDelete(name)) {
        try {
          finishDelete(join(path, name));
        } catch {
          // Another process finished the delete first, or this folder is read-only. The listing can go on either way.
        }
        continue;
      }
      const isLink = entry.isSymbolicLink();
      const target = isLink ? statIfExists(join(path, name)) : entry;
      if (target?.isFile()) entries.push({ key, isLink });
      else if (target?.isDirectory()) entries.push({ key: `${key}/`, isLink });
    }
  } catch (error) {
    // A mounted disk has system folders that only root may read, and those are skipped.
    const isSystemFolder = errorCode(error) === "EACCES" && /(^|\/)(lost\+found|\.[^/]+)\/$/.test(folder);
    if (!isMissing(error) && !isSystemFolder) throw folderError(error, "list", path);
  }
  return entries.sort((a, b) => compareKeys(a.key, b.key));
}

/**
 * Each load lists a few small or missing folders, so those are read synchronously, which is cheaper than the thread
 * pool. A folder's size is 0 on a file system that does not report it, so such a folder may be large.
 */
async function readFolder(path: string): Promise<Dirent<Buffer>[]> {
  // A run with nothing to load waits for nothing else, and must still draw its progress and handle Ctrl-C.
  await setImmediate();
  const stats = statSync(encodePath(path), { throwIfNoEntry: false });
  if (!stats) return [];
  const read = stats.size > 0 && stats.size <= MAX_SYNC_IO_BYTES ? readdirSync : readdir;
  return read(encodePath(path), { withFileTypes: true, encoding: "buffer" });
}
