import { Byte, isDigit, startsWithWord } from "../bytes.ts";

const DAYS_IN_MONTH = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const UTC = Buffer.from("utc");
const GMT = Buffer.from("gmt");
const ABBREVIATION = /^(?:GMT[+-]\d\d?(?::\d\d)?|[+-]\d\d(?:\d\d)?|[A-Z]{2,5})/i;
const DAY_MILLIS = 86_400_000;

/**
 * The parts of a date and time as they were written, which may not be on any calendar. One instance is reused for all
 * the values of a column. Each `read` method returns the position after what it read, or -1 if the text does not match.
 */
export class DateTimeParts {
  year = 0;
  month = 0;
  day = 0;
  hour = 0;
  minute = 0;
  second = 0;
  micros = 0;
  /** Where the fraction's digits are, if any digit after the sixth is not zero. Otherwise both are 0. */
  fractionStart = 0;
  fractionEnd = 0;
  hasOffset = false;
  /** Seconds east of UTC. */
  offset = 0;
  /** A time zone's abbreviation in upper case, or empty. */
  abbreviation = "";

  clearTime(): void {
    this.hour = this.minute = this.second = this.micros = this.fractionStart = this.fractionEnd = this.offset = 0;
    this.hasOffset = false;
    this.abbreviation = "";
  }

  /** Reads a date such as `2026-03-14`. */
  readIsoDate(bytes: Uint8Array, at: number): number {
    if (bytes[at + 4] !== Byte.Minus || bytes[at + 7] !== Byte.Minus) return -1;
    const century = twoDigits(bytes, at);
    const year = twoDigits(bytes, at + 2);
    this.year = century * 100 + year;
    this.month = twoDigits(bytes, at + 5);
    this.day = twoDigits(bytes, at + 8);
    this.clearTime();
    return (century | year | this.month | this.day) < 0 ? -1 : at + 10;
  }

  /** Reads a time such as `T09:30`, where a space may replace the T, and then any seconds, fraction and offset. */
  readIsoTime(bytes: Uint8Array, from: number): number {
    const separator = bytes[from]!;
    // Spreadsheets drop the hour's leading zero.
    const hasShortHour = bytes[from + 2] === Byte.Colon && isDigit(bytes[from + 1]!);
    const colon = hasShortHour ? from + 2 : from + 3;
    if ((separator !== Byte.Space && (separator | Byte.Lower) !== Byte.T) || bytes[colon] !== Byte.Colon) return -1;
    this.hour = hasShortHour ? bytes[from + 1]! - Byte.Zero : twoDigits(bytes, from + 1);
    this.minute = twoDigits(bytes, colon + 1);
    let at = colon + 3;
    if (bytes[at] === Byte.Colon) {
      this.second = twoDigits(bytes, at + 1);
      at += 3;
      if (bytes[at] === Byte.Dot) at = this.readFraction(bytes, at + 1, Infinity);
    }
    if ((this.hour | this.minute | this.second | at) < 0) return -1;
    const end = this.readOffset(bytes, bytes[at] === Byte.Space ? at + 1 : at);
    return end < 0 ? at : end;
  }

  readFraction(bytes: Uint8Array, start: number, maxDigits: number): number {
    let at = start;
    let micros = 0;
    let isFinerThanMicros = false;
    for (; isDigit(bytes[at]!) && at - start < maxDigits; at++) {
      if (at - start < 6) micros = micros * 10 + bytes[at]! - Byte.Zero;
      else isFinerThanMicros ||= bytes[at] !== Byte.Zero;
    }
    for (let digits = at - start; digits < 6; digits++) micros *= 10;
    this.micros = micros;
    if (isFinerThanMicros) {
      this.fractionStart = start;
      this.fractionEnd = at;
    }
    return at === start ? -1 : at;
  }

  /** Reads an offset such as `Z`, `UTC`, `GMT`, `+01:00`, `+0100` or `+01`. */
  readOffset(bytes: Uint8Array, from: number): number {
    const sign = bytes[from]!;
    let at = from + 1;
    if (sign === Byte.Plus || sign === Byte.Minus) {
      const hours = twoDigits(bytes, at);
      const minutesAt = bytes[at + 2] === Byte.Colon ? at + 3 : at + 2;
      const minutes = twoDigits(bytes, minutesAt);
      if (hours < 0 || hours > 23 || minutes > 59) return -1;
      const seconds = hours * 3600 + Math.max(minutes, 0) * 60;
      this.offset = sign === Byte.Minus ? 0 - seconds : seconds;
      at = minutes < 0 ? at + 2 : minutesAt + 2;
    } else if ((sign | Byte.Lower) !== Byte.Z) {
      if (!startsWithWord(bytes, from, UTC) && !startsWithWord(bytes, from, GMT)) return -1;
      at = from + UTC.length;
    }
    this.hasOffset = true;
    return at;
  }

  /** Reads an abbreviation such as `PST`, or one of a zone that has no name, such as `-03` or `GMT+3`. */
  readAbbreviation(bytes: Buffer, at: number): number {
    const [name] = ABBREVIATION.exec(bytes.toString("latin1", at, at + 10)) ?? [];
    this.abbreviation = name?.toUpperCase() ?? "";
    return name ? at + name.length : -1;
  }

  /**
   * Sets the parts from a spreadsheet's count of days, to the millisecond, which is all that it keeps. Day 1 is
   * 1900-01-01, and day 60 is the 29th of February that Excel wrongly gives that year.
   */
  setSerial(serial: number): void {
    const millis = Math.round(serial * DAY_MILLIS);
    const days = Math.floor(millis / DAY_MILLIS);
    const time = new Date(Date.UTC(1899, 11, days < 61 ? 31 : 30) + millis);
    this.clearTime();
    [this.year, this.month, this.day] = [time.getUTCFullYear(), time.getUTCMonth() + 1, time.getUTCDate()];
    [this.hour, this.minute, this.second] = [time.getUTCHours(), time.getUTCMinutes(), time.getUTCSeconds()];
    this.micros = 1000 * time.getUTCMilliseconds();
    if (days === 0 || days === 60 || this.year > 9999) this.day = 0;
  }

  /** Whether the calendar has this day and the clock this time. */
  exists(): boolean {
    const { year, month, day } = this;
    if (year < 1 || month < 1 || month > 12 || day < 1 || this.hour > 23 || this.minute > 59 || this.second > 59)
      return false;
    return (
      day <= DAYS_IN_MONTH[month]! ||
      (month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0))
    );
  }

  /** Returns the days since 1970-01-01. The formula counts years from March, which puts the leap day last. */
  days(): number {
    const isBeforeMarch = this.month <= 2;
    const year = isBeforeMarch ? this.year - 1 : this.year;
    const month = isBeforeMarch ? this.month + 9 : this.month - 3;
    const centuries = (year / 100) | 0;
    return year * 365 + (year >> 2) - centuries + (centuries >> 2) + (((153 * month + 2) / 5) | 0) + this.day - 719_469;
  }

  /** Returns the seconds since 1970-01-01 00:00 on the same clock. */
  wallSeconds(): number {
    return this.days() * 86_400 + (this.hour * 3600 + this.minute * 60 + this.second);
  }
}

/** Returns the value of two digits, or -1 if either is not a digit. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at]! - Byte.Zero;
  const ones = bytes[at + 1]! - Byte.Zero;
  return (tens | ones | (9 - tens) | (9 - ones)) < 0 ? -1 : tens * 10 + ones;
}
