// Shows a workbook's sheets as plain CSV, for a draft or an excerpt, which know no columns yet.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Limits } from "#contract";
import type { InputFile } from "../../conversion.ts";
import { readPayload } from "../../input/payload.ts";
import { withSpooled } from "../../input/spool.ts";
import { measureSheet, readSheetText, type SheetSize } from "./sheet-text.ts";
import { withWorkbook } from "./workbook.ts";

export interface SheetPreview {
  readonly name: string;
  readonly isHidden: boolean;
  measure(): Promise<SheetSize>;
  /** Streams it with one line for each row, and at least `width` cells in each. `errorText` replaces errors. */
  read(width: number, errorText?: string): AsyncIterable<Uint8Array>;
}

/** The sheets can be read until `use` ends. Throws a `FileError` for a file that is not a sound workbook. */
export async function withSheets<T>(
  file: InputFile,
  limits: Limits,
  use: (sheets: SheetPreview[]) => Promise<T>,
  maxFileBytes = limits.sourceBytes,
): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "headrace-sheets-"));
  try {
    return await withSpooled(readPayload(file, { ...limits, sourceBytes: maxFileBytes }), scratch, (spooled) =>
      withWorkbook(spooled, { limits, scratch }, (workbook) => {
        const previews = workbook.sheets.map((sheet) => ({
          name: sheet.name,
          isHidden: sheet.isHidden,
          measure: () => measureSheet(workbook, sheet),
          read: (width: number, errorText?: string) =>
            readSheetText(workbook, sheet, { width, errorText, flattens: true }, limits),
        }));
        return use(previews);
      }),
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
