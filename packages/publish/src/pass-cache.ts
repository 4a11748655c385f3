import { CachedObject, type Ledger } from "#ledger";
import type { TableState } from "./delta/index.ts";
import type { PassInput } from "./progress.ts";
import type { TablePlace } from "./targets.ts";

/**
 * What the last pass left. The next one need not read the tables' logs again and, if the ledger's `stamp` is the same,
 * has nothing to do.
 */
export interface PassRecord extends PassInput {
  readonly version: number;
  readonly revision: number;
  /** When the tables were last cleaned up, in milliseconds since 1970. */
  readonly cleanedAt?: number;
  /** Whether a compaction failed. */
  readonly needsCompaction?: boolean;
  readonly tables: readonly (TablePlace & { readonly state: TableState })[];
}

/** It holds the tables' statistics, which are cell values, so an erasure must delete it. */
export function passCacheOf({ store, layout }: Ledger): CachedObject<PassRecord> {
  return new CachedObject(store, `${layout.records("cache")}tables`);
}
