// The light entry point, which conversion threads load. Anything that needs zod or yaml is in `#contract/parse`.
export type * from "./config/config.ts";
export { checkRedisUrl, checkSentinelUrls, isS3Location } from "./config/locations.ts";
export { findS3Settings, isAtOrBelow, type Location, locationsOf } from "./config/s3-settings.ts";
export type * from "./contract/check.ts";
export type * from "./contract/column.ts";
export * from "./contract/contract.ts";
export type * from "./contract/csv-options.ts";
export { type DateToken, parseDatePattern } from "./contract/date-pattern.ts";
export {
  type Codec,
  compressionByFirstBytes,
  compressionOf,
  formatBySuffix,
  formatOf,
  formatOfFix,
  isTextFormat,
  matchPath,
  withoutCompression,
  withoutTrailingSuffix,
} from "./contract/file-names.ts";
export * from "./contract/footer-groups.ts";
export { DEFAULT_LIMITS, type Limits } from "./contract/limits.ts";
export { formatScaled } from "./contract/literals.ts";
export * from "./contract/merge.ts";
export * from "./contract/output-columns.ts";
export {
  MAX_PARTITION_PRECISION,
  whyEnginesFail,
  whyFooterIsUnchecked,
  whyNotRegistrable,
} from "./contract/registration.ts";
export * from "./contract/zip.ts";
export { formatBudget, parseBudget, parseDuration } from "./quantities.ts";
export { createDecoder } from "./text-decoder.ts";
export { UsageError } from "./usage-error.ts";
