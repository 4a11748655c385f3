/** `headrace promote`: makes the config's version the one that readers see, even though it is missing sources. */
import { UsageError } from "#contract";
import type { Dataset } from "#dataset";
import { readVersionGap, type VersionGap } from "#ledger";

/** The object that `promote --json` prints. */
export interface Promotion extends VersionGap {
  /** How many sources readers have lost by it. */
  readonly accepted: number;
}

/** Given several datasets, it promotes the only one whose version is not current, and never guesses between two. */
export async function promote(datasets: readonly Dataset[]): Promise<Promotion> {
  const gaps = await Promise.all(datasets.map(({ ledger, contract }) => readVersionGap(ledger, contract)));
  const behind = datasets.filter((_, index) => gaps[index]!.current_version !== gaps[index]!.version);
  const dataset = requireOneDataset(behind.length > 0 ? behind : datasets);
  const { name, ledger, contract } = dataset;
  const { version } = contract;
  if (!(await ledger.contracts.listVersions()).includes(version)) {
    throw new UsageError(
      `Version ${version} of ${name} has never run. Start it with headrace run or headrace backfill.`,
    );
  }
  await ledger.decisions.add({ kind: "promote", version });
  return { ...(await readVersionGap(ledger, contract)), accepted: gaps[datasets.indexOf(dataset)]!.version_gap };
}

/** Undoes every promotion of the config's version. */
export async function undoPromotion(datasets: readonly Dataset[]): Promise<Promotion> {
  const { name, contract, ledger } = requireOneDataset(datasets);
  const promotions = (await ledger.readDecisions())
    .inForce("promote")
    .filter(({ version }) => version === contract.version);
  if (promotions.length === 0) throw new UsageError(`Version ${contract.version} of ${name} has not been promoted.`);
  await ledger.decisions.undo(promotions);
  return { ...(await readVersionGap(ledger, contract)), accepted: 0 };
}

function requireOneDataset(datasets: readonly Dataset[]): Dataset {
  if (datasets.length === 1) return datasets[0]!;
  throw new UsageError(`Name one dataset with --dataset: ${datasets.map(({ name }) => name).join(", ")}.`);
}
