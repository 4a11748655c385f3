import { hasLooseBatches } from "#contract";
import type { Dataset } from "#dataset";
import { type SourceFile, SourceStateIndex, sourceOf } from "#ledger";
import type { Abortable, ObjectVersion } from "#store";
import { discoverBatches } from "./batches.ts";
import { ChecksumGate, ChecksumPattern } from "./checksums.ts";
import { SourceClassifier } from "./classifier.ts";
import { InputLayout } from "./input-layout.ts";
import type { DiscoveredSource } from "./job.ts";
import { lookUpRanges, mergeListings } from "./key-ranges.ts";
import { MarkerGate, MarkerPattern } from "./markers.ts";
import { keyFilter, matchKey } from "./matching.ts";

export interface DiscoverOptions extends Abortable {
  /** For a caller that has read the index already, to ask it other questions. */
  readonly states?: SourceStateIndex;
  /**
   * Looks only at these keys or batch names, with their markers, their checksums and the rest of their batches. Their
   * sources get the states that a whole discovery would give them. A marker or a checksum stands for what it covers.
   */
  readonly keys?: Iterable<string> | undefined;
}

/**
 * Yields every source of a dataset with its state, as the input is listed, and then the claims that dead workers left.
 * There is no watermark: each discovery lists everything, so a late file is never missed.
 */
export async function* discover(dataset: Dataset, options: DiscoverOptions = {}): AsyncGenerator<DiscoveredSource> {
  const { ledger, contract, input } = dataset;
  const { signal, keys, states = await SourceStateIndex.read(ledger, contract.version, { signal }) } = options;
  const classifier = new SourceClassifier(dataset, states);
  if (keys === undefined) {
    yield* classifyListing(classifier, input.listVersions("", { signal }), { signal });
    yield* classifier.takeUnlisted();
    return;
  }
  const selection = new InputLayout(dataset).select(keys);
  // Markers are read first. In the other order, a batch's last file and its marker could both arrive in between.
  const markers = (await lookUpRanges(input, selection.markers, { signal })).filter(({ key }) =>
    selection.hasMarker(key),
  );
  const files = (await lookUpRanges(input, selection.files, { signal })).filter(({ key }) => selection.hasFile(key));
  yield* classifyListing(classifier, mergeListings([markers, files]), { signal });
  yield* classifier.takeUnlisted().filter(({ job: { source } }) => selection.hasSource(source));
}

/** Classifies the sources in a sorted listing, which must hold the marker, the checksum and the batch of each file. */
export async function* classifyListing(
  classifier: SourceClassifier,
  versions: AsyncIterable<ObjectVersion> | Iterable<ObjectVersion>,
  options: Abortable,
): AsyncGenerator<DiscoveredSource> {
  const { contract, settings } = classifier.dataset;
  const marker = settings.readyMarker === null ? null : new MarkerPattern(settings.readyMarker);
  const checksum = ChecksumPattern.of(settings);
  const gate = checksum && new ChecksumGate(classifier, checksum);
  const listing = gate?.withoutChecksums(withTies(versions)) ?? withTies(versions);
  const sources = hasLooseBatches(contract)
    ? discoverBatches(classifier, listing, marker, options)
    : discoverFiles(classifier, listing, marker);
  for await (const found of gate?.admit(sources, options) ?? sources) {
    if (found.state === "pending") yield* classifier.takeUnlisted(found.job.source);
    yield found;
  }
}

/** Sets `follows` on each version that has the same modification time as earlier versions of its key. */
async function* withTies(listing: AsyncIterable<ObjectVersion> | Iterable<ObjectVersion>): AsyncGenerator<SourceFile> {
  let versions: SourceFile[] = [];
  for await (const version of listing) {
    if (versions[0]?.key !== version.key) versions = [];
    const follows = versions.filter((earlier) => earlier.modifiedAt === version.modifiedAt).map(({ id }) => id);
    versions.push(version);
    yield follows.length === 0 ? version : { ...version, follows };
  }
}

async function* discoverFiles(
  classifier: SourceClassifier,
  listing: AsyncIterable<SourceFile>,
  marker: MarkerPattern | null,
): AsyncGenerator<DiscoveredSource> {
  const { name, contract, settings } = classifier.dataset;
  const isIncluded = keyFilter(settings);
  const gate = marker && new MarkerGate(marker);

  for await (const file of listing) {
    const released = gate?.releasedBy(file);
    if (released) {
      for (const source of released) yield classifier.pending(source);
      continue;
    }
    if (!isIncluded(file.key)) continue;
    const source = sourceOf(name, file.key, [file]);
    const known = classifier.known(source);
    if (known) {
      yield known;
      continue;
    }
    const match = matchKey(contract, file.key, settings);
    if (match.kind === "unmatched") yield classifier.skippedUnlessFix(source, "unmatched", match.reason);
    else if (!gate || gate.admit(source)) yield classifier.pending(source);
  }

  for (const { source, reason } of gate?.waiting() ?? []) yield classifier.skipped(source, "waiting", reason);
}
