// Finds what a table no longer needs. Only its intended commit can add a file, so everything here stays unneeded
// whatever publishers do meanwhile, and however old the given state is.
import pLimit from "p-limit";
import type { ObjectVersion } from "#store";
import { DATA_FILE_PREFIX, intendedVersionOf } from "./file-names.ts";
import { CONCURRENT_REQUESTS, type TableLog } from "./log.ts";
import type { Snapshot } from "./state.ts";
import type { DeltaTable } from "./table.ts";

export interface Cleanup {
  /** Data files that have been in no version of the table since the cutoff. */
  readonly expired: ObjectVersion[];
  /** Newer data files whose intended commit exists without them. */
  readonly orphans: ObjectVersion[];
  /** Checkpoints that no version since the cutoff is read from. */
  readonly checkpoints: ObjectVersion[];
  /** Earlier object versions of checkpoints and of `_last_checkpoint`. */
  readonly replaced: ObjectVersion[];
}

/** Each commit costs a request, so only the newest are searched for orphans. An older orphan expires in its time. */
const ORPHAN_SEARCH_COMMITS = 1000;

/** `cutoff` is a time by the store's clock, in milliseconds since 1970. Pass the results to `table.delete`. */
export async function listCleanup(table: DeltaTable, state: Snapshot, cutoff: number): Promise<Cleanup> {
  const { log } = table;
  const { store, options } = log;
  const entries = (await log.list()).filter(({ version }) => version <= state.version);
  // A rewritten commit looks newer than it is, but one that looks old proves that all before it are old.
  const oldest = entries.findLast(({ kind, object }) => kind === "commit" && object.modifiedAt < cutoff)?.version ?? -1;
  const checkpoint = await log.readNewestCheckpoint(entries.filter(({ version }) => version <= oldest));
  const atCutoff = oldest < 0 ? [] : (await log.replay(checkpoint, oldest)).files;

  const needed = new Set([...atCutoff, ...state.files].map(({ path }) => table.key(path)));
  const expired: ObjectVersion[] = [];
  const recent: ObjectVersion[] = [];
  const intended = (file: ObjectVersion): number => intendedVersionIn(table, file);
  for await (const file of store.listVersions(table.key(DATA_FILE_PREFIX), { ...options, includeDeleted: true })) {
    if (needed.has(file.key) || intended(file) > state.version) continue;
    if (intended(file) <= oldest) expired.push(file);
    else if (intended(file) > state.version - ORPHAN_SEARCH_COMMITS) recent.push(file);
  }
  const orphans = await pLimit(CONCURRENT_REQUESTS).map(Map.groupBy(recent, intended), async ([version, files]) => {
    const added = new Set((await log.readCommit(version)).flatMap(({ add }) => (add ? [table.key(add.path)] : [])));
    return files.filter(({ key }) => !added.has(key));
  });

  // Some readers fail if the checkpoint that `_last_checkpoint` names is missing, however stale that is.
  const firstNeeded = Math.min(checkpoint?.version ?? 0, (await log.readPointer()) ?? Infinity);
  const checkpoints = entries.filter(({ kind, version }) => kind === "checkpoint" && version < firstNeeded);
  return {
    expired,
    orphans: orphans.flat(),
    checkpoints: checkpoints.map(({ object }) => object),
    replaced: (await listEarlierVersions(log, log.prefix)).filter(({ key }) => !key.endsWith(".json")),
  };
}

/** Lists the multipart uploads of data files that no commit can add any longer. A folder clears its own staged files. */
export async function listAbandonedUploads(table: DeltaTable, state: Snapshot): Promise<ObjectVersion[]> {
  const { store, options } = table.log;
  const uploads = store.kind === "s3" ? await Array.fromAsync(store.listUnfinished([table.key("")], options)) : [];
  return uploads.filter((upload) => intendedVersionIn(table, upload) <= state.version);
}

/**
 * Lists what paused publishers have written since the table's history was erased up to `erasedVersion`. The commits are
 * the judge: a file was live then only if the commit that added it still has its statistics. So this reads a commit only
 * for a file that has left and is still stored or in a checkpoint, and the clean-up keeps those few.
 */
export async function listLateWrites(
  table: DeltaTable,
  state: Snapshot,
  erasedVersion: number,
): Promise<{ files: ObjectVersion[]; checkpoints: ObjectVersion[] }> {
  const { log } = table;
  const [files, checkpoints]: [ObjectVersion[], ObjectVersion[]] = [[], []];
  if (erasedVersion < 0) return { files, checkpoints };
  const spared = new Set(state.files.map(({ path }) => path));
  const versionsRead = new Set<number>();
  async function isErased(path: string): Promise<boolean> {
    const version = intendedVersionOf(path) ?? Infinity;
    if (version > erasedVersion || spared.has(path)) return false;
    for (const { add } of versionsRead.has(version) ? [] : await log.readCommit(version)) {
      if (add?.stats) spared.add(add.path);
    }
    versionsRead.add(version);
    return !spared.has(path);
  }

  const stored = log.store.listVersions(table.key(DATA_FILE_PREFIX), { ...log.options, includeDeleted: true });
  for await (const file of stored) if (await isErased(file.key.slice(table.key("").length))) files.push(file);
  for (const { kind, version, object } of await log.list()) {
    const checkpoint = kind === "checkpoint" && version < erasedVersion ? await log.readCheckpoint(version) : undefined;
    for (const { path, stats } of checkpoint?.files ?? []) {
      if (!stats || !(await isErased(path))) continue;
      checkpoints.push(object);
      break;
    }
  }
  return { files, checkpoints };
}

function intendedVersionIn(table: DeltaTable, { key }: ObjectVersion): number {
  return intendedVersionOf(key.slice(table.key("").length)) ?? Infinity;
}

/** Lists the object versions under `prefix` that a newer one has replaced, or that a delete marker hides. */
export async function listEarlierVersions({ store, options }: TableLog, prefix: string): Promise<ObjectVersion[]> {
  if (store.kind === "folder") return [];
  const versions = await Array.fromAsync(store.listVersions(prefix, { ...options, includeDeleted: true }));
  const visible = new Set(await Array.fromAsync(store.list(prefix, options)));
  return versions.filter(({ key }, index) => versions[index + 1]?.key === key || !visible.has(key));
}
