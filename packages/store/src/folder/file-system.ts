// Translates the file system's errors, file names and stats into a store's errors, keys and versions.
import { isUtf8 } from "node:buffer";
import { type BigIntStats, statSync } from "node:fs";
import { getSystemErrorMessage } from "node:util";
import { StoreError, type StoreErrorKind } from "../error.ts";
import type { ObjectVersion } from "../store.ts";

type Action = "read" | "list" | "write" | "delete";

const FULL = ["full", "Free some space there."] as const;
const DENIED = ["denied", "Check its owner and permissions."] as const;

const ERRORS_BY_CODE: Record<string, readonly [StoreErrorKind, advice?: string]> = {
  ENOSPC: FULL,
  EDQUOT: FULL,
  EACCES: DENIED,
  EPERM: DENIED,
  EROFS: ["denied", "Mount it for writing, or choose another folder."],
  EXDEV: ["misconfigured", "Keep the whole location on one file system."],
  EFBIG: ["permanent"],
  ENAMETOOLONG: ["permanent"],
};

const MISSING_FILE_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"]);

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

export function isMissing(error: unknown): boolean {
  return MISSING_FILE_CODES.has(errorCode(error) ?? "");
}

/** Converts the error of a system call into a `StoreError`. */
export function folderError(error: unknown, action: Action, path: string): StoreError {
  if (error instanceof StoreError) return error;
  const { code = "", errno, syscall, message } = error as NodeJS.ErrnoException;
  const storeError = (kind: StoreErrorKind, advice = ""): StoreError => {
    const reason = errno === undefined ? message : getSystemErrorMessage(errno);
    return new StoreError(kind, `Cannot ${action} ${path}: ${reason}. ${advice}`.trimEnd(), { cause: error });
  };

  if (action !== "write" && isMissing(error)) return storeError("gone");
  if (["ENOTDIR", "EISDIR", "EEXIST"].includes(code)) return storeError("permanent", "A file or folder is in the way.");
  if (syscall === "link" && ["EPERM", "ENOTSUP", "ENOSYS"].includes(code)) {
    return storeError("misconfigured", "Choose a file system that has hard links.");
  }
  return storeError(...(ERRORS_BY_CODE[code] ?? ["transient"]));
}

/** Runs system calls on one path, and rethrows any error as a `StoreError`. */
export function withStoreErrors<T>(action: Action, path: string, calls: () => T): T {
  try {
    return calls();
  } catch (error) {
    throw folderError(error, action, path);
  }
}

/**
 * Turns a file name into text. A name can be any bytes, such as Latin-1 from an old zip file. If it is not UTF-8, each
 * byte above 127 becomes a lone surrogate from U+DC80 to U+DCFF, which valid text never contains.
 */
export function decodeName(name: Buffer): string {
  if (isUtf8(name)) return name.toString();
  return String.fromCharCode(...Array.from(name, (byte) => (byte < 0x80 ? byte : 0xdc00 + byte)));
}

/** Reverses `decodeName`, and returns a path that can be passed to `node:fs`. */
export function encodePath(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const encodeChar = (char: string): Buffer =>
    /^[\udc80-\udcff]$/.test(char) ? Buffer.of(char.charCodeAt(0) - 0xdc00) : Buffer.from(char);
  return Buffer.concat(Array.from(path, encodeChar));
}

/** The arrival time is the file's change time, because a copy can preserve the modification time but not that. */
export function fileVersion(key: string, stats: BigIntStats): ObjectVersion {
  return {
    key,
    id: `${stats.size}-${stats.mtimeNs}-${stats.ctimeNs}`,
    size: Number(stats.size),
    modifiedAt: Number(stats.mtimeMs),
    order: Number(stats.ctimeNs / 1000n),
  };
}

/** Follows symbolic links. Returns undefined if the path is missing or is a broken link. */
export function statIfExists(path: string): BigIntStats | undefined {
  try {
    return statSync(encodePath(path), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw folderError(error, "read", path);
  }
}
