export type * from "./conversion.ts";
export type { ContractOption, FileCode, FileProblem, RecordProblem } from "./errors.ts";
export { convert } from "./convert.ts";
export type { Segment, SegmentedFile, SegmentResult, SpareThreads } from "./segments/segment.ts";
export { SegmentConverter } from "./segments/spare-thread.ts";
