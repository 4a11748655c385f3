import type { YamlMap } from "../yaml-text.ts";
import { asString, type TypeProposal } from "./proposal.ts";
import type { TimeOptions } from "./time-options.ts";
import type { TimeStats } from "./time-stats.ts";

/** Matches the names of columns that hold dates. */
export const DATE_NAME = /(?:^|_)(?:date|day|datum|dt|dob|on)$|^date_/;
/** The abbreviations of these zones also stand for others: CST for China's time, BST for Bangladesh's. */
const DOUBTFUL_ZONE = /Chicago|Halifax|Kolkata/;

/** Returns null unless all the values are dates or times. */
export function proposeTime(name: string, times: TimeStats): TypeProposal | null {
  if (!times.matchesAll) return null;
  const { shapes } = times;
  if (shapes.some(([{ format } = {} as TimeOptions]) => format === "yyyyMMdd") && !DATE_NAME.test(name)) return null;
  const hasTime = shapes.some(([options]) => options!.type === "timestamp");
  const choices = combinations(shapes.map((shape) => simplestOptions(shape, hasTime))).flatMap(merge);
  const [simplest] = choices;
  if (simplest === undefined) return null;
  const formats = [simplest.format ?? ""].flat().join();
  const timezone = simplest.timezone ?? "";
  const isZoneNamed = formats.includes(" z") && !DOUBTFUL_ZONE.test(timezone);
  const questions = [
    choices.length > 1 && "day or month first?",
    /(?<!y)yy(?!y)/.test(formats) && "years from 1969 to 2068? If not, add years_from.",
    timezone && !isZoneNamed && !(timezone === "UTC" && /(?:^|_)(?:utc|gmt)(?:_|$)/.test(name)) && "which time zone?",
    simplest.round && "round to microseconds?",
  ].filter(Boolean);
  if (questions.length > 0) return asString(questions.join(" "), choices);
  return {
    options: simplest,
    ...(isZoneNamed && { note: "which time zone? This one has the samples' abbreviations" }),
  };
}

/** The options of one shape that need no more than its first. They differ in the order of day and month. */
function simplestOptions(shape: readonly TimeOptions[], hasTime: boolean): TimeOptions[] {
  // Among timestamps, a bare date needs its own pattern and a zone for its midnight.
  const usable = shape.flatMap((options) => {
    if (!hasTime || options.type === "timestamp") return options;
    return options.format === undefined ? [] : { ...options, type: "timestamp" as const, timezone: "UTC" };
  });
  const [first] = usable;
  if (first?.format === undefined) return usable.slice(0, 1);
  const isZoned = (format = ""): boolean => format.includes(" z");
  return usable.filter(
    ({ format, timezone, round }) =>
      timezone === first.timezone && round === first.round && isZoned(format) === isZoned(first.format),
  );
}

function combinations<T>(lists: readonly (readonly T[])[]): T[][] {
  return lists.reduce<T[][]>((heads, list) => heads.flatMap((head) => list.map((item) => [...head, item])), [[]]);
}

/** One column's options for several shapes, or nothing if they disagree on the order of day and month, or the zone. */
function merge(
  shapes: readonly TimeOptions[],
): (YamlMap & Omit<TimeOptions, "format"> & { format?: string | string[] | undefined })[] {
  const orders = new Set(shapes.flatMap(({ format }) => /^(?:dd\WMM|MM\Wdd|yy\W)/.exec(format ?? "")?.[0][0] ?? []));
  const [timezone, anotherZone] = new Set(shapes.flatMap((shape) => shape.timezone ?? []));
  if (orders.size > 1 || anotherZone !== undefined) return [];
  const formats = [...new Set(shapes.map(({ format }) => format ?? "iso"))];
  const format = formats.length > 1 ? formats : shapes[0]!.format;
  return [{ type: shapes[0]!.type, format, timezone, round: shapes.find(({ round }) => round)?.round }];
}
