// This is an entry point of its own, so that `run` never loads a Parquet reader.
export type { Cause } from "./causes.ts";
export { check, type CheckedSource, type CheckFindings, checkUploads, type Upload } from "./check.ts";
export { type Comparison, compareContracts } from "./compare.ts";
export type { Excerpt } from "./excerpt.ts";
export type { Preview } from "./scratch-parquet.ts";
