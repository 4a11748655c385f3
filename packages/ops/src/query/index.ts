/** `headrace sql` and `headrace files`: read the current rows. */
export { listTableFiles, type TableFile } from "./files.ts";
export type { QueryResult, SqlValue } from "./result.ts";
export { type DatasetSnapshot, readSnapshots, type SnapshotSummary } from "./snapshot.ts";
export { query } from "./sql.ts";
