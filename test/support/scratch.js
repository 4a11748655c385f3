// Temporary folders that last until the end of the test file that made them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folders = [];

export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "headrace-test-")));
  return folders.at(-1);
}

export function removeScratchFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}
