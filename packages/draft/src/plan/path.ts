// Proposes a `path` for files with a date in their names. A load is known by its bytes and by what `path` captures, so
// without one, a day whose file equals an earlier day's would be dropped as a duplicate.
import { basename } from "node:path";
import { matchPath, withoutCompression } from "#contract";
import { type TypeProposal } from "../values/proposal.ts";
import { proposeType } from "../values/propose-type.ts";
import { ValueStats } from "../values/value-stats.ts";

export interface PathProposal {
  readonly pattern: string;
  readonly capture: string;
  readonly column: TypeProposal;
}

const [YEAR, MONTH, DAY] = [String.raw`(?:19|20)\d\d`, "(?:0[1-9]|1[0-2])", String.raw`(?:0[1-9]|[12]\d|3[01])`];
/** It may not be part of a hexadecimal id. Digits for a time of day may follow. */
const DATE = new RegExp(
  String.raw`(?<!\d|\d[a-f]{1,8})(?:${YEAR}([-_.]?)${MONTH}\1${DAY}|${DAY}([-_.])${DAY}\2${YEAR})(?=(?:\d{2}){0,3}(?!\d|[a-f]{1,8}\d))`,
);

/** Returns null unless every name has a date, and one pattern captures each. */
export function proposePath(paths: readonly string[]): PathProposal | null {
  const names = paths.map((path) => withoutCompression(basename(path)));
  const found = names.map((name) => DATE.exec(name));
  if (found.includes(null) || names.some((name) => /[{}*]/.test(name))) return null;
  const dates = found.map((match) => match![0]);
  const before = names.map((name, index) => name.slice(0, found[index]!.index));
  const after = names.map((name, index) => name.slice(found[index]!.index + dates[index]!.length));
  // `init` links to a sample under a longer name if a load would skip its own, or if two samples share it.
  const mayBeRenamed = names.some((name) => /^[.~_]/.test(name)) || new Set(names).size < names.length;
  const start = `${mayBeRenamed ? "*" : ""}${generalise(before, /[-_. ]$/, (end) => `*${end}`)}`.replace("**", "*");
  const end = generalise(after, /^[-_. T]/, (first) => `${first}*`);
  const capturesIn = (pattern: string, capture: string): (string | undefined)[] =>
    /[}*]\{|\}\*/.test(pattern) ? [undefined] : names.map((name) => matchPath(pattern, name)?.[capture]);

  // A wildcard takes all that it can, which may be part of the date. A capture in its place takes the least.
  let parts = 0;
  const pattern = [start, start.replace(/\*(?=\W|_)/g, () => `{part_${++parts}}`)]
    .map((variant) => `**/${variant}{file_date}${end}`)
    .find((variant) => capturesIn(variant, "file_date").every((text, index) => text === dates[index]));
  if (pattern !== undefined) {
    const values = new ValueStats();
    for (const date of dates) values.addText(date, "cell");
    const column = proposeType("file_date", values);
    return {
      pattern,
      capture: "file_date",
      column: column.options.type === "int64" ? { options: { type: "string" } } : column,
    };
  }
  // A capture ends as early as it can, so it cannot take a date that runs on into a time. It takes both.
  const stems = new Set(before.map((text) => /^\D*/.exec(text)![0]));
  const suffixes = new Set(after.map((text) => /\.[a-z]+$/i.exec(text)?.[0] ?? ""));
  const stem = stems.size === 1 && !mayBeRenamed ? [...stems][0] : "";
  const whole = `**/${stem}{file_stamp}${suffixes.size === 1 ? [...suffixes][0] : ""}`;
  return { pattern: whole, capture: "file_stamp", column: { options: { type: "string" } } };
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
