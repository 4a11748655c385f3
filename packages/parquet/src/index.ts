export { type ColumnBuffer, createColumn, type MemoryViews, storeAdjacentTexts, storeBatch } from "./column-buffer.ts";
export { DoubleColumn, Int128Column, IntegerColumn } from "./column.ts";
export { readFooterRowCount } from "./footer.ts";
export { type TableCloseOptions, TableWriter } from "./table-writer.ts";
export { TextColumn } from "./text-column.ts";

export type { MemoryViews as Memory } from "./column-buffer.ts";
export { Int128Column as WideColumn } from "./column.ts";
export { readFooterRowCount as footerRows } from "./footer.ts";
export type { TableCloseOptions as Closing } from "./table-writer.ts";
