/** Finds what an operator may not expect of a withdrawal, by asking the ledger what would then be current. */
import { type Dataset, urlOf } from "#dataset";
import {
  type CurrentLoad,
  type CurrentLoads,
  compareDeliveries,
  currentVersion,
  DecisionIndex,
  IdSet,
  type ReceiptEntry,
  readCurrentLoads,
  readDatasetHistory,
  type Withdrawal,
} from "#ledger";
import type { Abortable } from "#store";

interface OtherDelivery {
  readonly load: string;
  readonly source: string;
  readonly delivered_at: string;
}

export interface Effects {
  /** The deliveries that are not current now, and that the retraction or the erasure makes current. */
  readonly becomes_current: readonly OtherDelivery[];
  /** The other stages of a growing file, which still hold rows of the withdrawn one. */
  readonly still_in: readonly OtherDelivery[];
}

export const NO_EFFECTS: Effects = { becomes_current: [], still_in: [] };

/** `others` are withdrawn by the same command. What they alone would uncover is left out. */
export async function findEffects(
  dataset: Dataset,
  kind: "retract" | "erase",
  withdrawal: Withdrawal,
  others: readonly Withdrawal[],
  options: Abortable,
): Promise<Effects> {
  const { ledger } = dataset;
  const { versions, decisions } = await readDatasetHistory(ledger, options);
  async function currentAfter(withdrawals: readonly Withdrawal[]): Promise<CurrentLoads | undefined> {
    const decided_at = new Date().toISOString();
    const next = (decisions.log.at(-1)?.number ?? 0) + 1;
    const planned = withdrawals.map((each, index) => ({ number: next + index, decided_at, kind, ...each }));
    const after = new DecisionIndex([...decisions.log, ...planned]);
    const version = currentVersion(versions, after);
    return version && readCurrentLoads(ledger, version, after, options);
  }

  // Readers may move to another version, in which the same source can have another hash.
  const known = new IdSet();
  for (const before of [await currentAfter([]), others.length > 0 ? await currentAfter(others) : undefined]) {
    for (const { load, deliveries } of before ?? []) {
      for (const name of [load, ...deliveries.map(({ sourceId }) => sourceId)]) known.add(name);
    }
  }
  const after = (await currentAfter([...others, withdrawal])) ?? [];
  const isKnown = ({ load, deliveries }: CurrentLoad): boolean =>
    known.has(load) || deliveries.some(({ sourceId }) => known.has(sourceId));
  const keys = versions.flatMap(({ records }) => [...records.keysLinkedBy("grew")]);
  const grown = new Set(keys.flatMap((key) => [...key.descendantsOf(withdrawal.loads)]));
  for (const key of kind === "erase" ? keys : []) for (const load of withdrawal.loads) key.ancestorsOf(load, grown);
  const named = new Set([withdrawal, ...others].flatMap(({ loads }) => loads));
  // A retraction matters only to readers, while an erasure leaves its content in every other stage that is stored.
  const stages = versions.flatMap(({ records }) => [...grown].flatMap((load) => records.byLoad(load)));
  const holders = (
    kind === "erase"
      ? stages.sort(compareDeliveries)
      : Iterator.from(after)
          .flatMap(({ deliveries }) => deliveries)
          .filter(({ load }) => grown.has(load))
          .toArray()
  ).filter((entry) => !named.has(entry.load) && decisions.withdrawalOf(entry) !== "erased");
  async function describe(entry: ReceiptEntry, load = entry.load): Promise<OtherDelivery> {
    const { source } = await ledger.receipts.read(entry, options);
    return { load, source: urlOf(dataset, source), delivered_at: new Date(source.time).toISOString() };
  }
  return {
    becomes_current: await Promise.all(
      Iterator.from(after)
        .filter((load) => !isKnown(load))
        .map(({ load, deliveries }) => describe(deliveries.at(-1)!, load)),
    ),
    still_in: await Promise.all(
      Array.from(new Map(holders.map((entry) => [entry.load, entry])).values(), (entry) => describe(entry)),
    ),
  };
}
