/**
 * Takes out of a record whatever came from inside an erased file. The record itself must stay, since it is what stops the
 * file from loading again. Its other fields are kept, even those that only a later release knows.
 */
import type { Manifest } from "./manifest.ts";
import type { QuarantineRecord } from "./quarantine.ts";

const ERASED = "The details have been erased, along with the content that they describe.";

/** Scrubs a receipt, or the decision of a reload. */
function withScrubbedManifest<Fields extends { readonly manifest: Manifest }>(record: Fields): Fields {
  const { manifest } = record;
  const tables = Object.entries(manifest.tables).map(([name, table]) => [name, { ...table, totals: {} }]);
  const scrubbed = { ...manifest, tables: Object.fromEntries(tables), dialect: null, unknown_fields: [] };
  return { ...record, manifest: scrubbed };
}

/** Messages, problems and layouts quote the file's headers, its JSON names and the totals of its footer. */
function withoutDetails(record: QuarantineRecord): QuarantineRecord {
  return { ...record, error: { code: record.error.code, message: ERASED, summary: ERASED }, problems: [], layouts: [] };
}

export function isScrubbed({ error }: QuarantineRecord): boolean {
  return error.message === ERASED;
}

export const SCRUBBERS = { receipt: withScrubbedManifest, decision: withScrubbedManifest, quarantine: withoutDetails };

/** A stored record that may hold something from inside an erased file. */
export interface ErasedRecord {
  readonly kind: keyof typeof SCRUBBERS;
  /** Its key in the output. */
  readonly key: string;
}
