/** Reads what `current-loads.ts` and `current-version.ts` need: listings and contracts, and hardly any receipt bodies. */
import { Readable } from "node:stream";
import type { Contract } from "#contract";
import type { Abortable } from "#store";
import type { Ledger } from "../ledger.ts";
import type { Manifest } from "../records/manifest.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import {
  breakTie,
  type CurrentKey,
  type CurrentLoad,
  currentKeys,
  currentLoads,
  deliveryRuleOf,
  type SnapshotOrder,
  type VersionReceipts,
} from "./current-loads.ts";
import { currentVersion, missingDeliveries, type RegisteredVersion } from "./current-version.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { findSuperseded, type SupersededRecords } from "./fixed-records.ts";
import { KeyHistory } from "./key-history.ts";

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
  const versions = await Promise.all(numbers.map((version) => readVersionHistory(ledger, version, options)));
  const decisions = await ledger.readDecisions(options);
  return { versions, decisions, current: currentVersion(versions, decisions) };
}

export async function readVersionHistory(
  ledger: Ledger,
  version: number,
  options?: Abortable,
): Promise<VersionHistory> {
  // Receipts are listed first, so that every revision that they name is in the later listing.
  const listing = ledger.receipts.listByKey(version, { signal: options?.signal });
  const keys = await Array.fromAsync(listing, (records) => new KeyHistory(records));
  const revisions = await ledger.contracts.listRevisions(version, options);
  const { contract } = await ledger.contracts.read(version, revisions.at(-1)!, options);
  const { registeredAt } = await ledger.contracts.read(version, revisions[0]!, options);
  return { ...rulesOf(contract), contract, keys, registeredAt };
}

function rulesOf(contract: Contract): Omit<VersionReceipts, "keys"> {
  return { version: contract.version, rule: deliveryRuleOf(contract), ordersByArrival: contract.ordersByArrival };
}

/** The current loads of one version, oldest delivery first, and then the files of fixed rejects that add to them. */
export async function readCurrentLoads(
  ledger: Ledger,
  version: VersionHistory,
  decisions: DecisionIndex,
  options?: Abortable,
): Promise<CurrentLoad[]> {
  const current = currentKeys(version, decisions);
  if (version.rule !== "snapshot" || current.length < 2) return currentLoads(version, current, decisions);
  const orders = new Map<ReceiptEntry, ReturnType<SnapshotOrder>>();
  async function readOrder({ receipts: [entry] }: CurrentKey): Promise<void> {
    const { source, order } = await ledger.receipts.read(entry!, options);
    orders.set(entry!, { key: source.key, order });
  }
  await Readable.from(current).forEach(readOrder, { concurrency: 32 });
  return currentLoads(
    version,
    breakTie(current, (entry) => orders.get(entry)!),
    decisions,
  );
}

/** For each of the current loads that has any, the records that files of fixed rejects have superseded. */
export async function readSupersededRecords(
  ledger: Ledger,
  loads: readonly CurrentLoad[],
  options?: Abortable,
): Promise<Map<CurrentLoad, SupersededRecords>> {
  const fixesByHost = Map.groupBy(
    loads.filter(({ addsTo }) => addsTo),
    ({ addsTo }) => addsTo,
  );
  const superseded = new Map<CurrentLoad, SupersededRecords>();
  async function addFamily(host: CurrentLoad): Promise<void> {
    const fixes = fixesByHost.get(host.deliveries[0]!.load)!;
    const manifests = await Promise.all(fixes.map((fix) => readManifestOf(ledger, fix, options)));
    for (const [index, records] of findSuperseded(manifests).entries()) {
      if (records.size > 0) superseded.set(fixes[index - 1] ?? host, records);
    }
  }
  const hosts = loads.filter(({ deliveries }) => fixesByHost.has(deliveries[0]!.load));
  await Readable.from(hosts).forEach(addFamily, { concurrency: 16 });
  return superseded;
}

export async function readManifestOf(ledger: Ledger, load: CurrentLoad, options?: Abortable): Promise<Manifest> {
  return load.reload ?? (await ledger.receipts.read(load.deliveries[0]!, options)).manifest;
}

/** The deliveries that readers have now, and that `contract`'s version is missing. */
export function findMissingFrom(contract: Contract, { versions, current, decisions }: DatasetHistory): ReceiptEntry[] {
  const { version } = contract;
  if (!current || current.version === version) return [];
  const empty = { ...rulesOf(contract), keys: [], registeredAt: new Date().toISOString() };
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
