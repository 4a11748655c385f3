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
} from "#ledger";
import { MergeRanks, type Stage } from "./merge-ranks.ts";

export class CurrentState {
  readonly history: DatasetHistory;
  /** The newest revision of the version that readers see. */
  readonly contract: Contract;
  readonly loads: CurrentLoads;
  /** The number of loads, with the files of fixed rejects. */
  readonly size: number;
  readonly ranks: MergeRanks;
  readonly #superseded: ReadonlyMap<string, SupersededRecords>;
  /** By position, the row of each load's first delivery, and all its rows if it has several. */
  readonly #firstRows: number[] = [];
  readonly #allRows = new Map<number, number[]>();
  readonly #hostPositions = new Map<string, number>();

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
    const { contract, records } = history.current!;
    this.contract = contract;
    this.ranks = new MergeRanks(records);
    this.loads = loads;
    this.#superseded = superseded;
    const hashes = records.receipts.hash("load");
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

  /** What ranks a load's records in a merge. A file of fixed rejects ranks as the load that it adds to. */
  stagesOf(load: CurrentLoad): Stage[] {
    return this.ranks.stagesOf(load.addsTo === undefined ? load : this.at(this.#hostPositions.get(load.addsTo)!));
  }
}
