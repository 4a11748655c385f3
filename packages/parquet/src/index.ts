export { type ColumnBuffer, createColumn, type MemoryViews, storeBatch } from "./column-buffer.ts";
export { DoubleColumn, Int128Column, IntegerColumn } from "./column.ts";
export { Arena, copyShared, type DetachedRowGroup, type ReadBytes, readWords } from "./detached.ts";
export { readFooterRowCount } from "./footer.ts";
export { type TableCloseOptions, TableWriter } from "./table-writer.ts";
export { TextColumn } from "./text-column.ts";
