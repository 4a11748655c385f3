import { AuditReader } from "#convert/rejects";
import type { Abortable, Store } from "#store";
import { openRanges } from "../stored-ranges.ts";

/** Opens an audit file, to be read a row group at a time. Undefined if it does not exist. */
export async function openAudit(
  store: Store,
  key: string,
  { signal }: Abortable = {},
): Promise<AuditReader | undefined> {
  const file = await openRanges(store, key, { signal });
  return file && AuditReader.open(file.size, file.read);
}
