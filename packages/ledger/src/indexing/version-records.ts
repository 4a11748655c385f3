/**
 * The receipts, links and quarantine records of one version, as the index has them. They become objects only when they
 * are asked for, so a caller that goes through all of them should work with row numbers, or keep only what it needs.
 */
import type { Counts } from "#convert";
import type { Link } from "../records/links.ts";
import { firstListed, OUTCOMES, type ReceiptEntry } from "../records/receipts.ts";
import { KeyHistory } from "../state/key-history.ts";
import type { Block } from "./block.ts";
import { BlockTable, type HashColumn } from "./block-table.ts";
import {
  type IndexedRefusal,
  type IndexRow,
  identityOf,
  LINK_KINDS,
  type LinkRow,
  linkOf,
  linkRow,
  type ReceiptDetails,
  type ReceiptRow,
  receiptRow,
  tableName,
} from "./rows.ts";

const ERASED = OUTCOMES.indexOf("erased");

export class VersionRecords {
  readonly version: number;
  readonly receipts: BlockTable<ReceiptRow>;
  readonly links: BlockTable<LinkRow>;
  readonly refusals: BlockTable<{ refusal: IndexedRefusal }>;
  /** The receipt in a row. */
  readonly entry: (row: number) => ReceiptEntry;
  /** The `arrival` of that receipt, without making it. */
  readonly arrival: (row: number) => number;
  /** Orders rows as `compareDeliveries` orders their receipts. */
  readonly compareRows: (a: number, b: number) => number;
  readonly #keyHashes: HashColumn;
  readonly #sourceIds: HashColumn;
  readonly #loads: HashColumn;
  readonly #link: (row: number) => Link;
  #needsHistory: Uint8Array | undefined;
  #refusalRows: Map<string, number> | undefined;
  #refusalsByKey: Map<string, IndexedRefusal[]> | undefined;

  constructor(version: number, blocks: readonly Block[]) {
    this.version = version;
    const receipts = (this.receipts = new BlockTable(blocks, tableName({ table: "receipts", version })));
    const links = (this.links = new BlockTable(blocks, tableName({ table: "links", version })));
    this.refusals = new BlockTable(blocks, tableName({ table: "refusals", version }));
    this.#keyHashes = receipts.hash("keyHash");
    this.#sourceIds = receipts.hash("sourceId");
    this.#loads = receipts.hash("load");

    const [time, delay, rank] = [receipts.number("time"), receipts.number("delay"), receipts.number("rank")];
    const [outcome, isChecked] = [receipts.number("outcome"), receipts.number("isChecked")];
    const [revision, loadedAt] = [receipts.number("revision"), receipts.number("loadedAt")];
    const [read, quarantined, bytes] = [
      receipts.number("read"),
      receipts.number("quarantined"),
      receipts.number("bytes"),
    ];
    this.arrival = (row) => time(row) + delay(row);
    this.entry = (row) => ({
      version,
      keyHash: this.#keyHashes.at(row),
      time: time(row),
      arrival: this.arrival(row),
      rank: rank(row),
      sourceId: this.#sourceIds.at(row),
      load: this.#loads.at(row),
      outcome: OUTCOMES[outcome(row)]!,
      revision: revision(row),
      loadedAt: loadedAt(row),
      read: read(row),
      quarantined: quarantined(row),
      bytes: bytes(row),
      order: receipts.json("order", row),
      isChecked: isChecked(row) === 1,
    });
    this.compareRows = (a, b) =>
      time(a) + delay(a) - time(b) - delay(b) ||
      time(a) - time(b) ||
      rank(a) - rank(b) ||
      this.#sourceIds.compare(a, b);

    const [kind, since] = [links.number("kind"), links.number("since")];
    const [subject, earlier] = [links.hash("subject"), links.hash("earlier")];
    this.#link = (row) =>
      linkOf({ kind: kind(row), subject: subject.at(row), earlier: earlier.at(row), since: since(row) });
  }

  hasSource(sourceId: string): boolean {
    return this.#sourceIds.find(sourceId).length > 0;
  }

  bySource(sourceId: string): ReceiptEntry | undefined {
    return firstListed(this.#sourceIds.find(sourceId).map(this.entry))[0];
  }

  /** One receipt for each source that led to a load. */
  byLoad(load: string): ReceiptEntry[] {
    return firstListed(this.#loads.find(load).map(this.entry));
  }

  key(keyHash: string): KeyHistory {
    const links = this.links.hash("keyHash").find(keyHash).map(this.#link);
    return new KeyHistory({ keyHash, receipts: this.#keyHashes.find(keyHash).map(this.entry), links });
  }

  /** The history of each key that has a receipt in one of `rows`. */
  *keys(rows: Iterable<number> = this.receipts.rows()): Generator<KeyHistory> {
    const isDone = new Uint8Array(this.receipts.capacity);
    for (const row of rows) {
      if (isDone[row]) continue;
      for (const other of this.#keyHashes.findSame(row)) isDone[other] = 1;
      yield this.key(this.#keyHashes.at(row));
    }
  }

  /** The history of each key that has a link of one of these kinds, even if it has no receipt. */
  *keysLinkedBy(...kinds: Link["kind"][]): Generator<KeyHistory> {
    const [kind, keyHashes] = [this.links.number("kind"), this.links.hash("keyHash")];
    const isDone = new Uint8Array(this.links.capacity);
    for (const row of this.links.rows()) {
      if (isDone[row] || !kinds.includes(LINK_KINDS[kind(row)]!)) continue;
      for (const other of keyHashes.findSame(row)) isDone[other] = 1;
      yield this.key(keyHashes.at(row));
    }
  }

  /** The history of each key that has one of these loads, or a load that is linked to one, as by growing from it. */
  keysOfStages(loads: readonly string[]): KeyHistory[] {
    const { links } = this;
    const keyHashes = loads.flatMap((load) => [
      ...this.#loads.find(load).map((row) => this.#keyHashes.at(row)),
      ...links
        .hash("earlier")
        .find(load)
        .map((row) => links.hash("keyHash").at(row)),
    ]);
    return Array.from(new Set(keyHashes), (keyHash) => this.key(keyHash));
  }

  /**
   * Most receipts are `plain`: the only record of their key, not erased, and not among `names`, which are load hashes
   * and source ids. No rule has anything to decide about those. The `others` need the history of their keys.
   */
  splitPlain(names: Iterable<string> = []): { plain: Uint32Array; others: Uint32Array } {
    const isOther = (this.#needsHistory ??= this.#markThoseWithHistory()).slice();
    for (const name of names) {
      for (const row of [...this.#loads.find(name), ...this.#sourceIds.find(name)]) isOther[row] = 1;
    }
    const rows = this.receipts.rows();
    return { plain: rows.filter((row) => !isOther[row]), others: rows.filter((row) => isOther[row]) };
  }

  /** By key hash, the quarantine records. Those of one source come together, oldest first. */
  get refusalsByKey(): ReadonlyMap<string, readonly IndexedRefusal[]> {
    return (this.#refusalsByKey ??= Map.groupBy(
      Array.from(this.refusals.scan("refusal"), ([, refusal]) => refusal).sort((a, b) =>
        a.object < b.object ? -1 : 1,
      ),
      ({ keyHash }) => keyHash,
    ));
  }

  /** Null if the index has only the receipt's name. */
  details(entry: ReceiptEntry): ReceiptDetails | null {
    return this.receipts.json("details", this.rowOf(entry));
  }

  /** Null if the index has only the receipt's name. */
  counts(entry: ReceiptEntry): Counts | null {
    const [block, offset] = this.receipts.locate(this.rowOf(entry));
    const at = (name: keyof ReceiptRow): number => block.numbers(name)[offset]!;
    if (!at("isDescribed")) return null;
    const names = ["read", "loaded", "repaired", "quarantined", "duplicates", "filtered", "skipped"] as const;
    return Object.fromEntries(names.map((name) => [name, at(name)])) as Record<(typeof names)[number], number>;
  }

  /** The row of a receipt that came from this object. */
  rowOf(entry: ReceiptEntry): number {
    const rows = this.#sourceIds.find(entry.sourceId);
    return rows.length === 1 ? rows[0]! : this.find(receiptRow(entry))!;
  }

  /** The row that holds the same record, in the table of its kind. */
  find(record: IndexRow): number | undefined {
    const { table, version, row } = record;
    if (table === "refusals") {
      this.#refusalRows ??= new Map(this.refusals.scan("refusal").map(([at, { object }]) => [object, at]));
      return this.#refusalRows.get(row.refusal.object);
    }
    const isSame = (other: IndexRow): boolean => identityOf(other) === identityOf(record);
    if (table === "receipts")
      return this.#sourceIds.find(row.sourceId).find((at) => isSame(receiptRow(this.entry(at))));
    const candidates = this.links.hash("subject").find(row.subject);
    return candidates.find((at) => isSame(linkRow(version, this.links.hash("keyHash").at(at), this.#link(at))));
  }

  /** Marks the rows that are not plain, whatever the decisions are. */
  #markThoseWithHistory(): Uint8Array {
    const marks = new Uint8Array(this.receipts.capacity);
    const [outcome, linked] = [this.receipts.number("outcome"), this.links.hash("keyHash")];
    for (const row of this.receipts.rows()) {
      const isAlone =
        this.#keyHashes.findSame(row, 2).length === 1 && linked.findSame(row, 1, this.#keyHashes).length === 0;
      if (!isAlone || outcome(row) === ERASED) marks[row] = 1;
    }
    return marks;
  }
}
