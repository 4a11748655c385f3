/** `headrace sql` and `headrace files`: read the current rows. */
export { listTableFiles } from "./files.ts";
export type { QueryResult, SqlValue } from "./result.ts";
export { readSnapshots, type SnapshotSummary } from "./snapshot.ts";
export { query } from "./sql.ts";
