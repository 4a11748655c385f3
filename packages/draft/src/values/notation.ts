// Finds how a column writes the units and the signs of its numbers, for the options `unit` and `negative`.
import type { YamlMap } from "../yaml-text.ts";

export interface NotatedNumber {
  /** The digits and their marks, after a minus sign if the number is negative. */
  readonly number: string;
  readonly unit: string;
  readonly negative: "parentheses" | "trailing" | null;
}

const AROUND_DIGITS = /^(\D{0,8}?)([.,]?\d(?:.*\d)?)(\D{0,8})$/;
/** Japanese and Korean encodings have the sign of their currency where others have a backslash. */
const CURRENCY_SIGN = /^(?:[A-Z]{0,3}\p{Sc}|kr\.?|zł|Kč|Ft|lei|円|元|원|\\)$/u;
/** How a spreadsheet's accounting format writes zero. */
const ACCOUNTING_ZERO = /^(?:(\p{Sc})\s*-|-\s*(\p{Sc}))$/u;
const CURRENCY_CODES = new Set(Intl.supportedValuesOf("currency"));
/** No single letter is here, because `12A` is more often a code, and `3M` a million. */
const MEASURE = /^(?:%|°[CF]?|kg|mg|km|cm|mm|ms|ml|lbs?|oz|kWh?|MWh?|[kKMGT]i?B|hPa|mph|km\/h|m\/s|m²)$/;
const CODES_BY_SIGN: Readonly<Record<string, string>> = { $: "USD", US$: "USD", "€": "EUR", "£": "GBP" };

/** Returns null for a bare number, and for text that is not a number with a known unit or sign. */
export function splitNotation(text: string): NotatedNumber | null {
  const zero = ACCOUNTING_ZERO.exec(text);
  if (zero) return { number: "0", unit: zero[1] ?? zero[2]!, negative: null };
  const [, before = "", digits = "", after = ""] = AROUND_DIGITS.exec(text) ?? [];
  if (after === "" && /^[+-]?$/.test(before)) return null;
  const signs = (before + after).replace(/[^-+−()]/g, "").replace("−", "-");
  const units = [before, after].map((affix) => affix.replace(/[-+−()\s]/g, "")).filter(Boolean);
  const [unit = ""] = units;
  // `TOP10` and `ALL-7` are codes.
  const isCode = CURRENCY_CODES.has(unit) && /\s|\d[.,]\d/.test(text);
  if (units.length > 1 || !(unit === "" || isCode || CURRENCY_SIGN.test(unit) || MEASURE.test(unit))) return null;
  const inParentheses = signs === "()" && before.includes("(") && after.includes(")");
  if (!inParentheses && (!/^[+-]?$/.test(signs) || after.includes("+"))) return null;
  const negative = inParentheses ? "parentheses" : /[-−]/.test(after) ? "trailing" : null;
  return { number: (negative || signs === "-" ? "-" : "") + digits, unit, negative };
}

/** The notations that a column's numbers have used. */
export class NotationStats {
  readonly units = new Set<string>();
  readonly negatives = new Set<string>();

  /** Returns the text without its notation. */
  strip(text: string): string {
    const notated = splitNotation(text);
    if (notated === null) return text;
    if (notated.unit !== "") this.units.add(notated.unit);
    if (notated.negative !== null) this.negatives.add(notated.negative);
    return notated.number;
  }

  /** Whether the units differ in more than their spelling. Then the bare numbers would not be comparable. */
  get hasMixedUnits(): boolean {
    return new Set(this.units.values().map((unit) => CODES_BY_SIGN[unit] ?? unit)).size > 1;
  }

  get isMoney(): boolean {
    return this.units.values().some((unit) => !MEASURE.test(unit));
  }

  get options(): YamlMap {
    const oneOrList = (all: string[]): string | string[] | undefined => (all.length > 1 ? all : all[0]);
    return { unit: oneOrList([...this.units]), negative: oneOrList([...this.negatives].sort()) };
  }
}
