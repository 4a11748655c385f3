/** Finds what an operator may not expect of a withdrawal, by asking the ledger what would then be current. */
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

interface OtherDelivery {
  readonly load: string;
  readonly source: string;
  readonly delivered_at: string;
}

export interface Effects {
  /** The deliveries that are not current now, and that the retraction or the erasure makes current. */
  readonly becomes_current: readonly OtherDelivery[];
  /** The current deliveries that have grown from the withdrawn one, and so still hold its rows. */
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
  const after = await currentAfter([...others, withdrawal]);
  const isKnown = ({ load, deliveries }: CurrentLoad): boolean =>
    known.has(load) || deliveries.some(({ sourceId }) => known.has(sourceId));
  const grown = new Set<string>();
  for (const key of versions.flatMap(({ keys }) => keys)) {
    if (!key.links.some((link) => link.kind === "grew" && withdrawal.loads.includes(link.earlier))) continue;
    for (const { load } of key.deliveries)
      if (withdrawal.loads.some((own) => key.ancestorsOf(load).has(own))) grown.add(load);
  }
  async function describe({ load, deliveries }: CurrentLoad): Promise<OtherDelivery> {
    const { source } = await ledger.receipts.read(deliveries.at(-1)!, options);
    return { load, source: urlOf(dataset, source), delivered_at: new Date(source.time).toISOString() };
  }
  return {
    becomes_current: await Promise.all(after.filter((load) => !isKnown(load)).map(describe)),
    still_in: await Promise.all(after.filter(({ deliveries }) => grown.has(deliveries[0]!.load)).map(describe)),
  };
}
