// Proposes the type and the notation of a column of numbers, from its values and its name.
import { shortList, type YamlMap } from "../yaml-text.ts";
import type { DecimalMark, NumberCandidate, NumberStats } from "./candidates.ts";
import { asString, type TypeProposal } from "./proposal.ts";
import { DATE_NAME } from "./propose-time.ts";
import type { ValueStats } from "./value-stats.ts";

/** Evidence from the rest of the samples about how to parse a number such as `1.250`. */
export interface LocaleHints {
  /** The decimal mark of the unambiguous columns, if they all have the same one. */
  readonly decimalMark: DecimalMark | null;
  /** Whether the files are of a kind that often uses the dot as a thousands separator. */
  readonly dotMayBeThousands: boolean;
}

/** The days from 1982 to 2064, as a spreadsheet numbers them. */
const SERIAL_DAYS = { min: 30_000, max: 60_000 };

// These patterns match column names.
const INSTANT = /(?:^|_)(?:time|timestamp|datetime|ts|epoch|at|date|created|updated|modified)(?:_(?:ms|millis|utc))?$/;
const DURATION = /elapsed|duration|total|cpu|run|wait/;
const MONEY = /(?:^|_)(?:price|amount|cost|fare|fee|charge|surcharge|salary|revenue|tax|balance|usd|eur|gbp)(?:_|$)/;
const MONEY_IF_FRACTION = /(?:^|_)(?:total|subtotal|net|gross|paid|tip|discount|payment|refund|debit|credit)s?(?:_|$)/;
const NOT_MONEY = /(?:^|_)(?:id|no|type|code|class|count|year|cents|pence|minor|center|centre)$/;
const QUANTITY = /^year_|(?:^|_)(?:value|population|count|quantity|qty|total|sum|size|bytes|volume|gdp)(?:_|$)/;
const CODE = /(?:^|_)(?:zip|zipcode|postcode|postal_code|plz|phone|fax|fips|ssn|iban|ean|upc|gtin|isbn|sku)(?:_|$)/;
/** In these columns, 1.1 and 1.10 are different values. */
const DOTTED_CODE =
  /(?:(?:^|_)(?:version|ver|release|section|clause|code|icd\d*)|^(?:coordinate|(?:gl_)?(?:account|acct)))(?:_(?:no|num|number|id))?$/;

/** The decimal mark of a column's strings, or null if both marks fit them or neither does. */
export function unambiguousMark(values: ValueStats): DecimalMark | null {
  const marks = new Set(values.numberCandidates.filter(({ matchesAll }) => matchesAll).map(({ style }) => style.mark));
  return marks.size === 1 ? [...marks][0]! : null;
}

/** Returns null unless all the values are numbers. */
export function proposeNumber(name: string, values: ValueStats, hints: LocaleHints): TypeProposal | null {
  const proposal = proposeByNotation(name, values, hints);
  const question = values.jsonNumbers > 0 ? null : questionOfMeaning(name, values);
  if (proposal === null || proposal.options.type === "string" || question === null) return proposal;
  return asString(question, [proposal.options]);
}

/** Asks whether strings that all read as numbers would keep their meaning as numbers. */
function questionOfMeaning(name: string, { notation, hasBareNumber, twoSpellings }: ValueStats): string | null {
  const [unit] = notation.units;
  if (unit === "\\") return "is the backslash a yen or a won sign?";
  // A spreadsheet shows one value as 7% or as 0.07, but as $7.00 or 7.00.
  if (unit !== undefined && !notation.isMoney && hasBareNumber)
    return `are the values without ${unit} in that unit too?`;
  const isQuantity = unit !== undefined || isMoney(name, 1) || QUANTITY.test(name);
  return twoSpellings && !isQuantity ? `are ${twoSpellings.join(" and ")} the same?` : null;
}

function proposeByNotation(name: string, values: ValueStats, hints: LocaleHints): TypeProposal | null {
  const { textCount: texts, jsonNumbers, jsonNumberStats } = values;
  const jsonStats = jsonNumbers > 0 ? [jsonNumberStats] : [];
  const tooLong = { options: { type: "json" }, note: "too many digits for a number" };
  if (texts === 0) return exactNumberType(name, jsonStats, {}, false) ?? tooLong;
  const { notation, hasInfinity } = values;
  const matching = values.numberCandidates.filter(({ matchesAll }) => matchesAll);
  const [dot, comma] = [".", ","].map((mark) => matching.find(({ style }) => style.mark === mark));
  const [simplest] = matching;
  if (simplest === undefined) {
    const hasOnlyInfinities = hasInfinity && values.numberCandidates.every(({ firstMismatch }) => firstMismatch === "");
    const isAmongNumbers = hasOnlyInfinities && values.numberCandidates.length > 0 && jsonNumbers > 0;
    return isAmongNumbers ? withInfinities(jsonStats, {}) : null;
  }
  if (notation.hasMixedUnits) {
    return jsonNumbers > 0 ? null : asString(`numbers in several units: ${shortList([...notation.units])}`);
  }
  const proposeFor = (candidate: NumberCandidate): TypeProposal | null => {
    const stats = [...jsonStats, candidate.stats];
    const options = { ...separatorOptions(candidate, hints), ...notation.options };
    return hasInfinity ? withInfinities(stats, options) : exactNumberType(name, stats, options, notation.isMoney);
  };

  if (jsonNumbers === 0 && simplest.stats.scale > 0 && DOTTED_CODE.test(name)) return asString("codes, not quantities");

  // Plain integers match under both marks too, but then the scales are equal and nothing is ambiguous.
  if (dot && comma && dot.stats.scale !== comma.stats.scale) {
    // A program that pads a fraction to 12.400 would also write 980 as 980.000, so such a mix suggests thousands.
    // So does the name of something that is counted or paid.
    const mayBeThousands =
      hints.dotMayBeThousands ||
      QUANTITY.test(name) ||
      isMoney(name, 0) ||
      (dot.stats.hasInteger && dot.stats.hasTrailingZero);
    // No one prices in thousandths of a pound or a dollar, so there `£1,250` has a thousands separator.
    const isEnglishMoney = dot.style.thousands === "," && (notation.units.has("£") || notation.units.has("$"));
    const isPlainFraction = dot.style.thousands === undefined && !mayBeThousands;
    const mark = hints.decimalMark ?? (isPlainFraction || isEnglishMoney ? "." : null);
    if (mark !== null) return proposeFor(mark === "." ? dot : comma);
    const choices = [dot, comma].flatMap((candidate) => proposeFor(candidate)?.options ?? []);
    return jsonNumbers > 0 ? null : asString("thousands or a fraction?", choices);
  }
  const proposal = proposeFor(simplest);
  if (jsonNumbers > 0 || proposal?.options.type === "timestamp") return proposal;
  const reason = reasonToKeepString(name, values, simplest.stats);
  if (reason !== null) return asString(reason);
  const { min, max } = simplest.stats;
  if (!values.onlyDigits || !DATE_NAME.test(name) || min < SERIAL_DAYS.min || max > SERIAL_DAYS.max) return proposal;
  return asString("a spreadsheet's day numbers?", [{ type: "date", format: "excel_serial" }, { type: "int64" }]);
}

function reasonToKeepString(name: string, values: ValueStats, stats: NumberStats): string | null {
  if (stats.scale === 0 && values.hasNumericCode) return "codes, not quantities";
  // `(1)` and `2-` are as likely the mark of a footnote, or an open range.
  const { negatives, units } = values.notation;
  const isSmall = stats.scale === 0 && stats.integerDigits < 3 && stats.max <= 0;
  if (negatives.size > 0 && units.size === 0 && isSmall && !isMoney(name, 1)) return "codes, not quantities";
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
function exactNumberType(
  name: string,
  stats: readonly NumberStats[],
  notation: YamlMap,
  hasCurrency: boolean,
): TypeProposal | null {
  const integerDigits = Math.max(...stats.map((numbers) => numbers.integerDigits));
  const scale = Math.max(...stats.map((numbers) => numbers.scale));
  const min = Math.min(...stats.map(({ min: least }) => least));
  const max = Math.max(...stats.map(({ max: greatest }) => greatest));

  const isPlain = (notation["thousands"] ?? notation["unit"]) === undefined && notation["decimal_mark"] !== ",";
  if (isPlain && INSTANT.test(name) && !DURATION.test(name)) {
    // Unix times from 2001 to 2039 count. Ten digits that always start like a year may be an hour, as in 2024010112.
    const mayBeHours = scale === 0 && min >= 1.9e9;
    const isUnixTime = (perSecond: number): boolean => min >= 1e9 * perSecond && max < 2.2e9 * perSecond;
    if (isUnixTime(1) && scale <= 6 && !mayBeHours) return { options: { type: "timestamp", format: "epoch_seconds" } };
    if (isUnixTime(1000) && scale <= 3) return { options: { type: "timestamp", format: "epoch_millis" } };
    if (isUnixTime(1e6) && scale === 0) return { options: { type: "timestamp", format: "epoch_micros" } };
  }
  const money = hasCurrency || (isMoney(name, scale) && notation["unit"] === undefined);
  if (scale === 0 && !money && Math.max(-min, max) < 2 ** 63) return { options: { type: "int64", ...notation } };

  // A measurement has as many decimal places as it happens to need, so the next file may have more.
  const isMeasured =
    scale > 6 || stats.some(({ hasExponent, minPlaces }) => hasExponent || (scale > 2 && minPlaces < scale));
  const fitsDouble = stats.every(({ survivesDouble }) => survivesDouble);
  // One place becomes two, because samples with only halves may be followed by a file with quarters.
  const seen = money || scale === 1 ? Math.max(2, scale) : scale;
  // Money with very many places has been a float already.
  if (fitsDouble && ((isMeasured && (!money || scale > 12)) || integerDigits + seen > 38))
    return { options: { type: "double", ...notation } };
  if (!(integerDigits + seen <= 38)) return null;
  // A scale can change only in a new version, so it does not rest on one value. Several sums of money do show cents.
  const [widest, another] = stats.filter((numbers) => numbers.scale === scale);
  const isOfOneValue = widest!.isScaleOfOneValue && !another && !(money && scale <= 2 && min < max);
  const places = isOfOneValue ? Math.min(seen + (money ? 2 : 4), 38 - integerDigits) : seen;
  const options = {
    type: "decimal",
    scale: places,
    precision: integerDigits + places > 16 ? 38 : undefined,
    ...notation,
  };
  return places > seen ? { options, note: "how many places? One value cannot tell, so some are spare" } : { options };
}

function withInfinities(stats: readonly NumberStats[], notation: YamlMap): TypeProposal | null {
  const fitsDouble = stats.every(({ survivesDouble }) => survivesDouble);
  return fitsDouble ? { options: { type: "double", ...notation, non_finite: true } } : null;
}
