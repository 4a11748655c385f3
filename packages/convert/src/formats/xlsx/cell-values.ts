// Resolves what a sheet stores for a cell to its type and value.
import { CellFault, isExcelError } from "../../values/sheet-cells.ts";
import { DAY_MS, type Epoch, formatClock, formatInstant, parseIsoCell } from "./dates.ts";
import { GENERAL, type NumberFormat } from "./number-formats.ts";
import type { SharedStrings } from "./shared-strings.ts";
import type { Workbook } from "./workbook.ts";
import { damagedRow, unescapeText } from "./xml.ts";

export interface SheetCell {
  /** From 0. */
  readonly position: number;
  readonly type: "text" | "number" | "boolean" | "instant" | "error";
  /** A number is as the file writes it, a boolean is `TRUE` or `FALSE`, and an instant is in ISO 8601. */
  readonly value: string;
  readonly format: NumberFormat;
  /** For a text that is fetched each time `value` is read. */
  readonly size?: number;
}

export interface StoredCell {
  readonly row: number;
  readonly position: number;
  type: string;
  readonly style: string;
  value: string | undefined;
  formula: string | undefined;
}

const LONG_TEXT_BYTES = 1024;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const BOOLEANS = new Map(Object.entries({ 1: "TRUE", true: "TRUE", 0: "FALSE", false: "FALSE" }));

/** Returns null for a cell with no value. */
export function resolveCell(stored: StoredCell, workbook: Workbook): SheetCell | null {
  const { type, row, position } = stored;
  const isText = type === "str" || type === "inlineStr";
  const value = isText ? stored.value : stored.value?.trim() || undefined;
  if (value === undefined) {
    if (stored.formula !== undefined) return cellOf(position, "error", CellFault.NoResult);
    return type === "e" ? cellOf(position, "error", CellFault.Unknown) : null;
  }
  if (isText) {
    const text = type === "str" ? unescapeText(value) : value;
    return text === "" ? null : cellOf(position, "text", text.isWellFormed() ? text : CellFault.BadText);
  }
  if (type === "s") return sharedString(stored, workbook.strings);
  if (type === "b" && BOOLEANS.has(value)) return cellOf(position, "boolean", BOOLEANS.get(value)!);
  if (type === "b" || type === "e") return cellOf(position, "error", isExcelError(value) ? value : CellFault.Unknown);
  const format = workbook.formatOf(Number(stored.style));
  if (!format) throw damagedRow(row, "a cell whose style does not exist");
  if (type === "d") return timeCell(position, parseIsoCell(value, format.kind === "time"), format);
  if (type !== "n") throw damagedRow(row, "a cell of an unknown type");
  if (!NUMBER.test(value)) return cellOf(position, "error", CellFault.BadNumber);
  return numberCell(position, value, format.sectionFor?.(Number(value)) ?? format, workbook.epoch);
}

function cellOf(position: number, type: SheetCell["type"], value: string, format = GENERAL): SheetCell {
  return { position, type, value, format };
}

/** A little XML can name a long text thousands of times, so such a text is fetched only when its row is written. */
function sharedString({ row, position, value }: StoredCell, strings: SharedStrings): SheetCell | null {
  const index = Number(value);
  const size = strings.sizeOf(index);
  if (size === undefined) throw damagedRow(row, "a cell whose text does not exist");
  if (size < LONG_TEXT_BYTES) return size === 0 ? null : cellOf(position, "text", strings.get(index));
  return {
    position,
    type: "text",
    get value() {
      return strings.get(index);
    },
    format: GENERAL,
    size,
  };
}

function numberCell(position: number, value: string, format: NumberFormat, epoch: Epoch): SheetCell {
  const { kind } = format;
  if (kind === "number" || kind === "percent") return cellOf(position, "number", value, format);
  const ms = Math.round(Number(value) * DAY_MS);
  // 24:00 is stored as 1.
  const isClock = kind === "elapsed" || (kind === "time" && ms <= DAY_MS);
  return timeCell(position, isClock ? formatClock(ms) : formatInstant(ms, epoch), format);
}

function timeCell(position: number, text: string, format: NumberFormat): SheetCell {
  return cellOf(position, text[10] === "T" ? "instant" : "text", text, format);
}
