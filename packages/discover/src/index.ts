export { isOverdue, isSuperseded, SUPERSEDED, whyRedeliveryWaits } from "./batch-redelivery.ts";
export { Batch } from "./batches.ts";
export { ChecksumPattern, checksumTag, whyChecksumWaits } from "./checksums.ts";
export { SourceClassifier } from "./classifier.ts";
export { discover } from "./discover.ts";
export { relevanceFilter } from "./input-layout.ts";
export { type DiscoveredSource, isDue, type Job, jobFor } from "./job.ts";
export {
  capturesOf,
  hasReadableFormat,
  isTemporaryKey,
  type KeyMatch,
  keyFilter,
  matchKey,
  matchName,
  UNFINISHED_SUFFIX,
} from "./matching.ts";
export { lastWrittenAt, MarkerPattern } from "./markers.ts";
export { discoverInSlices } from "./slices.ts";
