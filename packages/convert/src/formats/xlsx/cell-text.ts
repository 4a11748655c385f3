// Writes a typed cell as the text that its column reads as the same value. So a column's notation, which describes
// text, cannot misread it, and a bad record can be handed back as CSV and loaded again with the same meaning.
import { Decimal } from "decimal.js";
import type { Column } from "#contract";
import { CellFault } from "../../values/sheet-cells.ts";
import { DAYS_FROM_1900_TO_1904, type Epoch } from "./dates.ts";
import type { NumberFormat } from "./number-formats.ts";
import type { SheetCell } from "./sheet-rows.ts";

/** Excel keeps this many digits. Any more in the file come from its binary fractions. */
const DIGITS = 15;
const ALREADY_PLAIN = /^-?(?:[1-9]\d*(?:\.\d*[1-9])?|0\.\d*[1-9])$/;
const MIDNIGHT = "T00:00:00.000";

export type CellWriter = (cell: SheetCell) => string;

/** `columns` are those that read the cell. With none, it is written as for a string column. */
export function cellWriter(columns: readonly Column[], epoch: Epoch): CellWriter {
  const typed = columns.filter(({ type }) => type !== "string");
  const [writeNumber, words] = [numberWriter(typed, epoch), typed.find(({ trueValues }) => trueValues)];
  const needsFullForm = typed.some(({ type, formats }) => type === "timestamp" || formats.some((one) => one !== "iso"));
  return ({ type, value, format }) => {
    if (type === "text") return value;
    if (type === "number") return writeNumber(value, format);
    if (type === "boolean") return (value === "TRUE" ? words?.trueValues : words?.falseValues)?.[0] ?? value;
    if (needsFullForm) return value;
    return value.endsWith(MIDNIGHT) && format.kind !== "datetime" ? value.slice(0, 10) : value.replace(".000", "");
  };
}

function numberWriter(typed: readonly Column[], epoch: Epoch): (value: string, format: NumberFormat) => string {
  if (typed.length === 0) return (value, format) => withZeros(toPlain(value), format);
  const hasComma = typed.some(({ decimalMark }) => decimalMark === ",");
  const readsPercent = typed.some(({ units }) => units.includes("%"));
  // `excel_serial` counts from 1900.
  const countsDays = epoch === "1904" && typed.some(({ formats }) => formats.includes("excel_serial"));
  return (value, { kind, mask }) => {
    let text = toPlain(countsDays && isSerial(Number(value)) ? `${Number(value) + DAYS_FROM_1900_TO_1904}` : value);
    if (kind === "percent" && readsPercent) text = `${toPlain(`${Number(value) * 100}`)}%`;
    else if (mask && /^\d+$/.test(text)) text = text.padStart(mask.digits, "0");
    return hasComma ? text.replace(".", ",") : text;
  };
}

/** A larger number is for another of the column's formats, such as `yyyyMMdd`. */
function isSerial(value: number): boolean {
  return value >= 0 && value < 100_000;
}

/** A number whose last digits are lost is written as Excel shows it, which an exact column takes for ambiguous. */
function toPlain(written: string): string {
  if (written.length <= DIGITS && ALREADY_PLAIN.test(written)) return written;
  const value = Number(Number(written).toPrecision(DIGITS));
  if (!Number.isFinite(value)) return CellFault.BadNumber;
  if (Math.abs(value) >= 10 ** DIGITS) return value.toExponential(DIGITS - 1).toUpperCase();
  return value !== 0 && Math.abs(value) < 1e-6 ? new Decimal(value).toFixed() : String(value);
}

/** Adds the zeros that a format shows. It never rounds. */
function withZeros(plain: string, { mask, places = 0 }: NumberFormat): string {
  if (!mask && places === 0) return plain;
  const [, sign, whole, fraction = ""] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(plain) ?? [];
  if (whole === undefined) return plain;
  if (places > fraction.length) return `${sign}${whole}.${fraction.padEnd(places, "0")}`;
  if (!mask || fraction !== "") return plain;
  const digits = whole.padStart(mask.digits, "0");
  // The first zero takes any digits that the others have no room for.
  const surplus = digits.length - mask.digits;
  const digitsBefore = (at: number): string => digits.slice(at === 1 ? 0 : surplus + at - 1, surplus + at);
  return sign + mask.literals.map((literal, at) => (at === 0 ? "" : digitsBefore(at)) + literal).join("");
}
