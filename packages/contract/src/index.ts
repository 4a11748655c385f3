// The light entry point, which conversion threads load. What needs zod or yaml is in `#contract/parse`.
export type * from "./config.ts";
export * from "./contract.ts";
export { type DateToken, parseDatePattern } from "./date-pattern.ts";
export { compressionOf, formatOf, withoutCompression } from "./file-name.ts";
export { isS3Location } from "./location.ts";
export {
  EXTRA_COLUMN,
  formatType,
  HASH_COLUMN,
  type OutputColumn,
  outputColumns,
  type OutputType,
  REASONS_FIELD,
  RECORD_COLUMN,
} from "./output-columns.ts";
export { matchPath } from "./path-pattern.ts";
export { formatBudget, parseBudget, parseDuration } from "./quantities.ts";
export { checkRedisUrl } from "./redis-url.ts";
export { columnsOf } from "./table-columns.ts";
export { UsageError } from "./usage-error.ts";
export { wholeMatch } from "./whole-match.ts";
