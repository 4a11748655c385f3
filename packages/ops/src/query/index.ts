/** `headrace sql` and `headrace files`: read the current loads. */
export { type PublishedFileList, publishFiles, tableFiles } from "./files.ts";
export type { QueryResult, SqlValue } from "./result.ts";
export { type DatasetSnapshot, readSnapshots } from "./snapshot.ts";
export { query } from "./sql.ts";
