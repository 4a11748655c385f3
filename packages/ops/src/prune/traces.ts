/** Finds what erased files have left outside the output's data and the archive: in records, in writes and in the input. */
import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import type { ErasedRecord, RetentionIndex } from "#ledger";
import { findSpentChecksums } from "#load";
import type { Abortable, ObjectVersion, Store } from "#store";
import type { DeletionTarget } from "./target.ts";

export interface TraceOptions extends Abortable {
  /**
   * A folder cannot tell which file a staged one was meant to be, so all that were last written by this time are taken
   * to be erased. By default that is every one.
   */
  readonly stagedUntil?: number | undefined;
}

export async function* findTraces(
  dataset: Dataset,
  retention: RetentionIndex,
  options: TraceOptions,
): AsyncGenerator<DeletionTarget> {
  yield* findInInput(dataset, retention, options);
  yield* findUnfinished(dataset, retention, options);
  const { dataObjects, store } = dataset.ledger;
  async function check(record: ErasedRecord): Promise<DeletionTarget[]> {
    const object = await dataObjects.findUnscrubbed(record, options);
    return object ? [{ what: record.kind, why: "erased", store, object }] : [];
  }
  yield* Readable.from(retention.erasedRecords).flatMap(check, { concurrency: 16 });
  const refusals = retention.erasedRecords.flatMap(({ kind, key }) => (kind === "quarantine" ? key : []));
  for (const object of refusals.length > 0 ? await dataset.ledger.refusalCache.findUnscrubbed(refusals, options) : []) {
    yield { what: "cache", why: "erased", store, object };
  }
}

/** Sources are found by listing, since a scheduled prune may not be allowed to read the input. */
async function* findInInput(
  dataset: Dataset,
  retention: RetentionIndex,
  { signal }: Abortable,
): AsyncGenerator<DeletionTarget> {
  const { name, input, settings } = dataset;
  const aside = input.aside(name);
  for await (const { group, object } of aside?.list({ signal }) ?? []) {
    if (retention.reasonForOriginal(group) !== "erased") continue;
    yield { what: "set_aside", why: "erased", store: aside!.store, object };
  }
  const sources = settings.archive ? [...retention.erasedRefusedSources.values()] : [];
  const files = sources.flatMap((source) => source.files);
  // Two deliveries may share a checksum and, in a batch, a file.
  const checksums = new Map<string, ObjectVersion>();
  for (const source of sources) {
    for await (const object of findSpentChecksums(dataset, source, { signal }))
      checksums.set(`${object.key}\n${object.id}`, object);
  }
  for (const object of checksums.values()) yield { what: "source", why: "erased", store: input, object };
  for (const [key, versions] of Map.groupBy(files, (file) => file.key)) {
    for await (const object of input.listVersions(key, { includeDeleted: true, signal })) {
      const isErased = object.key === key && versions.some(({ id }) => id === object.id);
      if (isErased) yield { what: "source", why: "erased", store: input, object };
    }
  }
}

async function* findUnfinished(
  { ledger, archive, contract }: Dataset,
  retention: RetentionIndex,
  { signal, stagedUntil = Infinity }: TraceOptions,
): AsyncGenerator<DeletionTarget> {
  const { erasedReceipts } = retention;
  const tables = new Set([
    ...contract.tables.map(({ name }) => name),
    ...erasedReceipts.flatMap(({ manifest }) => Object.keys(manifest.tables)),
  ]);
  const keysByStore: [Store | null, string[]][] = [
    [ledger.store, [...retention.erasedLoads()].flatMap((ref) => ledger.dataObjects.keysOf(ref, [...tables]))],
    [archive, [...new Set(erasedReceipts.flatMap(({ originals }) => originals))]],
  ];
  for (const [store, keys] of keysByStore) {
    if (!store) continue;
    for await (const object of store.listUnfinished(keys, { signal })) {
      if (store.kind === "s3" || object.modifiedAt <= stagedUntil)
        yield { what: "unfinished", why: "erased", store, object };
    }
  }
}
