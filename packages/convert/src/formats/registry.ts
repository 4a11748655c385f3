import type { Format } from "#contract";
import type { MemoryBounds } from "../conversion.ts";
import { csvFormat, CsvScanner } from "./csv/format.ts";
import { fixedFormat, FixedScanner } from "./fixed/format.ts";
import type { InputFormat } from "./format.ts";
import { jsonFormat, ndjsonFormat, NdjsonScanner } from "./json/format.ts";
import { parquetFormat, withParquetRejects } from "./parquet/format.ts";
import type { TextContext, TextScanner } from "./text.ts";
import { xlsxFormat } from "./xlsx/format.ts";
import { withSheetRejects } from "./xlsx/rejects-encoding.ts";

/** Every format, by the name that a contract gives it. */
export const FORMATS: Record<Format, InputFormat> = {
  csv: withParquetRejects(withSheetRejects(csvFormat)),
  json: jsonFormat,
  ndjson: ndjsonFormat,
  fixed: fixedFormat,
  xlsx: xlsxFormat,
  parquet: parquetFormat,
};

/** The formats whose large files are cut into segments, each with the scanner that a spare thread uses. */
export const LINE_SCANNERS: Partial<Record<Format, new (context: TextContext) => TextScanner>> = {
  csv: CsvScanner,
  fixed: FixedScanner,
  ndjson: NdjsonScanner,
};

/**
 * Bounds that keep a format's row groups about as large as CSV's. NDJSON needs longer segments, since much of its text
 * is keys. A workbook is not cut into segments, so only `rowGroupBytes` ends its row groups.
 */
export const FORMAT_BOUNDS: Partial<Record<Format, Partial<MemoryBounds>>> = {
  ndjson: { segmentBytes: 12 * 1024 * 1024 },
  xlsx: { rowGroupBytes: 8 * 1024 * 1024 },
};
