/**
 * Fixed rejects are checked against their load when they arrive, and then pass to whatever takes its place: a file that
 * has grown from it, or a reload. That one is refused if another of its records has the key of a fixed one.
 */
import { basename, dirname } from "node:path";
import { RECORD_COLUMN, type Table } from "#contract";
import type { FileProblem } from "#convert";
import { type Bundle, findSuperseded, type ReceiptEntry } from "#ledger";
import { openStoredFile, type StoredRows } from "#runner";
import { openStore } from "#store";
import type { Attempt } from "./context.ts";
import { liveFixes, publishedRows, readCurrentManifest, readVersionRecords, rowsOf } from "./loaded-rows.ts";

/**
 * A vendor may append its own correction of a record that has been fixed already. `stages` are the bundle's original hash
 * and any that it has just been found to have grown from, which the index does not know yet.
 */
export async function checkKeysFit(
  attempt: Attempt,
  stages: readonly string[],
  { manifest, files }: Bundle,
): Promise<FileProblem | undefined> {
  const { version, revision } = manifest;
  const { contract } = await attempt.dataset.ledger.contracts.read(version, revision, attempt);
  const keyed = contract.tables.filter(({ key }) => key.length > 0);
  if (keyed.length === 0 || contract.merge || manifest.fixes) return undefined;
  const records = await readVersionRecords(attempt, version);
  const fixes = liveFixes(records, stages, attempt.decisions);
  if (fixes.length === 0) return undefined;

  const manifests = await Promise.all(fixes.map((fix) => readCurrentManifest(attempt, fix)));
  const [ofBundle, ...ofFixes] = findSuperseded(manifests);
  const names = Object.keys(manifest.tables);
  const scratch = await openStore(dirname(files[0]!.path));
  const own = await rowsOf(contract, scratch, (table) => basename(files[names.indexOf(table)]!.path), ofBundle);
  for (const table of keyed) {
    const fixByKey = new Map<string, ReceiptEntry>();
    for (const [index, fix] of fixes.entries()) {
      const rows = await publishedRows(attempt, contract, manifests[index]!, ofFixes[index]);
      for await (const { key } of readKeys(attempt, rows, table)) fixByKey.set(key, fix);
    }
    for await (const { record, key } of readKeys(attempt, own, table)) {
      const fix = fixByKey.get(key);
      if (!fix) continue;
      const summary = `Record ${record} has the same key in ${table.name} as one of this file's fixed rejects.`;
      const advice = `Withdraw those, with "headrace retract ${fix.load.slice(0, 12)}", and try again. Then fix what is still rejected.`;
      return { code: "bad_rejects", message: `${summary} ${advice}`, summary };
    }
  }
  return undefined;
}

async function* readKeys(
  attempt: Attempt,
  parts: readonly StoredRows[],
  table: Table,
): AsyncGenerator<{ record: number; key: string }> {
  const { readInSlices } = await import("#convert/stored-parquet");
  for (const { tables, without } of parts.filter((part) => Object.hasOwn(part.tables, table.name))) {
    const file = await openStoredFile(tables[table.name]!, attempt).openRanges();
    const superseded = new Set(without);
    for await (const [records, ...columns] of readInSlices(file, [RECORD_COLUMN, ...table.key])) {
      for (const [row, record] of records!.map(Number).entries()) {
        if (!superseded.has(record))
          yield { record, key: JSON.stringify(columns.map((values) => values[row]?.toString())) };
      }
    }
  }
}
