// A converter takes ten times as long as a regular expression. So each date format also has an expression, which matches
// only texts that its converter is sure to read. Any other text, such as one of a 29th of February, goes to the converter.
import { type DateToken, parseDatePattern } from "#contract";
import type { TimeOptions } from "./time-options.ts";

/** Days, and the months that have them in every year. A `0` in front may be optional. */
const CALENDAR = [
  { day: "0[1-9]|1\\d|2[0-8]", month: "0[1-9]|1[0-2]", name: "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec" },
  { day: "29|30", month: "0[13-9]|1[0-2]", name: "jan|mar|apr|may|jun|jul|aug|sep|oct|nov|dec" },
  { day: "31", month: "0[13578]|1[02]", name: "jan|mar|may|jul|aug|oct|dec" },
] as const;
const HOUR = "0\\d|1\\d|2[0-3]";
const SIXTY = "[0-5]\\d";
const FRACTION = "\\d{1,6}";
const OFFSET = `Z|[+-](?:${HOUR}):${SIXTY}`;
const NEVER = "(?!)";

/** Matches only texts that a column reads under each of these options. */
export function sureTimes(candidates: readonly TimeOptions[]): RegExp {
  const needsOffset = candidates.some(({ type, timezone }) => type === "timestamp" && timezone === undefined);
  const expressions = new Set(candidates.map((options) => expressionFor(options, needsOffset)));
  return new RegExp(`^${[...expressions].map((expression) => `(?=${expression}$)`).join("")}`);
}

function expressionFor({ type, format, timezone }: TimeOptions, needsOffset: boolean): string {
  // Any other zone has hours that the clocks skip or repeat.
  if (timezone !== undefined && timezone !== "UTC") return NEVER;
  if (format !== undefined) return needsOffset && !format.includes("X") ? NEVER : patternExpression(format);
  const date = patternExpression("yyyy-MM-dd", true);
  if (type === "date") return date;
  return `${date}[T ](?:${HOUR}):${SIXTY}(?::${SIXTY}(?:\\.${FRACTION})?)?(?:${OFFSET})${needsOffset ? "" : "?"}`;
}

/** A number needs its leading zero if `isPadded`, and where fields touch. */
function patternExpression(format: string, isPadded = false): string {
  const tokens = parseDatePattern(format);
  const touch = tokens.some(({ field }, at) => at > 0 && field !== "literal" && tokens[at - 1]!.field !== "literal");
  const number = (digits: string): string => `(?:${isPadded || touch ? digits : digits.replace(/^0/, "0?")})`;

  function tokenExpression(token: DateToken, { day, month, name }: (typeof CALENDAR)[number]): string {
    switch (token.field) {
      case "literal":
        return RegExp.escape(token.text);
      case "year":
        return token.width === 2 ? "\\d\\d" : "[12]\\d{3}";
      case "month":
        return token.width > 2 ? `(?i:${name})` : number(month);
      case "day":
        return number(day);
      case "hour":
        return number(HOUR);
      case "hour12":
        return number("0[1-9]|1[0-2]");
      case "minute":
      case "second":
        return SIXTY;
      case "fraction":
        return FRACTION;
      case "meridiem":
        return "[AP]M";
      case "offset":
        return `(?:${OFFSET})`;
      case "weekday":
      case "zone":
        return NEVER;
    }
  }
  return `(?:${CALENDAR.map((days) => tokens.map((token) => tokenExpression(token, days)).join("")).join("|")})`;
}
