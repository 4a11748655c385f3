/** Finds the files whose records are far from the median of those that arrived before them. */
import type { Dataset } from "#dataset";
import { byArrival, type DatasetHistory, markDelivered, readCurrentLoads, type VersionRecords } from "#ledger";
import type { Abortable } from "#store";
import type { UnusualVolume } from "#telemetry";
import { isoTime } from "../time.ts";
import { capturedBy, HORIZON_MS, recordCounts } from "./recent.ts";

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
  const countOf = recordCounts(records);
  const groups = Map.groupBy(newestRows(records, markDelivered(records, decisions)), (row) => {
    if (volume.per.length === 0) return "";
    const details = records.receipts.json("details", row);
    return details && volume.per.map((name) => capturedBy(details, name)).join("/");
  });
  groups.delete(null);
  const outliers = [...groups.values()].flatMap((group) => {
    const files = wholeFiles(records, group);
    return files.flatMap((row, index) => {
      if (records.arrival(row) < now - HORIZON_MS) return [];
      const earlier = files.slice(Math.max(0, index - volume.ofLast), index).map(countOf);
      const median = earlier.length >= Math.min(MIN_EARLIER, volume.ofLast) ? medianOf(earlier) : null;
      return isUnusual(countOf(row), median, volume.withinPercent)
        ? { id: records.entry(row).sourceId, row, median }
        : [];
    });
  });
  if (outliers.length === 0) return [];

  const isCurrent = new Uint8Array(records.receipts.capacity);
  for (const row of (await readCurrentLoads(ledger, version, decisions, options)).rows) isCurrent[row] = 1;
  const compare = byArrival(records);
  return outliers.filter(({ row }) => isCurrent[row]).sort((a, b) => compare(b.row, a.row));
}

/**
 * Leaves out the same bytes again under the same key, and the stages by which a file grew, since a file would otherwise
 * be compared with itself. If there is only one key, its stages stay: there is nothing else to compare it with.
 */
function wholeFiles(records: VersionRecords, rows: readonly number[]): number[] {
  const byKey = Map.groupBy(rows, (row) => records.entry(row).keyHash);
  const dropped = new Set<number>();
  for (const [keyHash, own] of byKey) {
    if (own.length === 1) continue;
    const history = records.key(keyHash);
    let last = own[0]!;
    for (const row of own.slice(1)) {
      const [load, lastLoad] = [records.entry(row).load, records.entry(last).load];
      if (byKey.size > 1 && history.compare(load, lastLoad) === "grew") dropped.add(last);
      if (load === lastLoad) dropped.add(row);
      else last = row;
    }
  }
  return rows.filter((row) => !dropped.has(row));
}

export async function readUnusualVolume(
  { ledger }: Dataset,
  records: VersionRecords,
  { id, row, median }: Outlier,
  options?: Abortable,
): Promise<UnusualVolume> {
  const entry = records.entry(row);
  const { key } = records.details(entry) ?? (await ledger.receipts.read(entry, options)).source;
  return {
    source_id: id,
    key,
    load: entry.load,
    arrived_at: isoTime(entry.arrival),
    records: recordCounts(records)(row),
    median,
  };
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
