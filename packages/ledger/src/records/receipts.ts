/**
 * A receipt records that one source is finished, and which load it led to. Its name holds enough for a listing alone to
 * tell what is finished, the order of each key's deliveries, and the counts for an overview. No name holds a raw key.
 */
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import { type Link, linkName, parseLinkName } from "./links.ts";
import type { Manifest } from "./manifest.ts";
import { encodeRecord, requireRecord } from "./record.ts";
import { arrivalOf, keyHash, type Source, sizeOf } from "./source.ts";

export const OUTCOMES = ["loaded", "duplicate", "erased"] as const;

export interface Receipt {
  /** `erased`: the load had been erased, so nothing was published. */
  readonly outcome: (typeof OUTCOMES)[number];
  readonly source: Source;
  /** The source's position among the deliveries of its key that have the same time. */
  readonly rank: number;
  /** Whether it must be compared with its key's other deliveries. What the first release loaded is exempt. */
  readonly checked?: boolean;
  /** The value of the contract's `order_by`, as hex digits that sort as the values do. The name holds only its start. */
  readonly order: string | null;
  /** The key that each of the source's files has in the archive, if it is ever archived. */
  readonly originals: readonly string[];
  /** A copy of the load's manifest, from which the load can be verified and rebuilt. */
  readonly manifest: Manifest;
}

/** The fields of a receipt's name. */
export interface ReceiptEntry extends Pick<Receipt, "outcome" | "rank" | "order"> {
  readonly version: number;
  readonly keyHash: string;
  readonly time: number;
  /** When the source reached the input. This is later than `time` if it was moved or copied into a folder. */
  readonly arrival: number;
  readonly sourceId: string;
  readonly load: string;
  readonly revision: number;
  /** When the load was committed, in milliseconds since 1970. */
  readonly loadedAt: number;
  readonly read: number;
  readonly quarantined: number;
  readonly bytes: number;
  /** The receipt's `checked`. */
  readonly isChecked: boolean;
}

/** What the folder of one key holds. */
export interface KeyRecords {
  readonly keyHash: string;
  readonly receipts: readonly ReceiptEntry[];
  readonly links: readonly Link[];
}

/** How many digits of `order` fit in a receipt's name. */
export const ORDER_DIGITS = 32;

const NAME = new RegExp(
  String.raw`/v(\d+)/([0-9a-f]{32})/(-?\d+)\.(\d+)\.([0-9a-f]{32})\.([0-9a-f]{64})\.(loaded|duplicate|erased)` +
    String.raw`\.r(\d+)\.(\d+)\.(\d+)\.(\d+)\.(\d+)(?:\.t(\d+))?(?:\.([0-9a-f]{1,32}))?\.json$`,
);

export function entryOf({ source, rank, checked = false, outcome, order, manifest }: Receipt): ReceiptEntry {
  const { version, load, revision, completed_at, counts } = manifest;
  return {
    version,
    keyHash: keyHash(source.key),
    time: Math.floor(source.time),
    arrival: arrivalOf(source),
    rank,
    sourceId: source.id,
    load,
    outcome,
    revision,
    loadedAt: Date.parse(completed_at),
    read: counts.read,
    quarantined: counts.quarantined,
    bytes: sizeOf(source),
    order: order?.slice(0, ORDER_DIGITS) ?? null,
    isChecked: checked,
  };
}

/** Keeps one receipt for each source. Racing workers may leave it two, and then the first that is listed counts. */
export function firstListed(receipts: readonly ReceiptEntry[]): ReceiptEntry[] {
  if (receipts.length < 2) return [...receipts];
  const bySource = Map.groupBy(receipts, ({ sourceId }) => sourceId);
  return Array.from(bySource.values(), (own) => own.reduce((a, b) => (nameOf(b) < nameOf(a) ? b : a)));
}

function nameOf(entry: ReceiptEntry): string {
  const { time, arrival, rank, sourceId, load, outcome, revision, loadedAt, read, quarantined, bytes, order } = entry;
  // A leading zero marks a checked receipt, in a way that the first release can still parse.
  const fields = [time, entry.isChecked ? `0${rank}` : rank, sourceId, load, outcome, `r${revision}`];
  fields.push(loadedAt, read, quarantined, bytes);
  if (arrival !== time) fields.push(`t${arrival}`);
  if (order !== null) fields.push(order);
  return `${entry.keyHash}/${fields.join(".")}.json`;
}

function parseName(object: string): ReceiptEntry | undefined {
  const field = NAME.exec(object);
  if (!field) return undefined;
  return {
    version: Number(field[1]),
    keyHash: field[2]!,
    time: Number(field[3]),
    arrival: Number(field[13] ?? field[3]),
    rank: Number(field[4]),
    sourceId: field[5]!,
    load: field[6]!,
    outcome: field[7] as Receipt["outcome"],
    revision: Number(field[8]),
    loadedAt: Number(field[9]),
    read: Number(field[10]),
    quarantined: Number(field[11]),
    bytes: Number(field[12]),
    order: field[14] ?? null,
    isChecked: /^0\d/.test(field[4]!),
  };
}

export class Receipts extends OutputObjects {
  /** Lists all of a version's receipts. One key's receipts come together. */
  async *list(version: number, options?: Abortable): AsyncGenerator<ReceiptEntry> {
    for await (const { receipts } of this.listByKey(version, { signal: options?.signal })) yield* receipts;
  }

  /** `prefix` is the start of the key hashes to list, or a whole one with a slash. */
  async *listByKey(
    version: number,
    { prefix = "", signal }: Abortable & { prefix?: string },
  ): AsyncGenerator<KeyRecords> {
    const root = this.layout.records("receipts", version);
    let current: { keyHash: string; receipts: ReceiptEntry[]; links: Link[] } | undefined;
    for await (const object of this.store.list(root + prefix, { signal })) {
      const [keyHash = "", name = ""] = object.slice(root.length).split("/");
      if (current?.keyHash !== keyHash) {
        if (current) yield current;
        current = { keyHash, receipts: [], links: [] };
      }
      const receipt = parseName(object);
      const link = receipt ? undefined : parseLinkName(name);
      if (receipt) current.receipts.push(receipt);
      if (link) current.links.push(link);
    }
    if (current) yield current;
  }

  async createLink(version: number, key: string, link: Link, options?: Abortable): Promise<void> {
    const object = `${this.layout.records("receipts", version)}${keyHash(key)}/${linkName(link)}`;
    await this.store.create(object, encodeRecord(link), options);
  }

  read(entry: ReceiptEntry, options?: Abortable): Promise<Receipt> {
    return requireRecord<Receipt>(this.store, this.keyOf(entry), options);
  }

  async create(receipt: Receipt, options?: Abortable): Promise<void> {
    await this.store.create(this.keyOf(entryOf(receipt)), encodeRecord(receipt), options);
  }

  keyOf(entry: ReceiptEntry): string {
    return this.layout.records("receipts", entry.version) + nameOf(entry);
  }
}
