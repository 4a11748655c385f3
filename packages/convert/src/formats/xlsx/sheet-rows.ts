// Reads the cells of a sheet, and resolves each to its type and value.
import type { FileError } from "../../errors.ts";
import { CellFault, isExcelError } from "../../values/sheet-cells.ts";
import { DAY_MS, formatClock, formatInstant, parseIsoCell } from "./dates.ts";
import { GENERAL, type NumberFormat } from "./number-formats.ts";
import type { Sheet, Workbook } from "./workbook.ts";
import {
  type Attributes,
  damagedWorkbook,
  MAX_TEXT_LENGTH,
  RichText,
  scanXml,
  unescapeText,
  workbookLimit,
  type XmlHandler,
} from "./xml.ts";

export interface SheetCell {
  /** From 0. */
  readonly position: number;
  readonly type: "text" | "number" | "boolean" | "instant";
  /** A number is as the file writes it, a boolean is `TRUE` or `FALSE`, and an instant is in ISO 8601. Never empty. */
  readonly value: string;
  readonly format: NumberFormat;
}

export interface SheetRow {
  /** From 1. */
  readonly number: number;
  /** In order. There is at least one. */
  readonly cells: readonly SheetCell[];
}

/** A sheet in Excel has this many rows and columns. */
const MAX_EMPTY_ROWS = 1_048_576;
const MAX_COLUMNS = 16_384;
const LONG_TEXT_BYTES = 1024;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const BOOLEANS = new Map(Object.entries({ 1: "TRUE", true: "TRUE", 0: "FALSE", false: "FALSE" }));

/** Yields the rows that hold anything, a few at a time. The sheet's `dimension` is often wrong, and is not used. */
export async function* readSheetRows(workbook: Workbook, sheet: Sheet): AsyncGenerator<SheetRow[]> {
  const handler = new SheetHandler(workbook);
  for await (const _ of scanXml(sheet.read(), handler)) yield handler.rows.splice(0);
}

class SheetHandler implements XmlHandler {
  readonly rows: SheetRow[] = [];
  readonly #workbook: Workbook;
  readonly #inlineText = new RichText();
  #row = 0;
  #filledRows = 0;
  #cells: SheetCell[] = [];
  #rowLength = 0;
  #position = -1;
  /** These describe the latest cell. */
  #attributes: Attributes = {};
  #value: string | undefined;
  #hasFormula = false;

  constructor(workbook: Workbook) {
    this.#workbook = workbook;
  }

  open(name: string, parent: string | undefined, attributes: Attributes): void {
    if (name === "c") {
      const position = attributes["r"] === undefined ? this.#position + 1 : positionOf(attributes["r"]);
      if (parent !== "row" || position <= this.#position || position >= MAX_COLUMNS)
        throw this.#damaged("a cell that is out of place");
      this.#position = position;
      this.#attributes = attributes;
      this.#value = undefined;
      this.#hasFormula = false;
    } else if (name === "row" && parent === "sheetData") {
      const row = Number(attributes["r"] ?? this.#row + 1);
      if (!Number.isSafeInteger(row) || row <= this.#row) throw this.#damaged("a row after it that is out of order");
      if (row - 1 - this.#filledRows > MAX_EMPTY_ROWS)
        throw workbookLimit("too many empty rows", MAX_EMPTY_ROWS, "in a sheet");
      this.#row = row;
      this.#position = -1;
    }
  }

  close(name: string, parent: string | undefined, text: string): void {
    if (name === "c") this.#addCell();
    else if (parent === "c") {
      if (name === "f") this.#hasFormula = true;
      else if (name === "v") this.#value ??= text;
      else if (name === "is") this.#value = this.#inlineText.take();
    } else if (name !== "row" || parent !== "sheetData") this.#inlineText.close(name, parent, text);
    else if (this.#cells.length > 0) {
      this.rows.push({ number: this.#row, cells: this.#cells });
      this.#filledRows++;
      this.#cells = [];
      this.#rowLength = 0;
    }
  }

  #addCell(): void {
    const { t: type = "n", s: style = "0" } = this.#attributes;
    const isText = type === "str" || type === "inlineStr";
    const value = isText ? this.#value : this.#value?.trim() || undefined;
    // A writer that cannot calculate leaves a formula's result out, or gives each one as 0.
    if (this.#hasFormula && (value === undefined || (value === "0" && type === "n" && this.#workbook.isUncalculated)))
      return this.#add("text", CellFault.NoResult);
    if (value === undefined) return;
    if (isText) {
      const text = type === "str" ? unescapeText(value) : value;
      return this.#add("text", text.isWellFormed() ? text : CellFault.BadText);
    }
    if (type === "s") return this.#addSharedString(Number(value));
    if (type === "b") return this.#add("boolean", BOOLEANS.get(value) ?? CellFault.Unknown);
    if (type === "e") return this.#add("text", isExcelError(value) ? value : CellFault.Unknown);
    const format = this.#workbook.formatOf(Number(style));
    if (!format) throw this.#damaged("a cell whose style does not exist");
    if (type === "d") return this.#addTime(parseIsoCell(value, format.kind === "time"), format);
    if (type !== "n") throw this.#damaged("a cell of an unknown type");
    if (NUMBER.test(value)) this.#addNumber(value, format);
    else this.#add("text", CellFault.BadNumber);
  }

  /** A little XML can name a long text thousands of times, so such a text is fetched only when its row is written. */
  #addSharedString(index: number): void {
    const { strings } = this.#workbook;
    const size = strings.sizeOf(index);
    if (size === undefined) throw this.#damaged("a cell whose text does not exist");
    if (size < LONG_TEXT_BYTES) return this.#add("text", strings.get(index));
    const cell: SheetCell = {
      position: this.#position,
      type: "text",
      get value() {
        return strings.get(index);
      },
      format: GENERAL,
    };
    this.#push(cell, size);
  }

  #addNumber(value: string, format: NumberFormat): void {
    const { kind } = format;
    if (kind === "number" || kind === "percent") return this.#add("number", value, format);
    const ms = Math.round(Number(value) * DAY_MS);
    const isClock = kind === "elapsed" || (kind === "time" && ms >= 0 && Number(value) < 1);
    this.#addTime(isClock ? formatClock(ms) : formatInstant(ms, this.#workbook.epoch), format);
  }

  #addTime(text: string, format: NumberFormat): void {
    this.#add(text[10] === "T" ? "instant" : "text", text, format);
  }

  #add(type: SheetCell["type"], value: string, format = GENERAL): void {
    if (value !== "") this.#push({ position: this.#position, type, value, format }, value.length);
  }

  #push(cell: SheetCell, length: number): void {
    if ((this.#rowLength += length) > MAX_TEXT_LENGTH)
      throw workbookLimit(`too much text in row ${this.#row}`, MAX_TEXT_LENGTH, "characters");
    this.#cells.push(cell);
  }

  #damaged(what: string): FileError {
    return damagedWorkbook(`row ${this.#row} has ${what}`, this.#row || undefined);
  }
}

/** The column of a reference such as `AB12`, from 0. It is -1 if there are no letters. */
function positionOf(reference: string): number {
  let column = 0;
  for (let at = 0, code; (code = reference.charCodeAt(at) | 0x20) >= 0x61 && code <= 0x7a; at++)
    column = column * 26 + code - 0x60;
  return column - 1;
}
