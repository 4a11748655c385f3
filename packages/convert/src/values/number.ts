import { Decimal } from "decimal.js";
import type { Column, Rounding } from "#contract";
import { Repair } from "../../kernel/codes.ts";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";

const PLAIN_NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const SHORT_NUMBER = /^([+-]?\d{1,40})(?:\.(\d{0,40}))?$/;
const NOT_ZERO = /^[^eE]*?[1-9]/;
const THOUSAND_OR_FRACTION = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;
const ROUNDING = { half_even: Decimal.ROUND_HALF_EVEN, half_up: Decimal.ROUND_HALF_UP, down: Decimal.ROUND_DOWN };
/** Stands for any number that is beyond every type, whose digits are not worth writing out. */
const HUGE = 10n ** 80n;

const NOT_A_NUMBER = new RecordError("bad_value", "Not a number.", "column.type");
const OTHER_MARKS = new RecordError(
  "bad_value",
  "Not a number with the marks that the contract gives. Set decimal_mark and thousands to those of the file; " +
    "a thousands separator stands only between groups of three digits.",
  "column.decimal_mark",
);
const AMBIGUOUS = new RecordError(
  "ambiguous_value",
  "In a file separated by semicolons, a dot before three digits may mark thousands or a fraction. Set decimal_mark.",
  "column.decimal_mark",
);

export const INT64: [bigint, bigint] = [-(2n ** 63n), 2n ** 63n - 1n];

/** The least and greatest integer that a column of an exact numeric type stores. */
export function storedRange(column: Column): [bigint, bigint] {
  if (column.type !== "decimal") return column.type === "int32" ? [-(2n ** 31n), 2n ** 31n - 1n] : INT64;
  const greatest = 10n ** BigInt(column.precision) - 1n;
  return [-greatest, greatest];
}

/** int32, int64 and decimal. `dotsInDoubt` is set when the file may come from where a dot marks thousands. */
export function exactConverter(column: Column, dotsInDoubt: boolean): Converter {
  const [least, greatest] = storedRange(column);
  const decimal = column.type === "decimal";
  const tooPrecise = decimal
    ? new RecordError(
        "too_precise",
        `More than ${column.scale} decimal places. Raise scale in a new version, or set round.`,
        "column.round",
      )
    : new RecordError("bad_value", "Not a whole number.", "column.type");
  const tooLarge = new RecordError(
    "out_of_range",
    decimal
      ? `More than ${column.precision - column.scale} digits before the decimal mark. Raise precision in a new version.`
      : `Beyond the range of ${column.type}.`,
    decimal ? "column.precision" : "column.type",
  );
  return numberConverter(column, dotsInDoubt, (plain, repairs) => {
    const value = scaled(plain, column.scale, column.round, repairs);
    if (value === null) return tooPrecise;
    return value < least || value > greatest ? tooLarge : value;
  });
}

export function doubleConverter(column: Column, dotsInDoubt: boolean): Converter {
  const beyond = new RecordError("out_of_range", "Beyond the range of double.", "column.type");
  return numberConverter(column, dotsInDoubt, (plain) => {
    const value = Number(plain);
    return Number.isFinite(value) && (value !== 0 || !NOT_ZERO.test(plain)) ? value : beyond;
  });
}

/** Takes the file's marks out of a number, and hands `finish` its plain form. */
export function numberConverter(
  column: Column,
  dotsInDoubt: boolean,
  finish: (plain: string, repairs: Repair[]) => bigint | number | RecordError,
): Converter {
  // Spreadsheets write a space between thousands as one of the spaces that do not break.
  const separator = column.thousands === " " ? "[ \\u00a0\\u202f]" : RegExp.escape(column.thousands ?? "");
  const grouped = column.thousands ? new RegExp(`^[+-]?[1-9]\\d{0,2}(?:${separator}\\d{3}){1,120}(?!\\d)`) : null;
  const separators = new RegExp(separator, "g");
  return {
    takes: (origin) => origin <= Origin.JsonNumber,
    convert(text, origin, repairs) {
      if (origin === Origin.JsonNumber) return finish(text, repairs);
      let plain = text;
      const whole = grouped?.exec(text)?.[0];
      if (whole) {
        plain = whole.replace(separators, "") + text.slice(whole.length);
        repairs.push(Repair.Thousands);
      } else if (dotsInDoubt && THOUSAND_OR_FRACTION.test(text)) return AMBIGUOUS;
      if (column.decimalMark === ",") {
        if (plain.includes(".")) return OTHER_MARKS;
        plain = plain.replace(",", ".");
      }
      if (PLAIN_NUMBER.test(plain)) return finish(plain, repairs);
      return /^[+-]?\d[\d.,'’\s]*$/.test(text) ? OTHER_MARKS : NOT_A_NUMBER;
    },
  };
}

/** A number in plain form times 10^scale, exactly; or null when digits lie beyond the scale and there is no rounding. */
export function scaled(plain: string, scale: number, round: Rounding | null, repairs: Repair[]): bigint | null {
  const [, whole, fraction = ""] = SHORT_NUMBER.exec(plain) ?? [];
  if (whole && fraction.length <= scale) return BigInt(whole + fraction.padEnd(scale, "0"));

  let value = new Decimal(plain);
  if (!value.isFinite() || value.e > 40) return HUGE;
  // An exponent far enough below zero underflows even here.
  const underflowed = value.isZero() && NOT_ZERO.test(plain);
  if (underflowed || value.decimalPlaces() > scale) {
    if (!round) return null;
    value = value.toDecimalPlaces(scale, ROUNDING[round]);
    repairs.push(Repair.Round);
  }
  return BigInt(value.toFixed(scale).replace(".", ""));
}

/** The text of a stored decimal or integer. */
export function unscaled(value: bigint, scale: number): string {
  return new Decimal(`${value}e-${scale}`).toFixed(scale);
}
