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

/** How far back to look for a finished publication. One listing covers this many. */
const MAX_UNFINISHED = 1000;

export class PublicationLog {
  readonly #ledger: Ledger;
  readonly #log: SegmentLog<PublicationHeader>;
  readonly #versions: string;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#versions = `${ledger.layout.records("publications")}versions/`;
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

  /** Undefined if it is missing or damaged. */
  readEntry(number: number, options: Abortable): Promise<PublicationHeader | undefined> {
    return this.#log.readEntry(number, options);
  }

  /** The newest publication that the tables are known to have reached. */
  async readLastFinished(options: Abortable): Promise<{ number: number; entry: PublicationHeader } | undefined> {
    const head = await this.#log.readHead(options);
    const after = this.#versionsKey(Math.max(0, head.number - MAX_UNFINISHED));
    const keys = await Array.fromAsync(this.#ledger.store.list(this.#versions, { signal: options.signal, after }));
    const number = Number.parseInt(keys.at(-1)?.slice(this.#versions.length) ?? "");
    const entry = number > 0 ? await this.readEntry(number, options) : undefined;
    return entry && { number, entry };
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
    await this.#ledger.store.replace(this.#versionsKey(number), encodeRecord({ publication: number, tables }), options);
  }

  #versionsKey(number: number): string {
    return `${this.#versions}${String(number).padStart(10, "0")}.json`;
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

  /** Whether an id had entered, and had not left, at a publication. */
  isLiveIn(id: number, number: number): boolean {
    const { publication, enteredIn, hasLeft } = this.#columns;
    const row = this.#newestRows[id]!;
    return enteredIn(row) <= number && !(hasLeft(row) && publication(row) <= number);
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
