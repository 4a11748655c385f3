/**
 * Says when a load's records were delivered, which breaks the ties of a merge.
 *
 * - A load ranks by its latest delivery, so a change that repeats an earlier file's bytes still takes effect. The same
 *   bytes under the same key, with none between, are one delivery.
 * - In a file that has grown, each record ranks by the stage that first had it, since nobody has sent it again.
 * - A delivery's time is its `arrival`, so copying the input changes nothing. Under one key it never goes back, so a
 *   restored backup is the newest there, as it is everywhere else.
 */
import { hash } from "node:crypto";
import { type CurrentLoad, type KeyHistory, type ReceiptEntry, snapshotTime, type VersionRecords } from "#ledger";

/** One delivery, by its first receipt. In a list of stages, it has the records after those of the one before. */
export interface Stage {
  readonly receipt: ReceiptEntry;
  readonly time: number;
}

interface KeyStages {
  readonly history: KeyHistory;
  /** Oldest first. */
  readonly stages: readonly Stage[];
  /** By source id, the position of its delivery among them. */
  readonly positions: ReadonlyMap<string, number>;
}

export class MergeRanks {
  readonly #records: VersionRecords;
  /** By key hash, only the keys that have had several deliveries. */
  readonly #keys = new Map<string, KeyStages>();

  constructor(records: VersionRecords) {
    this.#records = records;
  }

  /** Oldest first. Only a load that has grown has more than one. */
  stagesOf({ deliveries }: CurrentLoad): Stage[] {
    const candidates = deliveries.map(({ keyHash, sourceId }) => {
      const key = this.#read(keyHash);
      return { ...key, position: key.positions.get(sourceId)! };
    });
    const { history, stages, position } = candidates.reduce((latest, other) => {
      const [a, b] = [latest.stages[latest.position]!, other.stages[other.position]!];
      return (b.time - a.time || this.#compare(b, a)) > 0 ? other : latest;
    });
    const ancestors = history.ancestorsOf(deliveries[0]!.load);
    const own = [stages[position]!];
    for (let earlier = position - 1; ancestors.has(stages[earlier]?.receipt.load ?? ""); earlier--) {
      // A stage that added no record gives way to the one before it.
      if (stages[earlier]!.receipt.read >= own.at(-1)!.receipt.read) own.pop();
      own.push(stages[earlier]!);
    }
    return own.reverse();
  }

  /** The row of a stage's receipt in the index. */
  rowOf({ receipt }: Stage): number {
    return this.#records.rowOf(receipt);
  }

  /** Numbers such rows in the order of their deliveries, which breaks a tie in time. */
  placesOf(rows: readonly number[]): number[] {
    const places = new Map([...new Set(rows)].sort(this.#records.compareRows).map((row, place) => [row, place]));
    return rows.map((row) => places.get(row)!);
  }

  #compare(a: Stage, b: Stage): number {
    return this.#records.compareRows(this.rowOf(a), this.rowOf(b));
  }

  #read(keyHash: string): KeyStages {
    if (this.#keys.has(keyHash)) return this.#keys.get(keyHash)!;
    const history = this.#records.key(keyHash);
    const [stages, positions] = [[] as Stage[], new Map<string, number>()];
    for (const receipt of history.deliveries) {
      const last = stages.at(-1);
      if (last?.receipt.load !== receipt.load) {
        stages.push({ receipt, time: Math.max(last?.time ?? -Infinity, snapshotTime(history, receipt, true)) });
      }
      positions.set(receipt.sourceId, stages.length - 1);
    }
    const key = { history, stages, positions };
    if (positions.size > 1) this.#keys.set(keyHash, key);
    return key;
  }
}

/** The same for stages that rank every record alike. It fits in 48 bits. */
export function digestOfStages(stages: readonly Stage[]): number {
  const text = stages.map(({ receipt, time }) => `${receipt.sourceId} ${time}`).join();
  return Number.parseInt(hash("sha256", text).slice(0, 12), 16);
}
