export { Ledger } from "./ledger.ts";
export { type Bundle, bundleOf, type Claim, sha256Of } from "./records/claims.ts";
export { listOriginals } from "./records/data-objects.ts";
export type { DecisionRecord, Ignore, Withdrawal } from "./records/decisions.ts";
export type { ExpiryCutoffs } from "./records/expiries.ts";
export { type Damage, inspectLoad, isSameLoad } from "./records/inspection.ts";
export type { LoadRef } from "./records/layout.ts";
export type { Link } from "./records/links.ts";
export { loadHash, type Manifest, type ManifestFile, type ManifestFixes, reloadHash } from "./records/manifest.ts";
export type { QuarantineEntry, QuarantineRecord } from "./records/quarantine.ts";
export type { Receipt, ReceiptEntry } from "./records/receipts.ts";
export { FORMAT, LedgerError } from "./records/record.ts";
export type { ErasedRecord } from "./records/scrubbing.ts";
export {
  archiveKeysOf,
  arrivalOf,
  jobId,
  keyHash,
  type Source,
  type SourceFile,
  type SourceKey,
  sizeOf,
  sourceOf,
} from "./records/source.ts";
export { type CurrentLoad, deliveryRuleOf } from "./state/current-loads.ts";
export { currentVersion } from "./state/current-version.ts";
export * from "./state/dataset-history.ts";
export * from "./state/dead-letters.ts";
export * from "./state/decision-index.ts";
export * from "./state/delivery-order.ts";
export * from "./state/fixed-records.ts";
export * from "./state/key-history.ts";
export type { QuarantinedSource } from "./state/key-reader.ts";
export * from "./state/name-lookup.ts";
export * from "./state/retention.ts";
export * from "./state/source-history.ts";
export * from "./state/source-state.ts";
