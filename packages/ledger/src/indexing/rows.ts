/**
 * What the index holds of each receipt, link and quarantine record: its name, and a few details from its body. It has
 * no text from inside a file, so an erasure has nothing to remove from the index.
 */
import type { Counts } from "#convert";
import type { Link } from "../records/links.ts";
import type { Manifest } from "../records/manifest.ts";
import type { QuarantineEntry, QuarantineRecord } from "../records/quarantine.ts";
import { entryOf, OUTCOMES, type Receipt, type ReceiptEntry } from "../records/receipts.ts";
import type { BlockSchema, SchemaOf } from "./block.ts";
import { listFieldIds } from "./field-ids.ts";

/** The parts of a receipt that its name has no room for. */
export interface ReceiptDetails {
  readonly key: string;
  /** The keys of a batch's files. */
  readonly files?: readonly string[] | undefined;
  readonly captures: Manifest["captures"];
  /** In full. */
  readonly order: Receipt["order"];
}

export type RefusalDetails = Pick<QuarantineRecord, "source" | "load" | "hashes">;

export interface IndexedRefusal extends QuarantineEntry {
  readonly details: RefusalDetails | null;
}

export interface ReceiptRow
  extends Omit<ReceiptEntry, "version" | "outcome" | "isChecked" | "arrival" | keyof Counts>,
    Counts {
  /** Its position in `OUTCOMES`. */
  readonly outcome: number;
  readonly isChecked: number;
  /** The arrival less the time, which is nearly always zero. */
  readonly delay: number;
  /** Zero until its body has been read. It then has no `details`, and only the counts that its name gives. */
  readonly isDescribed: number;
  readonly details: ReceiptDetails | null;
  /** The ids of its manifest's `unknown_fields`. Null if it is not described, or an earlier release described it. */
  readonly fields: string | null;
}

export interface LinkRow {
  readonly keyHash: string;
  /** Its position in `LINK_KINDS`. */
  readonly kind: number;
  /** A source's id is padded to the length of a load's hash. */
  readonly subject: string;
  readonly earlier: string;
  readonly since: number;
}

/** One stored record, as a row of one of a version's three tables. A note in the inbox is a list of these. */
export type IndexRow = { readonly version: number } & (
  | { readonly table: "receipts"; readonly row: ReceiptRow }
  | { readonly table: "links"; readonly row: LinkRow }
  | { readonly table: "refusals"; readonly row: { readonly refusal: IndexedRefusal } }
);

export const LINK_KINDS = ["grew", "differs", "unknown", "fixes", "repeats", "ordinary"] as const;

const numbers = <Name extends string>(...names: Name[]): Record<Name, "number"> =>
  Object.fromEntries(names.map((name) => [name, "number"])) as Record<Name, "number">;

const SCHEMAS: { [Row in IndexRow as Row["table"]]: BlockSchema<Row["row"]> } = {
  receipts: {
    keyHash: "hash",
    sourceId: "hash",
    load: "hash",
    ...numbers("time", "delay", "rank", "outcome", "isChecked", "revision", "loadedAt", "bytes", "isDescribed"),
    ...numbers("read", "loaded", "repaired", "quarantined", "duplicates", "filtered", "skipped"),
    order: "json",
    details: "json",
    fields: "json",
  },
  links: { keyHash: "hash", subject: "hash", earlier: "hash", ...numbers("kind", "since") },
  refusals: { refusal: "json" },
};

export function tableName({ table, version }: Pick<IndexRow, "table" | "version">): string {
  return `${table}/${version}`;
}

export function parseTableName(name: string): Pick<IndexRow, "table" | "version"> {
  const [table, version] = name.split("/");
  return { table: table as IndexRow["table"], version: Number(version) };
}

export const schemaOf: SchemaOf = (name) => SCHEMAS[parseTableName(name).table];

export function detailsOf({ source, manifest, order }: Receipt): ReceiptDetails {
  const files = source.files[0]!.table === undefined ? undefined : source.files.map(({ key }) => key);
  return { key: source.key, files, captures: manifest.captures, order };
}

/** Given only a receipt's name, the row is not described. */
export function receiptRow(record: ReceiptEntry | Receipt): IndexRow {
  const [entry, receipt] = "manifest" in record ? [entryOf(record), record] : [record, undefined];
  const { version, keyHash, sourceId, load, time, rank, revision, loadedAt, bytes, read, quarantined, order } = entry;
  const { loaded = 0, repaired = 0, duplicates = 0, filtered = 0, skipped = 0 } = receipt?.manifest.counts ?? {};
  // biome-ignore format: the fields are grouped as the columns are
  const row = {
    keyHash, sourceId, load, time, rank, revision, loadedAt, bytes, order,
    read, loaded, repaired, quarantined, duplicates, filtered, skipped,
    delay: entry.arrival - time,
    outcome: OUTCOMES.indexOf(entry.outcome),
    isChecked: Number(entry.isChecked),
    isDescribed: Number(!!receipt),
    details: receipt ? detailsOf(receipt) : null,
    fields: receipt ? listFieldIds(receipt.manifest.unknown_fields) : null,
  };
  return { table: "receipts", version, row };
}

export function linkRow(version: number, keyHash: string, link: Link): IndexRow {
  const subject = ("load" in link ? link.load : link.source).padEnd(64, "0");
  const earlier = ("earlier" in link ? link.earlier : "").padEnd(64, "0");
  const row = {
    keyHash,
    kind: LINK_KINDS.indexOf(link.kind),
    subject,
    earlier,
    since: "since" in link ? link.since : 0,
  };
  return { table: "links", version, row };
}

export function linkOf({ kind: position, subject, earlier, since }: Omit<LinkRow, "keyHash">): Link {
  const kind = LINK_KINDS[position]!;
  if (kind === "ordinary") return { kind, source: subject.slice(0, 32) };
  if (kind === "repeats") return { kind, source: subject.slice(0, 32), earlier: earlier.slice(0, 32), since };
  return { kind, load: subject, earlier };
}

export function refusalRow(entry: QuarantineEntry, record?: RefusalDetails): IndexRow {
  const details = record ? { source: record.source, load: record.load, hashes: record.hashes } : null;
  return { table: "refusals", version: entry.version, row: { refusal: { ...entry, details } } };
}

export function isDescribed({ table, row }: IndexRow): boolean {
  return table === "links" || (table === "receipts" ? row.isDescribed === 1 : row.refusal.details !== null);
}

/** Equal for two rows of the same record, whether or not they are described. */
export function identityOf({ table, version, row }: IndexRow): string {
  if (table === "refusals") return row.refusal.object;
  if (table === "links") return [version, row.keyHash, row.kind, row.subject, row.earlier, row.since].join();
  const { keyHash, sourceId, load, outcome, rank, isChecked, loadedAt, delay } = row;
  return [version, keyHash, sourceId, load, outcome, rank, isChecked, loadedAt, delay].join();
}
