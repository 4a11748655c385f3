// Writes files atomically and durably. A file is written to a staging folder and gets its final name only after an
// fsync, and the write returns only after its folder has been synced too. Calls that only touch the page cache are
// synchronous, because that costs far less than the thread pool.
import { randomUUID } from "node:crypto";
import fs, { type BigIntStats } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { MAX_SYNC_IO_BYTES, readBody } from "../chunks.ts";
import type { Body, ObjectVersion } from "../store.ts";
import { encodePath, errorCode, fileVersion, folderError, statIfExists, withStoreErrors } from "./file-system.ts";

/** All unfinished files are in this one folder, so those that a crash leaves can be found without a search. */
export const STAGING_FOLDER = ".headrace-tmp";
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

const fsync = promisify(fs.fsync);
const append = promisify(fs.writeFile);

/** The syncs that have not started yet, by folder. One that has started may miss a new file, so it is not shared. */
const scheduledSyncs = new Map<string, Promise<void>>();

export class FolderWriter {
  readonly #staging: string;
  #nextCleanupAt = 0;

  constructor(root: string) {
    this.#staging = join(root, STAGING_FOLDER);
  }

  /** Returns the stats of the new file, or undefined if the mode is `create` and the file already exists. */
  async write(
    path: string,
    body: Body,
    mode: "create" | "replace",
    signal?: AbortSignal,
  ): Promise<BigIntStats | undefined> {
    const fail = (error: unknown): never => {
      throw folderError(error, "write", path);
    };
    const folder = dirname(path);
    const changedFolders = new Set([folder]);
    const staged = this.#staging + sep + randomUUID();
    const fd = withStoreErrors("write", path, () => {
      this.#removeAbandoned();
      makeFolder(this.#staging, changedFolders);
      return fs.openSync(staged, "wx");
    });

    let stats: BigIntStats | undefined;
    try {
      let size = 0;
      for await (const chunk of readBody(body, { signal, borrow: true })) {
        if (chunk.length <= MAX_SYNC_IO_BYTES) withStoreErrors("write", path, () => fs.writeFileSync(fd, chunk));
        else await append(fd, chunk).catch(fail);
        size += chunk.length;
      }
      if (size > 0) await fsync(fd).catch(fail);
      signal?.throwIfAborted();
      stats = withStoreErrors("write", path, () => {
        makeFolder(folder, changedFolders);
        return moveIntoPlace(staged, path, mode) ? fs.fstatSync(fd, { bigint: true }) : undefined;
      });
    } finally {
      fs.closeSync(fd);
      if (!stats) fs.rmSync(staged, { force: true });
    }
    // Sync even if another writer created the file: it may not have synced yet, and our caller will rely on its file.
    await Promise.all(Array.from(changedFolders, syncFolder)).catch(fail);
    return stats;
  }

  /**
   * Gives a file a second name. Returns false if the system refuses, as it does for another user's file, across file
   * systems, or past a file's limit of links.
   */
  async link(existing: string, path: string): Promise<boolean> {
    const changedFolders = new Set([dirname(path)]);
    withStoreErrors("write", path, () => makeFolder(dirname(path), changedFolders));
    let isLinked = true;
    try {
      // A hard link to a symbolic link would be another symbolic link, which may point elsewhere from its new folder.
      fs.linkSync(fs.realpathSync.native(encodePath(existing), "buffer"), encodePath(path));
    } catch {
      isLinked = false;
    }
    await Promise.all(Array.from(changedFolders, syncFolder)).catch((error: unknown) => {
      throw folderError(error, "write", path);
    });
    return isLinked;
  }

  listStaged(): ObjectVersion[] {
    const names = statIfExists(this.#staging)
      ? withStoreErrors("list", this.#staging, () => fs.readdirSync(this.#staging))
      : [];
    return names.flatMap((name) => {
      const stats = statIfExists(join(this.#staging, name));
      return stats?.isFile() ? [fileVersion(`${STAGING_FOLDER}/${name}`, stats)] : [];
    });
  }

  /** A file that has grown since it was listed has a live writer, and is left to it. */
  discardStaged({ key, size }: ObjectVersion): void {
    const path = join(this.#staging, basename(key));
    if (statIfExists(path)?.size === BigInt(size))
      withStoreErrors("delete", path, () => fs.rmSync(path, { force: true }));
  }

  /** Removes old staged files. If a file's writer was only paused, its write fails with a transient error. */
  #removeAbandoned(): void {
    const now = Date.now();
    if (now < this.#nextCleanupAt) return;
    this.#nextCleanupAt = now + ABANDONED_AFTER_MS;
    for (const staged of this.listStaged()) {
      if (now - staged.modifiedAt > ABANDONED_AFTER_MS) this.discardStaged(staged);
    }
  }
}

/** Returns false if the mode is `create` and the file exists. Unlike a rename, a hard link never overwrites. */
function moveIntoPlace(staged: string, path: string, mode: "create" | "replace"): boolean {
  if (mode === "replace") {
    fs.renameSync(staged, encodePath(path));
    return true;
  }
  try {
    fs.linkSync(staged, encodePath(path));
  } catch (error) {
    if (errorCode(error) === "EEXIST" && statIfExists(path)?.isFile()) return false;
    throw error;
  }
  fs.unlinkSync(staged);
  return true;
}

/** Creates a folder and any missing parents, and adds each folder that gained an entry to `changed`. */
function makeFolder(folder: string, changed: Set<string>): void {
  const parent = dirname(folder);
  if (parent === folder || fs.existsSync(encodePath(folder))) return;
  makeFolder(parent, changed);
  try {
    fs.mkdirSync(encodePath(folder));
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  changed.add(parent);
}

/** Waits until the folder's current entries are on disk. Callers in one turn of the event loop share one fsync. */
function syncFolder(folder: string): Promise<void> {
  const sync = scheduledSyncs.get(folder) ?? syncOnNextTurn(folder);
  scheduledSyncs.set(folder, sync);
  return sync;
}

async function syncOnNextTurn(folder: string): Promise<void> {
  await setImmediate();
  scheduledSyncs.delete(folder);
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const fd = fs.openSync(encodePath(folder), "r");
  try {
    await fsync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
