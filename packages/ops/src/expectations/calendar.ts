/** The days that `expect` names, and what has come for each. It reads nothing: the index has each file's captures. */
import type { ExpectConfig } from "#contract";
import { capturesOf } from "#discover";
import { type DatasetHistory, markDelivered, type VersionHistory } from "#ledger";
import type { MissingPeriod } from "#telemetry";
import type { LedgerView } from "../status/ledger-view.ts";
import { isoTime } from "../time.ts";
import { dayReader, deadlineOf, formatDay, utcDayOf, weekdayOf } from "./days.ts";
import { capturedBy, HORIZON_MS, recordCounts } from "./recent.ts";

export interface ExpectedDay extends MissingPeriod {
  /** `late` arrived after its deadline. `unknown` may be among the receipts that the index knows only by name. */
  readonly state: "loaded" | "late" | "missing" | "upcoming" | "unknown";
  /** The day's first file. */
  readonly source_id: string | null;
  readonly arrived_at: string | null;
  /** Whether files have loaded, and none of them had a record. */
  readonly empty: boolean;
}

interface Arrivals {
  first?: { readonly time: number; readonly sourceId: string };
  hasRecords?: boolean;
  cause?: MissingPeriod["cause"];
}

/** So that a holiday can be dismissed from the calendar before it comes. */
const DAYS_AHEAD = 7;

/** Oldest first. It starts with the first deadline after set-up, or with an earlier day that has had a file. */
export function listExpectedDays(view: LedgerView, history: DatasetHistory, now: number): ExpectedDay[] {
  const expect = view.dataset.settings.expect!;
  // A deadline can be a week later than `days_later` says, and a day earlier or later in UTC.
  const found = new FilesByDay(expect, utcDayOf(now - HORIZON_MS) - expect.daysLater - 8);
  // A file counts in whichever version it loaded, so a new version makes no day missing.
  for (const version of history.versions) found.addReceipts(version, history);
  found.addRefusals(view, history);

  const setUpAt = history.versions[0] ? Date.parse(history.versions[0].registeredAt) : now;
  const days: ExpectedDay[] = [];
  for (let day = found.from; day <= utcDayOf(now) + DAYS_AHEAD; day++) {
    const due = deadlineOf(day, expect);
    const hasStarted = due > setUpAt || day >= found.firstDay;
    if (!hasStarted || due < now - HORIZON_MS || !expect.on.includes(weekdayOf(day))) continue;
    const { first, hasRecords, cause } = found.days.get(day) ?? {};
    const absent = due > now ? "upcoming" : day <= found.unknownUntil ? "unknown" : "missing";
    const mayBeUndated = absent === "missing" && day <= found.undatedUntil;
    days.push({
      day: formatDay(day),
      due_at: isoTime(due),
      cause: first ? null : (cause ?? (mayBeUndated ? "undated" : null)),
      state: first ? (first.time > due ? "late" : "loaded") : absent,
      source_id: first?.sourceId ?? null,
      arrived_at: isoTime(first?.time),
      empty: first !== undefined && !hasRecords,
    });
  }
  return days;
}

class FilesByDay {
  readonly from: number;
  /** Only the days since `from`. */
  readonly days = new Map<number, Arrivals>();
  firstDay = Infinity;
  /** The last day that a file may be for, among those known only by name, and those whose date cannot be read. */
  unknownUntil = -Infinity;
  undatedUntil = -Infinity;
  readonly #capture: string;

  constructor({ capture }: ExpectConfig, from: number) {
    this.#capture = capture;
    this.from = from;
  }

  addReceipts({ contract, records }: VersionHistory, { decisions }: DatasetHistory): void {
    const { receipts, arrival } = records;
    const [countOf, isDescribed] = [recordCounts(records), receipts.number("isDescribed")];
    const [readDay, isDelivered] = [dayReader(contract, this.#capture), markDelivered(records, decisions)];
    // East of UTC, a file's date may be a day ahead of its arrival.
    const lastDayOf = (row: number): number => utcDayOf(arrival(row)) + 1;
    for (const [row, details] of receipts.scan("details")) {
      const date = readDay(capturedBy(details, this.#capture));
      if (date === undefined && isDelivered[row]) this.undatedUntil = Math.max(this.undatedUntil, lastDayOf(row));
      const day = this.#note(date);
      if (!day) continue;
      if (!isDelivered[row]) {
        day.cause ??= decisions.withdrawalOf(records.entry(row));
        continue;
      }
      day.hasRecords ||= countOf(row) > 0;
      if (arrival(row) < (day.first?.time ?? Infinity))
        day.first = { time: arrival(row), sourceId: receipts.hash("sourceId").at(row) };
    }
    for (const row of receipts.rows()) {
      if (!isDescribed(row)) this.unknownUntil = Math.max(this.unknownUntil, lastDayOf(row));
    }
  }

  addRefusals({ dataset: { contract }, states }: LedgerView, { decisions }: DatasetHistory): void {
    const readDay = dayReader(contract, this.#capture);
    for (const [, { sourceId, details }] of states.records.refusals.scan("refusal")) {
      if (!details) continue;
      const { key } = details.source;
      const day = this.#note(readDay(capturedBy({ key, captures: capturesOf(contract, key) }, this.#capture)));
      if (day && states.quarantined.has(sourceId)) day.cause = "quarantined";
      else if (day && decisions.isIgnored(sourceId)) day.cause ??= "ignored";
    }
  }

  #note(day: number | undefined): Arrivals | undefined {
    if (day === undefined) return undefined;
    this.firstDay = Math.min(this.firstDay, day);
    return day < this.from ? undefined : (this.days.get(day) ?? this.days.set(day, {}).get(day));
  }
}
