// Reads the rows of a sheet from its XML.
import { CellFault } from "../../values/sheet-cells.ts";
import { resolveCell, type SheetCell, type StoredCell } from "./cell-values.ts";
import type { Sheet, Workbook } from "./workbook.ts";
import {
  type Attributes,
  damagedRow,
  MAX_TEXT_LENGTH,
  RichText,
  scanXml,
  workbookLimit,
  type XmlHandler,
} from "./xml.ts";

export interface SheetRow {
  /** From 1. */
  readonly number: number;
  /** In order. There is at least one, and none is empty. */
  readonly cells: readonly SheetCell[];
}

/** A sheet in Excel has this many rows and columns. */
const MAX_EMPTY_ROWS = 1_048_576;
const MAX_COLUMNS = 16_384;
/** A writer may be given the result of a total, such as `SUM(C2:C9)`, and of none of the formulas above it. */
const TOTAL_FORMULA = /\b([A-Z]{1,3})\$?\d*:\$?\1(?![A-Z])|SUBTOTAL/i;

const calculatedColumns = new WeakMap<Sheet, ReadonlySet<number>>();

/**
 * Yields the rows that hold anything, a few at a time. The sheet's `dimension` is often wrong, and is not used.
 *
 * Some writers that cannot calculate give every formula the result 0, and ask for the workbook to be recalculated. In
 * such a workbook, a 0 is a result only if another formula in its column has a different one.
 */
export async function* readSheetRows(workbook: Workbook, sheet: Sheet): AsyncGenerator<SheetRow[]> {
  for await (const { rows, doubtfulZeros } of scanSheet(workbook, sheet)) {
    for (const cell of doubtfulZeros) {
      const calculated = calculatedColumns.get(sheet) ?? (await findCalculatedColumns(workbook, sheet));
      if (!calculated.has(cell.position)) Object.assign(cell, { type: "error", value: CellFault.NoResult });
    }
    yield rows;
  }
}

async function findCalculatedColumns(workbook: Workbook, sheet: Sheet): Promise<ReadonlySet<number>> {
  let found: ReadonlySet<number> = new Set();
  for await (const { columnsWithResults } of scanSheet(workbook, sheet)) found = columnsWithResults;
  calculatedColumns.set(sheet, found);
  return found;
}

/** Yields the handler after each step, with what it has found in that step. */
async function* scanSheet(workbook: Workbook, sheet: Sheet): AsyncGenerator<SheetHandler> {
  const handler = new SheetHandler(workbook);
  for await (const elements of scanXml(sheet.read(), handler)) {
    workbook.emptyElements.check(sheet, elements, handler.values);
    yield handler;
    handler.rows = [];
    handler.doubtfulZeros = [];
  }
}

class SheetHandler implements XmlHandler {
  rows: SheetRow[] = [];
  doubtfulZeros: SheetCell[] = [];
  /** These two cover the sheet so far. */
  readonly columnsWithResults = new Set<number>();
  values = 0;
  readonly #workbook: Workbook;
  readonly #inlineText = new RichText();
  #row = 0;
  #filledRows = 0;
  #cells: SheetCell[] = [];
  #rowLength = 0;
  /** The latest cell. */
  #stored!: StoredCell;
  #nextPosition = 0;
  /** The row that this row's cells give in their addresses, or 0. */
  #statedRow = 0;

  constructor(workbook: Workbook) {
    this.#workbook = workbook;
  }

  open(name: string, parent: string | undefined, attributes: Attributes): void {
    if (name === "c") this.#openCell(parent, attributes);
    else if (name === "row" && parent === "sheetData") {
      const row = Number(attributes["r"] ?? this.#row + 1);
      if (!Number.isSafeInteger(row) || row <= this.#row)
        throw damagedRow(this.#row, "a row after it that is out of order");
      if (row - 1 - this.#filledRows > MAX_EMPTY_ROWS)
        throw workbookLimit("too many empty rows", MAX_EMPTY_ROWS, "in a sheet");
      this.#row = row;
      this.#nextPosition = 0;
      this.#statedRow = 0;
    }
  }

  close(name: string, parent: string | undefined, text: string): void {
    const stored = this.#stored;
    if (name === "c") this.#addCell(stored);
    else if (parent === "c") {
      if (name === "f") stored.formula = text;
      else if (name === "v") stored.value ??= text;
      else if (name === "is") {
        stored.value = this.#inlineText.take();
        stored.type = "inlineStr";
      }
    } else if (name !== "row" || parent !== "sheetData") this.#inlineText.close(name, parent, text);
    else if (this.#cells.length > 0) {
      this.rows.push({ number: this.#row, cells: this.#cells });
      this.#filledRows++;
      this.#cells = [];
      this.#rowLength = 0;
    }
  }

  #openCell(parent: string | undefined, { r: address, t: type = "n", s: style = "0" }: Attributes): void {
    const next = this.#nextPosition;
    const { position, row } = address === undefined ? { position: next, row: 0 } : parseAddress(address);
    this.#statedRow ||= row;
    if (parent !== "row" || position < next || position >= MAX_COLUMNS || (row !== 0 && row !== this.#statedRow))
      throw damagedRow(this.#row, "a cell that is out of place");
    this.#nextPosition = position + 1;
    this.#stored = { row: this.#row, position, type, style, value: undefined, formula: undefined };
  }

  #addCell(stored: StoredCell): void {
    const cell = resolveCell(stored, this.#workbook);
    if (cell === null) return;
    if ((this.#rowLength += cell.size ?? cell.value.length) > MAX_TEXT_LENGTH)
      throw workbookLimit(`too much text in row ${this.#row}`, MAX_TEXT_LENGTH, "characters");
    this.#cells.push(cell);
    this.values++;
    if (stored.formula === undefined || !this.#workbook.isUncalculated || !stored.value?.trim()) return;
    if (stored.type === "n" && Number(stored.value) === 0) this.doubtfulZeros.push(cell);
    else if (!TOTAL_FORMULA.test(stored.formula)) this.columnsWithResults.add(cell.position);
  }
}

/** Reads an address such as `AB12`. The position is from 0, or -1 if there are no letters. A missing row is 0. */
function parseAddress(address: string): { position: number; row: number } {
  let at = 0;
  let column = 0;
  let row = 0;
  for (let code; (code = address.charCodeAt(at) | 0x20) >= 0x61 && code <= 0x7a; at++)
    column = column * 26 + code - 0x60;
  for (let digit; (digit = address.charCodeAt(at) - 0x30) >= 0 && digit <= 9; at++) row = row * 10 + digit;
  return { position: column - 1, row };
}
