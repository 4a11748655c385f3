// What other packages need to read bytes, names and values as a conversion does. Importing it does not load the kernel.
export { afterLineEnd, ByteBuffer, findLineEnd } from "./bytes.ts";
export { emptyCounts } from "./conversion.ts";
export { FileError, RecordError } from "./errors.ts";
export { nameByPosition, normalizeHeader } from "./formats/csv/header.ts";
export type { Cell } from "./formats/csv/cell.ts";
export { CellSplitter, UNFINISHED } from "./formats/csv/splitter.ts";
export { splitReasons } from "./formats/fixed/rejects-template.ts";
export { sampleParquet } from "./formats/parquet/sample.ts";
export type { Field as ParquetField } from "./formats/parquet/schema.ts";
export type { ValueType as ParquetType } from "./formats/parquet/value-types.ts";
export { readPayload } from "./input/payload.ts";
export { beginsWith, hashPrefixes } from "./input/prefix.ts";
export type { RejectsOwner } from "./rejects/mark.ts";
export { peekRejectsOwner } from "./rejects/peek.ts";
export { Origin } from "./values/converter.ts";
export { unwrapExcelText } from "./values/excel-text.ts";
export { converterFor } from "./values/index.ts";
