// Writes a typed cell as the text that its column reads as the same value. So a column's notation, which describes
// text, cannot misread it, and a bad record can be handed back as CSV and loaded again with the same meaning.
import { Decimal } from "decimal.js";
import type { Column } from "#contract";
import { RecordError } from "../../errors.ts";
import { Origin, type Value } from "../../values/converter.ts";
import { CellFault } from "../../values/sheet-cells.ts";
import { FormatsConverter } from "../../values/time-formats.ts";
import type { SheetCell } from "./cell-values.ts";
import { DAYS_FROM_1900_TO_1904, type Epoch } from "./dates.ts";
import type { Mask, NumberFormat } from "./number-formats.ts";

/** Excel keeps this many digits. Any more in the file come from its binary fractions. */
const DIGITS = 15;
const ALREADY_PLAIN = /^-?(?:[1-9]\d*(?:\.\d*[1-9])?|0\.\d*[1-9])$/;
const MIDNIGHT = "T00:00:00.000";

export type CellWriter = (cell: SheetCell) => string;

/** `columns` are those that read the cell. With none, it is written as for a string column. */
export function cellWriter(columns: readonly Column[], epoch: Epoch): CellWriter {
  const typed = columns.filter(({ type }) => type !== "string");
  const [writeNumber, writeBoolean] = [numberWriter(typed, epoch), booleanWriter(typed)];
  const needsFullForm = typed.some(({ type, formats }) => type === "timestamp" || formats.some((one) => one !== "iso"));
  const findNullMarker = new Set(columns).size === 1 ? nullMarkerFinder(columns[0]!) : undefined;
  return ({ type, value, format }) => {
    if (type === "text" || type === "error") return value;
    if (type === "number") return writeNumber(value, format);
    if (type === "boolean") return writeBoolean(value);
    const marker = findNullMarker?.(value);
    if (marker !== undefined || needsFullForm) return marker ?? value;
    return value.endsWith(MIDNIGHT) && format.kind !== "datetime" ? value.slice(0, 10) : value.replace(".000", "");
  };
}

function booleanWriter(typed: readonly Column[]): (value: string) => string {
  if (typed.some(({ type }) => type === "json")) return (value) => value.toLowerCase();
  const words = typed.find(({ trueValues }) => trueValues);
  return (value) => (value === "TRUE" ? words?.trueValues : words?.falseValues)?.[0] ?? value;
}

/** `nulls` may have a date that stands for none, such as `31/12/9999`. A date cell has no spelling, so it matches by value. */
function nullMarkerFinder(column: Column): ((instant: string) => string | undefined) | undefined {
  if (column.type !== "date" && column.type !== "timestamp") return undefined;
  const readerOf = (formats: Column["formats"]): ((text: string) => Value | undefined) => {
    const converter = new FormatsConverter({ ...column, formats, timezone: "UTC" });
    return (text) => {
      const value = converter.convert(text, Origin.Cell, []);
      return value instanceof RecordError ? undefined : value;
    };
  };
  const [readOwn, readIso] = [readerOf(column.formats), readerOf(["iso", "yyyy-MM-dd"])];
  const markers = new Map(column.nulls?.map((text) => [readOwn(text) ?? readIso(text), text]));
  markers.delete(undefined);
  return markers.size > 0 ? (instant) => markers.get(readIso(instant)) : undefined;
}

function numberWriter(typed: readonly Column[], epoch: Epoch): (value: string, format: NumberFormat) => string {
  if (typed.length === 0) return (value, format) => withZeros(toPlain(value), format);
  const hasComma = typed.some(({ decimalMark }) => decimalMark === ",");
  const withMark = (text: string): string => (hasComma ? text.replace(".", ",") : text);
  const readsPercent = typed.some(({ units }) => units.includes("%"));
  // The zeros of `0.00` matter to a footer's pattern, to `nulls` and to `implied_decimals`, as they would in CSV.
  const showsPlaces = typed.every(({ type }) => type === "decimal" || type === "double");
  const nulls = new Set(typed.flatMap((column) => column.nulls ?? []));
  // `excel_serial` counts from 1900.
  const countsDays = epoch === "1904" && typed.some(({ formats }) => formats.includes("excel_serial"));
  return (value, { kind, mask, places = 0 }) => {
    if (kind === "percent" && readsPercent) return withMark(`${toPlain(`${Number(value) * 100}`)}%`);
    const text = toPlain(countsDays && isSerial(Number(value)) ? `${Number(value) + DAYS_FROM_1900_TO_1904}` : value);
    if (showsPlaces && places > 0 && !nulls.has(withMark(text))) return withMark(withPlaces(text, places));
    return mask && places === 0 && /^\d+$/.test(text) ? fillPlaceholders(text, mask).join("") : withMark(text);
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
  const shown = withPlaces(plain, places);
  const [, sign, whole, fraction] = (mask && /^(-?)(\d+)(\.\d+)?$/.exec(shown)) ?? [];
  if (!mask || whole === undefined) return shown;
  const digits = fillPlaceholders(whole, mask);
  if (fraction !== undefined) return sign + digits.join("") + fraction;
  return sign + mask.literals.map((literal, at) => literal + (digits[at] ?? "")).join("");
}

function withPlaces(plain: string, places: number): string {
  if (places === 0 || /[E#]/.test(plain)) return plain;
  const point = plain.indexOf(".");
  return point < 0 ? `${plain}.${"0".repeat(places)}` : plain.padEnd(point + 1 + places, "0");
}

/** Returns what each placeholder shows. The first takes any digits that the others have no room for. */
function fillPlaceholders(whole: string, { placeholders }: Mask): string[] {
  const surplus = whole.length - placeholders.length;
  return placeholders.split("").map((placeholder, at) => {
    if (surplus + at < 0) return placeholder === "0" ? "0" : "";
    return whole.slice(at === 0 ? 0 : surplus + at, surplus + at + 1);
  });
}
