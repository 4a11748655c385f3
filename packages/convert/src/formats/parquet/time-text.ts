// Writes dates and times as JSON strings in ISO 8601. A year that no column takes is written too, for the audit.
import { Byte } from "../../bytes.ts";
import type { JsonText } from "./json-text.ts";

const DAY_SECONDS = 86_400;
/** The calendar repeats after 400 years, which brings any day within the range of a Date. */
const CYCLE_DAYS = 146_097;
const JULIAN_DAY_OF_EPOCH = 2_440_588;
const UNITS_PER_SECOND = [1, 1e3, 1e6, 1e9];

const date = new Date(0);

export function writeDate(out: JsonText, days: number): void {
  out.byte(Byte.Quote);
  writeDay(out, days);
  out.byte(Byte.Quote);
}

/** `value` counts from midnight, in units with `places` digits after the seconds. */
export function writeTime(out: JsonText, value: number | bigint, places: number): void {
  const [seconds, fraction] = split(value < 0 ? -value : value, places);
  out.ascii(value < 0 ? '"-' : '"');
  writeClock(out, seconds, fraction, places);
  out.byte(Byte.Quote);
}

/** One that is not in UTC has no offset, so the column's `timezone` decides it. */
export function writeTimestamp(out: JsonText, value: number | bigint, places: number, isUtc: boolean): void {
  const [seconds, fraction] = split(value, places);
  writeInstant(out, seconds, fraction, places, isUtc);
}

/** Spark and Hive write these, in UTC. */
export function writeInt96(out: JsonText, julianDay: number, nanos: number | bigint): void {
  const [seconds, fraction] = split(nanos, 9);
  writeInstant(out, (julianDay - JULIAN_DAY_OF_EPOCH) * DAY_SECONDS + seconds, fraction, 9, true);
}

/** Returns whole seconds, rounded down, and the units that are left. */
function split(value: number | bigint, places: number): [seconds: number, fraction: number] {
  const unit = UNITS_PER_SECOND[places / 3]!;
  const rest = typeof value === "number" ? value % unit : Number(value % BigInt(unit));
  const seconds = typeof value === "number" ? (value - rest) / unit : Number(value / BigInt(unit));
  return rest < 0 ? [seconds - 1, rest + unit] : [seconds, rest];
}

function writeInstant(out: JsonText, seconds: number, fraction: number, places: number, isUtc: boolean): void {
  const days = Math.floor(seconds / DAY_SECONDS);
  out.byte(Byte.Quote);
  writeDay(out, days);
  out.ascii("T");
  writeClock(out, Math.max(0, seconds - days * DAY_SECONDS), fraction, places);
  out.ascii(isUtc ? 'Z"' : '"');
}

/** Neighbouring values are often of one day. */
let [lastDays, lastDayText] = [Number.NaN, ""];

function writeDay(out: JsonText, days: number): void {
  if (days !== lastDays) {
    const cycles = Math.floor(days / CYCLE_DAYS);
    date.setTime((days - cycles * CYCLE_DAYS) * DAY_SECONDS * 1000);
    const year = date.getUTCFullYear() + 400 * cycles;
    lastDayText = (year < 0 ? "-" : "") + String(Math.abs(year)).padStart(4, "0") + date.toISOString().slice(4, 10);
    lastDays = days;
  }
  out.ascii(lastDayText);
}

/** A fraction has no trailing zeros, so that a time has one text whatever its unit. */
function writeClock(out: JsonText, seconds: number, fraction: number, places: number): void {
  out.digits(Math.floor(seconds / 3600), 2);
  out.byte(Byte.Colon);
  out.digits(Math.floor(seconds / 60) % 60, 2);
  out.byte(Byte.Colon);
  out.digits(seconds % 60, 2);
  if (fraction === 0) return;
  out.byte(Byte.Dot);
  out.digits(fraction, places);
  while (out.bytes[out.length - 1] === Byte.Zero) out.length--;
}
