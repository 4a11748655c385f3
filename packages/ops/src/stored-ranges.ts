import type { RangeReader } from "#convert/conversion";
import { rangesOf } from "#runner";
import type { Abortable, Store } from "#store";

/** Opens a Parquet file, to be read a row group at a time. Undefined if it does not exist. */
export async function openRanges(
  store: Store,
  key: string,
  { signal }: Abortable = {},
): Promise<RangeReader | undefined> {
  const object = await store.stat(key, { signal });
  return object && rangesOf(store, object, { signal });
}
