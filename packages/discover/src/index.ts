export { isSuperseded, SUPERSEDED, whyRedeliveryWaits } from "./batch-redelivery.ts";
export { Batch } from "./batches.ts";
export { discover } from "./discover.ts";
export { type DiscoveredSource, type Job, jobFor } from "./job.ts";
export {
  capturesOf,
  HIDDEN_NAME,
  hasReadableFormat,
  isTemporaryKey,
  type KeyMatch,
  matchKey,
  matchName,
  UNFINISHED_SUFFIX,
} from "./matching.ts";
export { lastWrittenAt } from "./markers.ts";
