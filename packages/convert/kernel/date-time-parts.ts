// Reads the parts of a date and time from the common ISO 8601 forms, and from patterns without the names of months or days.
// Each `read` function returns the position after what it read, or 0 for a text that only the converter can judge.

import { byteAt, isDigit } from "./bytes";
import { HostAnswer, Byte, DatePart } from "./codes";
import { PatternStep } from "./plan";

/** Returned in place of a position if the converter, too, would find that the text is not in the format. */
export const MISMATCH: usize = 1;

// The parts of the value being parsed. A part is negative if its text was not digits.
let year = 0;
let month = 0;
let day = 0;
let hour = 0;
let minute = 0;
let second = 0;
export let micros = 0;
export let offset = 0;
/** Where a time zone's abbreviation is. Its length is 0 if there is none. */
export let abbreviation: usize = 0;
export let abbreviationLength: usize = 0;

export function readIso(start: usize, withTime: bool): usize {
  clearTime();
  const century = twoDigits(start);
  const inCentury = twoDigits(start + 2);
  if ((century | inCentury) < 0 || byteAt(start + 4) !== Byte.Minus || byteAt(start + 7) !== Byte.Minus)
    return MISMATCH;
  year = 100 * century + inCentury;
  month = twoDigits(start + 5);
  day = twoDigits(start + 8);
  if (!withTime) return start + 10;
  const separator = byteAt(start + 10);
  if ((separator | Byte.Lower) !== Byte.T && separator !== Byte.Space) return 0;
  if (byteAt(start + 13) !== Byte.Colon) return 0;
  hour = twoDigits(start + 11);
  minute = twoDigits(start + 14);
  let at = start + 16;
  if (byteAt(at) === Byte.Colon) {
    second = twoDigits(at + 1);
    at = byteAt(at + 3) === Byte.Dot ? readFraction(at + 4, 9) : at + 3;
    if (at === 0) return 0;
  }
  return max(at, readOffset(at));
}

export function readPattern(first: PatternStep | null, start: usize, yearsFrom: i32): usize {
  clearTime();
  let at = start;
  for (let step = first; step && at !== 0; step = step!.nextStep) {
    const part = step.part;
    if (part === DatePart.Literal) {
      if (byteAt(at) !== step.minDigits) return mismatchAt(at);
      at++;
    } else if (part === DatePart.Fraction) at = readFraction(at, step.maxDigits);
    else if (part === DatePart.Offset) at = readOffset(at);
    else if (part === DatePart.Zone) at = readAbbreviation(at);
    else {
      let value = 0;
      let taken = 0;
      for (; taken < step.maxDigits && isDigit(byteAt(at)); taken++) value = value * 10 + byteAt(at++) - Byte.Zero;
      if (taken < step.minDigits) return mismatchAt(at);
      setPart(part, value, yearsFrom);
    }
  }
  return at;
}

/** The converter lets a pattern's space take several, or one that is not ASCII. */
function mismatchAt(at: usize): usize {
  return byteAt(at) >= 0x80 || (byteAt(at) === Byte.Space && byteAt(at - 1) === Byte.Space) ? 0 : MISMATCH;
}

function readFraction(start: usize, maxDigits: i32): usize {
  let taken = 0;
  for (; taken < maxDigits && isDigit(byteAt(start + taken)); taken++) {
    const digit = byteAt(start + taken) - Byte.Zero;
    if (taken < 6) micros = micros * 10 + digit;
    else if (digit !== 0) return 0;
  }
  for (let place = taken; place < 6; place++) micros *= 10;
  return taken === 0 ? 0 : start + taken;
}

function readOffset(at: usize): usize {
  const sign = byteAt(at);
  if ((sign | Byte.Lower) === Byte.Z) {
    offset = 0;
    return at + 1;
  }
  if (sign !== Byte.Plus && sign !== Byte.Minus) return 0;
  const hours = twoDigits(at + 1);
  const minutesAt = byteAt(at + 3) === Byte.Colon ? at + 4 : at + 3;
  const minutes = twoDigits(minutesAt);
  if (u32(hours) > 23 || minutes > 59) return 0;
  offset = (sign === Byte.Minus ? -60 : 60) * (60 * hours + max(minutes, 0));
  return minutes < 0 ? at + 3 : minutesAt + 2;
}

/** Reads a name of two to five letters. One such as `GMT+3` is left to the converter. */
function readAbbreviation(start: usize): usize {
  let at = start;
  while (at - start < 5 && u32((byteAt(at) | Byte.Lower) - Byte.A) <= u32(Byte.Z - Byte.A)) at++;
  abbreviation = start;
  abbreviationLength = at - start;
  return at - start < 2 || byteAt(at) === Byte.Plus || byteAt(at) === Byte.Minus ? 0 : at;
}

function clearTime(): void {
  hour = minute = second = micros = 0;
  abbreviationLength = 0;
  offset = HostAnswer.NoOffset;
}

function setPart(part: DatePart, value: i32, yearsFrom: i32): void {
  if (part === DatePart.Year) year = value;
  else if (part === DatePart.ShortYear) year = yearsFrom + ((value + 10_000 - yearsFrom) % 100);
  else if (part === DatePart.Month) month = value;
  else if (part === DatePart.Day) day = value;
  else if (part === DatePart.Hour) hour = value;
  else if (part === DatePart.Minute) minute = value;
  else second = value;
}

function twoDigits(at: usize): i32 {
  const tens = u32(byteAt(at) - Byte.Zero);
  const ones = u32(byteAt(at + 1) - Byte.Zero);
  return select(i32(tens * 10 + ones), -1, max(tens, ones) < 10);
}

export function isValidTime(): bool {
  if (year < 1 || u32(month - 1) > 11 || day < 1 || u32(hour) > 23 || u32(minute) > 59 || u32(second) > 59)
    return false;
  if (day <= 28) return true;
  if (month === 2) return day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  // Months alternate between 31 and 30 days, and the pattern restarts in August.
  return day <= 30 + ((month + (month >> 3)) & 1);
}

/** Years are counted from March, which puts the leap day last. */
export function daysSince1970(): i64 {
  const years = u32(year - i32(month <= 2));
  const months = u32(month + 9) % 12;
  return i64(years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5) + day - 719_469;
}

export function secondOfDay(): i32 {
  return hour * 3600 + minute * 60 + second;
}
