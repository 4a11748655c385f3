// Values in the form in which they are stored.
import { type ColumnType, formatScaled } from "#contract";
import { type ColumnBuffer, DoubleColumn, Int128Column, TextColumn } from "#parquet";
import type { Value } from "./converter.ts";

const MILLIS_PER_DAY = 86_400_000;

export function storedValueAt(buffer: ColumnBuffer, row: number): Value | null {
  if (buffer.isNull(row)) return null;
  if (buffer instanceof DoubleColumn) return buffer.values[row]!;
  if (buffer instanceof TextColumn) {
    const [{ entries }, id] = [buffer, buffer.ids[row]!];
    return Buffer.from(entries.bytes.buffer).toString("utf8", entries.start(id), entries.end(id));
  }
  const width = buffer instanceof Int128Column ? 4 : 2;
  let at = width * (row + 1) - 1;
  let value = BigInt(buffer.words[at]!);
  while (at > width * row) value = (value << 32n) | BigInt(buffer.words[--at]! >>> 0);
  return value;
}

/** Reads a constant of a check or a variant, which the contract holds as the text of its stored value. */
export function parseStored(text: string, type: ColumnType): Value {
  return type === "string" ? text : type === "double" ? Number(text) : BigInt(text);
}

/** Writes a value as a check would. */
export function formatStored(value: Value, type: ColumnType, scale: number): string {
  if (typeof value === "string") return `'${value.replaceAll("'", "''")}'`;
  if (typeof value === "number") return String(value);
  if (type === "boolean") return String(value === 1n);
  if (type === "date") return new Date(Number(value) * MILLIS_PER_DAY).toISOString().split("T")[0]!;
  if (type !== "timestamp") return formatScaled(value, scale);
  const micros = ((value % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const fraction = `.${String(micros).padStart(6, "0")}`.replace(/\.?0*$/, "");
  return new Date(Number((value - micros) / 1000n)).toISOString().replace(".000", fraction);
}
