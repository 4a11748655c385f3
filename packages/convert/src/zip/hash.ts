// A zip is known by its members' payloads, so neither their names and times nor the way that it was zipped matter.
import { hash } from "node:crypto";

export interface HashedMember {
  readonly table?: string | undefined;
  readonly sha256: string;
}

/**
 * Receipts store this hash, so it must never change. A lone member gives its own hash, and none gives that of an empty
 * file. Several give the load hash that they would have as the files of a batch. So a zip is a duplicate of the same
 * files unzipped.
 */
export function hashOfMembers(members: readonly HashedMember[]): string {
  if (members.length < 2) return members[0]?.sha256 ?? hash("sha256", "");
  const parts = members.map(({ table = "", sha256 }) => `${table}:${sha256}`).sort();
  return hash("sha256", JSON.stringify([parts, []]));
}
