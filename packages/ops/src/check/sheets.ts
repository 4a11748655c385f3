// Looks into a workbook that was refused, for an excerpt or for advice.
import { DEFAULT_LIMITS } from "#contract";
import type { InputFile } from "#convert";
import { FileError, type SheetPreview, withSheets } from "#convert/sampling";

/** A larger workbook takes too long to open just for a look. */
const MAX_WORKBOOK_BYTES = 20e6;

/** Gives undefined for a workbook that is large or damaged. */
export function peekAtSheets<T>(file: InputFile, use: (sheets: SheetPreview[]) => Promise<T>): Promise<T | undefined> {
  return withSheets(file, DEFAULT_LIMITS, use, MAX_WORKBOOK_BYTES).catch((error: unknown) => {
    if (error instanceof FileError) return undefined;
    throw error;
  });
}

/** Lends `use` one sheet, as a file of CSV in UTF-8 with a line for each row. */
export function withSheetAsCsv<T>(
  file: InputFile,
  name: string,
  use: (csv: InputFile) => Promise<T>,
): Promise<T | undefined> {
  return peekAtSheets(file, async (sheets) => {
    const sheet = sheets.find((one) => one.name === name);
    return sheet && use({ name: "sheet.csv", open: () => Promise.resolve({ bytes: sheet.read(0) }) });
  });
}
