/** The records of how far each erasure has got in a dataset's tables. */
import type { Dataset } from "#dataset";
import { type DecisionRecord, encodeRecord, readRecord, receiptsOf, unlessDamaged, type Withdrawal } from "#ledger";
import type { Abortable, ObjectVersion } from "#store";
import type { Snapshot } from "./delta/index.ts";
import { passCacheOf } from "./pass-cache.ts";

export type Erasure = Extract<DecisionRecord, { readonly kind: "erase" }>;

export interface ErasureRecord {
  readonly decision: number;
  /** By each table's id, the version up to which its history was erased. */
  readonly tables: Readonly<Record<string, number>>;
  /** While Object Lock keeps the erasure from finishing, the time of the newest version that it must still delete. */
  readonly locked_through?: string | undefined;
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
    const finished = new Set(
      this.#records.filter(({ locked_through }) => !locked_through).map(({ decision }) => decision),
    );
    const open = erasures.filter(
      ({ number, tables, decided_at }) => !finished.has(number) && (tables || createdTime < Date.parse(decided_at)),
    );
    return filterLoaded(this.#dataset, open, options);
  }

  /** The records of those erasures that wait only for Object Lock, oldest first. */
  findLocked(erasures: readonly Erasure[]): ErasureRecord[] {
    return this.#records.filter(
      ({ decision, locked_through }) => locked_through && erasures.some(({ number }) => number === decision),
    );
  }

  /** The versions of the publisher's cache that describe a table as it was before an erasure. */
  async listLateCaches(options: Abortable): Promise<ObjectVersion[]> {
    if (this.#records.length === 0) return [];
    return passCacheOf(this.#dataset.ledger).findVersions(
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

export async function writeErasureRecord(
  dataset: Dataset,
  record: ErasureRecord,
  { signal }: Abortable,
): Promise<void> {
  const key = `${recordsFolder(dataset)}${String(record.decision).padStart(10, "0")}.json`;
  await dataset.ledger.store.replace(key, encodeRecord(record), { signal });
}

function recordsFolder({ ledger }: Dataset): string {
  return `${ledger.layout.records("publications")}erasures/`;
}
