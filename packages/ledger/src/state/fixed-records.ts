/** Makes each record count once, in its last fixed form, when files of fixed rejects add to a load. */
import type { Manifest } from "../records/manifest.ts";

/** A load's records that readers must leave out. In a batch, each table's file numbers its own records. */
export type SupersededRecords = ReadonlyMap<string | null, readonly number[]>;

/** A manifest holds a list of record numbers as text, which keeps it short when it is printed with indents. */
export function formatRecordNumbers(numbers: readonly number[]): string {
  return numbers.join(",");
}

export function parseRecordNumbers(text: string): number[] {
  return text === "" ? [] : text.split(",").map(Number);
}

/**
 * Given the manifests of one load's fixes, oldest first, finds the records that a later fix has settled. The first item
 * of the result is for the load itself, and the others are for its fixes.
 */
export function findSuperseded(fixes: readonly Manifest[]): SupersededRecords[] {
  const settled = new Map<string | null, Set<number>>();
  const ofFixes = fixes.toReversed().map(({ fixes: fix }): SupersededRecords => {
    if (!fix) return new Map();
    const later = settled.get(fix.table) ?? new Set();
    const originals = parseRecordNumbers(fix.originals);
    const own = originals.flatMap((original, index) => (later.has(original) ? index + 1 : []));
    for (const original of [...originals, ...parseRecordNumbers(fix.displaced)]) if (original > 0) later.add(original);
    settled.set(fix.table, later);
    return new Map(own.length > 0 ? [[fix.table, own]] : []);
  });
  const ofOriginal = settled
    .entries()
    .flatMap(([table, records]) => (records.size > 0 ? [[table, [...records]] as const] : []));
  return [new Map(ofOriginal), ...ofFixes.reverse()];
}
