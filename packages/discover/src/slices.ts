/**
 * A discovery that can be stopped and continued. It takes the input a slice of keys at a time, and fetches whatever
 * markers, checksums and batch files a slice needs from outside itself. So nothing is held over from one slice to the
 * next, and the last key of a slice is all that another process needs to go on.
 *
 * A discovery that starts after a key wraps round to the first key, and ends where it began. Unless it is stopped, it
 * therefore finds every source once, from any starting point.
 */
import type { Dataset } from "#dataset";
import type { SourceStateIndex } from "#ledger";
import { type Abortable, compareKeys, type ObjectVersion, type Store } from "#store";
import { SourceClassifier } from "./classifier.ts";
import { classifyListing, discover } from "./discover.ts";
import { InputLayout } from "./input-layout.ts";
import type { DiscoveredSource } from "./job.ts";
import { endsBefore, type KeyRange, mergeListings, scanRanges } from "./key-ranges.ts";
import { keyFilter } from "./matching.ts";

/** A short slice takes less memory. A long one spreads the requests for what lies outside it over more files. */
const VERSIONS_PER_SLICE = { alone: 1000, withCompanions: 5000 };

export interface SliceOptions extends Abortable {
  readonly states: SourceStateIndex;
  /** The key after which to start. */
  readonly after?: string | undefined;
  /** Awaited once the sources of a slice have been taken, with its last key, or undefined at the end of the input. */
  readonly onSlice: (lastKey: string | undefined) => Promise<void>;
  readonly sliceSize?: number;
}

/** The keys after one key and up to another. A missing bound is the start or the end of the input. */
interface Span {
  readonly after?: string | undefined;
  readonly through?: string | undefined;
}

interface Slice extends Span {
  readonly versions: readonly ObjectVersion[];
}

/** Yields what `discover` does. If a batch's files cannot be found from its name, the input is listed in one piece. */
export async function* discoverInSlices(dataset: Dataset, options: SliceOptions): AsyncGenerator<DiscoveredSource> {
  const { states, after, onSlice, signal } = options;
  const layout = new InputLayout(dataset);
  if (!layout.isSearchable) return yield* discover(dataset, { states, signal });

  const { sliceSize = VERSIONS_PER_SLICE[layout.hasCompanions ? "withCompanions" : "alone"] } = options;
  const classifier = new SourceClassifier(dataset, states);
  const isIncluded = keyFilter(dataset.settings);
  /** The batches that have been classified, and that may have files in a later slice. */
  const done = new Set<string | undefined>();

  async function complete(slice: Slice): Promise<readonly ObjectVersion[]> {
    const isWholeInput = slice.after === undefined && slice.through === undefined;
    if (isWholeInput || !layout.hasCompanions) return slice.versions;
    const own: ObjectVersion[] = [];
    const names = new Set<string>();
    for (const version of slice.versions) {
      const name = isIncluded(version.key) ? layout.nameOfFile(version.key) : undefined;
      if (done.has(name)) continue;
      own.push(version);
      if (name !== undefined) names.add(name);
    }
    const ranges = [...names].flatMap((name) => {
      const outside = [...layout.fileRanges(name), ...layout.markerRanges(name)].filter(
        (range) => !isWithin(range, slice),
      );
      if (outside.length > 0 && layout.hasBatches) done.add(name);
      return outside;
    });
    const isWanted = (key: string): boolean => names.has(layout.nameOf(key) ?? "");
    return mergeListings([await scanRanges(dataset.input, ranges, isWanted, { signal }), own]);
  }

  for (const span of after ? [{ after }, { through: after }] : [{}]) {
    for await (const slice of listSlices(dataset.input, span, sliceSize, { signal })) {
      yield* classifyListing(classifier, await complete(slice), { signal });
      await onSlice(slice.through);
    }
  }
  yield* classifier.takeUnlisted();
}

/** The versions of one key are never split between slices. */
async function* listSlices(input: Store, span: Span, size: number, { signal }: Abortable): AsyncGenerator<Slice> {
  let { after } = span;
  let versions: ObjectVersion[] = [];
  for await (const version of input.listVersions("", { ...span, signal })) {
    const lastKey = versions.at(-1)?.key;
    if (versions.length >= size && version.key !== lastKey) {
      yield { after, through: lastKey, versions };
      [after, versions] = [lastKey, []];
    }
    versions.push(version);
  }
  yield { after, through: span.through, versions };
}

function isWithin(range: KeyRange, { after = "", through }: Span): boolean {
  if (compareKeys(range.prefix, after) <= 0) return false;
  return through === undefined || range.through === through || endsBefore(range, through);
}
