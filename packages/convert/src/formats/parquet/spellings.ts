// A column's notation describes text, and must not misread a value that has a type. So the column adapts to each file.
import { Decimal } from "decimal.js";
import type { Column, Table } from "#contract";
import type { Spelling } from "../../conversion.ts";
import { DAY_FORMAT } from "../../values/time-formats.ts";
import { floatText } from "./float-text.ts";
import type { Field } from "./schema.ts";

const NUMBER = /^-?\d{1,40}(?:\.\d{1,40})?$/;

export function columnId(table: Table, column: Column): string {
  return `${table.name}.${column.name}`;
}

/**
 * The column as it must be to read fields of these spellings. Its notation is for text, and for integers that stand for
 * something else. A typed time is always in ISO 8601, and a typed decimal has its own decimal mark.
 */
export function adaptColumn(column: Column, spellings: readonly Spelling[]): Column {
  const changes: { -readonly [K in keyof Column]?: Column[K] } = {};
  const isTime = column.type === "date" || column.type === "timestamp";
  if (isTime && spellings.includes("time") && column.formats.join() !== "iso") {
    const isAllTyped = spellings.every((one) => one === "time");
    const takesDates = (format: string): boolean => column.type === "timestamp" && format === DAY_FORMAT;
    changes.formats = [...new Set([...column.formats.filter((format) => !isAllTyped || takesDates(format)), "iso"])];
  }
  if (column.impliedDecimals > 0 && spellings.length > 0 && spellings.every((one) => one.startsWith("decimal")))
    changes.impliedDecimals = 0;
  // NaN and the infinities are written as strings.
  if (column.coerce === false && spellings.includes("float")) changes.coerce = null;
  const markers = spellings.flatMap((one) => column.nulls?.flatMap((marker) => respell(marker, one)) ?? []);
  if (markers.length > 0) changes.nulls = [...new Set([...column.nulls!, ...markers])];
  return Object.keys(changes).length > 0 ? { ...column, ...changes } : column;
}

/** A null marker such as `-999` is `-999.0` in a float, and `-999.00` in a decimal. */
function respell(marker: string, spelling: Spelling): string[] {
  if (spelling === "time" || spelling === "other" || !NUMBER.test(marker)) return [];
  if (spelling === "float") return [floatText(Number(marker), 64)];
  const [value, scale] = [new Decimal(marker), Number(spelling.slice("decimal".length))];
  return value.decimalPlaces() <= scale ? [value.toFixed(scale)] : [];
}

export function spellingOf(field: Field): Spelling {
  if (field.kind !== "leaf") return "other";
  const { type } = field;
  if (type.name === "decimal" && type.scale > 0) return `decimal${type.scale}`;
  return type.name === "float" ? "float" : ["date", "timestamp", "int96"].includes(type.name) ? "time" : "other";
}
