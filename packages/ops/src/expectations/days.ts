/** Dates as numbers of days since 1970, and the deadline that `expect` gives each. */
import type { Contract, ExpectConfig } from "#contract";
import { converterFor, Origin, TimeZone } from "#convert/sampling";

const DAY_SECONDS = 86_400;
const DAY_MS = DAY_SECONDS * 1000;

export function formatDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** Takes `2026-03-14`. Undefined for any other text, and for a date that does not exist. */
export function parseDay(text: string): number | undefined {
  const day = Date.parse(`${text}T00:00Z`) / DAY_MS;
  return Number.isInteger(day) && formatDay(day) === text ? day : undefined;
}

export function utcDayOf(time: number): number {
  return Math.floor(time / DAY_MS);
}

/** From 0 for Monday. */
export function weekdayOf(day: number): number {
  return (((day + 3) % 7) + 7) % 7;
}

/** In milliseconds since 1970. If the clocks skip or repeat that time, the vendor gets the later reading. */
export function deadlineOf(day: number, { by, daysLater, dueOn }: ExpectConfig): number {
  let due = day + daysLater;
  while (!dueOn.includes(weekdayOf(due))) due++;
  const [zone, wallSeconds] = [TimeZone.named(by.zone), due * DAY_SECONDS + by.seconds];
  const offset = zone.offsetAt(wallSeconds, "later");
  return (wallSeconds - (Number.isNaN(offset) ? zone.offsetAt(wallSeconds - DAY_SECONDS, "later") : offset)) * 1000;
}

/** Reads a capture as its date column does. If it has none, the date is the first that it holds with the year first. */
export function dayReader({ tables }: Contract, capture: string): (text: string) => number | undefined {
  const column = tables
    .flatMap(({ columns }) => columns)
    .find(({ fromPath, type }) => fromPath === capture && type === "date");
  const converter = column && converterFor(column, false);
  function read(text: string): number | undefined {
    if (!converter) return parseDay(/(?<!\d)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)/.exec(text)?.slice(1).join("-") ?? "");
    const value = converter.convert(text, Origin.Cell, []);
    return typeof value === "object" ? undefined : Number(value);
  }
  const known = new Map<string, number | undefined>();
  return (text) => {
    if (known.size > 10_000) known.clear();
    return (known.has(text) ? known : known.set(text, read(text))).get(text);
  };
}
