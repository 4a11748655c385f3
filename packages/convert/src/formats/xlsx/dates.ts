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
  return toIso(instant);
}

/** `toISOString` takes several times as long. */
function toIso(instant: number): string {
  const date = new Date(instant);
  const day = `${String(date.getUTCFullYear()).padStart(4, "0")}-${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`;
  return `${day}T${toClock(instant - Math.floor(instant / DAY_MS) * DAY_MS)}`;
}

function toClock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const clock = `${pad(Math.floor(seconds / 3600))}:${pad(Math.floor(seconds / 60) % 60)}:${pad(seconds % 60)}`;
  return `${clock}.${String(ms % 1000).padStart(3, "0")}`;
}

function pad(value: number): string {
  return value < 10 ? `0${value}` : `${value}`;
}

/** Formats a time of day, or an elapsed time of any number of hours. */
export function formatClock(ms: number): string {
  if (!Number.isSafeInteger(ms)) return CellFault.BadDate;
  return (ms < 0 ? "-" : "") + toClock(Math.abs(ms)).replace(".000", "");
}

/** Reads a cell of the type `d` into the form of `formatInstant`, with any offset, or else that of `formatClock`. */
export function parseIsoCell(text: string, showsOnlyTime: boolean): string {
  const [isIso, date, clock = "00:00", fraction = "", offset = ""] = ISO_CELL.exec(text) ?? [];
  if (isIso === undefined) return CellFault.BadDate;
  const day = date ?? "1970-01-01";
  const whole = Date.parse(`${day}T${clock}Z`);
  // `Date` takes 30 February for a day in March.
  if (Number.isNaN(whole) || !toIso(whole).startsWith(day)) return CellFault.BadDate;
  const instant = whole + Math.round(Number(`0${fraction}`) * 1000);
  if (date === undefined || (showsOnlyTime && /^1899-12-3|^1904-01-01/.test(date)))
    return formatClock(instant - Date.parse(day));
  return toIso(instant) + offset;
}
