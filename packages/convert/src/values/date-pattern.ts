import { type DateToken, parseDatePattern } from "#contract";
import { DatePart } from "../../kernel/codes.ts";
import { Byte, isDigit, startsWith, startsWithWord } from "../bytes.ts";
import type { DateTimeParts } from "./date-time-parts.ts";

/** One element of a pattern: a number with a range of digits, a name, an offset, or literal text. */
interface PatternStep {
  readonly part: DatePart;
  readonly minDigits: number;
  readonly maxDigits: number;
  readonly literal: Uint8Array;
}

const words = (list: string): Buffer[] => list.split(" ").map((word) => Buffer.from(word));
/** A name's index modulo 12 gives its month. A longer name comes before any name that is a prefix of it. */
const MONTH_NAMES = words(
  "january february march april may june july august september october november december " +
    "jan feb mar apr may jun jul aug sept oct nov dec jan feb mar apr may jun jul aug sep",
);
/** These start at the weekday of 1970-01-01. */
const WEEKDAY_NAMES = words("thursday friday saturday sunday monday tuesday wednesday thu fri sat sun mon tue wed");
const MERIDIEMS = words("am pm");
const NO_BREAK_SPACES = words("\u00a0 \u202f");

/** Reads dates and times that are written in a contract's `format`. */
export class DatePattern {
  readonly steps: readonly PatternStep[];
  readonly #yearsFrom: number;

  constructor(pattern: string, yearsFrom: number) {
    this.#yearsFrom = yearsFrom;
    const tokens = parseDatePattern(pattern);
    this.steps = tokens.map((token, at) => toStep(token, hasDigits(tokens[at - 1]) || hasDigits(tokens[at + 1])));
  }

  /** Fills `parts`. Returns the position after the value, or -1 if the text does not match. */
  read(bytes: Buffer, from: number, parts: DateTimeParts): number {
    let at = from;
    let weekday = -1;
    let meridiem = -1;
    parts.clearTime();
    for (let index = 0; index < this.steps.length; index++) {
      const step = this.steps[index]!;
      const { part } = step;
      if (part <= DatePart.Second) {
        const start = at;
        let value = 0;
        while (at - start < step.maxDigits && isDigit(bytes[at]!)) value = value * 10 + bytes[at++]! - Byte.Zero;
        if (at - start < step.minDigits) return -1;
        if (part === DatePart.ShortYear) parts.year = this.#yearsFrom + ((value + 10_000 - this.#yearsFrom) % 100);
        else setPart(parts, part, value);
      } else if (part === DatePart.Literal) {
        at = readLiteral(bytes, at, step.literal);
        if (at < 0) return -1;
      } else if (part === DatePart.Fraction || part === DatePart.Offset) {
        at = part === DatePart.Offset ? parts.readOffset(bytes, at) : parts.readFraction(bytes, at, step.maxDigits);
        if (at < 0) return -1;
      } else if (part === DatePart.Zone) {
        at = parts.readAbbreviation(bytes, at);
        if (at < 0) return -1;
      } else {
        const names = part === DatePart.MonthName ? MONTH_NAMES : part === DatePart.Weekday ? WEEKDAY_NAMES : MERIDIEMS;
        const found = names.findIndex((name) => startsWithWord(bytes, at, name));
        if (found < 0) return -1;
        at += names[found]!.length;
        if (part === DatePart.MonthName) parts.month = (found % 12) + 1;
        else if (part === DatePart.Weekday) weekday = found % 7;
        else meridiem = found;
      }
    }
    if (meridiem >= 0) {
      if (parts.hour < 1 || parts.hour > 12) return -1;
      parts.hour = (parts.hour % 12) + 12 * meridiem;
    }
    // A weekday that is not the date's own means that one of the two is wrong.
    return weekday < 0 || (parts.days() - weekday) % 7 === 0 ? at : -1;
  }
}

/** A space takes a run of them, as pads `Jan  5`, or a non-breaking one, as Java and browsers put before `PM`. */
function readLiteral(bytes: Buffer, from: number, literal: Uint8Array): number {
  let at = from;
  for (let index = 0; index < literal.length; index++) {
    const isSpace = literal[index] === Byte.Space;
    if (bytes[at] === literal[index]) at++;
    else {
      const other = isSpace ? NO_BREAK_SPACES.find((space) => startsWith(bytes, at, space)) : undefined;
      if (!other) return -1;
      at += other.length;
    }
    if (isSpace && literal[index + 1] !== Byte.Space) while (bytes[at] === Byte.Space) at++;
  }
  return at;
}

function setPart(parts: DateTimeParts, part: DatePart, value: number): void {
  if (part === DatePart.Year) parts.year = value;
  else if (part === DatePart.Month) parts.month = value;
  else if (part === DatePart.Day) parts.day = value;
  else if (part === DatePart.Hour) parts.hour = value;
  else if (part === DatePart.Minute) parts.minute = value;
  else parts.second = value;
}

function hasDigits(token: DateToken | undefined): boolean {
  return token !== undefined && toStep(token, false).part <= DatePart.Fraction;
}

/** A number may drop its leading zero, as spreadsheets do, unless it touches another number with no separator. */
function toStep(token: DateToken, touchesNumber: boolean): PatternStep {
  const step = (part: DatePart, minDigits = 0, maxDigits = 0, text = ""): PatternStep => ({
    part,
    minDigits,
    maxDigits,
    literal: Buffer.from(text),
  });
  const upToTwoDigits = (part: DatePart): PatternStep => step(part, touchesNumber ? 2 : 1, 2);
  switch (token.field) {
    case "literal":
      return step(DatePart.Literal, 0, 0, token.text);
    case "year":
      return token.width === 2 ? step(DatePart.ShortYear, 2, 2) : step(DatePart.Year, 4, 4);
    case "month":
      return token.width > 2 ? step(DatePart.MonthName) : upToTwoDigits(DatePart.Month);
    case "day":
      return upToTwoDigits(DatePart.Day);
    case "hour":
    case "hour12":
      return upToTwoDigits(DatePart.Hour);
    case "minute":
      return step(DatePart.Minute, touchesNumber ? 2 : token.width, 2);
    case "second":
      return step(DatePart.Second, touchesNumber ? 2 : token.width, 2);
    case "fraction":
      return step(DatePart.Fraction, 1, touchesNumber ? token.width : 30);
    case "meridiem":
      return step(DatePart.Meridiem);
    case "offset":
      return step(DatePart.Offset);
    case "zone":
      return step(DatePart.Zone);
    case "weekday":
      return step(DatePart.Weekday);
  }
}
