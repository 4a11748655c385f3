/**
 * Compacts in tiers. A tier holds the small files of one partition whose row counts are within a factor of five, and
 * five of them make a file of a higher tier. So a row is rewritten once for each fivefold growth, and not on every pass.
 */
import { failureOf } from "#runner";
import type { Emit } from "#telemetry";
import { stageChange } from "./commit-change.ts";
import { countRows, type Part } from "./contents.ts";
import type { DataFile, TableState } from "./delta/index.ts";
import { type FileLimits, inGroups } from "./file-sizes.ts";
import { Rewriter } from "./rewrite.ts";
import { type Change, filesOf, type Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

export const FILES_PER_TIER = 5;

/** A larger file is worth a request of its own, and is never compacted. */
export function isSmall({ size, runs }: Part, limits: FileLimits): boolean {
  return size <= limits.bytes / FILES_PER_TIER && countRows(runs) <= limits.rows / FILES_PER_TIER;
}

/** The tables are right without it, so a failure is only logged. A lost race leaves the work to the winner. */
export async function compactAll(
  workspace: Workspace,
  targets: readonly Target[],
  { isMerged, emit }: { readonly isMerged: boolean; readonly emit: Emit },
): Promise<{ targets: Target[]; hasFailed: boolean }> {
  const result = { targets: [] as Target[], hasFailed: false };
  for (const target of targets) {
    let state: TableState | undefined;
    try {
      const rewriter = new Rewriter(workspace, target, { isMerged: isMerged && target.kind !== "loads" });
      const change = await compact(rewriter, filesOf(target));
      const staged = change.add.length > 0 ? await stageChange(target, change) : undefined;
      state = await staged?.commit({ dataChange: false });
      if (!state) await staged?.discard();
    } catch (error) {
      workspace.signal?.throwIfAborted();
      const { code, message } = failureOf(error);
      emit({ event: "compaction_failed", dataset: workspace.dataset.name, table: target.name, code, message });
      result.hasFailed = true;
    }
    result.targets.push({ ...target, state: state ?? target.state });
  }
  return result;
}

/** Takes only the fullest tier of each partition, which bounds the cost of a pass. Later passes take the others. */
async function compact(rewriter: Rewriter, files: readonly { file: DataFile; part: Part }[]): Promise<Change> {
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
