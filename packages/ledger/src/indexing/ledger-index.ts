/**
 * The index answers what a listing of every receipt, link and quarantine record would, in a few requests. It is derived,
 * so it may be deleted. Without one, a reader makes that listing, and the next update stores it.
 *
 * - A worker leaves a note in the inbox after its records, and before it deletes its claim or archives. Until then its
 *   source is pending, so after a crash the job runs again and leaves the note.
 * - Any process may fold the notes into the log, and then delete them. Folding a note twice changes nothing.
 * - A reader reads the inbox before the log, so it cannot miss a note that is being folded, and it writes nothing.
 */
import pLimit from "p-limit";
import { type Abortable, StoreError } from "#store";
import type { ContractRegistry } from "../state/contract-registry.ts";
import { Inbox, type Note } from "./inbox.ts";
import { IndexSnapshot } from "./index-snapshot.ts";
import { type IndexRow, schemaOf } from "./rows.ts";
import { compareWithListing, type Differences, readDetails, type StoredRecords } from "./scan.ts";
import { type LogHead, type LogState, SegmentLog } from "./segment-log.ts";

interface IndexHeader {
  /** When the index was last compared with a full listing, and when that is next due, in milliseconds since 1970. */
  readonly scanned_at: number;
  readonly next_scan_at: number;
}

interface StoredIndex {
  readonly notes: readonly Note[];
  readonly log: LogState<IndexHeader>;
  /** What the log and the notes hold. */
  readonly snapshot: IndexSnapshot;
  /** False if the log is missing, or if it or a note is damaged. */
  readonly isWhole: boolean;
}

export interface IndexUpdate extends Abortable {
  /** Whether to compare the index with a full listing. One that is missing or damaged always is. */
  readonly scan?: "if due" | "now" | undefined;
  /** Described rows for records that the index knows only by name. */
  readonly details?: readonly IndexRow[] | undefined;
  /** If given, a failed write is reported here instead of thrown, since the answer is right without it. */
  readonly onWriteError?: ((error: StoreError) => void) | undefined;
}

export interface StampOptions extends Abortable {
  /** For a process that has recorded nothing since it updated the index, and need not see what others have since. */
  readonly asLastUpdated?: boolean | undefined;
}

const HOUR_MS = 3_600_000;
/** A scan finds the records that left no note. The first comes soon, since the workers of an upgrade may still be old. */
const SCAN_AFTER_MS = { first: HOUR_MS, later: 24 * HOUR_MS };
/** Bounds the time that a scan spends on the bodies of records. Later scans go on with the rest. */
const MAX_DETAILS_PER_SCAN = 10_000;
/** A process that keeps losing the race leaves the notes to the winners. */
const MAX_TRIES = 5;

export class LedgerIndex {
  readonly inbox: Inbox;
  readonly #ledger: StoredRecords & { readonly contracts: ContractRegistry };
  readonly #log: SegmentLog<IndexHeader>;
  readonly #oneAtATime = pLimit(1);
  /** A server's requests must not multiply the load of a full listing. They cannot share one, which may be out of date. */
  readonly #oneScanAtATime = pLimit(1);
  /** Lets a process that finds nothing new reuse the last snapshot, and the lookups that it has built. */
  #last: { readonly stamp: string; readonly snapshot: IndexSnapshot } | undefined;
  readonly #stamps = new WeakMap<IndexSnapshot, string>();
  #updatedStamp: string | undefined;
  #header: IndexHeader | undefined;

  constructor(ledger: StoredRecords & { readonly contracts: ContractRegistry }) {
    this.#ledger = ledger;
    this.inbox = new Inbox(ledger.store, ledger.layout);
    this.#log = new SegmentLog(ledger.store, ledger.layout.records("index"), schemaOf);
  }

  /** With `scan`, the snapshot also has the records that have no note yet, at the cost of a full listing. */
  async read(options: Abortable & { readonly scan?: "now" | undefined } = {}): Promise<IndexSnapshot> {
    const { snapshot, isWhole, log, notes } = await this.#readStored(options);
    if (isWhole && notes.length === 0) this.#stamps.set(snapshot, stampOf(log, []));
    if (isWhole && !options.scan) return snapshot;
    return corrected(snapshot, await this.#oneScanAtATime(() => this.#scan(snapshot, options)));
  }

  /** Reads the index as `read` does, and stores what it has learnt, so that the next reader pays less. */
  update(options: IndexUpdate = {}): Promise<IndexSnapshot> {
    return this.#oneAtATime(() => this.#update(options));
  }

  /** Identifies the log entry that a snapshot equals. Undefined if the snapshot has more, such as unfolded notes. */
  stampOf(snapshot: IndexSnapshot): string | undefined {
    return this.#stamps.get(snapshot);
  }

  /** The stamp of the stored state, without reading its segments. Undefined if the inbox has a note, or there is no log. */
  async readStamp({ signal, asLastUpdated }: StampOptions): Promise<string | undefined> {
    if (asLastUpdated && this.#updatedStamp !== undefined) return this.#updatedStamp;
    if ((await this.inbox.list({ signal })).length > 0) return undefined;
    const head = await this.#log.readHead({ signal });
    return head.entry && stampOf(head, []);
  }

  /** Whether the periodic scan is due, going by the last read. A scan dated in the future had a wrong clock. */
  get isScanDue(): boolean {
    const { scanned_at = 0, next_scan_at = 0 } = this.#header ?? {};
    return Date.now() >= next_scan_at || Date.now() < scanned_at - HOUR_MS;
  }

  /** How the stored index differs from the records. Undefined if there is none, or readers have found it damaged. */
  async compare(options: Abortable = {}): Promise<Differences | undefined> {
    const { snapshot, isWhole } = await this.#readStored(options);
    return isWhole ? this.#scan(snapshot, options) : undefined;
  }

  async #update(options: IndexUpdate): Promise<IndexSnapshot> {
    const { signal, details = [], onWriteError } = options;
    this.#updatedStamp = undefined;
    let stored = await this.#readStored({ signal });
    const scanned_at = Date.now();
    const mustScan = !stored.isWhole || options.scan === "now" || (options.scan === "if due" && this.isScanDue);
    const found = mustScan ? await this.#scan(stored.snapshot, { signal }) : undefined;
    let snapshot = (found ? corrected(stored.snapshot, found) : stored.snapshot).with(details);
    // Under `replace_by` a reader needs the captures of every receipt, and would read each missing one for itself.
    const limit = this.#ledger.contracts.hasReadReplaceBy ? Infinity : found ? MAX_DETAILS_PER_SCAN : 0;
    const outdated = found ? MAX_DETAILS_PER_SCAN : 0;
    const described = await readDetails(this.#ledger, snapshot, limit, { outdated, signal });
    snapshot = snapshot.withBlocks(described);
    const next_scan_at = scanned_at + SCAN_AFTER_MS[stored.log.entry ? "later" : "first"];

    try {
      for (let tries = 1; ; tries++) {
        const header = found ? { scanned_at, next_scan_at } : stored.log.entry!;
        const folded = await this.#fold(stored, header, snapshot, { signal });
        if (folded) snapshot = folded;
        if (folded || tries === MAX_TRIES) break;
        stored = await this.#readStored({ signal });
        if (!stored.isWhole) break;
        snapshot = stored.snapshot.with(details, found?.deleted).withBlocks([...(found?.missing ?? []), ...described]);
      }
    } catch (error) {
      if (!(error instanceof StoreError) || !onWriteError) throw error;
      onWriteError(error);
    }
    return snapshot;
  }

  /** Stores a snapshot, and deletes the notes that went into it. Undefined if another process has changed the log. */
  async #fold(
    { log, notes }: StoredIndex,
    header: IndexHeader,
    snapshot: IndexSnapshot,
    options: Abortable,
  ): Promise<IndexSnapshot | undefined> {
    const blocks = log.segments.flat();
    const isStored =
      snapshot.blocks.length === blocks.length && snapshot.blocks.every((block, at) => block === blocks[at]);
    if (!isStored || header !== log.entry) {
      const appended = await this.#log.append(log, header, snapshot.blocks, options);
      if (!appended) return undefined;
      log = appended;
      this.#header = header;
      this.#last = { stamp: stampOf(appended, []), snapshot: (snapshot = new IndexSnapshot(appended.segments.flat())) };
    }
    await this.inbox.delete(notes, options);
    this.#stamps.set(snapshot, (this.#updatedStamp = stampOf(log, [])));
    return snapshot;
  }

  async #readStored({ signal }: Abortable): Promise<StoredIndex> {
    let [notes, log]: [Note[], LogState<IndexHeader>] = [[], { number: 0, entry: undefined, segments: [] }];
    try {
      notes = await this.inbox.read(await this.inbox.list({ signal }), { signal });
      log = await this.#log.read(await this.#log.readHead({ signal }), { signal });
    } catch (error) {
      // A role that may read the records but not the index gets the same answer from a listing.
      if (!(error instanceof StoreError && error.kind === "denied")) throw error;
    }
    const stamp = stampOf(log, notes);
    if (this.#last?.stamp !== stamp) {
      this.#last = {
        stamp,
        snapshot: new IndexSnapshot(log.segments.flat()).with(notes.flatMap(({ rows }) => rows ?? [])),
      };
    }
    this.#header = log.entry;
    const isWhole = log.entry !== undefined && notes.every(({ rows }) => rows);
    return { notes, log, snapshot: this.#last.snapshot, isWhole };
  }

  async #scan(snapshot: IndexSnapshot, { signal }: Abortable): Promise<Differences> {
    return compareWithListing(this.#ledger, await this.#ledger.contracts.listVersions({ signal }), snapshot, {
      signal,
    });
  }
}

function corrected(snapshot: IndexSnapshot, { missing, deleted }: Differences): IndexSnapshot {
  const kept = snapshot.with([], deleted);
  return missing.length === 0 ? kept : new IndexSnapshot([...kept.blocks, ...missing]);
}

function stampOf({ entry }: LogHead<IndexHeader>, notes: readonly Note[]): string {
  return [...(entry?.segments ?? []).map(({ name }) => name), ...notes.map(({ object }) => object.key)].join();
}
