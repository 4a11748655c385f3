/**
 * Compacts in tiers. A tier holds the small files of one partition whose row counts are within a factor of five, and
 * five of them make a file of a higher tier. So a row is rewritten once for each fivefold growth, and not on every pass.
 */
import { countRows, type Part } from "./contents.ts";
import type { DataFile } from "./delta/index.ts";
import { type FileLimits, inGroups, type Rewriter } from "./rewrite.ts";
import type { Change } from "./targets.ts";

export const FILES_PER_TIER = 5;

/** A larger file is worth a request of its own, and is never compacted. */
export function isSmall({ size, runs }: Part, limits: FileLimits): boolean {
  return size <= limits.bytes / FILES_PER_TIER && countRows(runs) <= limits.rows / FILES_PER_TIER;
}

/** Takes only the fullest tier of each partition, which bounds the cost of a pass. Later passes take the others. */
export async function compact(rewriter: Rewriter, files: readonly { file: DataFile; part: Part }[]): Promise<Change> {
  const fileOf = new Map(files.map(({ file, part }) => [part, file]));
  const small = fileOf.keys().filter((part) => isSmall(part, rewriter.limits));
  const [add, remove]: [Part[], DataFile[]] = [[], []];
  for (const parts of Map.groupBy(small, ({ partitionValues }) => JSON.stringify(partitionValues)).values()) {
    const tiers = Map.groupBy(parts, ({ runs }) => countRows(runs).toString(FILES_PER_TIER).length);
    const fullest = tiers.values().reduce((a, b) => (b.length > a.length ? b : a));
    for await (const group of inGroups(fullest, rewriter.limits)) {
      if (group.length < FILES_PER_TIER) continue;
      add.push(...(await rewriter.concatenate(group)));
      remove.push(...group.map((part) => fileOf.get(part)!));
    }
  }
  return { add, remove };
}
