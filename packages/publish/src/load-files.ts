/** Finds the Parquet files of the current loads, from their receipts and manifests, and the rows of those that count. */
import { Readable } from "node:stream";
import { fileTableOf, RECORD_COLUMN, type Table } from "#contract";
import type { Dataset } from "#dataset";
import { isSameLoad, type Manifest, type Receipt, unlessDamaged } from "#ledger";
import { LoadError } from "#runner";
import type { Abortable } from "#store";
import type { Part } from "./contents.ts";
import { selectLists } from "./duckdb.ts";
import type { Publication } from "./publication.ts";
import { LOAD_COLUMN, MAX_PARTITIONS_PER_LOAD, type Rewriter } from "./rewrite.ts";
import { damagedFileError } from "./workspace.ts";

export interface LoadRecords {
  readonly id: number;
  /** Of its first current delivery. */
  readonly receipt: Receipt;
  /** The load's own `manifest.json`. After a rebuild, only that has the right sizes and hashes. */
  readonly manifest: Manifest;
}

/** Every table needs the same records, so those of a usual pass are read once. */
const MAX_CACHED = 10_000;

export class LoadFiles {
  readonly publication: Publication;
  readonly #dataset: Dataset;
  readonly #options: Abortable;
  readonly #cache = new Map<number, LoadRecords>();

  constructor(dataset: Dataset, publication: Publication, { signal }: Abortable) {
    this.publication = publication;
    this.#dataset = dataset;
    this.#options = { signal };
  }

  records(ids: Iterable<number>): AsyncIterable<LoadRecords> {
    return Readable.from(ids).map((id: number) => this.#cache.get(id) ?? this.#read(id), { concurrency: 32 });
  }

  /** The files that these loads have for a table, in their order. Empty ones are left out. */
  async *parts(ids: Iterable<number>, table: Table): AsyncGenerator<Part> {
    for await (const { id, manifest } of this.records(ids)) {
      const file = Object.hasOwn(manifest.tables, table.name) ? manifest.tables[table.name] : undefined;
      if (!file?.rows) continue;
      const location = { key: this.#dataset.ledger.layout.table(manifest, table.name) };
      yield { location, runs: [[id, file.rows]], size: file.bytes, sha256: file.sha256, partitionValues: {} };
    }
  }

  /** The numbers of the records that must be left out of a load's file, because fixed rejects have taken their place. */
  superseded({ runs }: Part, table: Table): readonly number[] {
    const { current } = this.publication;
    if (current.loads.fixes.length === 0) return [];
    return current.supersededIn(this.publication.load(runs[0]![0]))?.get(fileTableOf(current.contract, table)) ?? [];
  }

  /** Narrows `rows`, a query over the files of loads, to those that are not superseded. */
  withoutSuperseded(rows: string, parts: readonly Part[], table: Table): string {
    const pairs = parts.flatMap((part) => this.superseded(part, table).map((record) => [part.runs[0]![0], record]));
    if (pairs.length === 0) return rows;
    const lists = { [LOAD_COLUMN]: pairs.map(([id]) => id!), [RECORD_COLUMN]: pairs.map(([, record]) => record!) };
    return `FROM (${rows}) ANTI JOIN (${selectLists(lists)}) USING (${LOAD_COLUMN}, ${RECORD_COLUMN})`;
  }

  /** Rewrites `rows`, a query over these files of loads, as files of the table. */
  async split(rewriter: Rewriter, rows: string, parts: readonly Part[], table: Table): Promise<Part[]> {
    const counts = await rewriter.count(rows, (id) => {
      const message =
        `The load ${this.publication.load(id).load.slice(0, 12)} has rows in over ${MAX_PARTITIONS_PER_LOAD} partitions of ` +
        `${table.name}. Choose a coarser \`partition_by\` in a new revision of the contract, or retract that load.`;
      return new LoadError({ kind: "refused", code: "too_many_partitions", message });
    });
    const written = await rewriter.split(rows, counts, parts);
    await rewriter.workspace.release(parts);
    return written;
  }

  async #read(id: number): Promise<LoadRecords> {
    const { receipts, decisions, loads, store, layout } = this.#dataset.ledger;
    const load = this.publication.load(id);
    const receipt = await receipts.read(load.deliveries[0]!, this.#options);
    const manifest = await unlessDamaged(loads.readManifest(load, this.#options));
    const copy = load.reload ? await decisions.readManifest(load.reload.decision, this.#options) : receipt.manifest;
    // A load that was deleted may have been made again by a duplicate, with other times.
    const isSame =
      manifest && isSameLoad(manifest, { load: copy.load, tables: copy.tables, audit: manifest.audit } as Manifest);
    if (!manifest || (!isSame && manifest.source_id === copy.source_id))
      throw damagedFileError(store.url(layout.manifest(load)));
    const records = { id, receipt, manifest };
    if (this.#cache.size < MAX_CACHED) this.#cache.set(id, records);
    return records;
  }
}
