// Proposes a `path` for files with a date in their names or folders. A load is known by its bytes and by what `path` captures, so
// without one, a day whose file equals an earlier day's would be dropped as a duplicate.
import { basename, dirname } from "node:path";
import { matchPath, withoutCompression } from "#contract";
import { keyOf, type Sample } from "../sample.ts";
import type { TypeProposal } from "../values/proposal.ts";
import { proposeType } from "../values/propose-type.ts";
import { ValueStats } from "../values/value-stats.ts";

export interface PathProposal {
  readonly pattern: string;
  /** The column for each capture. */
  readonly columns: Readonly<Record<string, TypeProposal>>;
  /** Set if the pattern is only offered. */
  readonly question?: string;
}

const [YEAR, MONTH, DAY] = [String.raw`(?:19|20)\d\d`, "(?:0[1-9]|1[0-2])", String.raw`(?:0[1-9]|[12]\d|3[01])`];
/** It may not be part of a hexadecimal id. Digits for a time of day may follow. */
const DATE = new RegExp(
  String.raw`(?<!\d|\d[a-f]{1,8})(?:${YEAR}([-_.]?)${MONTH}\1${DAY}|${DAY}([-_.])${DAY}\2${YEAR})(?=(?:\d{2}){0,3}(?!\d|[a-f]{1,8}\d))`,
);

const YEAR_AND_MONTH = new RegExp(String.raw`(?<!\d|\d[a-f]{1,8})${YEAR}[-_.]?${MONTH}(?![-_.]?\d|[a-f]{1,8}\d)`);
/** Folders for a year, a month and perhaps a day, each of which may have a label, as in `year=2026/month=03`. */
const NESTED_DATE = new RegExp(
  String.raw`(?<=^|/)(\w+=|)${YEAR}/(\w+=|)(?:${MONTH}|[1-9])(?:/(\w+=|)(?:${DAY}|[1-9]))?(?=/)`,
);
const TEXT: TypeProposal = { options: { type: "string" } };

/** Returns null unless every sample has a date or a month in the same place. */
export function proposePath(samples: readonly Sample[]): PathProposal | null {
  const keys = samples.map((sample) => withoutCompression(keyOf(sample)));
  if (keys.some((key) => /[{}*]/.test(key))) return null;
  const names = keys.map((key) => basename(key));
  const byDay = captureInNames(names, DATE, "file_date") ?? captureStamp(names) ?? captureInFolders(keys);
  if (byDay) return byDay;
  const byMonth = captureInNames(names, YEAR_AND_MONTH, "file_month");
  // One name cannot show that its figures are a month, or that they change.
  if (byMonth && new Set(names.map((name) => YEAR_AND_MONTH.exec(name)![0])).size > 1) return byMonth;
  if (byMonth) return { ...byMonth, question: "do files of two months both load, even if equal?" };
  // The input is the dated folder itself, so later days would not be under it.
  const outer = captureInFolders(samples.map(({ name }) => datedTail(name)));
  return outer && { ...outer, question: "a folder for each date? Then make the one above them the input" };
}

function captureInNames(names: readonly string[], date: RegExp, capture: string): PathProposal | null {
  const found = captureIn(names, date, capture);
  return found && { ...found, pattern: `**/${found.pattern}` };
}

/** A pattern for some names, or for one folder of each, that captures what `date` finds in them. */
function captureIn(names: readonly string[], date: RegExp, capture: string): PathProposal | null {
  const dates = names.map((name) => date.exec(name)?.[0] ?? "");
  if (dates.includes("")) return null;
  const before = names.map((name) => name.slice(0, name.search(date)));
  const after = names.map((name, index) => name.slice(before[index]!.length + dates[index]!.length));
  const start = generalise(before, /[-_. =]$/, (end) => `*${end}`);
  const end = generalise(after, /^[-_. T]/, (first) => `${first}*`);
  const capturesAll = (pattern: string): boolean =>
    !/[}*]\{|\}\*/.test(pattern) && names.every((name, index) => matchPath(pattern, name)?.[capture] === dates[index]);

  // A wildcard takes all that it can, which may be part of the date. A capture in its place takes the least.
  let parts = 0;
  const pattern = [start, start.replace(/\*(?=\W|_)/g, () => `{part_${++parts}}`)]
    .map((variant) => `${variant}{${capture}}${end}`)
    .find(capturesAll);
  if (pattern === undefined) return null;
  const values = new ValueStats();
  for (const text of dates) values.addText(text, "cell");
  const column = proposeType(capture, values);
  return { pattern, columns: { [capture]: date === DATE && column.options.type !== "int64" ? column : TEXT } };
}

/** A capture ends as early as it can, so it cannot take a date that runs on into a time. This one takes both. */
function captureStamp(names: readonly string[]): PathProposal | null {
  if (!names.every((name) => DATE.test(name))) return null;
  const shared = (part: RegExp): string => {
    const [text = "", another] = new Set(names.map((name) => part.exec(name)?.[0] ?? ""));
    return another === undefined ? text : "";
  };
  return { pattern: `**/${shared(/^\D*/)}{file_stamp}${shared(/\.[a-z]+$/i)}`, columns: { file_stamp: TEXT } };
}

/** The pattern counts folders from the input, so that a folder for the hour is never taken for the day. */
function captureInFolders(keys: readonly string[]): PathProposal | null {
  const nested = keys.map((key) => {
    const [, year, month, day] = NESTED_DATE.exec(key) ?? [];
    const above = key.slice(0, key.search(NESTED_DATE)).replace(/[^/]+/g, "*");
    const last = day === undefined ? "" : `${day}{file_day}/`;
    return year === undefined ? "" : `${above}${year}{file_year}/${month}{file_month}/${last}**/*`;
  });
  const [pattern, another] = new Set(nested);
  if (pattern && another === undefined) {
    const day = pattern.includes("{file_day}") && { file_day: TEXT };
    return { pattern, columns: { file_year: TEXT, file_month: TEXT, ...day } };
  }
  const folders = keys.map((key) => key.split("/").slice(0, -1));
  for (const [date, capture] of [
    [DATE, "file_date"],
    [YEAR_AND_MONTH, "file_month"],
  ] as const) {
    const depth = folders[0]!.findIndex((folder) => date.test(folder));
    const found = captureIn(
      folders.map((list) => list[depth] ?? ""),
      date,
      capture,
    );
    if (found) return { ...found, pattern: `${"*/".repeat(depth)}${found.pattern}/**/*` };
  }
  return null;
}

/** A path from its own folder on, or from the year's folder if it is filed by year, month and day. */
function datedTail(path: string): string {
  const start = path.search(NESTED_DATE);
  return start < 0 ? `${basename(dirname(path)).replace(/[{}*]/g, "")}/${basename(path)}` : path.slice(start);
}

/** A pattern for the same part of each name. Figures in it may change, and if the rest differs only its edge is kept. */
function generalise(parts: readonly string[], edge: RegExp, around: (edge: string) => string): string {
  const [pattern = "", another] = new Set(
    parts.map((part) =>
      part.replace(/[\da-f]*\d(?:[-_.:]?[\da-f]*\d)*(?:[a-f]+\b)?/g, (run) =>
        /^[a-f]+\d+$/.test(run) ? run.replace(/\d+/, "*") : "*",
      ),
    ),
  );
  if (another === undefined) return pattern;
  const [shared = "", otherEdge] = new Set(parts.map((part) => edge.exec(part)?.[0]));
  return around(otherEdge === undefined ? shared : "");
}
