// Checks a table's whole log. A publisher reads only its end, and passes over a checkpoint that it does not trust. Other
// engines believe any checkpoint, so each must say what the commits say.
import { isDeepStrictEqual } from "node:util";
import { unlessLocked } from "#store";
import type { TableLog } from "./log.ts";
import type { DataFile, Snapshot } from "./state.ts";
import type { DeltaTable } from "./table.ts";

export interface LogInspection {
  /** The newest version, by the commits. Undefined if there is no table. */
  readonly snapshot: Snapshot | undefined;
  /** The keys of the checkpoints that would mislead a reader, and of `_last_checkpoint` if that would. */
  readonly misleading: readonly string[];
}

/**
 * Throws a `ForeignCommitError` or a `DamagedLogError`. With `since`, it starts from the last checkpoint before that time,
 * and only makes sure that the earlier commits exist.
 */
export async function inspectLog({ log }: DeltaTable, since = 0): Promise<LogInspection> {
  const { store, options } = log;
  const hasPointer = (await store.stat(log.pointerKey, options)) !== undefined;
  const pointer = await log.readPointer();
  const entries = await log.list();
  const newest = entries.at(-1)?.version ?? -1;
  // An engine that writes may also delete old commits. Its commit is then the cause to report.
  if (newest >= 0) await log.readCommit(newest);
  const commits = entries.filter(({ kind }) => kind === "commit");
  const firstGap = commits.findIndex(({ version }, index) => version !== index);
  if (firstGap >= 0) await log.readCommit(firstGap);

  const lastOld = commits.findLast(({ object }) => object.modifiedAt < since)?.version ?? -1;
  let snapshot = await log.readNewestCheckpoint(entries.filter(({ version }) => version <= lastOld));
  const start = snapshot?.version ?? -1;
  const misleading: string[] = [];
  for (const { kind, version, object } of entries) {
    if (version <= start || !object.key.startsWith(log.checkpointKey(version).replace(/parquet$/, ""))) continue;
    snapshot = await log.replay(snapshot, version);
    if (kind !== "checkpoint" || !(await isTruthful(log, snapshot))) misleading.push(object.key);
  }
  const isPointerRight = entries.some(({ kind, version }) => kind === "checkpoint" && version === pointer);
  if (hasPointer && !isPointerRight) misleading.push(log.pointerKey);
  return { snapshot: newest < 0 ? undefined : await log.replay(snapshot, newest), misleading };
}

/** Replaces the checkpoints that would mislead a reader with one of the newest version. The commits must be sound. */
export async function repairCheckpoints(table: DeltaTable): Promise<void> {
  const { log } = table;
  const { snapshot, misleading } = await inspectLog(table);
  if (!snapshot || misleading.length === 0) return;
  await log.writeCheckpoint(snapshot);
  await log.writePointer(snapshot);
  for (const key of misleading) {
    if (key === log.pointerKey || key === log.checkpointKey(snapshot.version)) continue;
    const versions = await Array.fromAsync(log.store.listVersions(key, { ...log.options, through: key }));
    await unlessLocked(table.delete(versions));
  }
}

async function isTruthful(log: TableLog, expected: Snapshot): Promise<boolean> {
  const stored = await log.readCheckpoint(expected.version);
  // A clean-up may have deleted it since the listing.
  if (!stored) return !(await log.store.stat(log.checkpointKey(expected.version), log.options));
  const files = new Map(expected.files.map((file) => [file.path, file]));
  const agrees = (file: DataFile, other: DataFile | undefined): boolean =>
    // An erasure that is under way may have scrubbed only one of the two.
    other !== undefined && (!file.stats || !other.stats || isDeepStrictEqual(file, other));
  return (
    isDeepStrictEqual({ ...stored, files: stored.files.length }, { ...expected, files: files.size }) &&
    stored.files.every((file) => agrees(file, files.get(file.path)))
  );
}
