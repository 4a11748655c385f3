/** Reads the other deliveries of a source's key, in this version and earlier ones, for the source to be compared with. */
import { Readable } from "node:stream";
import { isZipName, withoutCompression } from "#contract";
import {
  compareDeliveries,
  type DeliveryPosition,
  digestsOf,
  keyHash,
  type KeyHistory,
  type Manifest,
  positionOf,
  type QuarantineEntry,
  readKeyHistory,
  type ReceiptEntry,
  refusalRow,
  type Source,
} from "#ledger";
import type { Attempt } from "./context.ts";

/** A delivery's bytes, as far as its receipt or its quarantine record describes them. */
export interface Content {
  readonly source: Source;
  /** Each file's hash. Null if the source was never read to its end. */
  readonly hashes: readonly string[] | null;
  /** The first file's size after decompression, which the first release did not record. */
  readonly size: number | undefined;
  /** How many records it has, at the least. */
  readonly records: number;
  /** Only for a zip that has loaded. */
  readonly members?: Manifest["sources"] | undefined;
}

export interface Neighbour extends Content {
  readonly position: DeliveryPosition;
}

export interface Neighbours {
  /** The key's receipts and links in the job's version, and then in each earlier one. */
  readonly histories: readonly KeyHistory[];
  readonly position: DeliveryPosition;
  /** The earlier deliveries that the source could repeat or have grown from, newest first. */
  readonly earlier: readonly Neighbour[];
  /** Whether the first release has loaded this source, in any version. */
  readonly isExempt: boolean;
  /** Whether an earlier version has quarantined this source, and none has loaded it. */
  readonly wasRefused: boolean;
}

/** A key may have years of deliveries, and a file grows from a recent one. */
export const MAX_LOADS = 5;
const MAX_REFUSALS = 200;
/** The first release loaded every stage of a growing file, so the next stage has that many loads to replace. */
const MAX_EXEMPT_LOADS = 1000;

export async function readNeighbours(attempt: Attempt, history: KeyHistory): Promise<Neighbours> {
  const { ledger, name } = attempt.dataset;
  const { source, version } = attempt.job;
  const older = version > 1 ? (await ledger.contracts.listVersions(attempt)).filter((other) => other < version) : [];
  const histories = [
    history,
    ...(await Promise.all(older.map((other) => readKeyHistory(ledger, other, history.keyHash, attempt)))),
  ];
  const receipts = histories.flatMap((each) => each.receipts);
  const own = receipts.filter(({ sourceId }) => sourceId === source.id);
  const position = own[0] ?? positionOf(name, source, receipts, Infinity);

  async function readLoaded(entry: ReceiptEntry): Promise<Neighbour> {
    return { ...(await readContent(attempt, entry)), position: entry };
  }
  const loaded = await readEach([...(await chooseLoads(attempt, histories, position))], readLoaded);
  const listings = [version, ...older].map((each) =>
    ledger.quarantine.list(each, { keyHash: history.keyHash, signal: attempt.signal }),
  );
  const refusals = await Promise.all(listings.map((listing) => Array.fromAsync(listing)));
  attempt.refusals.push(...refusals[0]!.slice(-MAX_REFUSALS).map((entry) => refusalRow(entry)));
  const unloaded = await readUnloaded(attempt, refusals.flat(), receipts);
  const wasRefused =
    own.length === 0 &&
    refusals
      .slice(1)
      .flat()
      .some(({ sourceId }) => sourceId === source.id);
  const earlier = [...loaded, ...unloaded]
    .filter((other) => other.source.id !== source.id && compareDeliveries(other.position, position) < 0)
    .sort((a, b) => compareDeliveries(b.position, a.position));
  return { histories, position, earlier, wasRefused, isExempt: own.some(({ isChecked }) => !isChecked) };
}

/** A growing file may be compressed or zipped where it lies, which gives its last stage another key. Gives those before. */
export async function readUncompressedStages(attempt: Attempt, position: DeliveryPosition): Promise<Content[]> {
  const { version, source } = attempt.job;
  const key = isZipName(source.key) ? source.key.slice(0, -".zip".length) : withoutCompression(source.key);
  if (key === source.key) return [];
  const history = await readKeyHistory(attempt.dataset.ledger, version, keyHash(key), attempt);
  return readEach([...(await chooseLoads(attempt, [history], position))], (entry) => readContent(attempt, entry));
}

export async function readContent(attempt: Attempt, entry: ReceiptEntry): Promise<Content> {
  const { source, manifest } = await attempt.dataset.ledger.receipts.read(entry, attempt);
  return contentOf(source, manifest);
}

export function contentOf(source: Source, manifest: Manifest): Content {
  const digests = digestsOf(manifest);
  const hashes = digests.map(({ sha256 }) => sha256);
  const members = manifest.zip && manifest.sources;
  return { source, hashes, size: digests[0]!.size, records: manifest.counts.read, members };
}

/** Picks, from the names of their receipts, the earlier loads that are worth reading. */
async function chooseLoads(
  attempt: Attempt,
  histories: readonly KeyHistory[],
  position: DeliveryPosition,
): Promise<Set<ReceiptEntry>> {
  const chosen = new Set<ReceiptEntry>();
  for (const { deliveries, fixes } of histories) {
    const lastFix = fixes.findLast((entry) => compareDeliveries(entry, position) < 0);
    if (lastFix) chosen.add(lastFix);
    const newestFirst = deliveries.filter((entry) => compareDeliveries(entry, position) < 0).reverse();
    const distinct = Array.from(Map.groupBy(newestFirst, ({ load }) => load).values(), ([newest]) => newest!);
    for (const entry of distinct.slice(0, distinct[0]?.isChecked ? MAX_LOADS : MAX_EXEMPT_LOADS)) chosen.add(entry);
    if (distinct.length <= MAX_LOADS) continue;
    const decisions = await attempt.dataset.ledger.readDecisions(attempt);
    chosen.add(distinct.find((entry) => !decisions.withdrawalOf(entry)) ?? distinct[0]!);
  }
  return chosen;
}

/** The key's sources that were quarantined, or whose jobs failed and were then ignored. */
async function readUnloaded(
  attempt: Attempt,
  allRefusals: readonly QuarantineEntry[],
  receipts: readonly ReceiptEntry[],
): Promise<Neighbour[]> {
  const { ledger, name } = attempt.dataset;
  const { job } = attempt;
  const loaded = new Set(receipts.map(({ sourceId }) => sourceId));
  const entries = allRefusals.filter(({ sourceId }) => !loaded.has(sourceId) && sourceId !== job.source.id);
  const bySource = Map.groupBy(
    entries.sort((a, b) => a.failedAt - b.failedAt),
    ({ sourceId }) => sourceId,
  );
  async function readRefused(refusals: typeof entries): Promise<Neighbour> {
    const last = await ledger.quarantine.read(refusals.at(-1)!, attempt);
    const { hashes, sizes, counts } = last;
    // Its first checksum says what it was meant to be. A later one may be that of the next delivery.
    const wasRetried = refusals.length > 1 && refusals[0]!.code === "bad_checksum";
    const { source } = wasRetried ? await ledger.quarantine.read(refusals[0]!, attempt) : last;
    const position = positionOf(name, source, receipts, refusals[0]!.failedAt);
    return { source, hashes, size: sizes?.[0], records: counts?.read ?? 0, position };
  }
  const refused = await readEach([...bySource.values()].slice(-MAX_REFUSALS), readRefused);
  const failed = attempt.decisions.ignoredFailures(job.source.key).map((source) => {
    return {
      source,
      hashes: null,
      size: undefined,
      records: 0,
      position: positionOf(name, source, receipts, Infinity),
    };
  });
  return [...refused, ...failed];
}

/** Most keys are new, and a stream of nothing would still cost each of their loads time and memory. */
async function readEach<Item, Result>(
  items: readonly Item[],
  read: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return items.length === 0 ? [] : Readable.from(items).map(read, { concurrency: 16 }).toArray();
}
