// Proposes a column's type from its values and its name. It proposes a type only if that keeps the meaning of every
// value. An ambiguous column stays a string, with a question and the possible answers in comments.
import { inlineYaml, quoteExample, type YamlMap } from "../yaml-text.ts";
import type { DecimalMark, NumberCandidate, NumberStats } from "./candidates.ts";
import type { ValueStats } from "./value-stats.ts";

export interface TypeProposal {
  readonly options: YamlMap & { readonly type: string };
  readonly note?: string;
  /** The options that the column could have, depending on the answer to the question in `note`. */
  readonly choices?: readonly YamlMap[];
}

/** Evidence from the rest of the samples about how to parse a number such as `1.250`. */
export interface LocaleHints {
  /** The decimal mark of the unambiguous columns, if they all have the same one. */
  readonly decimalMark: DecimalMark | null;
  /** Whether the files are of a kind that often uses the dot as a thousands separator. */
  readonly dotMayBeThousands: boolean;
}

const NO_HINTS: LocaleHints = { decimalMark: null, dotMayBeThousands: false };
const BOOLEAN_PAIRS = Object.entries({ Y: "N", T: "F", ja: "nein", oui: "non", wahr: "falsch" });

// These patterns match column names.
const DATE = /(?:^|_)(?:date|day|datum|dt|dob|on)$|^date_/;
const INSTANT = /(?:^|_)(?:time|timestamp|datetime|ts|epoch|at|date|created|updated|modified)(?:_(?:ms|millis|utc))?$/;
const DURATION = /elapsed|duration|total|cpu|run|wait/;
const MONEY = /(?:^|_)(?:price|amount|cost|fare|fee|charge|surcharge|salary|revenue|tax|balance|usd|eur|gbp)(?:_|$)/;
const MONEY_IF_FRACTION = /(?:^|_)(?:total|subtotal|net|gross|paid|tip|discount|payment|refund|debit|credit)s?(?:_|$)/;
const NOT_MONEY = /(?:^|_)(?:id|no|type|code|class|count|year|cents|pence|minor|center|centre)$/;
const QUANTITY = /^year_|(?:^|_)(?:value|population|count|quantity|qty|total|sum|size|bytes|volume|gdp)(?:_|$)/;
const CODE = /(?:^|_)(?:zip|zipcode|postcode|postal_code|plz|phone|fax|fips|ssn|iban|ean|upc|gtin|isbn|sku)(?:_|$)/;
/** In these columns, 1.1 and 1.10 are different values. */
const DOTTED_CODE = /(?:^|_)(?:version|ver|release|section|clause|code|icd\d*)$|^coordinate$/;

/** `name` must be in snake case. The proposal does not cover missing values. */
export function proposeType(name: string, values: ValueStats, hints = NO_HINTS): TypeProposal {
  const { textCount: texts, jsonNumbers, jsonBooleans } = values;
  const mixed = { options: { type: "json" }, note: "mixed types" };
  if (jsonBooleans > 0) {
    const allBoolean = values.booleanWords?.values().every((word) => word === "true" || word === "false");
    return jsonNumbers === 0 && allBoolean ? { options: { type: "boolean" } } : mixed;
  }
  if (jsonNumbers > 0) return proposeNumber(name, values, hints) ?? mixed;
  if (texts === 0) return asString(values.markerCount + values.emptyStrings > 0 ? undefined : "empty in the samples");
  return (
    proposeBoolean(values) ??
    proposeTime(name, values) ??
    proposeNumber(name, values, hints) ??
    asString(values.onlyDigits && values.hasLeadingZero ? "leading zeros" : describeNearMiss(values))
  );
}

/** The decimal mark of a column's strings, or null if both marks fit them or neither does. */
export function unambiguousMark(values: ValueStats): DecimalMark | null {
  const marks = new Set(values.numberCandidates.filter(({ matchesAll }) => matchesAll).map(({ style }) => style.mark));
  return marks.size === 1 ? [...marks][0]! : null;
}

function asString(note: string | undefined, choices: readonly YamlMap[] = []): TypeProposal {
  return { options: { type: "string" }, ...(note && { note }), choices };
}

/** Says so when only a few typos keep a column from being numbers or dates. */
function describeNearMiss({ numberCandidates: numbers, times }: ValueStats): string | undefined {
  const number = numbers.find((candidate) => candidate.matchesMost);
  const time = times.find((candidate) => candidate.matchesMost);
  if (number) return `numbers, except for ${quoteExample(number.firstMismatch)}`;
  return time && `${inlineYaml(time.options)}, except for ${quoteExample(time.firstMismatch)}`;
}

/** Except for `true` and `false`, both words of a pair must occur: `NO` alone could be Norway, and `F` female. */
function proposeBoolean({ booleanWords: words }: ValueStats): TypeProposal | null {
  if (words === null) return null;
  const hasBoth = (pair: readonly string[]): boolean => pair.every((word) => words.has(word.toLowerCase()));
  if (words.isSubsetOf(new Set(["true", "false"])) || hasBoth(["yes", "no"])) return { options: { type: "boolean" } };
  const [yes, no] = BOOLEAN_PAIRS.find(hasBoth) ?? [];
  return yes && no ? { options: { type: "boolean", true_values: [yes], false_values: [no] } } : null;
}

function proposeTime(name: string, values: ValueStats): TypeProposal | null {
  const matching = values.times.filter(({ matchesAll }) => matchesAll).map(({ options }) => options);
  const [simplest] = matching;
  if (simplest === undefined || (simplest.format === "yyyyMMdd" && !DATE.test(name))) return null;
  const { format, timezone, round } = simplest;
  const equallySimple = matching.filter((options) => options.timezone === timezone && options.round === round);
  const choices = format === undefined ? [simplest] : equallySimple;
  const questions = [
    choices.length > 1 && "day or month first?",
    /(?<!y)yy(?!y)/.test(format ?? "") && "years from 1969 to 2068?",
    timezone && !/(?:^|_)(?:utc|gmt)(?:_|$)/.test(name) && "which time zone?",
    round && "round to microseconds?",
  ].filter(Boolean);
  return questions.length === 0 ? { options: simplest } : asString(questions.join(" "), choices);
}

/** Returns null unless all the values are numbers. */
function proposeNumber(name: string, values: ValueStats, hints: LocaleHints): TypeProposal | null {
  const { textCount: texts, jsonNumbers, jsonNumberStats } = values;
  const jsonStats = jsonNumbers > 0 ? [jsonNumberStats] : [];
  const tooLong = { options: { type: "json" }, note: "too many digits for a number" };
  if (texts === 0) return exactNumberType(name, jsonStats, {}) ?? tooLong;
  const matching = values.numberCandidates.filter(({ matchesAll }) => matchesAll);
  const [dot, comma] = [".", ","].map((mark) => matching.find(({ style }) => style.mark === mark));
  const [simplest] = matching;
  if (simplest === undefined) return null;
  const proposeFor = (candidate: NumberCandidate): TypeProposal | null =>
    exactNumberType(name, [...jsonStats, candidate.stats], separatorOptions(candidate, hints));

  // Plain integers match under both marks too, but then the scales are equal and nothing is ambiguous.
  if (dot && comma && dot.stats.scale !== comma.stats.scale) {
    // A program that pads a fraction to 12.400 would also write 980 as 980.000, so such a mix suggests thousands.
    const mayBeThousands = hints.dotMayBeThousands || (dot.stats.hasInteger && dot.stats.hasTrailingZero);
    const mark = hints.decimalMark ?? (dot.style.thousands === undefined && !mayBeThousands ? "." : null);
    if (mark !== null) return proposeFor(mark === "." ? dot : comma);
    const choices = [dot, comma].flatMap((candidate) => proposeFor(candidate)?.options ?? []);
    return jsonNumbers > 0 ? null : asString("thousands or a fraction?", choices);
  }
  const proposal = proposeFor(simplest);
  if (jsonNumbers > 0 || proposal?.options.type === "timestamp") return proposal;
  const reason = reasonToKeepString(name, values, simplest.stats);
  return reason === null ? proposal : asString(reason);
}

function reasonToKeepString(name: string, values: ValueStats, stats: NumberStats): string | null {
  if (stats.scale === 0 ? values.hasNumericCode : DOTTED_CODE.test(name)) return "codes, not quantities";
  if (!values.onlyDigits) return null;
  const isQuantity = isMoney(name, 0) || QUANTITY.test(name);
  const isSerialNumber = stats.integerDigits >= 10 && stats.minIntegerDigits === stats.integerDigits && !isQuantity;
  if (stats.integerDigits > 15 || isSerialNumber) return "long strings of digits";
  if (CODE.test(name)) return "codes, not quantities";
  return values.cells === 0 && !isQuantity ? "digits, but in quotes" : null;
}

function separatorOptions({ style: { mark, thousands }, stats }: NumberCandidate, hints: LocaleHints): YamlMap {
  const isMarkImplied = thousands === "." || thousands === ",";
  const needsMark = mark === "," || (hints.dotMayBeThousands && stats.scale > 0);
  return { decimal_mark: needsMark && !isMarkImplied ? mark : undefined, thousands };
}

function isMoney(name: string, scale: number): boolean {
  return !NOT_MONEY.test(name) && (MONEY.test(name) || (scale > 0 && MONEY_IF_FRACTION.test(name)));
}

/** The type that holds all these numbers exactly, or null if there is none. */
function exactNumberType(name: string, stats: readonly NumberStats[], separators: YamlMap): TypeProposal | null {
  const integerDigits = Math.max(...stats.map((numbers) => numbers.integerDigits));
  const scale = Math.max(...stats.map((numbers) => numbers.scale));
  const min = Math.min(...stats.map(({ min: least }) => least));
  const max = Math.max(...stats.map(({ max: greatest }) => greatest));

  const isPlain = separators["thousands"] === undefined && separators["decimal_mark"] !== ",";
  if (isPlain && INSTANT.test(name) && !DURATION.test(name)) {
    // Unix times from 2001 to 2039 count. Ten digits that always start like a year may be an hour, as in 2024010112.
    const mayBeHours = scale === 0 && min >= 1.9e9;
    const isUnixTime = (perSecond: number): boolean => min >= 1e9 * perSecond && max < 2.2e9 * perSecond;
    if (isUnixTime(1) && scale <= 6 && !mayBeHours) return { options: { type: "timestamp", format: "epoch_seconds" } };
    if (isUnixTime(1000) && scale <= 3) return { options: { type: "timestamp", format: "epoch_millis" } };
  }
  const money = isMoney(name, scale);
  if (scale === 0 && !money && Math.max(-min, max) < 2 ** 63) return { options: { type: "int64", ...separators } };

  // A measurement has as many decimal places as it happens to need, so the next file may have more.
  const isMeasured =
    scale > 6 || stats.some(({ hasExponent, minPlaces }) => hasExponent || (scale > 2 && minPlaces < scale));
  const fitsDouble = stats.every(({ survivesDouble }) => survivesDouble);
  // One place becomes two, because samples with only halves may be followed by a file with quarters.
  const places = money || scale === 1 ? Math.max(2, scale) : scale;
  const digits = integerDigits + places;
  if (fitsDouble && ((isMeasured && !money) || digits > 38)) return { options: { type: "double", ...separators } };
  if (!(digits <= 38)) return null;
  return { options: { type: "decimal", scale: places, precision: digits > 16 ? 38 : undefined, ...separators } };
}
