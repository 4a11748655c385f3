/** Reads what `current-loads.ts` and `current-version.ts` need: listings and contracts, and hardly any receipt bodies. */
import { Readable } from "node:stream";
import type { Contract } from "#contract";
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import {
  type CurrentLoad,
  currentDeliveries,
  currentLoads,
  deliveryRuleOf,
  type SnapshotOrder,
} from "./current-loads.ts";
import { currentVersion, missingDeliveries, type RegisteredVersion } from "./current-version.ts";
import type { DecisionIndex } from "./decision-index.ts";

export interface VersionHistory extends RegisteredVersion {
  /** Its newest revision, which has every column of the others and says how deliveries replace one another. */
  readonly contract: Contract;
}

export interface DatasetHistory {
  /** In rising order. Empty until the dataset's first run. */
  readonly versions: readonly VersionHistory[];
  readonly decisions: DecisionIndex;
  /** The version that readers see. */
  readonly current: VersionHistory | undefined;
}

/** How the config's version of the contract compares with the one that readers see. */
export interface VersionGap {
  readonly dataset: string;
  readonly version: number;
  readonly current_version: number;
  /** How many sources readers have now, and would lose in the config's version. */
  readonly version_gap: number;
}

export async function readDatasetHistory(ledger: Ledger, options?: Abortable): Promise<DatasetHistory> {
  const numbers = (await ledger.contracts.listVersions(options)).reverse();
  const versions = await Promise.all(numbers.map((version) => readVersion(ledger, version, options)));
  const decisions = await ledger.readDecisions(options);
  return { versions, decisions, current: currentVersion(versions, decisions) };
}

async function readVersion(ledger: Ledger, version: number, options?: Abortable): Promise<VersionHistory> {
  // Receipts are listed first, so that every revision that they name is in the later listing.
  const receipts = await Array.fromAsync(ledger.receipts.list(version, options));
  const revisions = await ledger.contracts.listRevisions(version, options);
  const { contract } = await ledger.contracts.read(version, revisions.at(-1)!, options);
  const { registeredAt } = await ledger.contracts.read(version, revisions[0]!, options);
  return { version, contract, rule: deliveryRuleOf(contract), receipts, registeredAt };
}

/** The current loads of one version, oldest delivery first. */
export async function readCurrentLoads(
  ledger: Ledger,
  version: VersionHistory,
  decisions: DecisionIndex,
  options?: Abortable,
): Promise<CurrentLoad[]> {
  const receipts = currentDeliveries(version, decisions);
  const tied = version.rule === "snapshot" && receipts.length > 1 ? receipts : [];
  const orders = new Map<ReceiptEntry, ReturnType<SnapshotOrder>>();
  async function readOrder(entry: ReceiptEntry): Promise<void> {
    const { source, order } = await ledger.receipts.read(entry, options);
    orders.set(entry, { key: source.key, order });
  }
  await Readable.from(tied).forEach(readOrder, { concurrency: 32 });
  return currentLoads({ ...version, receipts }, decisions, (entry) => orders.get(entry)!);
}

/** The deliveries that readers have now, and that `contract`'s version is missing. */
export function findMissingFrom(contract: Contract, { versions, current, decisions }: DatasetHistory): ReceiptEntry[] {
  const { version } = contract;
  if (!current || current.version === version) return [];
  const empty = { version, rule: deliveryRuleOf(contract), receipts: [], registeredAt: new Date().toISOString() };
  return missingDeliveries(current, versions.find((other) => other.version === version) ?? empty, decisions);
}

/** Lists no receipts when there is nothing to compare: with only one version, or once the newest has been promoted. */
export async function readVersionGap(ledger: Ledger, contract: Contract, options?: Abortable): Promise<VersionGap> {
  const { dataset, version } = contract;
  const noGap = { dataset, version, current_version: version, version_gap: 0 };
  const registered = await ledger.contracts.listVersions(options);
  if (registered.every((other) => other === version)) return noGap;
  if (registered[0] === version && (await ledger.readDecisions(options)).promotedVersion === version) return noGap;
  const history = await readDatasetHistory(ledger, options);
  return {
    ...noGap,
    current_version: history.current!.version,
    version_gap: findMissingFrom(contract, history).length,
  };
}
