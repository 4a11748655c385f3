// No system call deletes a file only if it is unchanged. So the file is first renamed, which stops an upload from
// replacing it, and then checked. The temporary name records which file was meant, so any process can finish the delete
// after a crash. This cannot protect a writer that has the file open: `aside.ts` does that.
import { randomBytes } from "node:crypto";
import fs, { type BigIntStats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { encodePath, errorCode, folderError, isMissing, statIfExists, withStoreErrors } from "./file-system.ts";

const PENDING_DELETE_NAME = /^\.headrace-deleting\.([^._]+)(?:_[^.]+)?\.(.+)$/s;

/** Linux refuses a hard link to another user's file, and some file systems have none. */
const CANNOT_LINK_CODES = new Set(["EPERM", "ENOTSUP", "ENOSYS"]);

/** Identifies a file by the stats that a rename does not change. */
export function fingerprint(stats: BigIntStats): string {
  return [stats.ino, stats.size, stats.mtimeNs].map((number) => number.toString(36)).join("-");
}

/** Deletes the file that `stats` describes. If a newer file has replaced it, the newer file is kept. */
export function deleteIfUnchanged(path: string, stats: BigIntStats): void {
  // The random part stops a second delete from renaming a newer upload onto a name that the first has just checked.
  const tag = `${fingerprint(stats)}_${randomBytes(4).toString("hex")}`;
  const renamed = join(dirname(path), `.headrace-deleting.${tag}.${basename(path)}`);
  try {
    fs.renameSync(encodePath(path), encodePath(renamed));
    finishDelete(renamed);
  } catch (error) {
    // If the temporary name would be too long, delete the file directly. The caller has only just checked it.
    if (errorCode(error) === "ENAMETOOLONG") {
      withStoreErrors("delete", path, () => fs.rmSync(encodePath(path), { force: true }));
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
  // If an even newer upload has the name, it would have replaced this one anyway.
  if (stats && fingerprint(stats) !== expected && moveBack(renamed, join(dirname(renamed), name!))) return;
  fs.unlinkSync(encodePath(renamed));
}

/** Renames a file, unless another has the new name. Unlike a rename, a hard link never overwrites, so it is tried first. */
export function moveBack(from: string, to: string): boolean {
  try {
    fs.linkSync(encodePath(from), encodePath(to));
  } catch (error) {
    const code = errorCode(error) ?? "";
    if (code !== "EEXIST" && !CANNOT_LINK_CODES.has(code)) throw error;
    const present = statIfExists(to);
    if (!present && code !== "EEXIST") {
      fs.renameSync(encodePath(from), encodePath(to));
      return true;
    }
    if (present?.ino !== fs.statSync(encodePath(from), { bigint: true }).ino) return false;
  }
  fs.rmSync(encodePath(from), { force: true });
  return true;
}
