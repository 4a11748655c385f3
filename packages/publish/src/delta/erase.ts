// Removes every trace of the rows that have left a table. Each write replaces one object with one that gives the same
// newest version, so the table can be read at any point, and an erasure that was interrupted is simply run again.
//
// An erased file's `add` stays in the log, without its values. Reading an old version then fails on the missing file,
// where dropping the action would quietly give too few rows.
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { unlessLocked } from "#store";
import type { Action } from "./actions.ts";
import { listEarlierVersions } from "./cleanup.ts";
import { intendedVersionOf } from "./file-names.ts";
import { CONCURRENT_REQUESTS, encodeCommit, type LogEntry, type TableLog } from "./log.ts";
import type { DataFile, TableState } from "./state.ts";
import type { DeltaTable } from "./table.ts";

/**
 * Deletes every data file that is not live, and takes the statistics, partition values and tags of such files out of
 * every commit, checkpoint and earlier object version. Call it once the rows to erase are in no live file. It may add
 * an empty commit, and returns the newest state. Without a table it does nothing, since it has no commit to add to.
 * It fails as `locked` only in its last step, when all that is left to delete has been hidden or superseded.
 */
export async function eraseHistory(table: DeltaTable): Promise<TableState | undefined> {
  const { log } = table;
  let state = await deleteDeadFiles(table);
  if (!state) return undefined;

  const { version } = state;
  let entries = (await log.list()).filter((entry) => entry.version <= version);
  // An erasure that runs beside this one may know of more files that have left. These writes could bring their values
  // back, so whatever was written is checked again against a newer state.
  while (state && entries.length > 0) {
    const live = new Set(state.files.map(({ path }) => path));
    const rewritten = await pLimit(CONCURRENT_REQUESTS).map(entries, (entry) => scrub(table, entry, live));
    entries = entries.filter((_, index) => rewritten[index]);
    state = await table.read(state);
  }
  // Another engine may have left sidecars of its checkpoints, or commits that it never finished.
  const unnumbered = await Array.fromAsync(log.store.listVersions(`${log.prefix}_`, log.options));
  await unlessLocked(table.delete(unnumbered.filter(({ key }) => key !== log.pointerKey)));
  await table.delete(await listEarlierVersions(log, table.key("")));
  return state;
}

async function deleteDeadFiles(table: DeltaTable): Promise<TableState | undefined> {
  const { store, options, prefix } = table.log;
  const files = (await Array.fromAsync(store.listVersions(table.key(""), options))).filter(
    ({ key }) => key.endsWith(".parquet") && !key.startsWith(prefix),
  );
  // The state is read after the listing, so a publisher can have meant these files for its next commit at the latest.
  // One with a greater number was left by an earlier table.
  let state = await table.read();
  if (!state) return undefined;
  const next = state.version + 1;
  if (files.some(({ key }) => intendedVersionOf(key.slice(table.key("").length)) === next)) {
    // Such a file may hold erased rows, and its publisher may be dead or alive. Taking its commit settles that.
    const empty = { publication: state.publication, add: [], remove: [], dataChange: false };
    state = (await table.commit(state, empty)) ?? (await table.read(state));
    if (!state) return undefined;
  }
  const live = new Set(state.files.map(({ path }) => table.key(path)));
  await unlessLocked(table.delete(files.filter(({ key }) => !live.has(key))));
  return state;
}

/** Returns whether it wrote the entry. */
async function scrub(table: DeltaTable, entry: LogEntry, live: ReadonlySet<string>): Promise<boolean> {
  const { log } = table;
  if (entry.kind === "commit") return scrubCommit(log, entry.version, live);
  if (entry.kind === "checkpoint") return scrubCheckpoint(log, entry.version, live);
  await unlessLocked(table.delete([entry.object]));
  return false;
}

async function scrubCommit(log: TableLog, version: number, live: ReadonlySet<string>): Promise<boolean> {
  const actions = await log.readCommit(version);
  const scrubbed = encodeCommit(
    actions.map((action): Action => {
      const { add } = action;
      if (!add || live.has(add.path)) return action;
      return { add: { ...add, partitionValues: nullPartition(add), stats: undefined, tags: undefined } };
    }),
  );
  if (scrubbed.equals(encodeCommit(actions))) return false;
  await log.store.replace(log.commitKey(version), scrubbed, log.options);
  return true;
}

/** A checkpoint is rewritten and not deleted, because a paused publisher may yet name it in `_last_checkpoint`. */
async function scrubCheckpoint(log: TableLog, version: number, live: ReadonlySet<string>): Promise<boolean> {
  const stored = await log.readCheckpoint(version);
  // What a damaged checkpoint or another engine's holds is unknown, so it is made again from the commits.
  const snapshot = stored ?? (await log.replay(undefined, version));
  const files = snapshot.files.map((file) =>
    live.has(file.path) ? file : { ...file, partitionValues: nullPartition(file), stats: "", tags: {} },
  );
  if (isDeepStrictEqual(files, stored?.files)) return false;
  await log.writeCheckpoint({ ...snapshot, files });
  return true;
}

function nullPartition({ partitionValues }: Pick<DataFile, "partitionValues">): Record<string, null> {
  return Object.fromEntries(Object.keys(partitionValues).map((name) => [name, null]));
}
