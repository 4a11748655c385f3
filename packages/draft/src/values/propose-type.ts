// Proposes a column's type from its values and its name. It proposes a type only if that keeps the meaning of every
// value. An ambiguous column stays a string, with a question and the possible answers in comments.
import { inlineYaml, quoteExample } from "../yaml-text.ts";
import { asString, type TypeProposal } from "./proposal.ts";
import { type LocaleHints, proposeNumber } from "./propose-number.ts";
import { proposeTime } from "./propose-time.ts";
import type { ValueStats } from "./value-stats.ts";

const NO_HINTS: LocaleHints = { decimalMark: null, dotMayBeThousands: false };
const BOOLEAN_PAIRS = Object.entries({ Y: "N", T: "F", ja: "nein", oui: "non", wahr: "falsch" });

/** `name` must be in snake case. The proposal does not cover missing values. */
export function proposeType(name: string, values: ValueStats, hints = NO_HINTS): TypeProposal {
  const { textCount: texts, jsonNumbers, jsonBooleans } = values;
  const mixed: TypeProposal =
    texts > 0
      ? {
          options: { type: "string", coerce: true },
          note: `text, and some ${jsonNumbers > 0 ? "numbers" : "booleans"}`,
        }
      : { options: { type: "json" }, note: "mixed types" };
  if (jsonBooleans > 0) {
    const allBoolean = values.booleanWords?.values().every((word) => word === "true" || word === "false");
    return jsonNumbers === 0 && allBoolean ? { options: { type: "boolean" } } : mixed;
  }
  if (jsonNumbers > 0) return proposeNumber(name, values, hints) ?? mixed;
  if (texts === 0) return asString(values.markerCount + values.emptyStrings > 0 ? undefined : "empty in the samples");
  if (values.hasExcelText) return { options: { type: "string", excel_text: true } };
  // A measurement with an exponent has neighbours with fractions. Among whole numbers or codes, it was an id.
  if (values.shortened !== null && !values.hasOtherFraction) {
    return asString(`a spreadsheet has lost digits of ${quoteExample(values.shortened)}: ask for the original file`);
  }
  return (
    proposeBoolean(values) ??
    proposeTime(name, values.times) ??
    proposeNumber(name, values, hints) ??
    asString(values.onlyDigits && values.hasLeadingZero ? "leading zeros" : describeNearMiss(values))
  );
}

/** Says so when only a few typos keep a column from being numbers or dates. */
function describeNearMiss({ numberCandidates: numbers, times }: ValueStats): string | undefined {
  const number = numbers.find((candidate) => candidate.matchesMost);
  if (number) return `numbers, except for ${quoteExample(number.firstMismatch)}`;
  if (!times.matchesMost) {
    const isUnread = times.areAllShaped && times.firstMismatch !== "";
    return isUnread
      ? `dates, but no one format and zone reads them all, as with ${quoteExample(times.firstMismatch)}`
      : undefined;
  }
  return `${inlineYaml(times.shapes[0]![0]!)}, except for ${quoteExample(times.firstMismatch)}`;
}

/** Except for `true` and `false`, both words of a pair must occur: `NO` alone could be Norway, and `F` female. */
function proposeBoolean({ booleanWords: words }: ValueStats): TypeProposal | null {
  if (words === null) return null;
  const hasBoth = (pair: readonly string[]): boolean => pair.every((word) => words.has(word.toLowerCase()));
  if (words.isSubsetOf(new Set(["true", "false"])) || hasBoth(["yes", "no"])) return { options: { type: "boolean" } };
  const [yes, no] = BOOLEAN_PAIRS.find(hasBoth) ?? [];
  return yes && no ? { options: { type: "boolean", true_values: [yes], false_values: [no] } } : null;
}
