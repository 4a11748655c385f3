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
 */
import type { Dataset } from "#dataset";
import { type DecisionRecord, encodeRecord, readRecord, receiptsOf, unlessDamaged, type Withdrawal } from "#ledger";
import { failureOf, LoadError } from "#runner";
import type { Abortable, ObjectVersion } from "#store";
import { eraseHistory, type Snapshot } from "./delta/index.ts";
import { Publisher, type PublishOptions } from "./publisher.ts";
import { listTables, readLenientView, type StoredTable } from "./stored-tables.ts";
import { filesOf, type Target } from "./targets.ts";

type Erasure = Extract<DecisionRecord, { readonly kind: "erase" }>;

interface ErasureRecord {
  readonly decision: number;
  /** By each table's id, the version up to which its history was erased. */
  readonly tables: Readonly<Record<string, number>>;
}

/** The erasures that have been carried out in a dataset's tables. */
export class FinishedErasures {
  readonly #dataset: Dataset;
  readonly #records: readonly ErasureRecord[];

  /** A damaged record is left out, so that its erasure is done again. */
  static async read(dataset: Dataset, options: Abortable): Promise<FinishedErasures> {
    const { store } = dataset.ledger;
    const records: ErasureRecord[] = [];
    for await (const key of store.list(recordsFolder(dataset), { signal: options.signal })) {
      const record = await unlessDamaged(readRecord<ErasureRecord>(store, key, options));
      if (record) records.push(record);
    }
    return new FinishedErasures(dataset, records);
  }

  private constructor(dataset: Dataset, records: readonly ErasureRecord[]) {
    this.#dataset = dataset;
    this.#records = records;
  }

  /** The version up to which a table's history has been erased, or -1. */
  versionOf({ id }: Pick<Snapshot, "id">): number {
    return this.#records.reduce((newest, { tables }) => Math.max(newest, tables[id] ?? -1), -1);
  }

  /** `createdTime` is that of the oldest table. An erasure from before there were tables has nothing to do in later ones. */
  findUnfinished(erasures: readonly Erasure[], createdTime: number, options: Abortable): Promise<Erasure[]> {
    const finished = new Set(this.#records.map(({ decision }) => decision));
    const open = erasures.filter(
      ({ number, tables, decided_at }) => !finished.has(number) && (tables || createdTime < Date.parse(decided_at)),
    );
    return filterLoaded(this.#dataset, open, options);
  }

  /** The versions of the publisher's cache that describe a table as it was before an erasure. */
  async listLateCaches(options: Abortable): Promise<ObjectVersion[]> {
    if (this.#records.length === 0) return [];
    return new Publisher(this.#dataset).cache.findVersions(
      ({ tables }) => tables.some(({ state }) => state.version < this.versionOf(state)),
      options,
    );
  }
}

/** Leaves out the erasures of files that never loaded. Those were in no table, and so cost none its history. */
export async function filterLoaded<T extends Withdrawal>(
  { ledger }: Dataset,
  erasures: readonly T[],
  { signal }: Abortable,
): Promise<T[]> {
  if (erasures.length === 0) return [];
  const index = await ledger.index.read({ signal });
  const hasLoaded = (name: string): boolean => receiptsOf(index, name).some(({ outcome }) => outcome !== "erased");
  return erasures.filter(({ loads, sources }) => [...loads, ...sources].some(hasLoaded));
}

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
  const { signal } = options;
  const { store, layout } = dataset.ledger;
  const left: string[] = [];
  async function attempt(consequence: string, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      signal?.throwIfAborted();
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
      const state = await eraseHistory(delta);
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
    for (const version of await publisher.cache.findVersions(() => true, options)) await store.delete(version, options);
  });

  if (left.length > 0) {
    const remedy = 'Put that right, and then run "headrace prune --delete" or the erasure again.';
    const message = ["THE ERASURE IS NOT FINISHED.", ...left, remedy].join("\n  ");
    throw new LoadError({ kind: "refused", code: "erasure_unfinished", message });
  }
  for (const { number } of erasures) {
    const record: ErasureRecord = { decision: number, tables: versions };
    const key = `${recordsFolder(dataset)}${String(number).padStart(10, "0")}.json`;
    await store.replace(key, encodeRecord(record), { signal });
  }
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

function recordsFolder({ ledger }: Dataset): string {
  return `${ledger.layout.records("publications")}erasures/`;
}
