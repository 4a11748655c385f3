export { type ArchivedSource, findArchivedCopy, findArchivedSource, inputFiles } from "./copies.ts";
export { catchFailure, Loader } from "./loader.ts";
export { checkPaused, PauseCache } from "./pause.ts";
export { withoutValues } from "./quarantine.ts";
export type { ReloadOutcome } from "./reload.ts";
export { ERASED, type Failed, type LoadOutcome, type LoadResult, settledEvent, type Skipped } from "./result.ts";
export { endsMidRecordAside, type Sweep, sweepSetAside } from "./set-aside.ts";
export { changedFileError } from "./misfit.ts";
export { convertForAudit } from "./audit.ts";
