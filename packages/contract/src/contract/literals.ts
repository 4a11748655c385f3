// The literals in a column's `min`, `max` and `enum`. They have one syntax, which the docs call plain form, whatever
// decimal marks and date patterns the files use.
import { refuse } from "../usage-error.ts";
import type { Column, ColumnType } from "./column.ts";

const NUMBER = /^-?\d+(\.\d+)?$/;
const DAY = String.raw`(?!0000)\d{4}-\d\d-\d\d`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-](0\d|1[0-7]):[0-5]\d)`;

const SYNTAX: Readonly<Record<ColumnType, { pattern: RegExp; example: string }>> = {
  string: { pattern: /^/, example: "text" },
  json: { pattern: /^/, example: "text" },
  int32: { pattern: NUMBER, example: "-1200" },
  int64: { pattern: NUMBER, example: "-1200" },
  decimal: { pattern: NUMBER, example: "-1200.5" },
  double: { pattern: /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i, example: "-1200.5" },
  boolean: { pattern: /^(true|false)$/, example: "true" },
  date: { pattern: new RegExp(`^${DAY}$`), example: "2026-03-14" },
  timestamp: { pattern: new RegExp(`^${DAY}T${TIME}$`), example: "2026-03-14T09:00:00Z" },
};

type LiteralType = Pick<Column, "type" | "precision" | "scale">;

export function isLiteralOf(type: ColumnType, text: string): boolean {
  return SYNTAX[type].pattern.test(text);
}

/** Returns a value that sorts as the column's values do. Throws a UsageError if the column could never hold it. */
export function parseLiteral(column: LiteralType, text: string): bigint | number | string {
  const { type, precision, scale } = column;
  if (!isLiteralOf(type, text)) refuse(`"${text}" is not a valid ${type}: write it like ${SYNTAX[type].example}`);
  const inRange = <T>(value: T, fits: boolean): T => (fits ? value : refuse(`${text} does not fit this ${type}`));
  switch (type) {
    case "int32":
    case "int64": {
      const value = toScaledInteger(text, 0) ?? refuse(`${text} is not a whole number`);
      return inRange(value, BigInt.asIntN(type === "int32" ? 32 : 64, value) === value);
    }
    case "decimal": {
      const value = toScaledInteger(text, scale) ?? refuse(`${text} has more decimal places than the scale, ${scale}`);
      return inRange(value, (value < 0n ? -value : value) < 10n ** BigInt(precision));
    }
    case "double": {
      const value = Number(text);
      return inRange(value, Number.isFinite(value) && (value !== 0 || !/^[^e]*[1-9]/i.test(text)));
    }
    case "date":
    case "timestamp":
      return toEpochMicros(text);
    default:
      return text;
  }
}

/** The one spelling of a literal's value. Throws as `parseLiteral` does. */
export function canonicalLiteral(column: Column, text: string): string {
  const value = parseLiteral(column, text);
  if (typeof value !== "bigint") return String(value);
  if (column.type === "date") return text;
  if (column.type === "timestamp") {
    const micros = ((value % 1_000_000n) + 1_000_000n) % 1_000_000n;
    return new Date(Number((value - micros) / 1000n)).toISOString().replace(/000Z$/, `${micros}Z`.padStart(7, "0"));
  }
  return formatScaled(value, column.scale);
}

/** Formats a stored decimal or integer. */
export function formatScaled(value: bigint, scale: number): string {
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
  return (value < 0n ? "-" : "") + (scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

/** The text of the value that is stored for a literal, as in an `Expression`. Throws as `parseLiteral` does. */
export function storedLiteral(column: LiteralType, text: string): string {
  const value = parseLiteral(column, text);
  if (column.type === "boolean") return value === "true" ? "1" : "0";
  return String(column.type === "date" ? (value as bigint) / 86_400_000_000n : value);
}

/** Whether no value can equal `text`, because the column's `case` would have changed it. */
export function isInWrongCase(column: Pick<Column, "case">, text: string): boolean {
  return column.case !== null && text !== (column.case === "upper" ? text.toUpperCase() : text.toLowerCase());
}

/** The number times 10 to the power of `scale`, or null if that is not a whole number. */
function toScaledInteger(text: string, scale: number): bigint | null {
  const [integer, fraction = ""] = text.split(".");
  return /[1-9]/.test(fraction.slice(scale)) ? null : BigInt(integer + fraction.slice(0, scale).padEnd(scale, "0"));
}

function toEpochMicros(text: string): bigint {
  const day = text.slice(0, 10);
  if (new Date(day).toJSON()?.slice(0, 10) !== day) refuse(`${day} is not a real date`);
  const fraction = /\.(\d+)/.exec(text)?.[1] ?? "";
  return BigInt(Date.parse(text.replace(/\.\d+/, ""))) * 1000n + BigInt(fraction.padEnd(6, "0"));
}
