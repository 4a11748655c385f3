/** All that a dataset's tables are a function of, at one moment: the contract and the current loads. */
import type { Contract } from "#contract";
import type { Dataset } from "#dataset";
import {
  type CurrentLoad,
  type CurrentLoads,
  type DatasetHistory,
  type IndexOptions,
  readCurrentLoads,
  readDatasetHistory,
  readSupersededRecords,
  type SupersededRecords,
  snapshotTime,
  type VersionHistory,
} from "#ledger";

export class CurrentState {
  readonly history: DatasetHistory;
  /** The newest revision of the version that readers see. */
  readonly contract: Contract;
  readonly loads: CurrentLoads;
  /** The number of loads, with the files of fixed rejects. */
  readonly size: number;
  readonly #version: VersionHistory;
  readonly #superseded: ReadonlyMap<string, SupersededRecords>;
  /** By position, the row of each load's first delivery, and all its rows if it has several. */
  readonly #firstRows: number[] = [];
  readonly #allRows = new Map<number, number[]>();
  readonly #hostPositions = new Map<string, number>();
  /** By source id, the merge times under the keys that have had several deliveries. */
  readonly #mergeTimes = new Map<string, number>();

  /** Undefined until the dataset's first run has registered a contract. */
  static async read({ ledger }: Dataset, options: IndexOptions): Promise<CurrentState | undefined> {
    const history = await readDatasetHistory(ledger, options);
    const { current, decisions } = history;
    if (!current) return undefined;
    const loads = await readCurrentLoads(ledger, current, decisions, options);
    return new CurrentState(history, loads, await readSupersededRecords(ledger, loads.fixes, decisions, options));
  }

  constructor(history: DatasetHistory, loads: CurrentLoads, superseded: ReadonlyMap<string, SupersededRecords>) {
    this.history = history;
    this.#version = history.current!;
    this.contract = this.#version.contract;
    this.loads = loads;
    this.#superseded = superseded;
    const hashes = this.#version.records.receipts.hash("load");
    const hostRows = new Set(loads.fixes.flatMap(({ addsTo }) => hashes.find(addsTo!)));
    for (const rows of loads.rowsByLoad()) {
      const position = this.#firstRows.push(rows[0]!) - 1;
      if (rows.length > 1) this.#allRows.set(position, rows);
      if (hostRows.has(rows[0]!)) this.#hostPositions.set(hashes.at(rows[0]!), position);
    }
    this.size = this.#firstRows.length + loads.fixes.length;
  }

  /** The loads are in the order of their deliveries, and then come the files of fixed rejects. */
  at(position: number): CurrentLoad {
    const first = this.#firstRows[position];
    if (first === undefined) return this.loads.fixes[position - this.#firstRows.length]!;
    return this.loads.loadOf(this.#allRows.get(position) ?? [first]);
  }

  /** The records that must be left out of a load, because fixed rejects have taken their place. */
  supersededIn({ deliveries }: CurrentLoad): SupersededRecords | undefined {
    return this.#superseded.size > 0 ? this.#superseded.get(deliveries[0]!.load) : undefined;
  }

  /** For a file of fixed rejects, the position of the load that it adds to. */
  hostPositionOf({ addsTo }: CurrentLoad): number | undefined {
    return addsTo === undefined ? undefined : this.#hostPositions.get(addsTo);
  }

  /** The load that a file of fixed rejects adds to. Any other load is returned as it is. */
  hostOf(load: CurrentLoad): CurrentLoad {
    const position = this.hostPositionOf(load);
    return position === undefined ? load : this.at(position);
  }

  /**
   * When a load was delivered, as a merge sees it, or 0 without one. That is its `arrival`, so copying the input changes
   * nothing. Under one key it never goes back, so a restored backup is the newest there, as it is everywhere else.
   */
  mergeTimeOf(load: CurrentLoad): number {
    if (!this.contract.merge) return 0;
    const { sourceId, keyHash } = this.hostOf(load).deliveries[0]!;
    if (this.#mergeTimes.has(sourceId)) return this.#mergeTimes.get(sourceId)!;
    const history = this.#version.records.key(keyHash);
    let time = -Infinity;
    for (const delivery of history.deliveries) {
      time = Math.max(time, snapshotTime(history, delivery, true));
      if (history.deliveries.length > 1) this.#mergeTimes.set(delivery.sourceId, time);
    }
    return this.#mergeTimes.get(sourceId) ?? time;
  }
}
