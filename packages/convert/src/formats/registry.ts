import type { Format } from "#contract";
import { csvFormat } from "./csv/format.ts";
import type { InputFormat } from "./format.ts";
import { jsonFormat, ndjsonFormat } from "./json/format.ts";
import { xlsxFormat } from "./xlsx/format.ts";

/** Every format, by the name that a contract gives it. */
export const FORMATS: Partial<Record<Format, InputFormat>> = {
  csv: csvFormat,
  json: jsonFormat,
  ndjson: ndjsonFormat,
  xlsx: xlsxFormat,
};
