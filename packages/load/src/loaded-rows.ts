/** Finds the rows that a load and its files of fixed rejects have in the table, for keys to be checked against. */
import { type Contract, fileTableOf } from "#contract";
import {
  type DecisionIndex,
  type Manifest,
  orderFixes,
  parseRecordNumbers,
  type ReceiptEntry,
  type SupersededRecords,
  type VersionRecords,
} from "#ledger";
import { LoadError, type StoredFile, type StoredRows } from "#runner";
import type { Store } from "#store";
import type { Attempt } from "./context.ts";

export async function readVersionRecords({ dataset, signal }: Attempt, version: number): Promise<VersionRecords> {
  return (await dataset.ledger.index.read({ signal })).version(version);
}

/** The given stages of a file, and those that they have grown from. The fixes of any of them add to the newest. */
export function stagesOf(records: VersionRecords, known: readonly string[]): Set<string> {
  const stages = new Set(known);
  for (const key of records.keysLinkedBy("grew")) for (const load of known) key.ancestorsOf(load, stages);
  return stages;
}

/** The fixes that add to a load and are not withdrawn, oldest first. */
export function liveFixes(
  records: VersionRecords,
  stages: readonly string[],
  decisions: DecisionIndex,
): ReceiptEntry[] {
  const owners = stagesOf(records, stages);
  return orderFixes(records.keysLinkedBy("fixes"), decisions).flatMap(({ repeats, owner }) =>
    owners.has(owner) ? repeats[0]! : [],
  );
}

/** The manifest of a receipt's load, or of the reload that has replaced it. */
export function readCurrentManifest(attempt: Attempt, entry: ReceiptEntry): Promise<Manifest> {
  return attempt.dataset.ledger.readCurrentManifest(entry, attempt.decisions, attempt);
}

export function publishedRows(
  { dataset }: Attempt,
  contract: Contract,
  manifest: Manifest,
  superseded: SupersededRecords | undefined,
): Promise<StoredRows[]> {
  const { store, layout } = dataset.ledger;
  return rowsOf(contract, store, (table) => layout.table(manifest, table), superseded, manifest);
}

/** Describes one load's Parquet files, in one part for each file of its source. */
export async function rowsOf(
  contract: Contract,
  store: Store,
  keyOf: (table: string) => string,
  superseded: SupersededRecords | undefined,
  manifest?: Manifest,
): Promise<StoredRows[]> {
  const fix = manifest?.fixes;
  const rows: StoredRows[] = [];
  for (const [fileTable, tables] of Map.groupBy(contract.tables, (table) => fileTableOf(contract, table))) {
    if (fix && fix.table !== fileTable) continue;
    const files: Record<string, StoredFile> = {};
    for (const { name } of tables) {
      const object = await store.stat(keyOf(name));
      if (!object) {
        const message = `The load ${manifest!.load.slice(0, 12)}, which this file is checked against, is damaged. "headrace verify --repair" rebuilds it.`;
        throw new LoadError({ kind: "refused", code: "damaged", message });
      }
      files[name] = { location: store.location, s3: store.s3, object, name: object.key };
    }
    rows.push({
      tables: files,
      originals: fix && parseRecordNumbers(fix.originals),
      without: superseded?.get(fileTable) ?? [],
    });
  }
  return rows;
}
