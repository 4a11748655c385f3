// The heavy entry point, which loads zod and yaml.
export { configFromFlags, readConfig } from "./config/read-config.ts";
export { parseContract, readContract } from "./contract/parse-contract.ts";
export { revisionConflicts } from "./contract/revision.ts";
