/** Works out the files that take each table to its publication. It writes only to scratch, so a query can use it too. */
import type { Table } from "#contract";
import { failureOf } from "#runner";
import { FILES_PER_TIER, isSmall } from "./compaction.ts";
import type { Part } from "./contents.ts";
import type { DataFile } from "./delta/index.ts";
import { importDuckDb } from "./duckdb.ts";
import { inGroups } from "./file-sizes.ts";
import { LoadFiles } from "./load-files.ts";
import { writeLoadEntries } from "./loads-table.ts";
import { prepareMerge } from "./merge.ts";
import type { Publication } from "./publication.ts";
import { Rewriter } from "./rewrite.ts";
import { type Change, filesOf, isBehind, type Target } from "./targets.ts";
import type { Workspace } from "./workspace.ts";

/** Gives a change for each of the `wanted` tables that is behind. `targets` are all the dataset's tables. */
export async function prepareChanges(
  workspace: Workspace,
  publication: Publication,
  targets: readonly Target[],
  wanted: readonly Target[] = targets,
): Promise<Map<Target, Change>> {
  const loads = new LoadFiles(workspace.dataset, publication, workspace);
  const merged = publication.current.contract.merge
    ? targets.filter(({ kind }) => kind === "rows" || kind === "deletes")
    : [];
  const behind = wanted.filter(isBehind);
  const changes = await prepareMerge(
    workspace,
    loads,
    merged,
    behind.filter((target) => merged.includes(target)),
  );
  for (const target of behind.filter((each) => !merged.includes(each))) {
    changes.set(target, await prepareChange(new Rewriter(workspace, target, { isMerged: false }), loads, target));
  }
  return changes;
}

async function prepareChange(rewriter: Rewriter, loads: LoadFiles, target: Target): Promise<Change> {
  const { publication } = loads;
  const { kind, table, reached, state } = target;
  const changedIn = (id: number): number => (kind === "loads" ? publication.amendedIn(id) : publication.enteredIn(id));
  const stays = (id: number): boolean => publication.isLive(id) && changedIn(id) <= reached;
  const entering = publication.ids.filter((id) => !stays(id));

  const [add, remove]: [Part[][], DataFile[]] = [[], reached === 0 ? [...(state?.files ?? [])] : []];
  for (const { file, part } of filesOf(target)) {
    if (part.runs.every(([id]) => stays(id))) continue;
    remove.push(file);
    add.push(await rewriter.concatenate([part], stays));
  }
  if (table) add.push(await addLoads(rewriter, loads, table, entering));
  if (kind === "loads") {
    const countDeliveries = (id: number): number => publication.load(id).deliveries.length;
    add.push(await writeLoadEntries(rewriter.workspace, loads.records(entering), countDeliveries));
  }
  return { add: add.flat(), remove };
}

/** A file with nothing to split or leave out is added as it is, unless it is one of many small ones. */
async function addLoads(rewriter: Rewriter, loads: LoadFiles, table: Table, ids: Uint32Array): Promise<Part[]> {
  const added: Part[][] = [];
  const needsSplit = (part: Part): boolean => table.partitionBy.length > 0 || loads.superseded(part, table).length > 0;
  async function* rest(): AsyncGenerator<Part> {
    for await (const part of loads.parts(ids, table)) {
      if (needsSplit(part) || isSmall(part, rewriter.limits)) yield part;
      else added.push([part]);
    }
  }
  for await (const group of inGroups(rest(), rewriter.limits)) {
    if (group.some(needsSplit)) {
      const rows = loads.withoutSuperseded(await rewriter.select(group), group, table);
      added.push(await loads.split(rewriter, rows, group, table));
    } else added.push(await joinIfMany(rewriter, group));
  }
  return added.flat();
}

/** Joining only saves a later compaction, so without DuckDB or enough memory the files are added as they are. */
async function joinIfMany(rewriter: Rewriter, parts: Part[]): Promise<Part[]> {
  if (parts.length < FILES_PER_TIER || !(await importDuckDb())) return parts;
  try {
    return await rewriter.concatenate(parts);
  } catch (error) {
    if (failureOf(error).code !== "out_of_memory") throw error;
    await rewriter.workspace.release(parts);
    return parts;
  }
}
