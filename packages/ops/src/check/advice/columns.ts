// Proposes options for a column whose values were refused. Those that read the values come before any that lose them.
import type { Column } from "#contract";
import type { ProblemKind } from "#convert";
import { isAbsent, nullsFor } from "./nulls.ts";
import {
  isNumeric,
  proposeImpliedDecimals,
  proposeMarks,
  proposeNotation,
  proposeWiderType,
  SHORTENED,
} from "./numbers.ts";
import { type ColumnFacts, type ColumnProposal, type Tiers, union } from "./proposal.ts";
import { notAllowed, outOfBounds, trimmed, wrongLength } from "./rules.ts";
import { proposeFormats, proposeZone } from "./times.ts";

/** Working out a notation takes several readings of each value, and the trial has the last word on the rest. */
const MAX_VALUES_STUDIED = 2000;
/** No number or date is longer. */
const MAX_TYPED_LENGTH = 200;

/** The opposite of a cross is an empty cell. */
const BOOLEAN_PAIRS = "y/n t/f x/ on/off ja/nein j/n oui/non si/no sí/no wahr/falsch vrai/faux"
  .split(" ")
  .map((pair) => pair.split("/"));
const NOT_FOR_STRINGS =
  `scale precision min max total true_values false_values format years_from timezone ambiguous_time
  decimal_mark thousands unit negative implied_decimals exponents non_finite round coerce`.split(/\s+/);

export function proposeForValues(
  { code, option }: ProblemKind,
  column: Column,
  values: readonly string[],
  facts: ColumnFacts,
): Tiers<ColumnProposal> {
  switch (option) {
    case "column.excel_text":
      return [unwrapped(column, values)];
    case "column.coerce":
      return [[{ keys: { coerce: true } }]];
    case "column.exponents":
      return [[SHORTENED]];
    case "column.ambiguous_time":
      return [["earlier", "later"].map((ambiguous_time) => ({ keys: { ambiguous_time } }))];
    case "column.timezone":
      return [code === "ambiguous_value" ? proposeZone() : []];
    case "column.round":
      return [[...(column.type === "decimal" ? proposeWiderType(column, values) : []), rounding()]];
    case "column.enum":
    case "column.pattern":
      return notAllowed(column, values, option === "column.enum");
    case "column.min":
    case "column.max":
      return outOfBounds(column, values, option === "column.min" ? "min" : "max");
    case "column.min_length":
    case "column.max_length":
      return wrongLength(column, values, option === "column.min_length");
    default:
      if (code === "wrong_type" && option === "column.type")
        return [[{ keys: { ...withoutTypedOptions(), type: "json" } }]];
      if (code === "ambiguous_value") return option === "column.decimal_mark" ? proposeMarks() : [];
      if (code === "out_of_range" && isNumeric(column))
        return [
          [
            ...proposeWiderType(column, values),
            ...proposeImpliedDecimals(column, values).filter((one) => one.mayCorrect),
          ],
        ];
      return unreadable(column, values, facts);
  }
}

function unreadable(column: Column, values: readonly string[], facts: ColumnFacts): Tiers<ColumnProposal> {
  const { type } = column;
  const texts = values
    .filter((text) => !isAbsent(text) && text.length <= MAX_TYPED_LENGTH)
    .slice(0, MAX_VALUES_STUDIED)
    .map((text) => text.trim());
  const asNulls = nullsFor(column, values);
  const isNonFinite = type === "double" && values.some((text) => /^[+-]?(?:nan|inf|infinity)$/i.test(text.trim()));
  if (isNonFinite && !column.nonFinite) {
    // A data frame writes NaN for a missing value, so that is a reading too.
    return [[{ keys: { non_finite: true } }, ...(texts.length === 0 ? asNulls : [])]];
  }
  if (type === "string" || type === "json" || texts.length === 0) return [asNulls];
  const readings = isNumeric(column)
    ? proposeNotation(column, texts, !facts.isEveryRecord)
    : type === "boolean"
      ? [booleanWords(column, texts)]
      : proposeFormats(column, texts, facts);
  // Text keeps any value, but a column that has a typo or another currency is not meant to be text.
  const mayBeCodes =
    facts.isFirst && type.startsWith("int") && texts.every((text) => /^[\w/#-]+$/.test(text) && /\d/.test(text));
  return [
    trimmed(column, values),
    ...readings,
    asNulls,
    mayBeCodes ? [{ keys: { ...withoutTypedOptions(), type: "string" } }] : [],
  ];
}

/** The formula is there to keep leading zeros, which a number would drop. */
function unwrapped({ type }: Column, values: readonly string[]): ColumnProposal[] {
  const dropsZeros = type.startsWith("int") && values.some((text) => /^\s*="0\d/.test(text));
  const asText = { keys: { ...withoutTypedOptions(), type: "string", excel_text: true }, mayCorrect: true };
  const keys = { excel_text: true };
  return dropsZeros ? [asText, { keys, isLossy: true, caution: "A number has no leading zeros." }] : [{ keys }];
}

function rounding(): ColumnProposal {
  return {
    keys: { round: "half_even" },
    isLossy: true,
    caution: "Only the audit keeps the digits that are rounded off.",
  };
}

function booleanWords({ trueValues, falseValues }: Column, texts: readonly string[]): ColumnProposal[] {
  const words = new Map(texts.map((text) => [text.toLowerCase(), text]));
  const known = [trueValues ?? ["true", "yes", "1"], falseValues ?? ["false", "no", "0"]];
  // Of the pairs that share a word, the first is enough.
  const unpaired = new Set(words.keys());
  const pairs = BOOLEAN_PAIRS.filter((pair) => pair.map((word) => unpaired.delete(word)).includes(true));
  const isUpper = texts.every((text) => text === text.toUpperCase());
  const spelled = (word: string): string => words.get(word) ?? (isUpper ? word.toUpperCase() : word);
  const [true_values, false_values] = known.map((list, side) =>
    union(
      list,
      pairs.map((pair) => spelled(pair[side]!)),
    ),
  );
  return pairs.length > 0 ? [{ keys: { true_values, false_values } }] : [];
}

function withoutTypedOptions(): Record<string, null> {
  return Object.fromEntries(NOT_FOR_STRINGS.map((option) => [option, null]));
}
