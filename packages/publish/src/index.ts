export { type PublishedTable, Publisher, type PublishOptions, type TableView, withWorkspace } from "./publisher.ts";
export { type ColumnBounds, type DataFile, parseStats, type TableColumn } from "./delta/index.ts";
export { escapeGlob, importDuckDb, literal, quoted, readParquet, sqlType } from "./duckdb.ts";
export { readPublishedFiles } from "./published-files.ts";
export { type FileFilter, TableReader } from "./table-reader.ts";
export { readTableSnapshot, readUnpublishedSnapshot, type TableSnapshot } from "./table-snapshot.ts";
export { LOADS_COLUMNS } from "./targets.ts";
export { Workspace } from "./workspace.ts";
export { readLag } from "./lag.ts";
