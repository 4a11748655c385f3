import type { LedgerView } from "../status/ledger-view.ts";
import { isoTime } from "../time.ts";
import { LOADED, listSources, type SourceList } from "./source-list.ts";

const HOUR = 3_600_000;

/** A period starts at a whole multiple of its length since 1970, so a chart's bars do not shift between refreshes. */
export const RANGES = {
  "1h": { periods: 30, ms: HOUR / 30 },
  "24h": { periods: 48, ms: HOUR / 2 },
  "7d": { periods: 42, ms: 4 * HOUR },
  "30d": { periods: 30, ms: 24 * HOUR },
} as const;

export type ActivityRange = keyof typeof RANGES;

export interface ActivityPeriod {
  readonly start: string;
  /** These four count the files that were loaded. A duplicate adds no rows, so it is not counted. */
  files: number;
  bytes: number;
  read: number;
  quarantined: number;
  /** Files that were last refused in this period, and have not loaded since. */
  refused: number;
}

export interface Activity {
  readonly dataset: string;
  readonly periods: readonly ActivityPeriod[];
}

export function activityOf(view: LedgerView, range: ActivityRange): Activity {
  const { periods: length, ms } = RANGES[range];
  const start = (Math.floor(Date.now() / ms) + 1 - length) * ms;
  const empty = (_: unknown, index: number): ActivityPeriod => ({
    start: isoTime(start + index * ms),
    files: 0,
    bytes: 0,
    read: 0,
    quarantined: 0,
    refused: 0,
  });
  const periods = Array.from({ length }, empty);
  const periodAt = (time: number): ActivityPeriod | undefined =>
    time >= start ? periods[Math.floor((time - start) / ms)] : undefined;

  for (const list of listSources(view)) addSources(list, periodAt);
  return { dataset: view.dataset.name, periods };
}

function addSources(
  { records: { receipts }, rows, refused }: SourceList,
  periodAt: (time: number) => ActivityPeriod | undefined,
): void {
  const [outcome, loadedAt] = [receipts.number("outcome"), receipts.number("loadedAt")];
  const [bytes, read, quarantined] = [
    receipts.number("bytes"),
    receipts.number("read"),
    receipts.number("quarantined"),
  ];
  for (const row of rows) {
    const period = periodAt(loadedAt(row));
    if (!period || outcome(row) !== LOADED) continue;
    period.files++;
    period.bytes += bytes(row);
    period.read += read(row);
    period.quarantined += quarantined(row);
  }
  for (const { failedAt } of refused) {
    const period = periodAt(failedAt);
    if (period) period.refused++;
  }
}
