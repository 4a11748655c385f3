// Proposes how to read the values that a column of dates or timestamps refused.
import type { Column } from "#contract";
import { TimeStats } from "#draft";
import type { Keys } from "./edit.ts";
import { type ColumnFacts, type ColumnProposal, joinCautions, oneOrList, type Tiers, valueReader } from "./proposal.ts";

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
/** Each range is from 1982 or 1973, to about 2100. They do not overlap. A column may also have dates from `earliest`. */
const COUNTED_FORMATS = [
  { format: "excel_serial", earliest: 3e3, min: 3e4, max: 7.4e4 },
  { format: "epoch_seconds", earliest: 1e8, min: 1e8, max: 4.2e9 },
  { format: "epoch_millis", earliest: 1e11, min: 1e11, max: 4.2e12 },
  { format: "epoch_micros", earliest: 1e14, min: 1e14, max: 4.2e15 },
];
const DIGITS_ONLY = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])(?:[0-5]\d){0,2}$/;
const TWO_DIGIT_YEAR = /(?<!y)yy(?!y)/;
const NUMBER = /^-?\d+(?:\.\d+)?$/;

/**
 * Adds formats to those that the column has, so that files in the old one still load. If that makes good values
 * ambiguous, the file may be wholly in the new format, which is then tried by itself. A format that clashes is replaced.
 */
export function proposeFormats(column: Column, texts: readonly string[], facts: ColumnFacts): Tiers<ColumnProposal> {
  const numbers = texts.filter((text) => NUMBER.test(text));
  // A count reads almost any number, so it must not meet one that it would make a far-fetched date, such as a year.
  const counts = COUNTED_FORMATS.filter(({ format, earliest, max }) => {
    const read = valueReader({ ...column, type: "timestamp", formats: [format], timezone: "UTC" });
    return !numbers.some((text) => (Number(text) < earliest || Number(text) >= max) && read(text));
  });
  const possible = texts
    .map((text) => formatsOf(column.type === "date" ? text.replace(MIDNIGHT, "") : text, counts))
    .filter((formats) => formats.length > 0);
  if (possible.length === 0) return [];
  const readings = Array.from({ length: MAX_READINGS }, (_, tieBreak) => cover(possible, tieBreak));
  const propose = (formats: readonly Format[], old: readonly string[]): ColumnProposal[] => {
    const kept = old.filter((one) => !formats.some(({ format }) => clash(one, format)));
    const replaced = column.formats.filter(
      (one) => !kept.includes(one) && !formats.some(({ format }) => format === one),
    );
    // No step undoes an earlier one, and a count that read some of the file was not misreading it.
    if (replaced.length > 0 && (!facts.isFirst || (replaced.some(isCounted) && !facts.isEveryRecord))) return [];
    const names = oneOrList([...kept, ...formats.map(({ format }) => format)]);
    const timezone = column.timezone === null ? formats.find((one) => one.timezone)?.timezone : undefined;
    const needsTime = column.type === "date" && formats.some(({ hasTime }) => hasTime);
    const keys: Keys = { type: needsTime ? "timestamp" : undefined, format: names, timezone };
    const cautions = [
      replaced.length > 0 && `Files in ${replaced.join(" or ")} would then be refused or misread.`,
      timezone && "Other zones may have the same abbreviations.",
      formats.some(({ format }) => TWO_DIGIT_YEAR.test(format)) &&
        `A year of two digits is one from ${column.yearsFrom} to ${column.yearsFrom + 99}, unless years_from says otherwise.`,
    ];
    return [{ keys, caution: joinCautions(cautions), mayCorrect: replaced.length > 0 }];
  };
  return [column.formats, []].map((old) => readings.flatMap((formats) => propose(formats, old)));
}

export function proposeZone(): ColumnProposal[] {
  const caution = "If the times are local, give their zone in place of UTC, such as Europe/Berlin.";
  return [{ keys: { timezone: "UTC" }, caution }];
}

/** A year of two digits that is out of bounds may be in the wrong century. */
export function proposeCentury(column: Column, bound: "min" | "max"): ColumnProposal[] {
  if (!column.formats.some((format) => TWO_DIGIT_YEAR.test(format))) return [];
  const year = Number(column[bound]!.slice(0, 4));
  return [{ keys: { years_from: bound === "min" ? year : year - 99 } }];
}

/** Under two such formats, most values would have two readings, and be bad for ever. */
function clash(a: string, b: string): boolean {
  const shape = (format: string): string =>
    isCounted(format) ? "" : format.replace(/(?<![yMd])(?:yy|MM?|dd?)(?![yMd])/g, "0");
  return a !== b && shape(a) === shape(b);
}

function isCounted(name: string): boolean {
  return COUNTED_FORMATS.some(({ format }) => format === name);
}

function formatsOf(text: string, counts: typeof COUNTED_FORMATS): Format[] {
  const counted = counts
    .filter(({ min, max }) => NUMBER.test(text) && Number(text) >= min && Number(text) < max)
    .map(({ format }) => ({ format, hasTime: format !== "excel_serial" || !Number.isInteger(Number(text)) }));
  if (DIGITS_ONLY.test(text)) return [{ format: "yyyyMMddHHmmss".slice(0, text.length), hasTime: true }, ...counted];
  if (counted.length > 0) return counted;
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
    // Digits that all spell dates are no count, although a count reads them too.
    const format = best.filter((one) => !isCounted(one.format))[tieBreak] ?? best[0]!;
    const read = left.filter((formats) => reads(formats, format));
    chosen.push({ ...format, hasTime: read.flat().some(({ hasTime }) => hasTime) });
    left = left.filter((formats) => !reads(formats, format));
  }
  return chosen;
}
