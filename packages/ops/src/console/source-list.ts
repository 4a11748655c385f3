/**
 * Sources of one version of a dataset, held as the numbers of their receipts' rows in the index. A list may have
 * millions, so only those on a page become objects.
 */
import { type IndexedRefusal, OUTCOMES, type VersionRecords } from "#ledger";
import type { LedgerView } from "../status/ledger-view.ts";

export interface SourceList {
  readonly view: LedgerView;
  readonly records: VersionRecords;
  /** One row for each source that has a receipt. */
  readonly rows: Uint32Array;
  /** The last quarantine record of each source that has no receipt. Only the configured version has these. */
  readonly refused: readonly IndexedRefusal[];
}

export type ListedSource = Pick<SourceList, "view" | "records"> & { readonly at: number; readonly sourceId: string } & (
    | { readonly row: number; readonly refusal?: undefined }
    | { readonly row?: undefined; readonly refusal: IndexedRefusal }
  );

export const LOADED = OUTCOMES.indexOf("loaded");

/** Keyed by the records, which are the same object for as long as the index is unchanged. */
const allSources = new WeakMap<VersionRecords, Pick<SourceList, "rows" | "refused">>();

/** A list for each version that has any record. */
export function listSources(view: LedgerView): SourceList[] {
  return view.index.versions.map((records) => {
    if (!allSources.has(records))
      allSources.set(records, { rows: oneRowEach(records), refused: lastRefusals(records) });
    const { rows, refused } = allSources.get(records)!;
    return { view, records, rows, refused: records.version === view.states.version ? refused : [] };
  });
}

/**
 * The sources from `offset` on, newest first. Sorting only their times, which is native and quick, gives the span of time
 * that the page covers.
 */
export function newestSources(lists: readonly SourceList[], offset: number, limit: number): ListedSource[] {
  const times = new Float64Array(countSources(lists));
  let next = 0;
  for (const { records, rows, refused } of lists) {
    const timeOf = timeColumn(records);
    for (const row of rows) times[next++] = timeOf(row);
    for (const { failedAt } of refused) times[next++] = failedAt;
  }
  const onPage = times
    .sort()
    .reverse()
    .subarray(offset, offset + limit);
  if (onPage.length === 0) return [];
  const [newest, oldest] = [onPage[0]!, onPage.at(-1)!];
  // Sources that share the page's first time may belong to the page before.
  const skipped = offset - times.indexOf(newest);
  return lists
    .flatMap((list) => sourcesBetween(list, oldest, newest))
    .sort((a, b) => b.at - a.at || b.records.version - a.records.version || (a.sourceId < b.sourceId ? -1 : 1))
    .slice(skipped, skipped + limit);
}

export function countSources(lists: readonly SourceList[]): number {
  return lists.reduce((sum, { rows, refused }) => sum + rows.length + refused.length, 0);
}

function sourcesBetween({ view, records, rows, refused }: SourceList, oldest: number, newest: number): ListedSource[] {
  const [timeOf, ids] = [timeColumn(records), records.receipts.hash("sourceId")];
  const isWithin = (time: number): boolean => time >= oldest && time <= newest;
  const ownRows = rows.filter((row) => isWithin(timeOf(row)));
  const ownRefusals = refused.filter(({ failedAt }) => isWithin(failedAt));
  return [
    ...Array.from(ownRows, (row) => ({ view, records, at: timeOf(row), sourceId: ids.at(row), row })),
    ...ownRefusals.map((refusal) => ({ view, records, at: refusal.failedAt, sourceId: refusal.sourceId, refusal })),
  ];
}

/** When a source was loaded. For a duplicate, which was not converted anew, when it arrived. */
function timeColumn({ receipts }: VersionRecords): (row: number) => number {
  const [outcome, loadedAt] = [receipts.number("outcome"), receipts.number("loadedAt")];
  const [time, delay] = [receipts.number("time"), receipts.number("delay")];
  return (row) => (outcome(row) === LOADED ? loadedAt(row) : Math.max(loadedAt(row), time(row) + delay(row)));
}

/** Two workers that raced can each have left a receipt for one source. */
function oneRowEach(records: VersionRecords): Uint32Array {
  const ids = records.receipts.hash("sourceId");
  return records.receipts
    .rows()
    .filter((row) => ids.findSame(row, 2).length === 1 || records.rowOf(records.bySource(ids.at(row))!) === row);
}

function lastRefusals(records: VersionRecords): IndexedRefusal[] {
  const last = new Map<string, IndexedRefusal>();
  for (const refusals of records.refusalsByKey.values()) for (const each of refusals) last.set(each.sourceId, each);
  return [...last.values()].filter(({ sourceId }) => !records.hasSource(sourceId));
}
