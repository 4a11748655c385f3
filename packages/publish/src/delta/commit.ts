// Turns a change into the actions of a commit, and refuses one that would break the table or its clean-up.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Action, addAction, type CommitInfo, deltaType, metadataAction, PROTOCOL, txnAction } from "./actions.ts";
import { intendedVersionOf } from "./file-names.ts";
import { ENGINE } from "./log.ts";
import type { DataFile, Snapshot, TableDefinition } from "./state.ts";

export interface TableChange {
  /** A new table needs one. A change of partitioning, or of a column's type, must also remove every file. */
  readonly definition?: TableDefinition | undefined;
  readonly publication: number;
  /** It may be left out if the table stays at its publication. */
  readonly publishedAt?: number | undefined;
  /** Files that were named for this commit. A live file may also be given again, to change its tags. */
  readonly add: readonly DataFile[];
  readonly remove: readonly Pick<DataFile, "path">[];
  /** False if the table has the same rows afterwards, so that streaming readers skip the commit. */
  readonly dataChange: boolean;
  /** True if the commit defines the whole table, as the first one does. It must then add or remove every live file. */
  readonly restates?: boolean;
}

export function commitActions(base: Snapshot | undefined, change: TableChange): Action[] {
  const { publication, add, remove, dataChange } = change;
  const definition = change.definition ?? base?.definition;
  assert(definition, "A table's first commit needs a definition.");
  checkFiles(base, definition, change);

  const timestamp = Date.now();
  const { id, createdTime } = base ?? { id: randomUUID(), createdTime: timestamp };
  const metadata = metadataAction({ id, createdTime, definition });
  const isWhole = !base || change.restates;
  const actions: Action[] = [
    ...(isWhole ? [{ protocol: PROTOCOL }] : []),
    ...(!isWhole && isDeepStrictEqual(metadata, metadataAction(base)) ? [] : [metadata]),
    txnAction(publication, change.publishedAt ?? (base?.publication === publication ? base.publishedAt : undefined)),
    // These leave out the optional statistics and partition values, so an erasure finds cell values only in an `add`.
    ...remove.map(({ path }) => ({ remove: { path, deletionTimestamp: timestamp, dataChange } })),
    ...add.map((file) => addAction(file, dataChange)),
  ];
  const headrace = { tableId: id, actions: actions.length };
  const commitInfo = { timestamp, ...describe(change), engineInfo: ENGINE, txnId: randomUUID(), headrace };
  return [{ commitInfo }, ...actions];
}

/** Whether the files of one definition can stay in a table of the next. */
export function keepsFiles(before: TableDefinition, after: TableDefinition): boolean {
  const types = new Map(before.columns.map(({ name, type }) => [name, deltaType(type)]));
  return (
    isDeepStrictEqual(before.partitionBy, after.partitionBy) &&
    after.columns.every(({ name, type }) => !types.has(name) || types.get(name) === deltaType(type))
  );
}

/** Uses Spark's names for the operations, which is what a table's history shows. */
function describe(change: TableChange): Pick<CommitInfo, "operation" | "operationParameters" | "isBlindAppend"> {
  if (!change.dataChange) return { operation: "OPTIMIZE", operationParameters: {}, isBlindAppend: false };
  const isBlindAppend = change.remove.length === 0;
  return { operation: "WRITE", operationParameters: { mode: isBlindAppend ? "Append" : "Overwrite" }, isBlindAppend };
}

function checkFiles(base: Snapshot | undefined, definition: TableDefinition, { add, remove }: TableChange): void {
  const version = (base?.version ?? -1) + 1;
  const live = new Set(base?.files.map(({ path }) => path));
  const paths = new Set([...add, ...remove].map(({ path }) => path));
  assert(paths.size === add.length + remove.length, "A commit may name a file only once.");
  for (const { path } of remove) assert(live.has(path), `${path} is not in the table.`);
  for (const { path, partitionValues } of add) {
    assert(live.has(path) || intendedVersionOf(path) === version, `${path} was not named for commit ${version}.`);
    const hasValues = isDeepStrictEqual(Object.keys(partitionValues).sort(), definition.partitionBy.toSorted());
    assert(hasValues, `${path} needs a value for each partition column, and no other.`);
  }
  assert(
    !base || keepsFiles(base.definition, definition) || remove.length === live.size,
    "A change of partitioning or of a column's type must remove every file.",
  );
}
