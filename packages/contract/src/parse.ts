// The heavy entry point, which loads zod and yaml.
export { configFromFlags, objectConfigReader, readConfig } from "./config/read-config.ts";
export type { ConfigInput } from "./config/schema.ts";
export { parseContract, readContract } from "./contract/parse-contract.ts";
export { revisionConflicts } from "./contract/revision.ts";
