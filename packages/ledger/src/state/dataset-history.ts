/** Reads what `current-loads.ts` and `current-version.ts` need: the index and contracts, and hardly any receipt bodies. */
import { Readable } from "node:stream";
import type { Contract } from "#contract";
import type { Abortable } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import { detailsOf, type ReceiptDetails } from "../indexing/rows.ts";
import { VersionRecords } from "../indexing/version-records.ts";
import type { Ledger } from "../ledger.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import {
  breakTie,
  type CurrentLoad,
  CurrentLoads,
  deliveryRuleOf,
  newestSnapshots,
  type Snapshot,
  type VersionReceipts,
} from "./current-loads.ts";
import { currentVersion, missingDeliveries, type RegisteredVersion } from "./current-version.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { findSuperseded, type SupersededRecords } from "./fixed-records.ts";
import { ReplacementGroups, readCaptures } from "./replacement-groups.ts";

export interface IndexOptions extends Abortable {
  /** For a caller that has read the index already. */
  readonly index?: IndexSnapshot | undefined;
}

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

export async function readDatasetHistory(ledger: Ledger, options: IndexOptions = {}): Promise<DatasetHistory> {
  // The index is read first, so that every revision that its receipts name is in the later listing of contracts.
  const { signal, index = await ledger.index.read({ signal }) } = options;
  const registered = await ledger.contracts.readVersions({ signal });
  const hasGroups = registered.some(({ contract }) => contract.replaceBy.length > 0);
  const described = hasGroups ? await readCaptures(ledger, index, { signal }) : index;
  const versions = registered.map(({ contract, registeredAt }) => {
    const records = described.version(contract.version);
    const groups = contract.replaceBy.length > 0 ? new ReplacementGroups(contract, records) : undefined;
    return { ...rulesOf(contract), contract, records, groups, registeredAt };
  });
  const decisions = await ledger.readDecisions({ signal });
  return { versions, decisions, current: currentVersion(versions, decisions) };
}

function rulesOf(contract: Contract): Omit<VersionReceipts, "records"> {
  return { version: contract.version, rule: deliveryRuleOf(contract), ordersByArrival: contract.ordersByArrival };
}

export async function readCurrentLoads(
  ledger: Ledger,
  version: VersionHistory,
  decisions: DecisionIndex,
  options?: Abortable,
): Promise<CurrentLoads> {
  if (version.groups) await requireCaptures(ledger, version.records, options);
  const snapshots = version.rule === "snapshot" ? newestSnapshots(version, decisions) : [];
  if (snapshots.length < 2) return new CurrentLoads(version, decisions, snapshots);
  const details = new Map<ReceiptEntry, ReceiptDetails>();
  async function readDetails({ receipts: [entry] }: Snapshot): Promise<void> {
    details.set(entry!, version.records.details(entry!) ?? detailsOf(await ledger.receipts.read(entry!, options)));
  }
  await Readable.from(snapshots).forEach(readDetails, { concurrency: 32 });
  return new CurrentLoads(
    version,
    decisions,
    breakTie(snapshots, (entry) => details.get(entry)!),
  );
}

/** A file whose group is unknown would count beside its replacement. Reading its receipt throws what is wrong with it. */
async function requireCaptures(ledger: Ledger, records: VersionRecords, options?: Abortable): Promise<void> {
  const isDescribed = records.receipts.number("isDescribed");
  for (const row of records.receipts.rows())
    if (!isDescribed(row)) await ledger.receipts.read(records.entry(row), options);
}

/**
 * The records that files of fixed rejects have superseded, for each load that has any, by its original hash. `fixes` are
 * the current fixes of one or more loads.
 */
export async function readSupersededRecords(
  ledger: Ledger,
  fixes: readonly CurrentLoad[],
  decisions: DecisionIndex,
  options?: Abortable,
): Promise<Map<string, SupersededRecords>> {
  const superseded = new Map<string, SupersededRecords>();
  async function addFamily([host, own]: [string, CurrentLoad[]]): Promise<void> {
    const entries = own.map(({ deliveries }) => deliveries[0]!);
    const manifests = await Promise.all(entries.map((entry) => ledger.readCurrentManifest(entry, decisions, options)));
    for (const [index, records] of findSuperseded(manifests).entries()) {
      if (records.size > 0) superseded.set(entries[index - 1]?.load ?? host, records);
    }
  }
  await Readable.from(Map.groupBy(fixes, ({ addsTo }) => addsTo)).forEach(addFamily, { concurrency: 16 });
  return superseded;
}

/** The deliveries that readers have now, and that `contract`'s version is missing. */
export function* findMissingFrom(contract: Contract, history: DatasetHistory): Generator<ReceiptEntry> {
  const { versions, current, decisions } = history;
  const { version } = contract;
  if (!current || current.version === version) return;
  const empty = {
    ...rulesOf(contract),
    records: new VersionRecords(version, []),
    registeredAt: new Date().toISOString(),
  };
  yield* missingDeliveries(current, versions.find((other) => other.version === version) ?? empty, decisions);
}

export async function readVersionGap(ledger: Ledger, contract: Contract, options?: IndexOptions): Promise<VersionGap> {
  return versionGapOf(contract, await readDatasetHistory(ledger, options));
}

export function versionGapOf(contract: Contract, history: DatasetHistory): VersionGap {
  const { dataset, version } = contract;
  const version_gap = findMissingFrom(contract, history).reduce((count) => count + 1, 0);
  return { dataset, version, current_version: history.current?.version ?? version, version_gap };
}
