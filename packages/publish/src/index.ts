export { type PublishedTable, Publisher } from "./publisher.ts";
export {
  type DataFile,
  listAbandonedUploads,
  listCleanup,
  listLateWrites,
  parseStats,
  type TableColumn,
} from "./delta/index.ts";
export { escapeGlob, importDuckDb, literal, quoted, readParquet, sqlType } from "./duckdb.ts";
export { type PublicationCursor, PublicationReader } from "./publication-reader.ts";
export { readPublishedFiles } from "./published-files.ts";
export { type FileFilter, TableReader } from "./table-reader.ts";
export { readTableSnapshot, readUnpublishedSnapshot, type TableSnapshot } from "./table-snapshot.ts";
export { LOADS_COLUMNS } from "./targets.ts";
export { Workspace } from "./workspace.ts";
export { readLag } from "./lag.ts";
export { eraseFromTables, listWrittenTables } from "./erasure.ts";
export { type Erasure, FinishedErasures, filterLoaded } from "./erasure-records.ts";
export { listTables, type StoredTable } from "./stored-tables.ts";
export type { TableProblem } from "./table-check.ts";
export { examineTables, repairTables, type TableFinding } from "./verification.ts";
