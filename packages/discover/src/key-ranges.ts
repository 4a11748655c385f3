/** Lists chosen parts of an input, without the rest. */
import { Readable } from "node:stream";
import { type Abortable, compareKeys, type ObjectVersion, type Store, StoreError } from "#store";

/** The keys that start with `prefix`, up to and including `through` if that is given. */
export interface KeyRange {
  readonly prefix: string;
  readonly through?: string;
}

const CONCURRENT_LOOKUPS = 16;

/** Lists each range by a request of its own. Returns each version once, in the order of a listing. */
export async function lookUpRanges(
  store: Store,
  ranges: readonly KeyRange[],
  { signal }: Abortable,
): Promise<ObjectVersion[]> {
  async function list({ prefix, through }: KeyRange): Promise<ObjectVersion[]> {
    try {
      return await Array.fromAsync(store.listVersions(prefix, { through, signal }));
    } catch (error) {
      // A store holds nothing under a name that it refuses, such as `../a` in a folder.
      if (error instanceof StoreError && error.kind === "permanent") return [];
      throw error;
    }
  }
  const distinct = new Map(ranges.map((range) => [JSON.stringify(range), range]));
  const listings = await Readable.from(distinct.values()).map(list, { concurrency: CONCURRENT_LOOKUPS }).toArray();
  return mergeListings(listings);
}

/** Where listings overlap, a key's versions all come from one of them, since they were read at different times. */
export function mergeListings(listings: readonly (readonly ObjectVersion[])[]): ObjectVersion[] {
  const byKey = new Map(listings.flatMap((listing) => [...Map.groupBy(listing, ({ key }) => key)]));
  return [...byKey].sort(([a], [b]) => compareKeys(a, b)).flatMap(([, versions]) => versions);
}
