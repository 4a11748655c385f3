// Reads a date or a timestamp in a column's formats. Anything uncommon goes to the converter.

import { byteAt, firstBytes, isDigit } from "./bytes";
import { HostAnswer, Byte, ColumnFlag, FormatKind, Origin, ParserKind } from "./codes";
import {
  abbreviation,
  abbreviationLength,
  days,
  micros,
  MISMATCH,
  NO_DAY,
  offset,
  readIso,
  readPattern,
  seconds,
} from "./date-time-parts";
import { lookUpOffset, isOffsetConstant } from "./host";
import { readExact, readMagnitude, UNPARSED } from "./numbers";
import { ColumnPlan, TimeFormat } from "./plan";

/** Marks a value that the converter, too, would not read in some format. The column's other formats then decide. */
const OTHER_FORMAT: i64 = UNPARSED + 1;

const SECONDS_PER_DAY: i64 = 86_400;
const MILLIS_PER_DAY: i64 = 86_400_000;
/** A spreadsheet's number for 1970-01-01. */
const SERIAL_OF_1970: i64 = 25_569;
/** The first microsecond of the year 10000. */
const END_OF_TIME: i64 = 253_402_300_800 * 1_000_000;

/** Returns a date as days since 1970, or a timestamp as microseconds. All the formats that read it must agree. */
// @inline
export function readTime(column: ColumnPlan, start: usize, end: usize): i64 {
  const first = column.formats!;
  // The commonest case is ISO 8601 alone, with no need of a time zone.
  if (first.kind === FormatKind.Iso && !first.nextFormat) {
    const isDate = column.kind === ParserKind.Date;
    if (readIso(start, !isDate) !== end || days === NO_DAY || seconds < 0) return UNPARSED;
    return isDate ? days : toInstant(column);
  }
  return readInAnyFormat(column, start, end);
}

function readInAnyFormat(column: ColumnPlan, start: usize, end: usize): i64 {
  let found = UNPARSED;
  for (let format = column.formats; format; format = format!.nextFormat) {
    const value =
      format.kind <= FormatKind.Pattern ? readParts(column, format, start, end) : readCount(column, format, start, end);
    if (value === OTHER_FORMAT) continue;
    if (value === UNPARSED || (found !== UNPARSED && found !== value)) return UNPARSED;
    found = value;
  }
  return found;
}

function readParts(column: ColumnPlan, format: TimeFormat, start: usize, end: usize): i64 {
  const isDate = column.kind === ParserKind.Date;
  const isIso = format.kind === FormatKind.Iso;
  const after = isIso ? readIso(start, !isDate) : readPattern(format.steps, start, column.yearsFrom);
  if (after !== end) {
    // The converter also takes a midnight after a date, and more forms of time in ISO 8601.
    const goesOn =
      after > start && after < end && (isDate ? isDigit(byteAt(after)) : !isIso && byteAt(after - 1) !== Byte.Space);
    return after === MISMATCH || goesOn ? OTHER_FORMAT : UNPARSED;
  }
  if (days === NO_DAY || seconds < 0) return OTHER_FORMAT;
  return isDate ? days : toInstant(column);
}

/** Joins the parts that were last read into microseconds since 1970. */
function toInstant(column: ColumnPlan): i64 {
  const wall = SECONDS_PER_DAY * days + seconds;
  const east = offset === HostAnswer.NoOffset ? zoneOffset(column, days, wall, abbreviationLength) : offset;
  return east === HostAnswer.NoOffset ? UNPARSED : (wall - east) * 1_000_000 + micros;
}

/** Reads a count from the epoch, or a spreadsheet's count of days. */
function readCount(column: ColumnPlan, format: TimeFormat, start: usize, end: usize): i64 {
  const wholeEnd = skipDigits(start, end);
  const numberEnd = wholeEnd < end && byteAt(wholeEnd) === Byte.Dot ? skipDigits(wholeEnd + 1, end) : wholeEnd;
  if (wholeEnd === start) return UNPARSED;
  if (numberEnd < end) {
    const next = byteAt(numberEnd);
    return next === Byte.Minus || next === Byte.Slash || next === Byte.Dot ? OTHER_FORMAT : UNPARSED;
  }
  if (format.kind === FormatKind.Epoch) {
    const value = readExact(column, format.scale, start, end, Origin.JsonNumber);
    return value < END_OF_TIME ? value : OTHER_FORMAT;
  }
  // Five digits are the days from 1927 to 2173.
  const isCommon = wholeEnd - start === 5 && byteAt(start) !== Byte.Zero && byteAt(end - 1) !== Byte.Dot;
  return isCommon ? fromSerial(column, readMagnitude(column, start, end, Origin.JsonNumber)) : UNPARSED;
}

function fromSerial(column: ColumnPlan, serial: f64): i64 {
  if (isNaN(serial)) return UNPARSED;
  const total = i64(floor(serial * f64(MILLIS_PER_DAY) + 0.5));
  const day = total / MILLIS_PER_DAY - SERIAL_OF_1970;
  const millis = total % MILLIS_PER_DAY;
  if (column.kind === ParserKind.Date) return millis === 0 ? day : UNPARSED;
  const wall = day * SECONDS_PER_DAY + millis / 1000;
  const east = zoneOffset(column, day, wall, 0);
  return east === HostAnswer.NoOffset ? UNPARSED : (wall - east) * 1_000_000 + (millis % 1000) * 1000;
}

/** `nameLength` is that of the abbreviation which the time came with, or 0. The last day's answer is cached. */
function zoneOffset(column: ColumnPlan, day: i64, wall: i64, nameLength: usize): i32 {
  if (!(column.flags & ColumnFlag.Zoned)) return HostAnswer.NoOffset;
  const name = nameLength === 0 ? 0 : firstBytes(abbreviation, nameLength);
  if (day === column.cachedDay && name === column.cachedName) return column.cachedOffset;
  column.cachedOffset = lookUpOffset(column.id, f64(wall), abbreviation, nameLength);
  column.cachedDay = isOffsetConstant(column.id, f64(wall)) ? day : i64.MIN_VALUE;
  column.cachedName = name;
  return column.cachedOffset;
}

function skipDigits(start: usize, end: usize): usize {
  let at = start;
  while (at < end && isDigit(byteAt(at))) at++;
  return at;
}
