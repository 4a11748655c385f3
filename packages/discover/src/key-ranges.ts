/** Lists chosen parts of an input, without the rest. */
import { Readable } from "node:stream";
import { type Abortable, compareKeys, type ObjectVersion, type Store, StoreError } from "#store";

/** The keys that start with `prefix`, up to and including `through` if that is given. */
export interface KeyRange {
  readonly prefix: string;
  readonly through?: string;
}

const CONCURRENT_LOOKUPS = 16;
/** After a page's worth of unwanted versions, it is cheaper to start a new listing at the next range. */
const MAX_VERSIONS_PASSED = 1000;

/** Whether all of a range sorts before this key. */
export function endsBefore({ prefix, through }: KeyRange, key: string): boolean {
  return through === undefined
    ? compareKeys(prefix, key) < 0 && !key.startsWith(prefix)
    : compareKeys(through, key) < 0;
}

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
      if (isRefusedName(error)) return [];
      throw error;
    }
  }
  const distinct = new Map(ranges.map((range) => [JSON.stringify(range), range]));
  const listings = await Readable.from(distinct.values()).map(list, { concurrency: CONCURRENT_LOOKUPS }).toArray();
  return mergeListings(listings);
}

/** Finds the wanted keys in many ranges. Ranges that lie close together share the pages of one listing. */
export async function scanRanges(
  store: Store,
  ranges: readonly KeyRange[],
  isWanted: (key: string) => boolean,
  options: Abortable,
): Promise<ObjectVersion[]> {
  if (store.kind === "s3" && ranges.length > CONCURRENT_LOOKUPS) {
    try {
      return await listAcross(store, ranges, isWanted, options);
    } catch (error) {
      if (!isRefusedName(error)) throw error;
    }
  }
  return (await lookUpRanges(store, ranges, options)).filter(({ key }) => isWanted(key));
}

async function listAcross(
  store: Store,
  ranges: readonly KeyRange[],
  isWanted: (key: string) => boolean,
  { signal }: Abortable,
): Promise<ObjectVersion[]> {
  // The next range is the last in this array.
  const ahead = ranges.toSorted((a, b) => compareKeys(b.prefix, a.prefix));
  const found: ObjectVersion[] = [];
  let position = "";
  for (let isSkipping = true; isSkipping; ) {
    isSkipping = false;
    const beforeNext = ahead.at(-1)!.prefix.replace(/.$/su, "");
    const after = compareKeys(beforeNext, position) > 0 ? beforeNext : position;
    let passed = 0;
    for await (const version of store.listVersions("", { after, signal })) {
      position = version.key;
      while (ahead.length > 0 && endsBefore(ahead.at(-1)!, position)) ahead.pop();
      if (ahead.length === 0) break;
      if (isWanted(position)) {
        found.push(version);
        passed = 0;
      } else if (++passed >= MAX_VERSIONS_PASSED) {
        isSkipping = true;
        break;
      }
    }
  }
  return found;
}

/** A store holds nothing under a name that it refuses, such as `../a` in a folder. */
function isRefusedName(error: unknown): boolean {
  return error instanceof StoreError && error.kind === "permanent";
}

/** Where listings overlap, a key's versions all come from the last of them, since they were read at different times. */
export function mergeListings(listings: readonly (readonly ObjectVersion[])[]): ObjectVersion[] {
  const byKey = new Map(listings.flatMap((listing) => [...Map.groupBy(listing, ({ key }) => key)]));
  return [...byKey].sort(([a], [b]) => compareKeys(a, b)).flatMap(([, versions]) => versions);
}
