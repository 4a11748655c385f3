// What a workbook's cell can hold that text cannot. Each has a spelling, which also serves in a file of its rejects.
import type { Column } from "#contract";
import { RecordError } from "../errors.ts";
import { type Converter, Origin } from "./converter.ts";
import { FormatsConverter } from "./time-formats.ts";

/** The texts that stand for a cell with no usable value. */
export const CellFault = {
  NoResult: "#NO_RESULT!",
  BadDate: "#BAD_DATE!",
  BadText: "#BAD_TEXT!",
  BadNumber: "#NUM!",
  Unknown: "#UNKNOWN!",
} as const;

const EXCEL_ERRORS = (
  "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #PYTHON! " +
  "#UNKNOWN! #GETTING_DATA #ERROR!"
).split(" ");
const IS_ERROR = new RecordError(
  "bad_value",
  "The cell holds a spreadsheet's error. If that means a missing value, list it in nulls.",
  "column.nulls",
);
const badValue = (message: string): RecordError => new RecordError("bad_value", message);
const ERRORS = new Map<string, RecordError>([
  ...EXCEL_ERRORS.map((text) => [text, IS_ERROR] as const),
  [CellFault.NoResult, badValue("The formula has not been calculated. Calculate the workbook, and save it again.")],
  [CellFault.BadDate, badValue("The cell is formatted as a date or a time, but the calendar has no such day.")],
  [CellFault.BadText, badValue("The text holds half a surrogate pair, which is no character.")],
]);
const LOST_DIGITS = new RecordError(
  "ambiguous_value",
  "A spreadsheet keeps 15 digits of a number, so the last digits of this one are lost. Enter it as text.",
);
const HAS_TIME = new RecordError(
  "bad_value",
  "The cell has a time of day, which a date would lose. Make the column a timestamp.",
  "column.type",
);

const SHORTENED_NUMBER = /^-?\d[.,]\d{14}E\+\d+$/;
/** A date cell has this form in a column that may not read ISO 8601. A spreadsheet that opens it leaves it alone. */
const INSTANT = /^\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d\.\d{3})(?:Z|[+-]\d\d:\d\d)?$/;

/** Whether it is one of the errors that a spreadsheet shows, which may stand for a missing value. */
export function isExcelError(text: string): boolean {
  return ERRORS.get(text) === IS_ERROR;
}

/** Whether it spells an error, a fault, or a number that has lost digits. */
export function isUnusable(text: string): boolean {
  return ERRORS.has(text) || SHORTENED_NUMBER.test(text);
}

/**
 * Extends a column's converter to errors, to dates whatever its `format`, and to numbers that have lost digits. A sheet's
 * text has those that are unusable in quotes, so a string column can take a text cell that only spells one. A file of
 * fixed rejects may have lost its quotes in a spreadsheet.
 */
export function sheetConverter(column: Column, converter: Converter, isFix: boolean): Converter {
  const { type } = column;
  const iso = type === "date" || type === "timestamp" ? new FormatsConverter({ ...column, formats: ["iso"] }) : null;
  return {
    // The kernel defers an error in a column of numbers, as it does any other word.
    needsHost: type === "string" || iso !== null,
    accepts: (origin) => converter.accepts(origin),
    convert(text, origin, repairs) {
      if (type === "string" && origin === Origin.Cell && !isFix) return converter.convert(text, origin, repairs);
      if (text.startsWith("#") && ERRORS.has(text)) return ERRORS.get(text)!;
      if (type === "string" && SHORTENED_NUMBER.test(text)) return LOST_DIGITS;
      const time = iso && INSTANT.exec(text)?.[1];
      if (!time) return converter.convert(text, origin, repairs);
      return type === "date" && time !== "00:00:00.000" ? HAS_TIME : iso.convert(text, origin, repairs);
    },
  };
}
