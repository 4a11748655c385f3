import type { CsvOptions } from "#contract";
import type { CsvLayout } from "../../conversion.ts";

/** The CSV in which a workbook's rows are read and audited. A line break in a cell is escaped, so a line is a row. */
export const SHEET_DIALECT = {
  delimiter: ",",
  quote: '"',
  escape: null,
  escapes: "backslash",
  multiline: true,
  trailingDelimiter: false,
} as const satisfies Partial<CsvOptions>;

/** The layout of records in that dialect. */
export interface SheetLayout extends CsvLayout {
  readonly sheet: string;
}
