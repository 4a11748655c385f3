/** Finds the earlier deliveries that readers would see again, by asking the ledger what would then be current. */
import { type Dataset, urlOf } from "#dataset";
import {
  type CurrentLoad,
  currentVersion,
  DecisionIndex,
  readCurrentLoads,
  readDatasetHistory,
  type Withdrawal,
} from "#ledger";
import type { Abortable } from "#store";

/** A delivery that is not current now, and that a retraction or an erasure makes current. */
export interface UncoveredDelivery {
  readonly load: string;
  readonly source: string;
  readonly delivered_at: string;
}

/** `others` are withdrawn by the same command. What they alone would uncover is left out. */
export async function findUncovered(
  dataset: Dataset,
  kind: "retract" | "erase",
  withdrawal: Withdrawal,
  others: readonly Withdrawal[],
  options: Abortable,
): Promise<UncoveredDelivery[]> {
  const { ledger } = dataset;
  const { versions, decisions } = await readDatasetHistory(ledger, options);
  async function currentAfter(withdrawals: readonly Withdrawal[]): Promise<CurrentLoad[]> {
    const decided_at = new Date().toISOString();
    const next = (decisions.log.at(-1)?.number ?? 0) + 1;
    const planned = withdrawals.map((each, index) => ({ number: next + index, decided_at, kind, ...each }));
    const after = new DecisionIndex([...decisions.log, ...planned]);
    const version = currentVersion(versions, after);
    return version ? readCurrentLoads(ledger, version, after, options) : [];
  }

  const before = [...(await currentAfter([])), ...(others.length > 0 ? await currentAfter(others) : [])];
  // Readers may move to another version, in which the same source can have another hash.
  const known = new Set(
    before.flatMap(({ load, deliveries }) => [load, ...deliveries.map(({ sourceId }) => sourceId)]),
  );
  const uncovered: UncoveredDelivery[] = [];
  for (const { load, deliveries } of await currentAfter([...others, withdrawal])) {
    if (known.has(load) || deliveries.some(({ sourceId }) => known.has(sourceId))) continue;
    const { source } = await ledger.receipts.read(deliveries.at(-1)!, options);
    uncovered.push({ load, source: urlOf(dataset, source), delivered_at: new Date(source.time).toISOString() });
  }
  return uncovered;
}
