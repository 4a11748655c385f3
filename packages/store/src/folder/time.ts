import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withStoreErrors } from "./file-system.ts";

/** Listings skip the names that start with this. */
export const PROBE_PREFIX = ".headrace-probe-";

/** A kernel stamps files with the time of its last tick. */
export const FILE_TIME_RESOLUTION_MS = 10;

/** The time that the file system gives a new file in `folder` or, if none can be made there, in the temporary folder. */
export function readFileSystemTime(folder: string): number {
  try {
    return timeOfNewFile(folder);
  } catch {
    return withStoreErrors("write", tmpdir(), () => timeOfNewFile(tmpdir()));
  }
}

function timeOfNewFile(folder: string): number {
  const path = join(folder, PROBE_PREFIX + randomUUID());
  fs.closeSync(fs.openSync(path, "wx"));
  try {
    return Math.floor(fs.statSync(path).mtimeMs);
  } finally {
    fs.rmSync(path, { force: true });
  }
}
