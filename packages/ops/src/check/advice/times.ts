// Proposes how to read the values that a column of dates or timestamps refused.
import type { Column } from "#contract";
import { TimeStats } from "#draft";
import type { Keys } from "./edit.ts";
import { type ColumnProposal, oneOrList, type Tiers } from "./proposal.ts";

interface Format {
  readonly format: string;
  readonly hasTime: boolean;
  /** The zone that an abbreviation in the value most likely stands for. */
  readonly timezone?: string | undefined;
}

/** A date may be followed by this, as a spreadsheet writes it. */
const MIDNIGHT = /(?<=\d)[T ](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? AM)$/;
/** Day first, month first and year first. */
const MAX_READINGS = 3;
/** Each range is from about 1955 or 1973, to about 2100. They do not overlap, so a number has only one reading. */
const COUNTED_FORMATS = [
  { format: "excel_serial", min: 2e4, max: 7.4e4 },
  { format: "epoch_seconds", min: 1e8, max: 4.2e9 },
  { format: "epoch_millis", min: 1e11, max: 4.2e12 },
  { format: "epoch_micros", min: 1e14, max: 4.2e15 },
];

/**
 * Adds formats to those that the column has, so that files in the old one still load. If that makes good values
 * ambiguous, the file may be wholly in the new format, which is then tried by itself.
 */
export function proposeFormats(column: Column, texts: readonly string[]): Tiers<ColumnProposal> {
  const possible = texts
    .map((text) => formatsOf(column.type === "date" ? text.replace(MIDNIGHT, "") : text))
    .filter((formats) => formats.length > 0);
  if (possible.length === 0) return [];
  const readings = Array.from({ length: MAX_READINGS }, (_, tieBreak) => cover(possible, tieBreak));
  const propose = (formats: readonly Format[], kept: readonly string[]): ColumnProposal => {
    const names = oneOrList([...kept, ...formats.map(({ format }) => format)]);
    const timezone = column.timezone === null ? formats.find((one) => one.timezone)?.timezone : undefined;
    const needsTime = column.type === "date" && formats.some(({ hasTime }) => hasTime);
    const keys: Keys = { type: needsTime ? "timestamp" : undefined, format: names, timezone };
    const cautions = [
      timezone && "Other zones may have the same abbreviations.",
      formats.some(({ format }) => /(?<!y)yy(?!y)/.test(format)) &&
        `A year of two digits is one from ${column.yearsFrom} to ${column.yearsFrom + 99}, unless years_from says otherwise.`,
    ];
    return { keys, caution: cautions.filter(Boolean).join(" ") || undefined, mayCorrect: kept.length === 0 };
  };
  return [readings.map((formats) => propose(formats, column.formats)), readings.map((formats) => propose(formats, []))];
}

export function proposeZone(): ColumnProposal[] {
  const caution = "If the times are local, give their zone in place of UTC, such as Europe/Berlin.";
  return [{ keys: { timezone: "UTC" }, caution }];
}

/** A year of two digits that is out of bounds may be in the wrong century. */
export function proposeCentury(column: Column, bound: "min" | "max"): ColumnProposal[] {
  if (!column.formats.some((format) => /(?<!y)yy(?!y)/.test(format))) return [];
  const year = Number(column[bound]!.slice(0, 4));
  return [{ keys: { years_from: bound === "min" ? year : year - 99 } }];
}

function formatsOf(text: string): Format[] {
  const counted =
    /^\d+(?:\.\d+)?$/.test(text) && COUNTED_FORMATS.find(({ min, max }) => Number(text) >= min && Number(text) < max);
  if (counted)
    return [{ format: counted.format, hasTime: counted.format !== "excel_serial" || !Number.isInteger(Number(text)) }];
  const stats = new TimeStats();
  stats.add(text);
  const options = stats.shapes[0] ?? [];
  // A pattern that only spells out ISO 8601 is no other reading.
  const isIso = options.some(({ format }) => format === undefined);
  return (isIso ? options.filter(({ format }) => format === undefined) : options).map(
    ({ type, format = "iso", timezone }) => ({
      format,
      hasTime: type === "timestamp",
      timezone: /z/.test(format) ? timezone : undefined,
    }),
  );
}

/** Picks formats until each value has one, always the one that reads the most. `tieBreak` chooses among equals. */
function cover(possible: readonly (readonly Format[])[], tieBreak: number): Format[] {
  const chosen: Format[] = [];
  for (let left = possible; left.length > 0; ) {
    const reads = (formats: readonly Format[], { format }: Format): boolean =>
      formats.some((one) => one.format === format);
    const own = [...new Map(left[0]!.toReversed().map((one) => [one.format, one])).values()].reverse();
    const counts = own.map((one) => left.filter((formats) => reads(formats, one)).length);
    const best = own.filter((_, at) => counts[at] === Math.max(...counts));
    const format = best[tieBreak] ?? best[0]!;
    const read = left.filter((formats) => reads(formats, format));
    chosen.push({ ...format, hasTime: read.flat().some(({ hasTime }) => hasTime) });
    left = left.filter((formats) => !reads(formats, format));
  }
  return chosen;
}
