import { isBatched } from "#contract";
import type { Dataset } from "#dataset";
import { type SourceFile, SourceStateIndex, sourceOf } from "#ledger";
import type { Abortable } from "#store";
import { discoverBatches } from "./batches.ts";
import { SourceClassifier } from "./classifier.ts";
import type { DiscoveredSource } from "./job.ts";
import { MarkerGate, MarkerPattern } from "./markers.ts";
import { keyFilter, matchKey } from "./matching.ts";

export interface DiscoverOptions extends Abortable {
  /** For a caller that has read the index already, to ask it other questions. */
  readonly states?: SourceStateIndex;
}

/**
 * Yields every source of a dataset with its state, as the input is listed, and then the claims that dead workers left.
 * There is no watermark: each discovery lists everything, so a late file is never missed.
 */
export async function* discover(dataset: Dataset, options: DiscoverOptions = {}): AsyncGenerator<DiscoveredSource> {
  const { ledger, contract, settings } = dataset;
  const { signal, states = await SourceStateIndex.read(ledger, contract.version, { signal }) } = options;
  const classifier = new SourceClassifier(dataset, states);
  const marker = settings.readyMarker === null ? null : new MarkerPattern(settings.readyMarker);
  const listing = listInput(dataset, { signal });
  const sources = isBatched(contract)
    ? discoverBatches(classifier, listing, marker, { signal })
    : discoverFiles(classifier, listing, marker);
  for await (const found of sources) {
    if (found.state === "pending") yield* classifier.takeUnlisted(found.job.source);
    yield found;
  }
  yield* classifier.takeUnlisted();
}

/** Lists the input's object versions. Each notes the earlier versions of its key that have the same time. */
async function* listInput(dataset: Dataset, options: Abortable): AsyncGenerator<SourceFile> {
  let versions: SourceFile[] = [];
  for await (const version of dataset.input.listVersions("", options)) {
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
