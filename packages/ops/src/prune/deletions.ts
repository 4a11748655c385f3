/** Finds and deletes the stored data that has expired or been erased, for `prune` and `retract --erase`. */
import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import { type ExpiryCutoffs, listOriginals, RetentionIndex, type Withdrawal } from "#ledger";
import type { Abortable, ObjectVersion, Store } from "#store";

/** One version of one object that is to be deleted. */
export interface DeletionTarget {
  readonly what: "load" | "claim" | "audit" | "values" | "original";
  readonly why: "expired" | "erased";
  readonly store: Store;
  readonly object: ObjectVersion;
}

/** The object that `--json` prints for each target. */
export interface Deletion extends Pick<DeletionTarget, "what" | "why"> {
  readonly dataset: string;
  readonly url: string;
  readonly version_id: string | null;
  readonly bytes: number;
  /** False if it was only listed. */
  readonly deleted: boolean;
}

/**
 * Lists everything that must go. It changes nothing and reads no cell value. The list is complete before anything is
 * deleted, because some stores lose their place in a listing of versions when its last entry is deleted.
 */
export async function planDeletions(
  { name, ledger, archive }: Dataset,
  erasures: readonly Withdrawal[],
  cutoffs: ExpiryCutoffs,
  options?: Abortable,
): Promise<DeletionTarget[]> {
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
    const why = await retention.readReasonForValues(entry, options);
    if (why) targets.push({ what: "values", why, store, object });
  }
  for await (const { object, sourceId } of archive ? listOriginals(archive, name, options) : []) {
    const why = retention.reasonForOriginal(sourceId);
    if (why) targets.push({ what: "original", why, store: archive!, object });
  }
  return targets;
}

export function describeDeletion(dataset: Dataset, target: DeletionTarget, deleted: boolean): Deletion {
  const { what, why, store, object } = target;
  const { key, versionId = null, size } = object;
  return { dataset: dataset.name, what, why, url: store.url(key), version_id: versionId, bytes: size, deleted };
}

/** Deletes every `_SUCCESS` first, so that no reader finds a load that looks complete and is not. */
export async function* deleteAll(
  dataset: Dataset,
  targets: readonly DeletionTarget[],
  { signal }: Abortable = {},
): AsyncGenerator<Deletion> {
  async function remove(target: DeletionTarget): Promise<Deletion> {
    await target.store.delete(target.object, { signal });
    return describeDeletion(dataset, target, true);
  }
  const { markers = [], rest = [] } = Object.groupBy(targets, ({ what, object }) =>
    what === "load" && object.key.endsWith("/_SUCCESS") ? "markers" : "rest",
  );
  for (const group of [markers, rest]) yield* Readable.from(group).map(remove, { concurrency: 16 });
}
