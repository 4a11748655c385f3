// Proposes cures for the lines of a fixed-width file that have the wrong length, or are no records at all.
import { escapePattern } from "#draft";
import type { ProblemGroup } from "../causes.ts";
import { type Situation, setting, type Tiers } from "./proposal.ts";

/** A problem keeps no more of its record than this, so a longer line's length is not known. */
const MAX_RAW_LENGTH = 1000;

/** Returns null if the cure lies in a column's options, as in any other format. */
export function proposeForLines(
  { contract, counts }: Situation,
  { kind, problems, records }: ProblemGroup,
): Tiers | null {
  const { raw = "", line = 0, record = 0 } = problems[0] ?? {};
  const total = counts && counts.read - counts.skipped;
  const isOddOneOut = records.size === 1 && (counts?.loaded ?? 0) > 0;
  if (isOddOneOut && record === 1 && contract.csv.headerLine === null && !/\d/.test(raw))
    return [[setting("csv", { header_line: line }, { caution: "Every file must then have its header on that line." })]];
  const footer = isOddOneOut && record === total ? countingPattern(raw.trimEnd(), record - 1) : null;
  if (footer !== null) {
    const lines = contract.csv.footer.length > 0 ? [footer, ...contract.csv.footer] : footer;
    return [[setting("csv", { footer: lines }, { caution: "Every file must then end in such a footer." })]];
  }
  if (kind.code !== "field_count") return null;
  if (kind.option === "csv.short_rows") {
    // A value that has lost only its padding is text. Padding half of a number would load it as a smaller one.
    const { columns } = contract.tables.find(({ name }) => name === kind.table)!;
    const cutsValue = problems.some(({ raw }) => {
      const { length } = Array.from(raw);
      return columns.some(({ type, at }) => type !== "string" && at !== null && at.start < length && length < at.end);
    });
    const caution = "Take this only if the lines lack nothing but spaces. A line that was cut short would load too.";
    return cutsValue && isOddOneOut ? [] : [[setting("csv", { short_rows: "pad" }, { caution })]];
  }
  // One long line among others has lost its line end, or has a value that overflows.
  const [length, another] = new Set(problems.map(({ raw }) => Array.from(raw).length));
  const areAllAlike = records.size === total && another === undefined && raw.length < MAX_RAW_LENGTH;
  if (kind.option !== "csv.line_length" || !areAllAlike) return [];
  const caution = "Take this only if the lines have gained fields at their end. If a column has widened, correct at.";
  return [[setting("csv", { line_length: length! }, { caution })]];
}

/** The pattern of a trailer that starts with a label and the count of records, or null if the line does not. */
function countingPattern(text: string, records: number): string | null {
  const [, label, count, rest] = /^(\P{N}*\p{L}\P{N}*)(\d+)(\D.*)?$/u.exec(text) ?? [];
  return Number(count) === records ? `${escapePattern(label!)}(?<records>\\d+)${rest ? "\\D.*" : ""}` : null;
}
