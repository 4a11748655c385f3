// Writes a sheet as CSV with one line for each row, so that the CSV reader can find its header, records and footer.
import type { Column, Limits } from "#contract";
import { checkPayloadSize } from "../../input/payload.ts";
import { isExcelError, isUnusable } from "../../values/sheet-cells.ts";
import { cellWriter } from "./cell-text.ts";
import type { SheetCell } from "./cell-values.ts";
import { readSheetRows, type SheetRow } from "./sheet-rows.ts";
import type { Sheet, Workbook } from "./workbook.ts";

const CHUNK_LENGTH = 32 * 1024;
const EXPANSION_SAMPLE_LENGTH = 2_000_000;
const ESCAPES: Readonly<Record<string, string>> = { "\n": "n", "\r": "r", "\0": "0", "\x1a": "Z", "\\": "\\" };

export interface SheetPlan {
  /** A row with fewer cells is filled out with empty ones. */
  readonly width: number;
  /** The columns that read each position, in the rows below `headerRow`. */
  readonly columns?: readonly (readonly Column[])[];
  readonly headerRow?: number;
  /** Writes a line break in a cell as a space, and so needs no backslashes. It is for text that is only looked at. */
  readonly flattens?: boolean;
  /** Stands for each of Excel's errors. */
  readonly errorText?: string | undefined;
}

/**
 * Many cells can name one long shared string, so the text may be far larger than the XML. If it starts to expand like a
 * bomb, all of it is first written with no other work, which meets the limit in a moment.
 */
export async function* readSheetText(
  workbook: Workbook,
  sheet: Sheet,
  plan: SheetPlan,
  limits: Limits,
): AsyncGenerator<Uint8Array> {
  let [length, isChecked] = [0, false];
  for await (const text of writeSheet(workbook, sheet, plan, limits)) {
    length += text.length;
    if (!isChecked && length > Math.max(EXPANSION_SAMPLE_LENGTH, workbook.size * limits.expansion)) {
      for await (const _ of writeSheet(workbook, sheet, plan, limits));
      isChecked = true;
    }
    yield Buffer.from(text);
  }
}

export interface SheetSize {
  /** That of the widest row, which is what a spreadsheet gives every row when it saves CSV. */
  width: number;
  /** How many cells hold a value. */
  cells: number;
}

export async function measureSheet(workbook: Workbook, sheet: Sheet): Promise<SheetSize> {
  const size = { width: 0, cells: 0 };
  for await (const rows of readSheetRows(workbook, sheet)) {
    for (const row of rows) {
      size.width = Math.max(size.width, widthOf(row));
      size.cells += row.cells.length;
    }
  }
  return size;
}

function widthOf({ cells }: SheetRow): number {
  return (cells.findLast(({ value }) => value.trim() !== "")?.position ?? -1) + 1;
}

async function* writeSheet(workbook: Workbook, sheet: Sheet, plan: SheetPlan, limits: Limits): AsyncGenerator<string> {
  const writeRow = rowWriter(workbook, plan);
  let [text, length, lastRow] = ["", 0, 0];
  for await (const rows of readSheetRows(workbook, sheet)) {
    for (const row of rows) {
      text += "\n".repeat(row.number - lastRow - 1) + writeRow(row);
      lastRow = row.number;
      if (text.length < CHUNK_LENGTH) continue;
      checkPayloadSize((length += text.length), workbook.size, limits);
      yield text;
      text = "";
    }
  }
  yield text;
}

function rowWriter({ epoch }: Workbook, plan: SheetPlan): (row: SheetRow) => string {
  const { width, columns = [], headerRow = 0, flattens, errorText } = plan;
  const unread = cellWriter([], epoch);
  const writers = columns.map((readers) => cellWriter(readers, epoch));
  const escape = (text: string): string =>
    flattens ? text.replace(/\r\n|[\r\n\0]/g, " ") : text.replace(/[\n\r\0\cZ\\]/g, (found) => `\\${ESCAPES[found]}`);
  const writeText = (text: string, { type, position }: SheetCell): string => {
    if (!/[,"#+\n\r\0\cZ\\]/.test(text)) return text;
    if (isExcelError(text) && type === "text") return position === 0 && !flattens ? `\\${text}` : text;
    if (isExcelError(text) && errorText) return errorText;
    // Quotes tell an unusable value from a text that spells it. Like that backslash, they keep it from passing for a comment.
    const needsQuotes = /[,"\n\r]/.test(text) || (isUnusable(text) && (type !== "text" || text.startsWith("#")));
    return needsQuotes ? `"${escape(text).split('"').join('""')}"` : escape(text);
  };
  return (row) => {
    const end = Math.max(width, widthOf(row), 1);
    let [line, position] = ["", 0];
    for (const cell of row.cells) {
      if (cell.position >= end) break;
      const write = (row.number > headerRow && writers[cell.position]) || unread;
      line += ",".repeat(cell.position - position) + writeText(write(cell), cell);
      position = cell.position;
    }
    return `${line}${",".repeat(end - 1 - position)}\n`;
  };
}
