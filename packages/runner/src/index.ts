export { type Failure, failureOf, LoadError, scratchFullError } from "./failure.ts";
export type { ProgressOptions } from "./pool.ts";
export { type ConversionSpec, Runner, WRITER } from "./runner.ts";
export { checkScratchWritable, Scratch, withScratch } from "./scratch.ts";
export type { DigestedConversion, StoredDigests } from "./stored-digests.ts";
export { openStoredFile, rangesOf, type StoredFile, type StoredRows } from "./stored-file.ts";
