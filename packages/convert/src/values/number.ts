import { Decimal } from "decimal.js";
import type { Column, Rounding } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";

const PLAIN_NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const SHORT_NUMBER = /^([+-]?\d{1,40})(?:\.(\d{0,40}))?$/;
const NON_ZERO = /^[^eE]*?[1-9]/;
const THOUSANDS_OR_FRACTION = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;
const ROUNDING = { half_even: Decimal.ROUND_HALF_EVEN, half_up: Decimal.ROUND_HALF_UP, down: Decimal.ROUND_DOWN };
/** Stands in for any number that is too large for every type, so that its digits need not be written out. */
const HUGE = 10n ** 80n;

const NOT_A_NUMBER = new RecordError("bad_value", "Not a number.", "column.type");
const WRONG_SEPARATORS = new RecordError(
  "bad_value",
  "Not a number with the marks that the contract gives. Set decimal_mark and thousands to those of the file; " +
    "a thousands separator stands only between groups of three digits.",
  "column.decimal_mark",
);
const AMBIGUOUS_DOT = new RecordError(
  "ambiguous_value",
  "In a file separated by semicolons, a dot before three digits may mark thousands or a fraction. Set decimal_mark.",
  "column.decimal_mark",
);

export const INT64_RANGE: [bigint, bigint] = [-(2n ** 63n), 2n ** 63n - 1n];

/** Returns the least and the greatest integer that an int32, int64 or decimal column can store. */
export function storedRange(column: Column): [bigint, bigint] {
  if (column.type !== "decimal") return column.type === "int32" ? [-(2n ** 31n), 2n ** 31n - 1n] : INT64_RANGE;
  const greatest = 10n ** BigInt(column.precision) - 1n;
  return [-greatest, greatest];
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
  return numberConverter(column, dotsAreAmbiguous, (plain) => {
    const value = Number(plain);
    return Number.isFinite(value) && (value !== 0 || !NON_ZERO.test(plain)) ? value : outOfRange;
  });
}

/** Removes the file's thousands separators and decimal comma from a number, and passes its plain form to `finish`. */
export function numberConverter(
  column: Column,
  dotsAreAmbiguous: boolean,
  finish: (plain: string, repairs: Repair[]) => bigint | number | RecordError,
): Converter {
  // Spreadsheets write the space between thousands as a non-breaking space.
  const separator = column.thousands === " " ? "[ \\u00a0\\u202f]" : RegExp.escape(column.thousands ?? "");
  const grouped = column.thousands ? new RegExp(`^[+-]?[1-9]\\d{0,2}(?:${separator}\\d{3}){1,120}(?!\\d)`) : null;
  const separators = new RegExp(separator, "g");
  return {
    accepts: (origin) => origin <= Origin.JsonNumber,
    convert(text, origin, repairs) {
      if (origin === Origin.JsonNumber) return finish(text, repairs);
      let plain = text;
      const whole = grouped?.exec(text)?.[0];
      if (whole) {
        plain = whole.replace(separators, "") + text.slice(whole.length);
        repairs.push(Repair.Thousands);
      } else if (dotsAreAmbiguous && THOUSANDS_OR_FRACTION.test(text)) return AMBIGUOUS_DOT;
      if (column.decimalMark === ",") {
        if (plain.includes(".")) return WRONG_SEPARATORS;
        plain = plain.replace(",", ".");
      }
      if (PLAIN_NUMBER.test(plain)) return finish(plain, repairs);
      return /^[+-]?\d[\d.,'’\s]*$/.test(text) ? WRONG_SEPARATORS : NOT_A_NUMBER;
    },
  };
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

/** Formats a stored decimal or integer. */
export function formatScaled(value: bigint, scale: number): string {
  return new Decimal(`${value}e-${scale}`).toFixed(scale);
}
