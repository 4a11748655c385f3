// Proposes options for a column whose values were refused. Those that read the values come before any that lose them.
import { Decimal } from "decimal.js";
import type { Column } from "#contract";
import { isNullMarker } from "#draft";
import type { ProblemKind } from "#convert";
import { proposeImpliedDecimals, proposeMarks, proposeNotation, proposeWiderType, SHORTENED } from "./numbers.ts";
import { type ColumnProposal, type Tiers, valueReader } from "./proposal.ts";
import { proposeCentury, proposeFormats, proposeZone } from "./times.ts";

const MAX_LISTED_VALUES = 10;
/** Working out a notation takes several readings of each value, and the trial has the last word on the rest. */
const MAX_VALUES_STUDIED = 2000;
/** No number or date is longer. */
const MAX_TYPED_LENGTH = 200;
const NUMBERS: readonly Column["type"][] = ["int32", "int64", "decimal", "double"];

/** What people and databases write for no value, besides the short marks that a draft knows. */
const ABSENT =
  /^[([<]?(?:null|none|blank|empty|missing|unknown|undefined|tbd|n\.?\/?[ad]\.?|no data|not (?:available|applicable|set)|-+|0{2,4}[-/.]00[-/.]0{2,4}(?: 00:00:00)?)[)\]>]?$/i;
const BOOLEAN_PAIRS = "y/n t/f on/off ja/nein j/n oui/non si/no sí/no wahr/falsch vrai/faux"
  .split(" ")
  .map((pair) => pair.split("/"));
const NOT_FOR_STRINGS =
  `scale precision min max total true_values false_values format years_from timezone ambiguous_time
  decimal_mark thousands unit negative implied_decimals exponents non_finite round coerce`.split(/\s+/);

/** `isFirst` is false when an earlier step has already found how to read other values of this column. */
export function proposeForValues(
  { code, option }: ProblemKind,
  column: Column,
  values: readonly string[],
  isFirst: boolean,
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
      if (code === "out_of_range" && NUMBERS.includes(column.type))
        return [
          [
            ...proposeWiderType(column, values),
            ...proposeImpliedDecimals(column, values).filter((one) => one.mayCorrect),
          ],
        ];
      return unreadable(column, values, isFirst);
  }
}

function unreadable(column: Column, values: readonly string[], isFirst: boolean): Tiers<ColumnProposal> {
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
  const readings = NUMBERS.includes(type)
    ? proposeNotation(column, texts)
    : type === "boolean"
      ? [booleanWords(column, texts)]
      : proposeFormats(column, texts);
  // Text keeps any value, but a column that has a typo or another currency is not meant to be text.
  const mayBeCodes =
    isFirst && type.startsWith("int") && texts.every((text) => /^[\w/#-]+$/.test(text) && /\d/.test(text));
  return [
    trimmed(column, values),
    ...readings,
    asNulls,
    mayBeCodes ? [{ keys: { ...withoutTypedOptions(), type: "string" } }] : [],
  ];
}

export function isAbsent(text: string): boolean {
  return text.trim() === "" || isNullMarker(text.trim()) || ABSENT.test(text.trim());
}

function nullsFor({ optional, nulls }: Column, values: readonly string[]): ColumnProposal[] {
  const marks = values.filter(isAbsent).map((text) => text.trim());
  if (marks.length === 0) return [];
  return [{ keys: { optional: optional ? undefined : true, nulls: union(nulls ?? [""], marks) } }];
}

function trimmed({ trim }: Column, values: readonly string[]): ColumnProposal[] {
  return trim !== true && values.some((text) => /^[ \t]|[ \t]$/.test(text)) ? [{ keys: { trim: true } }] : [];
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

function notAllowed(column: Column, values: readonly string[], isEnum: boolean): Tiers<ColumnProposal> {
  const cases = column.type === "string" && column.case === null ? ["upper", "lower"] : [];
  const [trim] = trimmed(column, values);
  const recased = cases.map((to) => ({ keys: { ...trim?.keys, case: to } }));
  const read = valueReader(column);
  const others = union(
    [],
    values.flatMap((text) => read(text) ?? []),
  );
  const isFew = others.length <= MAX_LISTED_VALUES;
  const allow = isEnum && isFew ? [{ keys: { enum: union(column.enum!, others) } }] : [];
  const drop = isFew ? [{ keys: { drop: union(column.drop, others) } }] : [];
  const caution = "A record with any other value is left out from now on, and is no longer reported as bad.";
  const only = isEnum && !isFew ? [{ keys: { only: column.enum! }, caution }] : [];
  return [trim ? [trim] : [], recased, [...allow, ...nullsFor(column, values), ...drop, ...only]];
}

function outOfBounds(column: Column, values: readonly string[], bound: "min" | "max"): Tiers<ColumnProposal> {
  const read = valueReader(column);
  const isNumber = NUMBERS.includes(column.type);
  const order = (value: string): Decimal => new Decimal(isNumber ? value : Date.parse(value));
  const isBeyond = (a: string, b: string): boolean => order(a).comparedTo(order(b)) === (bound === "min" ? -1 : 1);
  const readable = values.flatMap((text) => read(text) ?? []);
  if (readable.length === 0) return [];
  const extreme = readable.reduce((furthest, value) => (isBeyond(value, furthest) ? value : furthest));
  const widen = { keys: { [bound]: isNumber && String(Number(extreme)) === extreme ? Number(extreme) : extreme } };
  return isNumber ? [[...proposeImpliedDecimals(column, values), widen]] : [proposeCentury(column, bound), [widen]];
}

function wrongLength(column: Column, values: readonly string[], isShort: boolean): Tiers<ColumnProposal> {
  const read = valueReader(column);
  const lengths = values.map((text) => Array.from(read(text) ?? text).length);
  const extreme = lengths.reduce((a, b) => (isShort ? Math.min(a, b) : Math.max(a, b)), lengths[0] ?? 0);
  return [
    trimmed(column, values),
    [...nullsFor(column, values), { keys: { [isShort ? "min_length" : "max_length"]: extreme } }],
  ];
}

function withoutTypedOptions(): Record<string, null> {
  return Object.fromEntries(NOT_FOR_STRINGS.map((option) => [option, null]));
}

function union(existing: readonly string[], added: readonly string[]): string[] {
  return [...new Set([...existing, ...added])];
}
