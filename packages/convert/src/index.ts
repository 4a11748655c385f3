export type * from "./conversion.ts";
export type { ContractOption, FileCode, FileProblem, RecordCode, RecordProblem } from "./errors.ts";
export { convert } from "./convert.ts";
