// This is an entry point of its own, so that `run` never loads a Parquet reader.
export type { Advice, Cause, Choice, Remedy } from "./advice/index.ts";
export { check, type CheckedSource } from "./check.ts";
export type { CheckFindings } from "./check-source.ts";
export { type Comparison, compareContracts } from "./compare.ts";
export { adviseOnDeadLetter, type DeadLetterAdvice } from "./dead-letter.ts";
export type { Excerpt } from "./excerpt.ts";
export type { Preview } from "./scratch-parquet.ts";
export { type CheckedUpload, checkUploads, type Upload } from "./uploads.ts";
