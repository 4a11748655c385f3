/**
 * The publications: a numbered, create-only log of the loads that enter and leave a dataset's tables.
 *
 * A load gets an id when it enters. If its rows must change, as when a fix supersedes some of them, it leaves and enters
 * again under a new id. So an id always stands for the same rows, and a table at any earlier publication can reach the
 * newest in one step: drop the ids that have left, and add those that have entered since.
 */
import { hash, randomUUID } from "node:crypto";
import {
  BlockBuilder,
  type BlockSchema,
  BlockTable,
  type CurrentLoad,
  encodeRecord,
  type Ledger,
  type LogState,
  SegmentLog,
} from "#ledger";
import type { Abortable } from "#store";
import type { CurrentState } from "./current-state.ts";

interface PublicationHeader {
  /** Ids belong to one series. A new version of the contract starts another, and so does the loss of this log. */
  readonly series: string;
  readonly version: number;
  readonly revision: number;
  readonly published_at: string;
  readonly next_id: number;
  /** The last publications in which the contract's tables changed, and in which a load left them. */
  readonly rows_changed_in: number;
  readonly last_left_in: number;
}

/** What a publication says of one id. The newest such row holds. */
interface LoadRow {
  readonly id: number;
  readonly load: string;
  readonly publication: number;
  readonly enteredIn: number;
  readonly hasLeft: number;
  /** Digests of what else determines its rows, and its entry in the table of loads. */
  readonly rowsDigest: number;
  readonly entryDigest: number;
  /** Under `merge`, the time that ranks its records. */
  readonly time: number;
}

const TABLE = "loads";
const SCHEMA: BlockSchema<LoadRow> = {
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
    this.#log = new SegmentLog(ledger.store, ledger.layout.records("publications"), () => SCHEMA);
  }

  /** Read this before the current loads, so that a publication can never be older than the one before it. */
  async readLast(options: Abortable): Promise<LogState<PublicationHeader>> {
    return this.#log.read(await this.#log.readHead(options), options);
  }

  /** Stores a publication, unless it is the last one again. False if another publisher has taken its number. */
  async create(publication: Publication, options: Abortable): Promise<boolean> {
    const { last, header, blocks, isNew } = publication;
    return !isNew || (await this.#log.append(last, header, blocks, options)) !== undefined;
  }

  /** Delta has no transaction across tables, so this records the versions of them that belong together. */
  async recordVersions(number: number, versions: Readonly<Record<string, number>>, options: Abortable): Promise<void> {
    const { store, layout } = this.#ledger;
    const key = `${layout.records("publications")}versions/${String(number).padStart(10, "0")}.json`;
    await store.create(key, encodeRecord({ publication: number, tables: versions }), options);
  }
}

/** The publication that holds exactly the current loads. It is the last one, unless anything has changed since. */
export class Publication {
  readonly current: CurrentState;
  readonly last: LogState<PublicationHeader>;
  readonly isNew: boolean;
  readonly number: number;
  readonly header: PublicationHeader;
  readonly blocks: ReturnType<BlockBuilder["finish"]>;
  /** The ids of the current loads, in the order of their deliveries. */
  readonly ids: Uint32Array;
  /** These are indexed by id. A load's position counts from 1, and is 0 once it has left. */
  readonly #positions: Uint32Array;
  readonly #enteredIn: Uint32Array;
  readonly #amendedIn: Uint32Array;
  readonly #times: Float64Array;

  constructor(last: LogState<PublicationHeader>, current: CurrentState) {
    const { version, revision } = current.contract;
    const before = last.entry?.version === version ? last.entry : undefined;
    const stored = new StoredLoads(before ? last.segments.flat() : [], before?.next_id ?? 1);
    const next = last.number + 1;
    let nextId = before?.next_id ?? 1;
    this.current = current;
    this.last = last;
    this.ids = new Uint32Array(current.size);
    this.#positions = new Uint32Array(nextId + current.size);
    this.#enteredIn = new Uint32Array(nextId + current.size);
    this.#amendedIn = new Uint32Array(nextId + current.size);
    this.#times = new Float64Array(current.contract.merge ? nextId + current.size : 0);

    const changes = new BlockBuilder(() => SCHEMA);
    for (let position = 0; position < current.size; position++) {
      const load = current.at(position);
      const time = current.mergeTimeOf(load);
      const rowsDigest = this.#digestOfRows(load, time);
      const entryDigest = digestOfEntry(load);
      let row = stored.findLive(load.load).find((each) => each.rowsDigest === rowsDigest && !this.isLive(each.id));
      if (row?.entryDigest !== entryDigest) {
        const { id = nextId++, enteredIn = next } = row ?? {};
        row = { id, load: load.load, publication: next, enteredIn, hasLeft: 0, rowsDigest, entryDigest, time };
        changes.add(TABLE, row);
      }
      this.ids[position] = row.id;
      this.#positions[row.id] = position + 1;
      this.#enteredIn[row.id] = row.enteredIn;
      this.#amendedIn[row.id] = row.publication;
      this.#times[row.id] = time;
    }
    let hasLeavers = false;
    for (let id = 1; id < (before?.next_id ?? 1); id++) {
      const row = this.isLive(id) ? undefined : stored.newest(id);
      if (row) this.#times[id] = row.time;
      if (!row || row.hasLeft) continue;
      changes.add(TABLE, { ...row, publication: next, hasLeft: 1 });
      hasLeavers = true;
    }

    const blocks = changes.finish();
    const haveRowsChanged = before?.revision !== revision || hasLeavers || nextId > before.next_id;
    this.isNew = haveRowsChanged || blocks.length > 0;
    this.number = this.isNew ? next : last.number;
    this.blocks = [...stored.table.blocks, ...blocks] as typeof blocks;
    this.header = {
      series: before?.series ?? randomUUID(),
      version,
      revision,
      published_at: this.isNew ? new Date().toISOString() : before!.published_at,
      next_id: nextId,
      rows_changed_in: haveRowsChanged ? next : before!.rows_changed_in,
      last_left_in: hasLeavers ? next : (before?.last_left_in ?? 0),
    };
  }

  isLive(id: number): boolean {
    return this.#positions[id]! > 0;
  }

  /** The position of a live id's load in `current`. */
  positionOf(id: number): number {
    return this.#positions[id]! - 1;
  }

  load(id: number): CurrentLoad {
    return this.current.at(this.positionOf(id));
  }

  enteredIn(id: number): number {
    return this.#enteredIn[id]!;
  }

  /** The publication in which its entry in the table of loads last changed. */
  amendedIn(id: number): number {
    return this.#amendedIn[id]!;
  }

  /** Under `merge`, the time that ranks an id's records, even if it has left. */
  timeOf(id: number): number {
    return this.#times[id]!;
  }

  #digestOfRows(load: CurrentLoad, time: number): number {
    const superseded = this.current.supersededIn(load);
    const { merge } = this.current.contract;
    if (!superseded && !merge) return 0;
    // The first deliveries break ties in a merge, and a fix ranks as the load that it adds to.
    const ranking = merge && [time, load.deliveries[0]!.sourceId, this.current.hostOf(load).deliveries[0]!.sourceId];
    return Number.parseInt(hash("sha256", JSON.stringify([[...(superseded ?? [])], ranking])).slice(0, 12), 16);
  }
}

/**
 * Whether a publication has the current contract, loads and deliveries. Which records are superseded follows from those,
 * so `current` need not know that.
 */
export function holdsCurrentLoads({ entry, segments }: LogState<PublicationHeader>, current: CurrentState): boolean {
  if (entry?.version !== current.contract.version || entry.revision !== current.contract.revision) return false;
  const stored = new StoredLoads(segments.flat(), entry.next_id);
  let live = 0;
  for (let id = 1; id < entry.next_id; id++) if (!stored.newest(id).hasLeft) live++;
  if (live !== current.size) return false;
  for (let position = 0; position < current.size; position++) {
    const load = current.at(position);
    const [digest, time] = [digestOfEntry(load), current.mergeTimeOf(load)];
    if (!stored.findLive(load.load).some((row) => row.entryDigest === digest && row.time === time)) return false;
  }
  return true;
}

function digestOfEntry({ deliveries }: CurrentLoad): number {
  return Number.parseInt(deliveries[0]!.sourceId.slice(0, 10), 16) + deliveries.length;
}

/** The rows of the publications so far. */
class StoredLoads {
  readonly table: BlockTable<LoadRow>;
  readonly #newestRows: Int32Array;
  readonly #columns: Record<Exclude<keyof LoadRow, "load">, (row: number) => number>;

  constructor(blocks: ConstructorParameters<typeof BlockTable>[0], nextId: number) {
    const table = (this.table = new BlockTable<LoadRow>(blocks, TABLE));
    const names = Object.keys(SCHEMA).filter((name) => name !== "load") as (keyof LoadRow)[];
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
