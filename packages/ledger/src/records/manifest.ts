import { hash } from "node:crypto";
import type { Counts, FixViolations } from "#convert";

/** `manifest.json`: what one load holds and where it came from. */
export interface Manifest {
  readonly format: number;
  readonly dataset: string;
  readonly version: number;
  readonly revision: number;
  readonly contract_sha256: string;
  readonly writer: string;
  readonly load: string;
  /** For a reload, the load that it replaces. */
  readonly supersedes: string | null;
  /** The budget that was applied: a count, or a share such as `"5%"`. */
  readonly max_bad: number | string;
  /** The source that committed the load. Any other source with this load is a duplicate. */
  readonly source_id: string;
  /** One for each file that the rows come from. For a zip, one for each member that was read, in order. */
  readonly sources: readonly ManifestSource[];
  /** Only for a zip: the hash and the size of those members together, and the names of the others. */
  readonly zip?: { readonly sha256: string; readonly size: number; readonly left_out: readonly string[] };
  /** What the contract's `path` captured. */
  readonly captures: Readonly<Record<string, string>>;
  readonly started_at: string;
  readonly completed_at: string;
  /** False when a record was quarantined. */
  readonly complete: boolean;
  readonly counts: Counts;
  readonly tables: Readonly<Record<string, ManifestTable>>;
  readonly audit: ManifestFile | null;
  readonly dialect: { readonly delimiter: string; readonly header_line: number | null } | null;
  readonly unknown_fields: readonly string[];
  readonly unjudged_totals?: readonly string[];
  /** Only for a file of fixed rejects. */
  readonly fixes?: ManifestFixes;
}

export interface ManifestFixes {
  /** The load that the rejects came from, in this version. */
  readonly load: string;
  /** The load that the file's marks name. It differs if they come from a version that captures other values. */
  readonly marked_load: string;
  /** In a batch, the table whose file they came from. */
  readonly table: string | null;
  /** For each record in order, the number of the original record that it settles, or 0. Separated by commas. */
  readonly originals: string;
  /** The original records that have lost to a fixed one under `on_duplicate`, in the same form. */
  readonly displaced: string;
  /** What checking keys against the earlier rows decided, so that a rebuild gives the same rows. */
  readonly violations: FixViolations;
}

export interface ManifestSource {
  readonly url: string;
  readonly version_id: string | null;
  /** As stored, before decompression. */
  readonly bytes: number;
  readonly modified_at: string;
  /** After decompression. */
  readonly sha256: string;
  /** The bytes after decompression. Absent in a load of the first release. */
  readonly size?: number;
  /** These three describe a member of a zip, as `sha256` and `size` then do. The other fields describe the zip. */
  readonly member?: string;
  readonly table?: string;
  readonly records?: number;
  /** Only if the stored bytes were verified against a checksum. */
  readonly checksum?: { readonly url: string; readonly algorithm: "sha256" | "md5"; readonly digest: string };
}

export interface ManifestFile {
  readonly rows: number;
  readonly bytes: number;
  readonly sha256: string;
}

export interface ManifestTable extends ManifestFile {
  readonly file: string;
  readonly totals: Readonly<Record<string, string>>;
}

/** The hash and the size of each object that was delivered. A zip is one, however many members it has. */
export function digestsOf({ zip, sources }: Manifest): readonly Pick<ManifestSource, "sha256" | "size">[] {
  return zip ? [zip] : sources;
}

export function serializeManifest(manifest: Manifest): string {
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/**
 * Names a load by everything that determines its rows: the hashes of its files and the values captured from its path.
 * For one file with no captures, that is the file's own hash. A batch's name is left out, since it affects no row.
 */
export function loadHash(
  files: readonly { readonly table?: string | undefined }[],
  hashes: readonly string[],
  captures: Readonly<Record<string, string>>,
): string {
  const captured = Object.entries(captures).sort(([a], [b]) => (a < b ? -1 : 1));
  if (hashes.length === 1 && captured.length === 0) return hashes[0]!;
  const parts = files.map(({ table = "" }, index) => `${table}:${hashes[index]}`).sort();
  return hash("sha256", JSON.stringify([parts, captured]));
}

/** Names the load that a reload under `revision` creates. `original` is the load that the receipts name. */
export function reloadHash(original: string, revision: number): string {
  return hash("sha256", JSON.stringify([original, revision]));
}
