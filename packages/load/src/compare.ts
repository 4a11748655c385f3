/**
 * Compares a source with the other deliveries of its key, and records what it finds as links. From those, `KeyHistory`
 * works out whether the source repeats one, has grown from one, or is a changed file.
 */
import { isBatched } from "#contract";
import { capturesOf } from "#discover";
import {
  arrivalOf,
  compareDeliveries,
  type KeyHistory,
  type Link,
  loadHash,
  type ReceiptEntry,
  type Source,
} from "#ledger";
import { openStoredFile, type StoredFile } from "#runner";
import { isGone } from "#store";
import type { Attempt } from "./context.ts";
import { findCopies, inputFiles } from "./copies.ts";
import { type Content, MAX_LOADS, type Neighbours, readContent, readUncompressedStages } from "./neighbours.ts";
import { hashSourcePrefixes, holdsMovedMembers } from "./prefixes.ts";
import type { Skipped } from "./result.ts";

export const IGNORED: Skipped = { status: "ignored", reason: "an operator gave up on it" };

/**
 * Records it if the source has the same bytes as the delivery just before it, and then returns whether that delivery is
 * ignored. Before the source has been read, it can only repeat one that has no hash, by its size and time.
 */
export async function linkIfRepeated(
  attempt: Attempt,
  { histories, earlier: [previous] }: Neighbours,
  hashes?: readonly string[] | null,
): Promise<boolean> {
  const { source } = attempt.job;
  if (!previous) return false;
  const isRepeat = previous.hashes
    ? previous.hashes.join() === hashes?.join()
    : !hashes && looksSame(previous.source, source);
  if (!isRepeat) return false;
  const earlier = previous.source.id;
  const times = histories.flatMap((history) => history.repeatedSince(earlier) ?? []);
  const since = Math.min(...times, Math.floor(previous.source.time), arrivalOf(previous.source));
  // The link of an earlier version is made again in this one, so that the source keeps its first time and any `ignore`.
  const first = histories
    .flatMap((history) => history.repeatedBy(earlier))
    .find((id) => attempt.decisions.isGivenUp(id));
  await createLinks(attempt, [{ kind: "repeats", source: source.id, earlier: first ?? earlier, since }]);
  const hasLoaded = histories.some(({ receipts }) => receipts.some(({ sourceId }) => sourceId === earlier));
  return first !== undefined && !hasLoaded;
}

/**
 * A source that fits its checksum is the sound copy of the earlier deliveries that were meant to have its digest
 * and did not. Linking them closes their dead letters. One that is ignored gets no link, or this one would be ignored too.
 */
export async function linkDamagedCopies(attempt: Attempt, { histories, earlier }: Neighbours): Promise<void> {
  const { source } = attempt.job;
  if (!source.files.some(({ checksum }) => checksum)) return;
  const digestsOf = ({ files }: Source): string => files.map(({ checksum }) => checksum?.digest).join();
  const meant = earlier.filter((other) => digestsOf(other.source) === digestsOf(source));
  const loaded = new Set(histories.flatMap(({ receipts }) => receipts.map(({ sourceId }) => sourceId)));
  // If this digest has loaded before, the others may be new deliveries that were judged by its old checksum.
  if (meant.some((other) => loaded.has(other.source.id))) return;
  const linked = attempt.newLinks.find((link) => link.kind === "repeats");
  const since = linked?.since ?? Math.min(Math.floor(source.time), arrivalOf(source));
  const damaged = meant
    .map((other) => other.source.id)
    .filter((id) => id !== linked?.earlier && !attempt.decisions.isGivenUp(id));
  await createLinks(
    attempt,
    damaged.map((id) => ({ kind: "repeats", source: source.id, earlier: id, since }) as const),
  );
}

function looksSame(a: Source, b: Source): boolean {
  const describe = ({ files }: Source): string =>
    files.map(({ size, etag, modifiedAt }) => [size, etag ?? modifiedAt]).join();
  return describe(a) === describe(b);
}

/**
 * Links a file that has just been converted to its neighbours: to the earlier ones, and to later ones that
 * loaded first. Returns the key's history with those links.
 */
export async function linkGrowth(
  attempt: Attempt,
  neighbours: Neighbours,
  own: Content,
  load: string,
): Promise<KeyHistory> {
  const { histories, position, isExempt } = neighbours;
  let history = histories[0]!;
  if (own.source.files[0]!.table !== undefined) return history;
  const files = attempt.copies ?? inputFiles(attempt.dataset, own.source);
  // A copy of the delivery before it has been compared already, or is exempt.
  const isCopy = history.deliveries.findLast((entry) => compareDeliveries(entry, position) < 0)?.load === load;
  if (!isExempt && !isCopy) {
    const earlier = [...neighbours.earlier, ...(await readUncompressedStages(attempt, position))];
    const links = await compareBytes(attempt, history, { ...own, load }, earlier, async function* () {
      yield { file: files[0]!, isVerified: true };
    });
    history = history.with([], await createLinks(attempt, links));
  }
  const later = history.deliveries.filter((entry) => compareDeliveries(entry, position) > 0);
  for (const next of later.slice(0, MAX_LOADS)) {
    if (next.isChecked && next.load !== load) history = await linkLoaded(attempt, history, next, own);
  }
  return history;
}

/** Compares the loads that were made at the same time as their neighbours. Returns the key's history with those links. */
export async function linkUncompared(attempt: Attempt, history: KeyHistory): Promise<KeyHistory> {
  for (const [later, earlier] of history.uncomparedPairs()) {
    history = await linkLoaded(attempt, history, later, await readContent(attempt, earlier));
  }
  return history;
}

/** The later load's bytes may have been overwritten, and then any file that has grown from it serves as well. */
async function linkLoaded(
  attempt: Attempt,
  history: KeyHistory,
  later: ReceiptEntry,
  earlier: Content,
): Promise<KeyHistory> {
  const content = { ...(await readContent(attempt, later)), load: later.load };
  const holders = history.deliveries.filter((entry) => compareDeliveries(entry, later) >= 0);
  const links = await compareBytes(attempt, history, content, [earlier], async function* () {
    for await (const { copies } of findCopies(attempt, holders)) yield { file: copies[0]!, isVerified: false };
    const { input } = attempt.dataset;
    const object = await input.stat(content.source.key, attempt);
    if (object) yield { file: { location: input.location, s3: input.s3, object, name: object.key }, isVerified: false };
  });
  return history.with([], await createLinks(attempt, links));
}

/** `copies` yields files that may begin with the later content. One that is not verified is checked against its hash. */
async function compareBytes(
  attempt: Attempt,
  history: KeyHistory,
  later: Content & { readonly load: string },
  earlier: readonly Content[],
  copies: () => AsyncIterable<{ file: StoredFile; isVerified: boolean }>,
): Promise<Link[]> {
  const { ledger } = attempt.dataset;
  const { contract } = await ledger.contracts.read(attempt.job.version, attempt.job.revision, attempt);
  const captures = capturesOf(contract, later.source.key);
  const byLoad = new Map(
    earlier.flatMap((other) => (other.hashes ? [[loadHash([{}], other.hashes, captures), other]] : [])),
  );
  const open = [...byLoad].filter(
    ([load]) => load !== later.load && (history.compare(later.load, load) ?? "unknown") === "unknown",
  );
  const link = (kind: "grew" | "differs" | "unknown", load: string): Link => ({
    kind,
    load: later.load,
    earlier: load,
  });
  const { shorter = [], other = [] } = Object.groupBy(open, ([, { size = 0 }]) =>
    // A batch never grows, even if it is a single zip.
    size < (later.size ?? Infinity) && !isBatched(contract) ? "shorter" : "other",
  );
  const links = other.map(([load]) => link("differs", load));
  if (shorter.length === 0) return links;

  const { beginsWith } = await import("#convert/sampling");
  const limits = { ...contract.limits, expansion: Infinity };
  // Where the first release left no size, the stored size is right unless the file was compressed.
  const lengthOf = ({ size, source }: Content): number => size ?? source.files[0]!.size;
  for await (const { file: stored, isVerified } of copies()) {
    const file = openStoredFile(stored, attempt);
    try {
      const lengths = shorter.map(([, content]) => lengthOf(content));
      const hashes = await hashSourcePrefixes(
        file,
        { ...contract, limits },
        isVerified ? lengths : [...lengths, lengthOf(later)],
      );
      if (!isVerified && hashes.at(-1) !== later.hashes![0]) continue;
      const grew = shorter.map(([, content], index) => hashes[index] === content.hashes![0]);
      const unmatched = shorter.filter((_, index) => !grew[index]).map(([, content]) => content);
      const isHeld = await holdsMovedMembers(file, { ...contract, limits }, unmatched);
      for (const [index, [, content]] of shorter.entries()) grew[index] ||= isHeld[unmatched.indexOf(content)] ?? false;
      // Without a size, the end of each stage must be searched for. That stops at the first one that is not found.
      for (const [index, [, { size, hashes, records }]] of shorter.entries()) {
        grew[index] ||= size === undefined && (await beginsWith(file, limits, hashes![0]!, records));
        if (!grew[index]) break;
      }
      return [...links, ...shorter.map(([load], index) => link(grew[index] ? "grew" : "differs", load))];
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
  return [...links, ...shorter.map(([load]) => link("unknown", load))];
}

export async function createLinks<T extends readonly Link[]>(attempt: Attempt, links: T): Promise<T> {
  const { dataset, job } = attempt;
  for (const link of links) await dataset.ledger.receipts.createLink(job.version, job.source.key, link, attempt);
  attempt.newLinks.push(...links);
  return links;
}
