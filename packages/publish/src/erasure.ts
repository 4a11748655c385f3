/**
 * Takes erased loads out of a dataset's tables, once their decisions are recorded and their own files are deleted.
 *
 * 1. Publish. No live file has their rows after that, and a publisher that was under way loses its next commit.
 * 2. Erase every table's history, which takes a read of every commit.
 * 3. Abort the unfinished uploads, and delete the publisher's cache.
 * 4. Record each table's version, so that no later prune repeats step 2.
 *
 * A paused publisher can still write a data file, a checkpoint or the cache. Each of those shows the version that it was
 * made for, so a prune can tell from the record that it came late.
 *
 * Object Lock lets steps 2 and 3 only hide or supersede what they would delete. The record then has the time, and a later
 * prune deletes just what had been written by then. A live table always has newer locked versions, which do not count.
 */
import type { Dataset } from "#dataset";
import { failureOf, LoadError } from "#runner";
import { type Abortable, isLocked, type ObjectVersion } from "#store";
import { eraseHistory, listEarlierVersions } from "./delta/index.ts";
import { type Erasure, type ErasureRecord, FinishedErasures, writeErasureRecord } from "./erasure-records.ts";
import { passCacheOf } from "./pass-cache.ts";
import { Publisher, type PublishOptions } from "./publisher.ts";
import { listTables, readLenientView, type StoredTable } from "./stored-tables.ts";
import { filesOf, type Target } from "./targets.ts";

/** The tables of which anything is stored, if only a file that no commit names. */
export async function listWrittenTables(dataset: Dataset, { signal }: Abortable): Promise<StoredTable[]> {
  const written: StoredTable[] = [];
  for (const table of await listTables(dataset, { signal })) {
    for await (const _ of dataset.ledger.store.listVersions(`${table.root}/`, { signal, includeDeleted: true })) {
      written.push(table);
      break;
    }
  }
  return written;
}

/**
 * Yields each table as it is finished. If anything fails, it does all the rest that it can, and then throws an error that
 * says what is left. Tables that exist are published even under `publish: false`, since nothing else takes rows out.
 */
export async function* eraseFromTables(
  dataset: Dataset,
  erasures: readonly Erasure[],
  options: PublishOptions,
): AsyncGenerator<StoredTable> {
  const waiting = (await FinishedErasures.read(dataset, options)).findLocked(erasures);
  const others = erasures.filter(({ number }) => !waiting.some(({ decision }) => decision === number));
  if (waiting.length === 0 || others.length > 0) yield* eraseHistories(dataset, others, options);
  for (const record of waiting) await deleteOnceUnlocked(dataset, record, options);
  if (waiting.length > 0 && others.length === 0) yield* await listWrittenTables(dataset, options);
}

async function* eraseHistories(
  dataset: Dataset,
  erasures: readonly Erasure[],
  options: PublishOptions,
): AsyncGenerator<StoredTable> {
  const { signal } = options;
  const { store, layout } = dataset.ledger;
  const left: string[] = [];
  let lockFailures = 0;
  async function attempt(consequence: string, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      signal?.throwIfAborted();
      if (isLocked(error)) lockFailures++;
      left.push(`${consequence} ${failureOf(error).message}`);
      return false;
    }
  }

  const publisher = new Publisher(dataset);
  const isWanted = dataset.settings.publish || (await listWrittenTables(dataset, options)).length > 0;
  const isPublished = !isWanted || (await attempt("The tables cannot be published.", () => publisher.publish(options)));
  const written = await listWrittenTables(dataset, options);
  if (!isPublished) {
    const holders = await findHolders(dataset, written, options);
    left.unshift(...holders.map(({ delta }) => `Readers of ${delta.url} may still see the erased rows.`));
  }

  const versions: Record<string, number> = {};
  for (const table of written) {
    const { delta } = table;
    const isErased = await attempt(`The files and the log of ${delta.url} may still hold erased values.`, async () => {
      const state = await eraseHistory(delta).catch(async (error: unknown) => {
        const scrubbed = isLocked(error) && (await delta.read());
        if (scrubbed) versions[scrubbed.id] = scrubbed.version;
        throw error;
      });
      if (state) versions[state.id] = state.version;
      // A publisher died before this table's first commit, and the table is no longer wanted.
      else if (isPublished)
        await delta.delete(await Array.fromAsync(store.listVersions(delta.key(""), { signal, includeDeleted: true })));
    });
    if (isErased && isPublished) yield table;
  }
  await attempt("An unfinished upload or the publisher's cache may still hold erased values.", async () => {
    // A folder does not know the keys of its staged files, which have gone with the loads' own.
    const folders = [...(await listTables(dataset, options)).map(({ root }) => `${root}/`), layout.records("cache")];
    const uploads = store.kind === "s3" ? await Array.fromAsync(store.listUnfinished(folders, { signal })) : [];
    for (const upload of uploads) await store.discardUnfinished(upload, { signal });
    for (const version of await passCacheOf(dataset.ledger).findVersions(() => true, options))
      await store.delete(version, options);
  });

  if (left.length === 0 || (isPublished && left.length === lockFailures)) {
    const kept = left.length === 0 ? [] : await listLeftovers(dataset, options);
    const newest = kept.reduce((time, { modifiedAt }) => Math.max(time, modifiedAt), 0);
    const locked_through = left.length === 0 ? undefined : new Date(newest).toISOString();
    for (const { number } of erasures) {
      await writeErasureRecord(dataset, { decision: number, tables: versions, locked_through }, options);
    }
  }
  if (left.length > 0) throw unfinishedError(left);
}

async function deleteOnceUnlocked(dataset: Dataset, record: ErasureRecord, options: Abortable): Promise<void> {
  const through = Date.parse(record.locked_through!);
  try {
    for (const version of await listLeftovers(dataset, options)) {
      if (version.modifiedAt <= through) await dataset.ledger.store.delete(version, options);
    }
  } catch (error) {
    if (!isLocked(error)) throw error;
    throw unfinishedError([`Hidden versions of the tables' files may still hold erased values. ${error.message}`]);
  }
  await writeErasureRecord(dataset, { ...record, locked_through: undefined }, options);
}

/** Every version of the publisher's cache, and the hidden and superseded versions of the tables' files. */
async function listLeftovers(dataset: Dataset, options: Abortable): Promise<ObjectVersion[]> {
  const lists = [await passCacheOf(dataset.ledger).findVersions(() => true, options)];
  for (const { delta } of await listWrittenTables(dataset, options)) {
    lists.push(await listEarlierVersions(delta.log, delta.key("")));
  }
  return lists.flat();
}

function unfinishedError(left: readonly string[]): LoadError {
  const remedy = 'Put that right, and then run "headrace prune --delete" or the erasure again.';
  const message = ["THE ERASURE IS NOT FINISHED.", ...left, remedy].join("\n  ");
  return new LoadError({ kind: "refused", code: "erasure_unfinished", message });
}

/** Leaves out the tables whose live files are known to hold only current loads. */
async function findHolders(
  dataset: Dataset,
  tables: readonly StoredTable[],
  options: Abortable,
): Promise<StoredTable[]> {
  const view = await readLenientView(dataset, options).catch(() => undefined);
  const isClean = (target: Target): boolean =>
    target.reached > 0 && filesOf(target).every(({ part }) => part.runs.every(([id]) => view!.publication.isLive(id)));
  return tables.filter(({ root }) => !view?.targets.some((target) => target.root === root && isClean(target)));
}
