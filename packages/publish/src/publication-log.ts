/**
 * The publications: a numbered, create-only log of the loads that enter and leave a dataset's tables.
 *
 * A load gets an id when it enters. If its rows must change, as when a fix supersedes some of them, it leaves and enters
 * again under a new id. So an id always stands for the same rows, and a table at any earlier publication can reach the
 * newest in one step: drop the ids that have left, and add those that have entered since.
 */
import {
  type Block,
  type BlockSchema,
  BlockTable,
  encodeRecord,
  type Ledger,
  type LogState,
  SegmentLog,
} from "#ledger";
import type { Abortable } from "#store";

export interface PublicationHeader {
  /** Ids belong to one series. A new version of the contract starts another, and so does the loss of this log. */
  readonly series: string;
  readonly version: number;
  readonly revision: number;
  readonly published_at: string;
  readonly next_id: number;
  /** The last publications in which the contract's tables changed, and in which a load left them. */
  readonly rows_changed_in: number;
  readonly last_left_in: number;
  /** The last publication in which the table of loads changed. If absent, it is this one. */
  readonly loads_changed_in?: number;
  /**
   * How many decisions there were. A new one makes a publication even if it changes no table, as when it retracts a load
   * that has not entered yet. A paused publisher that is about to add that load then loses its number.
   */
  readonly decisions?: number;
}

export interface LoadDescription {
  /** Digests of what determines its rows besides its hash, and of its deliveries. */
  readonly rowsDigest: number;
  readonly entryDigest: number;
  /** Under `merge`, the time that ranks its last record. */
  readonly time: number;
}

/** What a publication says of one id. The newest such row holds. */
interface LoadRow extends LoadDescription {
  readonly id: number;
  readonly load: string;
  readonly publication: number;
  readonly enteredIn: number;
  readonly hasLeft: number;
}

interface NextPublication {
  readonly last: LogState<PublicationHeader>;
  readonly header: PublicationHeader;
  /** The rows of every publication of its series. */
  readonly blocks: readonly Block[];
  readonly isNew: boolean;
}

export const LOAD_ROWS = "loads";
export const LOAD_ROW_SCHEMA: BlockSchema<LoadRow> = {
  id: "number",
  load: "hash",
  publication: "number",
  enteredIn: "number",
  hasLeft: "number",
  rowsDigest: "number",
  entryDigest: "number",
  time: "number",
};

export class PublicationLog {
  readonly #ledger: Ledger;
  readonly #log: SegmentLog<PublicationHeader>;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#log = new SegmentLog(ledger.store, ledger.layout.records("publications"), () => LOAD_ROW_SCHEMA);
  }

  /** Read this before the current loads, so that a publication can never be older than the one before it. */
  async readLast(options: Abortable): Promise<LogState<PublicationHeader>> {
    return this.#log.read(await this.#log.readHead(options), options);
  }

  /** Stores a publication, unless it is the last one again. False if another publisher has taken its number. */
  async create({ last, header, blocks, isNew }: NextPublication, options: Abortable): Promise<boolean> {
    return !isNew || (await this.#log.append(last, header, blocks, options)) !== undefined;
  }

  /** When a publication was made, in milliseconds since 1970. Undefined if the log does not have it. */
  async readTime(number: number, options: Abortable): Promise<number | undefined> {
    const entry = await this.#log.readEntry(number, options);
    return entry && Date.parse(entry.published_at);
  }

  /**
   * Delta has no transaction across tables, so this records the versions of them that belong together. It overwrites, since
   * a compaction or a rebuild at the same publication leaves the earlier versions to expire.
   */
  async recordVersions(number: number, tables: Readonly<Record<string, number>>, options: Abortable): Promise<void> {
    const { store, layout } = this.#ledger;
    const key = `${layout.records("publications")}versions/${String(number).padStart(10, "0")}.json`;
    await store.replace(key, encodeRecord({ publication: number, tables }), options);
  }
}

/** The rows of the publications so far. */
export class StoredLoads {
  readonly table: BlockTable<LoadRow>;
  readonly #newestRows: Int32Array;
  readonly #columns: Record<Exclude<keyof LoadRow, "load">, (row: number) => number>;

  constructor(blocks: readonly Block[], nextId: number) {
    const table = (this.table = new BlockTable<LoadRow>(blocks, LOAD_ROWS));
    const names = Object.keys(LOAD_ROW_SCHEMA).filter((name) => name !== "load") as (keyof LoadRow)[];
    this.#columns = Object.fromEntries(names.map((name) => [name, table.number(name)])) as never;
    const { id, publication } = this.#columns;
    this.#newestRows = new Int32Array(nextId).fill(-1);
    for (const row of table.rows()) {
      const other = this.#newestRows[id(row)]!;
      if (other < 0 || publication(row) > publication(other)) this.#newestRows[id(row)] = row;
    }
  }

  newest(id: number): LoadRow {
    const row = this.#newestRows[id]!;
    return this.#read(row, this.table.hash("load").at(row));
  }

  findLive(load: string): LoadRow[] {
    const { id, hasLeft } = this.#columns;
    const rows = this.table.hash("load").find(load);
    return rows.filter((row) => this.#newestRows[id(row)] === row && !hasLeft(row)).map((row) => this.#read(row, load));
  }

  #read(row: number, load: string): LoadRow {
    const { id, publication, enteredIn, hasLeft, rowsDigest, entryDigest, time } = this.#columns;
    return {
      id: id(row),
      load,
      publication: publication(row),
      enteredIn: enteredIn(row),
      hasLeft: hasLeft(row),
      rowsDigest: rowsDigest(row),
      entryDigest: entryDigest(row),
      time: time(row),
    };
  }
}
