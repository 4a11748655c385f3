import { Decimal } from "decimal.js";
import type { Column, Rounding } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { replaceEach } from "../long-text.ts";
import { type Converter, Origin } from "./converter.ts";
import { notationDiagnoser, notationRemover } from "./number-notation.ts";

const PLAIN_NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const SHORT_NUMBER = /^([+-]?\d{1,40})(?:\.(\d{0,40}))?$/;
const NON_ZERO = /^[^eE]*?[1-9]/;
const THOUSANDS_OR_FRACTION = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;
const WITH_EXPONENT = /^[+-]?(\d*)(?:\.(\d*))?e(\+?)(\d+)$/i;
const NON_FINITE = /^(?:[+\-−]?nan|(?:\+|([-−]))?(inf)(?:inity)?)$/i;
/** What follows the first digit in India, where only the last group has three: `1,23,456`. */
const IN_LAKHS = String.raw`\d?(?:,\d\d){1,120},\d{3}`;
const ROUNDING = { half_even: Decimal.ROUND_HALF_EVEN, half_up: Decimal.ROUND_HALF_UP, down: Decimal.ROUND_DOWN };
/** Stands in for any number that is too large for every type, so that its digits need not be written out. */
const HUGE = 10n ** 80n;

const WRONG_SEPARATORS = new RecordError(
  "bad_value",
  "Not a number with the marks that the contract gives. Set decimal_mark and thousands to those of the file; " +
    "a thousands separator stands only between groups of three digits.",
  "column.decimal_mark",
);
const AMBIGUOUS_DOT = new RecordError(
  "ambiguous_value",
  "A dot before three digits may mark thousands or a fraction. Set decimal_mark.",
  "column.decimal_mark",
);
const SHORTENED = new RecordError(
  "ambiguous_value",
  "A spreadsheet has probably shortened this number, and its last digits are lost. Export it again as text. " +
    "If those digits really are zeros, set exponents to true.",
  "column.exponents",
);
const NOT_ONLY_DIGITS = new RecordError(
  "bad_value",
  "The column has implied_decimals, so a number cannot have a decimal mark or an exponent.",
  "column.implied_decimals",
);
const NOT_FINITE = new RecordError(
  "bad_value",
  "Not a finite number. Set non_finite to true to load it, or list it in nulls if it means a missing value.",
  "column.non_finite",
);

export const INT64_RANGE: [bigint, bigint] = [-(2n ** 63n), 2n ** 63n - 1n];

/** Returns the least and the greatest integer that an int32, int64 or decimal column can store. */
export function storedRange(column: Column): [bigint, bigint] {
  if (column.type !== "decimal") return column.type === "int32" ? [-(2n ** 31n), 2n ** 31n - 1n] : INT64_RANGE;
  const greatest = 10n ** BigInt(column.precision) - 1n;
  return [-greatest, greatest];
}

/**
 * Whether `1.000` could be a thousand. Nobody needs three places for an integer, and a file whose cells are separated
 * by semicolons may come from a country where a dot marks thousands.
 */
export function hasAmbiguousDots({ type, decimalMark, fromPath }: Column, usesSemicolons: boolean): boolean {
  if (decimalMark !== null || fromPath !== null) return false;
  return type === "int32" || type === "int64" || (usesSemicolons && (type === "decimal" || type === "double"));
}

/** Converts int32, int64 and decimal values, which never pass through a float. */
export function exactConverter(column: Column, dotsAreAmbiguous: boolean): Converter {
  const [min, max] = storedRange(column);
  const isDecimal = column.type === "decimal";
  const tooPrecise = isDecimal
    ? new RecordError(
        "too_precise",
        `More than ${column.scale} decimal places. Raise scale in a new version, or set round.`,
        "column.round",
      )
    : new RecordError("bad_value", "Not a whole number.", "column.type");
  const tooLarge = new RecordError(
    "out_of_range",
    isDecimal
      ? `More than ${column.precision - column.scale} digits before the decimal mark. Raise precision in a new version.`
      : `Beyond the range of ${column.type}.`,
    isDecimal ? "column.precision" : "column.type",
  );
  return numberConverter(column, dotsAreAmbiguous, (plain, repairs) => {
    const value = parseScaled(plain, column.scale, column.round, repairs);
    if (value === null) return tooPrecise;
    return value < min || value > max ? tooLarge : value;
  });
}

export function doubleConverter(column: Column, dotsAreAmbiguous: boolean): Converter {
  const outOfRange = new RecordError("out_of_range", "Beyond the range of double.", "column.type");
  const finite = numberConverter(column, dotsAreAmbiguous, (plain) => {
    const value = Number(plain);
    return Number.isFinite(value) && (value !== 0 || !NON_ZERO.test(plain)) ? value : outOfRange;
  });
  return {
    accepts: (origin) => finite.accepts(origin),
    convert(text, origin, repairs) {
      const [word, minus, infinity] = NON_FINITE.exec(text) ?? [];
      if (word === undefined) return finite.convert(text, origin, repairs);
      if (!column.nonFinite) return NOT_FINITE;
      // A NaN's sign is dropped, so that all are one key.
      return infinity ? (minus ? -Infinity : Infinity) : Number.NaN;
    },
  };
}

/** Removes the file's notation from a number, and passes its plain form to `finish`. */
export function numberConverter(
  column: Column,
  dotsAreAmbiguous: boolean,
  finish: (plain: string, repairs: Repair[]) => bigint | number | RecordError,
): Converter {
  // Spreadsheets write the space between thousands as a non-breaking space.
  const separator = column.thousands === " " ? "[ \\u00a0\\u202f]" : RegExp.escape(column.thousands ?? "");
  const inThrees = String.raw`\d{0,2}(?:${separator}\d{3}){1,120}`;
  const groups = column.thousands === "," ? `${IN_LAKHS}|${inThrees}` : inThrees;
  const grouped = column.thousands ? new RegExp(String.raw`^[+-]?[1-9](?:${groups})(?!\d)`) : null;
  const separators = new RegExp(separator, "g");
  const [removeNotation, diagnose] = [notationRemover(column), notationDiagnoser(column)];
  const { impliedDecimals, coerce } = column;
  const doubtsExponents = !column.exponents && column.type !== "double" && column.fromPath === null;

  const toPlain = (written: string, repairs: Repair[]): string | RecordError => {
    const text = removeNotation(written.includes("−") ? replaceEach(written, /−/g, () => "-") : written);
    let plain = text;
    const whole = grouped?.exec(text)?.[0];
    if (whole) {
      plain = whole.replace(separators, "") + text.slice(whole.length);
      repairs.push(Repair.Thousands);
    } else if (dotsAreAmbiguous && impliedDecimals === 0 && THOUSANDS_OR_FRACTION.test(text)) return AMBIGUOUS_DOT;
    // Under a decimal comma the two marks change places, so that a dot is refused.
    if (column.decimalMark === ",") plain = replaceEach(plain, /[.,]/g, (mark) => (mark === "," ? "." : ","));
    if (PLAIN_NUMBER.test(plain)) return plain;
    return /^[+-]?[.,]?\d[\d.,'’\s]*(?:e[+-]?\d+)?$/i.test(text) ? WRONG_SEPARATORS : diagnose(text);
  };

  return {
    accepts: (origin) => origin <= Origin.JsonNumber && (origin !== Origin.JsonString || coerce !== false),
    convert(text, origin, repairs) {
      const plain = origin === Origin.JsonNumber && PLAIN_NUMBER.test(text) ? text : toPlain(text, repairs);
      if (plain instanceof RecordError) return plain;
      if (impliedDecimals > 0)
        return /[.e]/i.test(plain) ? NOT_ONLY_DIGITS : finish(`${plain}e-${impliedDecimals}`, repairs);
      return doubtsExponents && origin <= Origin.QuotedCell && isShortened(plain) ? SHORTENED : finish(plain, repairs);
    },
  };
}

/** A spreadsheet shows a number of 12 digits or more as a few digits and an exponent, and saves what it shows. */
function isShortened(plain: string): boolean {
  const [, whole, fraction = "", plus, exponent] = WITH_EXPONENT.exec(plain) ?? [];
  if (whole === undefined) return false;
  const [written, zeros] = [(whole + fraction).replace(/^0+/, "").length, Number(exponent) - fraction.length];
  // Java passes such a number on without the plus. A round one that a person writes so, such as `1.5e12`, is shorter.
  return written >= (plus ? 1 : 5) && zeros > 0 && written + zeros >= 12;
}

/** Returns a plain number times 10^scale, exactly. Returns null if it has more places and `round` is not set. */
export function parseScaled(plain: string, scale: number, round: Rounding | null, repairs: Repair[]): bigint | null {
  const [, whole, fraction = ""] = SHORT_NUMBER.exec(plain) ?? [];
  if (whole && fraction.length <= scale) return BigInt(whole + fraction.padEnd(scale, "0"));

  let value = new Decimal(plain);
  if (!value.isFinite() || value.e > 40) return HUGE;
  // A very negative exponent underflows to zero even in decimal.js.
  const underflowed = value.isZero() && NON_ZERO.test(plain);
  if (underflowed || value.decimalPlaces() > scale) {
    if (!round) return null;
    value = value.toDecimalPlaces(scale, ROUNDING[round]);
    repairs.push(Repair.Round);
  }
  return BigInt(value.toFixed(scale).replace(".", ""));
}
