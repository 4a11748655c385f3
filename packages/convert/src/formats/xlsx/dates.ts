// Turns a workbook's counts of days into ISO 8601, to the millisecond.
import { CellFault } from "../../values/sheet-cells.ts";

/**
 * Excel counts from 1900 or from 1904, and has no earlier days. It takes 1900 for a leap year. LibreOffice knows better,
 * so it counts from 30 December 1899 to agree with Excel on every day from March 1900.
 */
export type Epoch = "1900" | "1904" | "1899";

export const DAY_MS = 86_400_000;
export const DAYS_FROM_1900_TO_1904 = 1462;
const DAY_ZERO = Date.UTC(1899, 11, 30);
const FALSE_LEAP_DAY = 60;
/** LibreOffice shows earlier days in the Julian calendar. */
const FIRST_INSTANT = Date.UTC(1582, 9, 15);
const END_OF_9999 = Date.UTC(10_000, 0, 1);
const ISO_CELL = /^(?:(\d{4}-\d\d-\d\d)|(?=T?\d\d:))(?:[T ]?(\d\d:\d\d(?::\d\d)?)(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/;

/** Returns a text such as `2026-03-14T09:30:00.000`, or a fault. `ms` is the time since the epoch. */
export function formatInstant(ms: number, epoch: Epoch): string {
  const day = Math.floor(ms / DAY_MS);
  const isBeforeEpoch = epoch === "1900" ? day < 1 || day === FALSE_LEAP_DAY : epoch === "1904" && day < 0;
  const shift = epoch === "1904" ? DAYS_FROM_1900_TO_1904 : Number(epoch === "1900" && day < FALSE_LEAP_DAY);
  const instant = DAY_ZERO + ms + shift * DAY_MS;
  if (isBeforeEpoch || !(instant >= FIRST_INSTANT && instant < END_OF_9999)) return CellFault.BadDate;
  return new Date(instant).toISOString().slice(0, -1);
}

/** Formats a time of day, or an elapsed time of any number of hours. */
export function formatClock(ms: number): string {
  const size = Math.abs(ms);
  if (!Number.isSafeInteger(size)) return CellFault.BadDate;
  const rest = new Date(size % 3_600_000).toISOString().slice(13, size % 1000 === 0 ? 19 : 23);
  return `${ms < 0 ? "-" : ""}${String(Math.floor(size / 3_600_000)).padStart(2, "0")}${rest}`;
}

/** Reads a cell of the type `d` into the form of `formatInstant`, with any offset, or else that of `formatClock`. */
export function parseIsoCell(text: string, showsOnlyTime: boolean): string {
  const [isIso, date, clock = "00:00", fraction = "", offset = ""] = ISO_CELL.exec(text) ?? [];
  if (isIso === undefined) return CellFault.BadDate;
  const day = date ?? "1970-01-01";
  const whole = Date.parse(`${day}T${clock}Z`);
  // `Date` takes 30 February for a day in March.
  if (Number.isNaN(whole) || !new Date(whole).toISOString().startsWith(day)) return CellFault.BadDate;
  const instant = whole + Math.round(Number(`0${fraction}`) * 1000);
  if (date === undefined || (showsOnlyTime && /^1899-12-3|^1904-01-01/.test(date)))
    return formatClock(instant - Date.parse(day));
  return new Date(instant).toISOString().slice(0, -1) + offset;
}
