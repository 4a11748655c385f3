// Reads what stands around a number's digits: a sign, brackets and a unit.
import type { Column } from "#contract";
import { RecordError } from "../errors.ts";

/** Spreadsheets pad a currency sign with spaces, and locales set it off with non-breaking and thin ones. */
const SPACES = String.raw`[ \u00a0\u2009\u202f]*`;
/** It bounds the patterns' backtracking. */
const MAX_LENGTH = 1000;

/** What is probably a unit: not a mark of credit or debit, and not a multiplier such as `k` or `bn`. */
const LIKELY_UNIT = String.raw`\p{L}{0,3}\p{Sc}|[%‰円元]|°[CF]?|(?!(?:[CD][Rr]|[cd]r|DB|[MmBb][MmNn])\b)\p{L}{2,4}\.?`;

const NOT_A_NUMBER = new RecordError("bad_value", "Not a number.", "column.type");
const badNotation = (message: string, option: "unit" | "negative"): RecordError =>
  new RecordError("bad_value", message, `column.${option}`);
const NEEDS_UNIT = badNotation(
  "Not a plain number. If a unit or a currency stands beside it, set unit to that.",
  "unit",
);
const OTHER_UNIT = badNotation("The text beside the number is not a spelling of the column's unit.", "unit");
const NEEDS_NEGATIVE = {
  parentheses: badNotation("The number is in brackets. If they mean a minus, set negative to parentheses.", "negative"),
  trailing: badNotation("The sign follows the number. Set negative to trailing.", "negative"),
};

interface WrittenNumber {
  /** The number's own characters, after a minus if it is negative. */
  readonly signed: string;
  readonly unit: string | undefined;
  readonly negative: Column["negative"][number] | undefined;
}

/** Splits numbers that have at most one sign and one unit. `unit` is the source of a regular expression. */
class Notation {
  readonly #pattern: RegExp;

  constructor(unit: string) {
    const [before, after] = [
      (token: string) => `(?:(${token})${SPACES})?`,
      (token: string) => `(?:${SPACES}(${token}))?`,
    ];
    // The dot of `Rs.500` is no decimal mark, and the dash of the Swiss `5.-` is no minus.
    const digits = String.raw`((?:(?<!\p{L})[.,])?\d(?:.*?\d)??)`;
    const source = before(unit) + before("[+(-]") + before(unit) + digits + after(unit) + after("[+)-]") + after(unit);
    this.#pattern = new RegExp(`^${source}$`, "u");
  }

  split(text: string): WrittenNumber | null {
    const match = text.length <= MAX_LENGTH && this.#pattern.exec(text);
    if (!match) return null;
    const [, first, leading = "", second, digits, third, trailing = "", fourth] = match;
    const units = [first, second, third, fourth].filter((unit) => unit !== undefined);
    const sign = leading + trailing;
    if (units.length > 1 || !["", "+", "-", "()"].includes(sign)) return null;
    return {
      signed: (sign === "-" || sign === "()" ? "-" : "") + digits,
      unit: units[0],
      negative: trailing === "" ? undefined : trailing === ")" ? "parentheses" : "trailing",
    };
  }
}

/** The source of a regular expression that matches any of the texts. */
function anyOf(texts: readonly string[]): string {
  return texts.map((text) => RegExp.escape(text)).join("|") || "(?!)";
}

/** Returns a function that takes a column's `unit` and `negative` off a number. It leaves other text as it is. */
export function notationRemover({ units, negative }: Column): (text: string) => string {
  if (units.length === 0 && negative.length === 0) return (text) => text;
  const notation = new Notation(anyOf(units));
  return (text) => {
    const number = notation.split(text);
    return number && (!number.negative || negative.includes(number.negative)) ? number.signed : text;
  };
}

/**
 * Matches zero as a spreadsheet's accounting format saves it: the unit, and a dash that is padded to where the decimal
 * places would end. Without that padding, a dash may as well mark a missing value.
 */
export function accountingZero({ units }: Column): RegExp | null {
  const unit = anyOf(units);
  return units.length === 0 ? null : new RegExp(`^ *(?:(?:${unit})${SPACES}- +|- ${SPACES}(?:${unit}) +)$`);
}

/** Returns a function that says why a text is no number, with the option that would read it if there is one. */
export function notationDiagnoser({ units, negative }: Column): (text: string) => RecordError {
  let withOwnUnits: Notation | undefined;
  return (text) => {
    withOwnUnits ??= new Notation(`${anyOf(units)}|${LIKELY_UNIT}`);
    const number = withOwnUnits.split(text);
    if (!number || !/^-?[\d.,'’\s]+$/.test(number.signed)) return NOT_A_NUMBER;
    if (number.unit !== undefined && !units.includes(number.unit)) return units.length > 0 ? OTHER_UNIT : NEEDS_UNIT;
    return number.negative && !negative.includes(number.negative) ? NEEDS_NEGATIVE[number.negative] : NOT_A_NUMBER;
  };
}
