import { buffer } from "node:stream/consumers";
import { AuditReader } from "#convert/rejects";
import type { Abortable, Store } from "#store";

/** Opens an audit file, to be read a row group at a time. Undefined if it does not exist. */
export async function openAudit(
  store: Store,
  key: string,
  { signal }: Abortable = {},
): Promise<AuditReader | undefined> {
  const object = await store.stat(key, { signal });
  return (
    object &&
    AuditReader.open(object.size, async (start, end) => buffer(await store.read(object, { start, end, signal })))
  );
}
