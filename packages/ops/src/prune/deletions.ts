/** Finds and deletes the stored data that has expired or been erased, for `prune` and `retract --erase`. */
import { Readable } from "node:stream";
import { type Dataset, deleteFromInput } from "#dataset";
import { type ExpiryCutoffs, listOriginals, RetentionIndex, type Withdrawal } from "#ledger";
import { LoadError, Scratch } from "#runner";
import { type Abortable, isLocked, type Store } from "#store";
import { type DeletionTarget, isRecord } from "./target.ts";
import { findTraces, type TraceOptions } from "./traces.ts";

/** The object that `--json` prints for each target. */
export interface Deletion extends Pick<DeletionTarget, "why"> {
  readonly dataset: string;
  readonly what: DeletionTarget["what"] | "delta_table";
  readonly url: string;
  readonly version_id: string | null;
  readonly bytes: number;
  /** False if it was only listed, and for a record or a table. */
  readonly deleted: boolean;
  /** Only for a record or a table, which is kept without what came from inside the file. False if it was only listed. */
  readonly scrubbed?: boolean;
  /** Present if Object Lock has kept it, or a record's older version. A later prune tries again. */
  readonly locked?: true;
}

/** In a folder, a table's data file may be a hard link to a load's. */
const MAY_BE_LINKED = new Set<DeletionTarget["what"]>(["load", "table_file", "orphan"]);

/**
 * Lists everything that must go. It changes nothing and reads no cell value. The list is complete before anything is
 * deleted, because some stores lose their place in a listing of versions when its last entry is deleted.
 */
export async function planDeletions(
  dataset: Dataset,
  erasures: readonly Withdrawal[],
  cutoffs: ExpiryCutoffs,
  options: TraceOptions = {},
): Promise<DeletionTarget[]> {
  const { name, ledger, archive } = dataset;
  if (erasures.length === 0 && cutoffs.audit === 0 && cutoffs.originals === 0) return [];
  const retention = await RetentionIndex.read(ledger, erasures, cutoffs, options);
  const { dataObjects, store } = ledger;
  const targets: DeletionTarget[] = [];

  for (const ref of retention.erasedLoads()) {
    for await (const object of dataObjects.listLoadFolder(ref, options)) {
      targets.push({ what: "load", why: "erased", store, object });
    }
  }
  for await (const { object, ...ref } of erasures.length > 0 ? dataObjects.listClaims(options) : []) {
    if (retention.isErased(ref)) targets.push({ what: "claim", why: "erased", store, object });
  }
  for await (const { object, ...ref } of dataObjects.listAudits(options)) {
    const why = retention.reasonForAudit(ref);
    if (why) targets.push({ what: "audit", why, store, object });
  }
  for await (const { object, entry } of dataObjects.listQuarantinedValues(options)) {
    const why = retention.reasonForValues(entry);
    if (why) targets.push({ what: "values", why, store, object });
  }
  for await (const { object, sourceId } of archive ? listOriginals(archive, name, options) : []) {
    const why = retention.reasonForOriginal(sourceId);
    if (why) targets.push({ what: "original", why, store: archive!, object });
  }
  if (erasures.length > 0) for await (const target of findTraces(dataset, retention, options)) targets.push(target);
  return targets;
}

export function describeDeletion(dataset: Dataset, target: DeletionTarget, isDone: boolean): Deletion {
  const { what, why, store, object } = target;
  const { key, versionId = null, size } = object;
  const outcome = isRecord(what) ? { deleted: false, scrubbed: isDone } : { deleted: isDone };
  return { dataset: dataset.name, what, why, url: store.url(key), version_id: versionId, bytes: size, ...outcome };
}

/** Deletes every `_SUCCESS` first, so that no reader finds a load that looks complete and is not. */
export async function* deleteAll(
  dataset: Dataset,
  targets: readonly DeletionTarget[],
  { signal }: Abortable = {},
): AsyncGenerator<Deletion> {
  async function remove(target: DeletionTarget): Promise<Deletion> {
    try {
      await deleteTarget(dataset, target, { signal });
      return describeDeletion(dataset, target, true);
    } catch (error) {
      if (!isLocked(error)) throw error;
      return { ...describeDeletion(dataset, target, false), locked: true };
    }
  }
  const {
    markers = [],
    unfinished = [],
    rest = [],
  } = Object.groupBy(targets, ({ what, object }) => {
    if (what === "load" && object.key.endsWith("/_SUCCESS")) return "markers";
    return what === "unfinished" ? what : "rest";
  });
  // Unfinished writes go last, which gives those of live writers the time to end.
  for (const group of [markers, rest, unfinished]) yield* Readable.from(group).map(remove, { concurrency: 16 });
}

/** Passes on all the deletions, and then fails if Object Lock has kept anything of an erased file. */
export async function* failIfErasureIsLocked(deletions: AsyncIterable<Deletion>): AsyncGenerator<Deletion> {
  let locked = 0;
  for await (const deletion of deletions) {
    if (deletion.locked && deletion.why === "erased") locked++;
    yield deletion;
  }
  if (locked === 0) return;
  const message =
    `THE ERASURE IS NOT FINISHED.\n  Object Lock keeps ${locked} of the object versions that must go.\n  ` +
    'Run "headrace prune --delete" once their retention has ended, or their legal hold is lifted.';
  throw new LoadError({ kind: "refused", code: "erasure_unfinished", message });
}

async function deleteTarget(dataset: Dataset, target: DeletionTarget, options: Abortable): Promise<void> {
  const { what, store, object } = target;
  if (what === "source") await deleteFromInput(dataset, object, options);
  else if (isRecord(what)) await dataset.ledger.dataObjects.scrub({ kind: what, key: object.key }, options);
  else if (what === "unfinished") await store.discardUnfinished(object, options);
  else if (store.kind === "folder" && MAY_BE_LINKED.has(what)) await deleteLink(store, object.key, options);
  else await store.delete(object, options);
}

/** Making or deleting another link to a file changes its id, and a delete by a stale id does nothing. */
async function deleteLink(store: Store, key: string, options: Abortable): Promise<void> {
  for (let file; (file = await store.stat(key, options)); ) await store.delete(file, options);
}

/** Removes the scratch folders of this machine's dead processes, which may hold the rows of an erased file. */
export function sweepScratch(): Promise<void> {
  return new Scratch().close();
}
