/** A batch that is delivered again arrives file by file. These rules keep its new files from pairing with its old ones. */
import { arrivalOf, type Source, type SourceFile } from "#ledger";
import { lastWrittenAt, MARKER_TOLERANCE_MS } from "./markers.ts";

const MAX_WAIT_MS = 3_600_000;

export const SUPERSEDED = "a newer version of this file has been loaded with its batch";

/** Whether a file arrived before the one that `loaded` had. Archiving a version uncovers the one below it. */
export function isSuperseded(file: SourceFile, loaded: Source): boolean {
  const previous = loaded.files.find(({ table }) => table === file.table);
  if (!previous) return false;
  const arrival = (each: SourceFile): number => arrivalOf({ files: [each], time: each.modifiedAt });
  const isEarlier = (arrival(file) - arrival(previous) || file.modifiedAt - previous.modifiedAt) < 0;
  return isEarlier || (previous.key === file.key && !!previous.follows?.includes(file.id));
}

/**
 * Files from before and after the marker belong to two deliveries, even if the first never loaded, so the batch must
 * wait. If all its files are newer than the marker, the whole batch has come again.
 */
export function whyMixed({ files, marker }: Source): string | undefined {
  const newer = files.filter((file) => marker && file.modifiedAt > marker.modifiedAt + MARKER_TOLERANCE_MS);
  const hasOlder = files.some((file) => marker && file.modifiedAt <= marker.modifiedAt);
  if (newer.length === 0 || !hasOlder) return undefined;
  return `${newer.map(({ key }) => key).join(" and ")} came after its batch's marker, so it waits for a newer marker`;
}

/** Why `source` may not yet replace `loaded`, the last delivery of its batch. Undefined if it may. */
export function whyRedeliveryWaits(source: Source, loaded: Source): string | undefined {
  const { marker } = source;
  // A marker that came before the newest file does not cover that file.
  if (marker && marker.id !== loaded.marker?.id && marker.modifiedAt >= source.time) return undefined;
  const stale = loaded.files.filter((previous) => {
    const file = source.files.find(({ table }) => table === previous.table);
    return !file || isUnchanged(file, previous);
  });
  const isOnlyCopied = stale.length === loaded.files.length && stale.length === source.files.length;
  if (stale.length === 0 || isOnlyCopied) return undefined;
  const keys = stale.map(({ key }) => key).join(" and ");
  return `its batch was loaded before, and waits for a newer ${keys}${marker ? ", or a newer marker" : ""}`;
}

/** Whether a batch that was partly sent again has waited so long for the rest that an operator must decide. */
export function isOverdue({ files }: Source): boolean {
  return Date.now() - Math.max(...files.map(lastWrittenAt)) > MAX_WAIT_MS;
}

/** In a folder, a copy or a change of owner gives a file a new id, but does not make it a new delivery. */
function isUnchanged(file: SourceFile, previous: SourceFile): boolean {
  if (file.key !== previous.key) return false;
  if (file.etag !== undefined) return file.id === previous.id;
  return file.size === previous.size && file.modifiedAt === previous.modifiedAt;
}
