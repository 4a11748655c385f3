// The entry point of `import "headrace"`. It and `api/` are all that is public, and their declarations import no other.
import type { Config } from "./api/config.ts";
import type { Headrace, OpenOptions } from "./api/headrace.ts";
import { openHandle } from "./handle.ts";

export type * from "./api/config.ts";
export * from "./api/errors.ts";
export type * from "./api/headrace.ts";
export type * from "./api/results.ts";

/** Validates a config and its contracts. `config` is the path or file URL of a `headrace.yaml`, or its content. */
export function open(config: string | URL | Config, options: OpenOptions = {}): Promise<Headrace> {
  return openHandle(config, options);
}
