/** Keeps what is read at once, and each file that is written, within limits. */
import { countRows, type Part, type Run } from "./contents.ts";

export interface FileLimits {
  readonly bytes: number;
  readonly rows: number;
}

const MAX_FILES_PER_READ = 1000;

/** Groups files, in their order, so that each group is within the limits or is a single file. */
export async function* inGroups(
  parts: AsyncIterable<Part> | Iterable<Part>,
  limits: FileLimits,
): AsyncGenerator<Part[]> {
  let [group, bytes, rows]: [Part[], number, number] = [[], 0, 0];
  for await (const part of parts) {
    const own = countRows(part.runs);
    const isFull = bytes + part.size > limits.bytes || rows + own > limits.rows || group.length === MAX_FILES_PER_READ;
    if (isFull && group.length > 0) {
      yield group;
      [group, bytes, rows] = [[], 0, 0];
    }
    group.push(part);
    bytes += part.size;
    rows += own;
  }
  if (group.length > 0) yield group;
}

/** Cuts runs into files of about equal size, with at most `maxRows` each. */
export function cutRuns(runs: readonly Run[], maxRows: number): Run[][] {
  const total = countRows(runs);
  const size = Math.ceil(total / Math.ceil(total / maxRows));
  const files: Run[][] = [];
  let room = 0;
  for (const [id, rows] of runs) {
    for (let left = rows; left > 0; ) {
      if (room === 0) room = (files.push([]), size);
      const taken = Math.min(left, room);
      files.at(-1)!.push([id, taken]);
      [left, room] = [left - taken, room - taken];
    }
  }
  return files;
}
