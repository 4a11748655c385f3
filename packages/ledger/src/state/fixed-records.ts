/** Makes each record count once, in its last fixed form, when files of fixed rejects add to a load. */
import type { Manifest, ManifestFixes } from "../records/manifest.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { compareDeliveries } from "./delivery-order.ts";
import { type KeyHistory, splitIntoRepeats } from "./key-history.ts";

/** One delivery of a file of fixed rejects. */
export interface Fix {
  /** Its receipts, oldest first. There are several if it was copied or uploaded again. */
  readonly repeats: readonly ReceiptEntry[];
  /** The load that its records came from. */
  readonly owner: string;
}

/** A load's records that readers must leave out. In a batch, each table's file numbers its own records. */
export type SupersededRecords = ReadonlyMap<string | null, readonly number[]>;

/** A manifest holds a list of record numbers as text, which keeps it short when it is printed with indents. */
export function formatRecordNumbers(numbers: readonly number[]): string {
  return numbers.join(",");
}

export function parseRecordNumbers(text: string): number[] {
  return JSON.parse(`[${text}]`) as number[];
}

/** The fixes that are not withdrawn, oldest first. One that comes again after another takes the later place. */
export function orderFixes(keys: Iterable<KeyHistory>, decisions: DecisionIndex): Fix[] {
  const fixes = Array.from(keys).flatMap((history) =>
    splitIntoRepeats(history.fixes.filter((fix) => !decisions.withdrawalOf(fix))).map((repeats) => {
      const first = repeats[0]!;
      const position = { ...first, arrival: history.repeatedSince(first.sourceId) ?? first.arrival };
      return { repeats, owner: history.ownerOf(first.load)!, position };
    }),
  );
  fixes.sort((a, b) => compareDeliveries(a.position, b.position));
  const last = new Map(fixes.map((fix) => [fix.position.load, fix]));
  return fixes.filter((fix) => last.get(fix.position.load) === fix);
}

/**
 * Given the manifests of one load's fixes, oldest first, finds the records that a later fix has settled. The first item
 * of the result is for the load itself, and the others are for its fixes.
 */
export function findSuperseded(fixes: readonly Manifest[]): SupersededRecords[] {
  const settled = new Map<string | null, number[]>();
  const ofFixes = fixes.toReversed().map(({ fixes: fix }, age): SupersededRecords => {
    if (!fix) return new Map();
    // A set of a million records is large, and for the newest fix this one is empty.
    const later = new Set(settled.get(fix.table));
    const originals = parseRecordNumbers(fix.originals);
    const isRedone = originals.includes(0) && fixes.slice(fixes.length - age).some((other) => redoes(other, fix));
    const own: number[] = [];
    for (const [index, original] of originals.entries()) if (isRedone || later.has(original)) own.push(index + 1);
    const isNew = (original: number): boolean => original > 0 && !later.has(original);
    const added = [originals, parseRecordNumbers(fix.displaced)].map((numbers) => numbers.filter(isNew));
    settled.set(fix.table, (settled.get(fix.table) ?? []).concat(...added));
    return new Map(own.length > 0 ? [[fix.table, own]] : []);
  });
  const ofOriginal = settled.entries().filter(([, records]) => records.length > 0);
  return [new Map(ofOriginal), ...ofFixes.reverse()];
}

/** Rows that someone has added to a fix have no marks. They are superseded only by a clean new edition of that whole file. */
function redoes({ fixes: later, counts }: Manifest, earlier: ManifestFixes): boolean {
  if (later?.table !== earlier.table || counts.quarantined + counts.duplicates > 0) return false;
  const [now, before] = [parseRecordNumbers(later.originals), parseRecordNumbers(earlier.originals)];
  return now.length >= before.length && new Set(now).isSupersetOf(new Set(before));
}
