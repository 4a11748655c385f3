/** Compares the index with a full listing of the records, which are the truth. This builds, repairs and verifies it. */
import { Readable } from "node:stream";
import pLimit from "p-limit";
import type { Abortable } from "#store";
import type { OutputObjects } from "../records/layout.ts";
import type { Quarantine } from "../records/quarantine.ts";
import type { Receipts } from "../records/receipts.ts";
import { unlessDamaged } from "../records/record.ts";
import { KeyHistory } from "../state/key-history.ts";
import { type Block, BlockBuilder } from "./block.ts";
import type { IndexSnapshot } from "./index-snapshot.ts";
import { type IndexRow, linkRow, parseTableName, receiptRow, refusalRow, schemaOf, tableName } from "./rows.ts";
import type { VersionRecords } from "./version-records.ts";

export interface StoredRecords extends OutputObjects {
  readonly receipts: Receipts;
  readonly quarantine: Quarantine;
}

export interface Differences {
  /** The stored records that the index lacks. */
  readonly missing: readonly Block[];
  /** The records that the index has, and that someone has deleted. */
  readonly deleted: readonly IndexRow[];
}

/** Key hashes are spread evenly, so a listing of more than a page is split by their first digit. */
const FIRST_DIGITS = "0123456789abcdef".split("");
const PAGE = 1000;
/** Enough to keep one core busy with parsing. */
const LISTINGS_AT_ONCE = 4;

/** `snapshot` must have been read before this starts, or a new record would look like a deleted one. */
export async function compareWithListing(
  output: StoredRecords,
  versions: readonly number[],
  snapshot: IndexSnapshot,
  { signal }: Abortable,
): Promise<Differences> {
  const { receipts, quarantine } = output;
  const missing = new BlockBuilder(schemaOf);
  const deleted: IndexRow[][] = [];
  for (const version of versions) {
    const records = snapshot.version(version);
    const isListed = {
      receipts: new Uint8Array(records.receipts.capacity),
      links: new Uint8Array(records.links.capacity),
      refusals: new Uint8Array(records.refusals.capacity),
    };
    const see = (record: IndexRow, isNeeded = true): void => {
      const row = records.find(record);
      if (row !== undefined) isListed[record.table][row] = 1;
      else if (isNeeded) missing.add(tableName(record), record.row);
    };
    const prefixes = (await isLong(output, version, { signal })) ? FIRST_DIGITS : [""];
    await pLimit(LISTINGS_AT_ONCE).map(prefixes, async (prefix) => {
      for await (const key of receipts.listByKey(version, { prefix, signal })) {
        for (const entry of key.receipts) see(receiptRow(entry));
        if (key.links.length === 0) continue;
        const needed = new Set(new KeyHistory(key).decisiveLinks());
        for (const link of key.links) see(linkRow(version, key.keyHash, link), needed.has(link));
      }
    });
    for await (const entry of quarantine.list(version, { signal })) see(refusalRow(entry));
    for (const table of ["receipts", "links", "refusals"] as const) {
      deleted.push(
        decodeRows(
          records,
          table,
          records[table].rows().filter((row) => !isListed[table][row]),
        ),
      );
    }
  }
  return { missing: missing.finish(), deleted: deleted.flat() };
}

/**
 * Reads the bodies of up to `limit` records that the index knows only by name, and gives their rows in blocks, since there
 * may be a million. One that cannot be read stays as it is. It then reads up to `outdated` receipts, newest first, that an
 * earlier release described without their `fields`.
 */
export async function readDetails(
  { receipts, quarantine }: StoredRecords,
  snapshot: IndexSnapshot,
  limit: number,
  { outdated = 0, ...options }: Abortable & { readonly outdated?: number },
): Promise<Block[]> {
  function* reads(): Generator<() => Promise<IndexRow>> {
    for (const records of snapshot.versions) {
      for (const [, refusal] of records.refusals.scan("refusal")) {
        if (!refusal.details) yield async () => refusalRow(refusal, await quarantine.read(refusal, options));
      }
      const isDescribed = records.receipts.number("isDescribed");
      for (const row of records.receipts.rows()) {
        if (!isDescribed(row)) yield async () => receiptRow(await receipts.read(records.entry(row), options));
      }
    }
  }
  function* rereads(): Generator<() => Promise<IndexRow>> {
    for (const records of snapshot.versions) {
      const isOutdated = new Uint8Array(records.receipts.capacity).fill(1);
      for (const [row] of records.receipts.scan("fields")) isOutdated[row] = 0;
      const isDescribed = records.receipts.number("isDescribed");
      for (const row of records.receipts.rows().reverse()) {
        if (isOutdated[row] && isDescribed(row))
          yield async () => receiptRow(await receipts.read(records.entry(row), options));
      }
    }
  }
  const described = new BlockBuilder(schemaOf);
  async function describe(read: () => Promise<IndexRow>): Promise<void> {
    const record = await unlessDamaged(read());
    // A body that disagrees with its name is not the record that the index has.
    if (record && snapshot.has(record)) described.add(tableName(record), record.row);
  }
  for (const some of [reads().take(limit), rereads().take(outdated)])
    await Readable.from(some).forEach(describe, { concurrency: 32 });
  return described.finish();
}

async function isLong({ store, layout }: OutputObjects, version: number, options: Abortable): Promise<boolean> {
  let count = 0;
  if (store.kind === "folder") return false;
  for await (const _ of store.list(layout.records("receipts", version), options)) if (++count === PAGE) return true;
  return false;
}

function decodeRows(records: VersionRecords, table: IndexRow["table"], rows: Uint32Array): IndexRow[] {
  const located = Array.from(rows, (row) => records[table].locate(row) as [Block, number]);
  return [...Map.groupBy(located, ([block]) => block)].flatMap(([block, own]) => {
    const decoded = block.decode(schemaOf(block.table));
    return own.map(([, offset]) => ({ ...parseTableName(block.table), row: decoded[offset] }) as unknown as IndexRow);
  });
}
