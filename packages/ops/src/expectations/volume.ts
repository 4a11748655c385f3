/** Finds the files whose records are far from the median of those that arrived before them. */
import type { Dataset } from "#dataset";
import { byArrival, type DatasetHistory, markDelivered, readCurrentLoads, type VersionRecords } from "#ledger";
import type { Abortable } from "#store";
import type { UnusualVolume } from "#telemetry";
import { isoTime } from "../time.ts";
import { capturedBy, HORIZON_MS } from "./recent.ts";

/** An unusual file, without the key that may take a read. `id` is its source's. */
export interface Outlier {
  readonly id: string;
  readonly row: number;
  readonly median: number | null;
}

/** Bounds the work for a feed of very many files. */
const MAX_JUDGED = 10_000;
/** A median of fewer files says too little. */
const MIN_EARLIER = 3;

/** Newest first. A file that is no longer current, as after a correction, still counts towards later medians. */
export async function findOutliers(
  { ledger, contract, settings: { volume } }: Dataset,
  { versions, decisions }: DatasetHistory,
  now: number,
  options?: Abortable,
): Promise<Outlier[]> {
  const version = versions.find((each) => each.version === contract.version);
  if (!volume || !version) return [];
  const { records } = version;
  const read = records.receipts.number("read");
  const earlierByGroup = new Map<string, number[]>();
  const lastLoadByKey = new Map<string, string>();
  const outliers: Outlier[] = [];
  for (const row of newestRows(records, markDelivered(records, decisions))) {
    const { sourceId, keyHash, load, arrival } = records.entry(row);
    // The same bytes again under the same key are the same delivery.
    if (lastLoadByKey.get(keyHash) === load) continue;
    lastLoadByKey.set(keyHash, load);

    const details = volume.per.length > 0 ? records.receipts.json("details", row) : undefined;
    if (details === null) continue;
    const group = volume.per.map((name) => capturedBy(details!, name)).join("/");
    const earlier = earlierByGroup.get(group) ?? [];
    const median = earlier.length >= Math.min(MIN_EARLIER, volume.ofLast) ? medianOf(earlier) : null;
    if (arrival >= now - HORIZON_MS && isUnusual(read(row), median, volume.withinPercent))
      outliers.push({ id: sourceId, row, median });
    earlierByGroup.set(group, [...earlier, read(row)].slice(-volume.ofLast));
  }
  if (outliers.length === 0) return [];

  const isCurrent = new Uint8Array(records.receipts.capacity);
  for (const row of (await readCurrentLoads(ledger, version, decisions, options)).rows) isCurrent[row] = 1;
  return outliers.filter(({ row }) => isCurrent[row]).reverse();
}

export async function readUnusualVolume(
  { ledger }: Dataset,
  records: VersionRecords,
  { id, row, median }: Outlier,
  options?: Abortable,
): Promise<UnusualVolume> {
  const entry = records.entry(row);
  const { key } = records.details(entry) ?? (await ledger.receipts.read(entry, options)).source;
  return { source_id: id, key, load: entry.load, arrived_at: isoTime(entry.arrival), records: entry.read, median };
}

/** A file with no records is unusual however wide the margin is, unless that is what the feed usually sends. */
function isUnusual(records: number, median: number | null, withinPercent: number): boolean {
  if (records === 0) return median !== 0;
  return median !== null && Math.abs(records - median) * 100 > median * withinPercent;
}

function medianOf(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** In order of arrival. A sort of bare numbers finds where they start, since it is far faster than one of rows. */
function newestRows(records: VersionRecords, isDelivered: Uint8Array): Uint32Array {
  const { receipts, arrival } = records;
  const rows = receipts.rows().filter((row) => isDelivered[row]);
  const since = Float64Array.from(rows, arrival).sort().at(-MAX_JUDGED) ?? -Infinity;
  return rows
    .filter((row) => arrival(row) >= since)
    .sort(byArrival(records))
    .slice(-MAX_JUDGED);
}
