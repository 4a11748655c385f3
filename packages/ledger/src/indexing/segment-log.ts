/**
 * A growing set of blocks that any number of processes share, with no lock and no clock. It takes a few requests to read
 * at any size.
 *
 * - The log is a series of numbered, create-only entries. None is ever deleted, so a paused writer cannot win a number
 *   that has been used. Each entry names the segments that hold all the blocks.
 * - A writer adds one segment, which absorbs the smaller ones before it, and then creates the next entry.
 * - An entry names only its own segment and those of the entry before it. So whoever creates an entry may delete every
 *   segment up to its number that it does not name. A reader that finds one missing starts again.
 */
import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { noteGarbage } from "#convert/garbage";
import { type Abortable, type Store, unlessGone, unlessLocked } from "#store";
import { encodeRecord, readRecord, unlessDamaged } from "../records/record.ts";
import { Block, BlockBuilder, MAX_BLOCK_ROWS, type SchemaOf } from "./block.ts";

interface Segment {
  readonly name: string;
  readonly bytes: number;
  readonly crc32: number;
  /** A last segment of a few rows is held here, in Base64, and is no object of its own. */
  readonly inline?: string;
}

export type LogEntry<Header> = Header & { readonly segments: readonly Segment[] };

export interface LogHead<Header> {
  /** The newest entry's number, or 0. */
  readonly number: number;
  /** Undefined if the log is empty or damaged. The next entry must then hold everything. */
  readonly entry: LogEntry<Header> | undefined;
}

export interface LogState<Header> extends LogHead<Header> {
  /** The blocks of each of the entry's segments. */
  readonly segments: readonly (readonly Block[])[];
}

/** Names count down from this, so that the newest entry is listed first. */
const LAST_NUMBER = 9_999_999_999;
const ENTRY_NAME = /\/(\d{7})\/(\d{3})\.json$/;
/** Each segment has at least this many times the rows of the next, which keeps millions of rows in four segments. */
const TIER_RATIO = 16;
const SMALLEST_TIER_ROWS = 1024;
/** Entries are kept for ever, so they must stay small. */
const MAX_INLINE_BYTES = 4096;

export class SegmentLog<Header extends object> {
  readonly #store: Store;
  readonly #folder: string;
  readonly #schemaOf: SchemaOf;
  /** The segments of the entry that was last read or written. Their names are random, so these never go stale. */
  #cache = new Map<string, Promise<readonly Block[] | undefined>>();

  constructor(store: Store, folder: string, schemaOf: SchemaOf) {
    this.#store = store;
    this.#folder = folder;
    this.#schemaOf = schemaOf;
  }

  async readHead({ signal }: Abortable = {}): Promise<LogHead<Header>> {
    const numbers: number[] = [];
    for await (const key of this.#store.list(`${this.#folder}log/`, { signal, pageSize: 2 })) {
      const digits = ENTRY_NAME.exec(key)?.slice(1).join("");
      if (digits && numbers.push(LAST_NUMBER - Number(digits)) === 2) break;
    }
    const [number = 0, previous = 0] = numbers;
    // If the log was deleted while a writer was paused, its entry follows no other, and may lack what came meanwhile.
    if (number !== previous + 1) return { number, entry: undefined };
    return { number, entry: await this.readEntry(number, { signal }) };
  }

  /** Undefined if it is missing or damaged. The segments of an old entry may have gone. */
  readEntry(number: number, { signal }: Abortable): Promise<LogEntry<Header> | undefined> {
    return unlessDamaged(readRecord<LogEntry<Header>>(this.#store, this.#entryKey(number), { signal }));
  }

  /** Reads the segments of `head` or, if those have been absorbed since, of a newer entry. */
  async read(head: LogHead<Header>, options: Abortable = {}): Promise<LogState<Header>> {
    for (;;) {
      const wanted = head.entry?.segments ?? [];
      const reads = wanted.map((segment) => this.#cache.get(segment.name) ?? this.#readSegment(segment, options));
      this.#cache = new Map(wanted.map(({ name }, index) => [name, reads[index]!]));
      const segments = await Promise.all(reads);
      if (segments.every((blocks) => blocks !== undefined)) return { ...head, segments };
      const newest = await this.readHead(options);
      if (newest.number === head.number) return { number: head.number, entry: undefined, segments: [] };
      head = newest;
    }
  }

  /**
   * Creates the entry after `base`, to hold exactly `blocks`. The segments whose blocks are all among them are reused.
   * Undefined if another writer has created that entry first.
   */
  async append(
    base: LogState<Header>,
    header: Header,
    blocks: readonly Block[],
    options: Abortable = {},
  ): Promise<LogState<Header> | undefined> {
    const number = base.number + 1;
    const objects = base.segments.filter((_, index) => base.entry!.segments[index]!.inline === undefined);
    const blocksAfter = (count: number): Block[] => {
      const stored = new Set(objects.slice(0, count).flat());
      return this.#joinSmall(blocks.filter((block) => !stored.has(block)));
    };
    const unchanged = countUnchanged(objects, blocks);
    let own = blocksAfter(unchanged);
    const kept =
      bytesIn(own) <= MAX_INLINE_BYTES ? unchanged : countUnabsorbed(objects.slice(0, unchanged), rowsIn(own));
    if (kept < unchanged) own = blocksAfter(kept);
    const segments = base.segments.slice(0, kept);
    const described = base.entry?.segments.slice(0, kept) ?? [];
    if (own.length > 0) {
      segments.push(own);
      described.push(await this.#writeSegment(number, own, options));
    }
    const entry = { ...header, segments: described };
    if (!(await this.#store.create(this.#entryKey(number), encodeRecord(entry), options))) return undefined;
    this.#cache = new Map(described.map(({ name }, index) => [name, Promise.resolve(segments[index])]));
    // Besides what it has absorbed, there may be the segments of a damaged entry, or of a large first one that failed.
    const mayHaveLeftovers = !base.entry && (base.number > 0 || bytesIn(own) > MAX_INLINE_BYTES);
    if (kept < objects.length || mayHaveLeftovers) await this.#deleteUnnamed(number, described, options);
    return { number, entry, segments };
  }

  #entryKey(number: number): string {
    // A thousand entries share a folder, so that finding the newest never reads a large one.
    const digits = String(LAST_NUMBER - number);
    return `${this.#folder}log/${digits.slice(0, 7)}/${digits.slice(7)}.json`;
  }

  /** Undefined if it is missing or damaged. */
  async #readSegment(segment: Segment, { signal }: Abortable): Promise<Block[] | undefined> {
    let blocks: Block[] | undefined;
    try {
      const bytes = Buffer.alloc(segment.bytes);
      let length = bytes.write(segment.inline ?? "", "base64");
      await unlessGone(async () => {
        if (segment.inline !== undefined) return;
        const download = await this.#store.read(`${this.#folder}segments/${segment.name}`, { signal, borrow: true });
        for await (const chunk of download) {
          length += chunk.copy(bytes, length);
          noteGarbage(chunk.length);
        }
      });
      if (length < bytes.length || crc32(bytes) !== segment.crc32) return undefined;
      blocks = [];
      for (let rest = bytes; rest.length > 0; rest = rest.subarray(blocks.at(-1)!.bytes.length)) {
        blocks.push(new Block(rest));
      }
      return blocks;
    } finally {
      if (!blocks) this.#cache.delete(segment.name);
    }
  }

  async #writeSegment(number: number, blocks: readonly Block[], options: Abortable): Promise<Segment> {
    const name = `${number}.${randomUUID()}`;
    const pieces = blocks.map(({ bytes }) => bytes);
    const segment = { name, bytes: bytesIn(blocks), crc32: pieces.reduce((crc, piece) => crc32(piece, crc), 0) };
    if (segment.bytes <= MAX_INLINE_BYTES) return { ...segment, inline: Buffer.concat(pieces).toString("base64") };
    await this.#store.create(`${this.#folder}segments/${name}`, pieces, options);
    return segment;
  }

  #joinSmall(blocks: readonly Block[]): Block[] {
    const builder = new BlockBuilder(this.#schemaOf);
    const { small = [], large = [] } = Object.groupBy(blocks, ({ rows }) =>
      rows < MAX_BLOCK_ROWS / 2 ? "small" : "large",
    );
    for (const block of small)
      for (const row of block.decode(this.#schemaOf(block.table))) builder.add(block.table, row);
    return [...large, ...builder.finish()];
  }

  /** Also deletes the segments of writers that lost a race or died. */
  async #deleteUnnamed(number: number, named: readonly Segment[], options: Abortable): Promise<void> {
    const folder = `${this.#folder}segments/`;
    for (const object of await Array.fromAsync(this.#store.listVersions(folder, { signal: options.signal }))) {
      const name = object.key.slice(folder.length);
      const isNeeded = Number.parseInt(name) > number || named.some((segment) => segment.name === name);
      if (!isNeeded) await unlessLocked(this.#store.delete(object, options));
    }
  }
}

function rowsIn(blocks: readonly Block[]): number {
  return blocks.reduce((sum, { rows }) => sum + rows, 0);
}

function bytesIn(blocks: readonly Block[]): number {
  return blocks.reduce((sum, { bytes }) => sum + bytes.length, 0);
}

/** How many of the first segments have only blocks that are still wanted. */
function countUnchanged(segments: readonly (readonly Block[])[], blocks: readonly Block[]): number {
  const wanted = new Set(blocks);
  const changed = segments.findIndex((segment) => !segment.every((block) => wanted.has(block)));
  return changed < 0 ? segments.length : changed;
}

/** How many of the first segments are too large to be absorbed by a new one of `rows` rows. */
function countUnabsorbed(segments: readonly (readonly Block[])[], rows: number): number {
  let kept = segments.length;
  while (kept > 0 && rowsIn(segments[kept - 1]!) < Math.max(SMALLEST_TIER_ROWS, TIER_RATIO * rows)) {
    rows += rowsIn(segments[--kept]!);
  }
  return kept;
}
