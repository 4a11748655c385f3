// A file that is deleted while a writer has it open takes the rest of that writer's bytes with it. A file that is
// renamed goes on receiving them. Each file here is named `<key>/<group>.<fingerprint>.<random>`, so that the one rename
// also records all that is needed to put it back.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Abortable, AsideFile, AsideFolder, Store, VersionRef } from "../store.ts";
import { fingerprint, moveBack } from "./delete.ts";
import { decodeName, encodePath, errorCode, fileVersion, folderError, isMissing, statIfExists } from "./file-system.ts";

export const ASIDE_FOLDER = ".headrace-aside";

const NAME = /^(.+)\/(\w+)\.([\w-]+)\.[0-9a-f-]{36}$/s;
/** No file has this fingerprint. */
const CHANGED = "changed";
/** The file is on another file system than the root, or the root is not ours to write in. */
const CANNOT_MOVE_CODES = new Set(["EXDEV", "EACCES", "EROFS"]);

export class FolderAside implements AsideFolder {
  readonly store: Store;
  readonly #home: Store;

  constructor(home: Store, store: Store) {
    this.#home = home;
    this.store = store;
  }

  async add(version: VersionRef, group: string, { isChanged = false } = {}): Promise<void> {
    const path = this.#home.url(version.key);
    // Another process may remove the new folder, as an empty one, before the file is in it.
    for (let attempt = 1; await this.#home.stat(version); attempt++) {
      try {
        // A link does not have the id of its target. It is left, since a relative one would break if it were moved.
        const stats = fs.lstatSync(encodePath(path), { bigint: true });
        if (fileVersion(version.key, stats).id !== version.id) return;
        const folder = this.store.url(version.key);
        const name = [group, isChanged ? CHANGED : fingerprint(stats), randomUUID()].join(".");
        fs.mkdirSync(encodePath(folder), { recursive: true, mode: 0o770 });
        return fs.renameSync(encodePath(path), encodePath(join(folder, name)));
      } catch (error) {
        if (CANNOT_MOVE_CODES.has(errorCode(error) ?? "")) return;
        if (!isMissing(error) || attempt === 5) throw folderError(error, "write", this.store.location);
      }
    }
  }

  async *list({ key: onlyKey, signal }: Abortable & { key?: string } = {}): AsyncGenerator<AsideFile> {
    if (!statIfExists(this.store.location)) return;
    for await (const name of this.store.list(onlyKey === undefined ? "" : `${onlyKey}/`, { signal })) {
      const [, key, group, expected] = NAME.exec(name) ?? [];
      const stats = key === (onlyKey ?? key) && statIfExists(this.store.url(name));
      if (!key || !stats) continue;
      yield { key, group: group!, object: fileVersion(name, stats), isChanged: fingerprint(stats) !== expected };
    }
  }

  async restore(files: readonly AsideFile[]): Promise<boolean> {
    if (files.some((file) => this.#isKeyTaken(file))) return false;
    const writtenAt = Math.max(...files.map(({ object }) => object.modifiedAt));
    // A changed file goes last, so that after a crash the rest of its group still has a reason to go back.
    for (const file of files.toSorted((a, b) => Number(a.isChanged) - Number(b.isChanged))) {
      const [from, to] = [this.store.url(file.object.key), this.#home.url(file.key)];
      try {
        fs.mkdirSync(encodePath(dirname(to)), { recursive: true });
        if (!file.isChanged) touch(from, Math.max(writtenAt, file.object.modifiedAt + 2));
        if (!moveBack(from, to)) return false;
      } catch (error) {
        // A file has the name of one of the key's folders.
        if (errorCode(error) === "EEXIST" || errorCode(error) === "ENOTDIR") return false;
        if (statIfExists(from)) throw folderError(error, "write", to);
      }
    }
    return true;
  }

  async tidy(): Promise<void> {
    removeEmptyFolders(this.store.location);
    removeIfEmpty(dirname(this.store.location));
  }

  /** A restore that was interrupted leaves the same file under both names, and that does not count. */
  #isKeyTaken({ key, object }: AsideFile): boolean {
    const [present, own] = [statIfExists(this.#home.url(key)), statIfExists(this.store.url(object.key))];
    return present !== undefined && own !== undefined && present.ino !== own.ino;
  }
}

function touch(path: string, time: number): void {
  try {
    fs.utimesSync(encodePath(path), new Date(time), new Date(time));
  } catch {
    // Only a file's owner may set its times. It goes back all the same.
  }
}

function removeEmptyFolders(folder: string): void {
  try {
    for (const entry of fs.readdirSync(encodePath(folder), { withFileTypes: true, encoding: "buffer" })) {
      if (entry.isDirectory()) removeEmptyFolders(join(folder, decodeName(entry.name)));
    }
  } catch (error) {
    if (!isMissing(error)) throw folderError(error, "list", folder);
  }
  removeIfEmpty(folder);
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(encodePath(folder));
  } catch {
    // It holds a file, or another process removed it first.
  }
}
