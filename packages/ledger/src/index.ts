export { Block, BlockBuilder, type BlockSchema } from "./indexing/block.ts";
export { BlockTable } from "./indexing/block-table.ts";
export { fieldId } from "./indexing/field-ids.ts";
export { type IndexSnapshot, recordsIn } from "./indexing/index-snapshot.ts";
export type { IndexUpdate, StampOptions } from "./indexing/ledger-index.ts";
export type { RefusalReader } from "./indexing/refusal-cache.ts";
export { type IndexedRefusal, type IndexRow, linkRow, receiptRow, refusalRow } from "./indexing/rows.ts";
export { type LogState, SegmentLog } from "./indexing/segment-log.ts";
export type { VersionRecords } from "./indexing/version-records.ts";
export { Ledger } from "./ledger.ts";
export { CachedObject } from "./records/cached-object.ts";
export { type Bundle, bundleOf, sha256Of } from "./records/claims.ts";
export { listOriginals } from "./records/data-objects.ts";
export type { DecisionRecord, DismissalCode, Ignore, Withdrawal } from "./records/decisions.ts";
export type { ExpiryCutoffs } from "./records/expiries.ts";
export { type Damage, inspectLoad, isSameLoad } from "./records/inspection.ts";
export type { LoadRef } from "./records/layout.ts";
export type { Link } from "./records/links.ts";
export {
  digestsOf,
  loadHash,
  type Manifest,
  type ManifestFile,
  type ManifestFixes,
  reloadHash,
} from "./records/manifest.ts";
export type { QuarantineEntry, QuarantineRecord } from "./records/quarantine.ts";
export { entryOf, OUTCOMES, type Receipt, type ReceiptEntry } from "./records/receipts.ts";
export { encodeRecord, FORMAT, LedgerError, readRecord, unlessDamaged } from "./records/record.ts";
export { type ErasedRecord, isScrubbed } from "./records/scrubbing.ts";
export {
  archiveKeysOf,
  arrivalOf,
  type Checksum,
  jobId,
  keyHash,
  type Source,
  type SourceFile,
  type SourceKey,
  sizeOf,
  sourceOf,
} from "./records/source.ts";
export { type CurrentLoad, type CurrentLoads, deliveryRuleOf } from "./state/current-loads.ts";
export { currentVersion } from "./state/current-version.ts";
export * from "./state/dataset-history.ts";
export * from "./state/dead-letters.ts";
export * from "./state/decision-index.ts";
export * from "./state/delivered-rows.ts";
export * from "./state/delivery-order.ts";
export * from "./state/fixed-records.ts";
export { IdSet } from "./state/id-set.ts";
export * from "./state/key-history.ts";
export type { QuarantinedSource } from "./state/key-reader.ts";
export * from "./state/load-visibility.ts";
export * from "./state/name-lookup.ts";
export * from "./state/retention.ts";
export * from "./state/source-history.ts";
export * from "./state/source-state.ts";
export { UnknownFields } from "./state/unknown-fields.ts";
