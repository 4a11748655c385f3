// Reads the parts of a date and time from the common ISO 8601 forms, and from patterns with no month or day names.
// Each `read` function returns the position after what it read, or 0 for a text that only the converter can judge.

import { byteAt, isDigit, nonDigits } from "./bytes";
import { HostAnswer, Byte, DatePart } from "./codes";
import { PatternStep } from "./plan";

/** Returned in place of a position if the converter, too, would find that the text is not in the format. */
export const MISMATCH: usize = 1;
export const NO_DAY = i32.MIN_VALUE;

// `0000-00-` and `00:00:00` as little-endian words, and the bytes of their separators. An exclusive or with one turns
// the digits of a text into their values, and its separators into zeros.
const DATE_TEMPLATE: u64 = (u64(0x2d30302d) << 32) | 0x30303030;
const DATE_SEPARATORS: u64 = u64(0xff0000ff) << 32;
const CLOCK_TEMPLATE: u64 = (u64(0x30303a30) << 32) | 0x303a3030;
const CLOCK_SEPARATORS: u64 = (u64(0xff00) << 32) | 0xff0000;
const MONTH_LENGTHS = memory.data<u8>([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]);
const DAYS_FROM_MARCH = memory.data<u16>([306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275]);
/** The numbers that a pattern has read, by their `DatePart`. */
const PARTS = memory.data(4 * DatePart.Fraction, 4);

// The parts of the value being parsed.
/** Days since 1970, or `NO_DAY`. */
export let days = 0;
/** Seconds since midnight, or a negative number if there is no such time. */
export let seconds = 0;
export let micros = 0;
export let offset = 0;
/** Where a time zone's abbreviation is. Its length is 0 if there is none. */
export let abbreviation: usize = 0;
export let abbreviationLength: usize = 0;

// @inline
export function readIso(start: usize, withTime: bool): usize {
  clearTime();
  const date = load<u64>(start) ^ DATE_TEMPLATE;
  if (((date & DATE_SEPARATORS) | (nonDigits(date) & u32.MAX_VALUE)) !== 0) return MISMATCH;
  // Each byte becomes the two-digit number that starts there.
  const pairs = date * 10 + (date >> 8);
  const year = 100 * byteOf(pairs, 0) + byteOf(pairs, 2);
  days = nonDigits(date) === 0 ? daysSince1970(year, byteOf(pairs, 5), twoDigits(start + 8)) : NO_DAY;
  if (!withTime) return start + 10;
  const separator = byteAt(start + 10);
  if ((separator | Byte.Lower) !== Byte.T && separator !== Byte.Space) return 0;
  const clock = load<u64>(start + 11) ^ CLOCK_TEMPLATE;
  const hasSeconds = byteOf(clock, 5) === 0;
  const time = hasSeconds ? clock : (clock << 24) >> 24;
  if (((time & CLOCK_SEPARATORS) | nonDigits(time)) !== 0) return 0;
  const timePairs = time * 10 + (time >> 8);
  seconds = secondOfDay(byteOf(timePairs, 0), byteOf(timePairs, 3), byteOf(timePairs, 6));
  let at = start + (hasSeconds ? 19 : 16);
  if (hasSeconds && byteAt(at) === Byte.Dot) at = readFraction(at + 1, 9);
  return at === 0 ? 0 : max(at, readOffset(at));
}

export function readPattern(first: PatternStep | null, start: usize, yearsFrom: i32): usize {
  clearTime();
  for (let part = DatePart.Hour; part <= DatePart.Second; part++) setPart(part, 0);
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
      if (part === DatePart.ShortYear) setPart(DatePart.Year, yearsFrom + ((value + 10_000 - yearsFrom) % 100));
      else setPart(part, value);
    }
  }
  days = daysSince1970(partOf(DatePart.Year), partOf(DatePart.Month), partOf(DatePart.Day));
  seconds = secondOfDay(partOf(DatePart.Hour), partOf(DatePart.Minute), partOf(DatePart.Second));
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
  seconds = micros = 0;
  abbreviationLength = 0;
  offset = HostAnswer.NoOffset;
}

function setPart(part: DatePart, value: i32): void {
  store<i32>(PARTS + 4 * part, value);
}

function partOf(part: DatePart): i32 {
  return load<i32>(PARTS + 4 * part);
}

function byteOf(word: u64, index: i32): i32 {
  return i32(word >> u64(8 * index)) & 0xff;
}

function twoDigits(at: usize): i32 {
  const tens = u32(byteAt(at) - Byte.Zero);
  const ones = u32(byteAt(at + 1) - Byte.Zero);
  return select(i32(tens * 10 + ones), -1, max(tens, ones) < 10);
}

/** Returns `NO_DAY` if there is no such date. Years are counted from March, which puts the leap day last. */
function daysSince1970(year: i32, month: i32, day: i32): i32 {
  if (year < 1 || u32(month - 1) > 11 || u32(day - 1) >= u32(byteAt(MONTH_LENGTHS + month - 1))) return NO_DAY;
  if (32 * month + day === 32 * 2 + 29 && (year % 4 !== 0 || (year % 100 === 0 && year % 400 !== 0))) return NO_DAY;
  const years = u32(year - i32(month <= 2));
  const centuries = years / 100;
  const sinceMarch = i32(load<u16>(DAYS_FROM_MARCH + 2 * (month - 1))) + day;
  return i32(years * 365 + years / 4 - centuries + centuries / 4) + sinceMarch - 719_469;
}

function secondOfDay(hour: i32, minute: i32, second: i32): i32 {
  return hour > 23 || max(minute, second) > 59 ? -1 : hour * 3600 + minute * 60 + second;
}
