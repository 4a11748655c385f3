import type { ErasedRecord } from "#ledger";
import type { ObjectVersion, Store } from "#store";

/** One version of one object that is to be deleted, or a record that is to be scrubbed. */
export interface DeletionTarget {
  readonly what:
    | "load"
    | "claim"
    | "audit"
    | "values"
    | "original"
    | "source"
    | "set_aside"
    | "unfinished"
    | "cache"
    | "table_file"
    | "orphan"
    | "checkpoint"
    | ErasedRecord["kind"];
  readonly why: "expired" | "erased";
  readonly store: Store;
  readonly object: ObjectVersion;
}

export function isRecord(what: DeletionTarget["what"]): what is ErasedRecord["kind"] {
  return what === "receipt" || what === "quarantine" || what === "decision";
}
