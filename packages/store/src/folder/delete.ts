// No system call deletes a file only if it is unchanged. So the file is first renamed, which stops an upload from
// replacing it, and then checked. The temporary name records which file was meant, so any process can finish the delete
// after a crash.
import { type BigIntStats, linkSync, renameSync, rmSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { encodePath, errorCode, folderError, isMissing, statIfExists, withStoreErrors } from "./file-system.ts";

const PENDING_DELETE_NAME = /^\.headrace-deleting\.([^.]+)\.(.+)$/s;

/** Identifies a file by the stats that a rename does not change. */
function fingerprint(stats: BigIntStats): string {
  return [stats.ino, stats.size, stats.mtimeNs].map((number) => number.toString(36)).join("-");
}

/** Deletes the file that `stats` describes. If a newer file has replaced it, the newer file is kept. */
export function deleteIfUnchanged(path: string, stats: BigIntStats): void {
  const renamed = join(dirname(path), `.headrace-deleting.${fingerprint(stats)}.${basename(path)}`);
  try {
    renameSync(encodePath(path), encodePath(renamed));
    finishDelete(renamed);
  } catch (error) {
    // If the temporary name would be too long, delete the file directly. The caller has only just checked it.
    if (errorCode(error) === "ENAMETOOLONG") {
      withStoreErrors("delete", path, () => rmSync(encodePath(path), { force: true }));
    } else if (!isMissing(error)) throw folderError(error, "delete", path);
  }
}

export function isPendingDelete(name: string): boolean {
  return PENDING_DELETE_NAME.test(name);
}

/** Deletes a renamed file, or restores it if it is a newer upload. Throws if another process did so first. */
export function finishDelete(renamed: string): void {
  const [, expected, name] = PENDING_DELETE_NAME.exec(basename(renamed))!;
  const stats = statIfExists(renamed);
  if (stats && fingerprint(stats) !== expected) {
    try {
      linkSync(encodePath(renamed), encodePath(join(dirname(renamed), name!)));
    } catch (error) {
      // An even newer upload has the name, and it would have replaced this one anyway.
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
  unlinkSync(encodePath(renamed));
}
