// A zip is known by its members' payloads, so neither their names and times nor the way that it was zipped matter.
import { createHash, hash } from "node:crypto";
import type { Limits } from "#contract";
import type { InputFile } from "../conversion.ts";
import { hashPrefixes, readIntactPayload } from "../input/prefix.ts";

interface HashedMember {
  readonly table?: string | undefined;
  readonly sha256: string;
}

/**
 * A STORED FORMAT. A lone member gives its own hash, and none gives that of an empty file. Several give the load hash
 * that they would have as the files of a batch. So a zip is a duplicate of the same files unzipped.
 */
export function hashOfMembers(members: readonly HashedMember[]): string {
  if (members.length < 2) return members[0]?.sha256 ?? hash("sha256", "");
  const parts = members.map(({ table = "", sha256 }) => `${table}:${sha256}`).sort();
  return hash("sha256", JSON.stringify([parts, []]));
}

/**
 * Like `hashPrefixes`, with the members' payloads taken one after another. A zip has grown from another if it has the
 * same members, of which the last may be longer, and perhaps more after them.
 */
export async function hashZipPrefixes(
  members: readonly InputFile[],
  limits: Limits,
  lengths: readonly number[],
): Promise<(string | null)[]> {
  const found = new Map([[0, hashOfMembers([])]]);
  const wanted = [...new Set(lengths)].filter((length) => length > 0).sort((a, b) => b - a);
  const whole: HashedMember[] = [];
  let hashed = 0;
  for (const member of members) {
    const current = createHash("sha256");
    for await (let rest of wanted.length > 0 ? readIntactPayload(member, limits) : []) {
      while (wanted.length > 0 && rest.length > 0) {
        const part = rest.subarray(0, wanted.at(-1)! - hashed);
        current.update(part);
        hashed += part.length;
        rest = rest.subarray(part.length);
        if (hashed === wanted.at(-1))
          found.set(wanted.pop()!, hashOfMembers([...whole, { sha256: current.copy().digest("hex") }]));
      }
      if (wanted.length === 0) break;
    }
    whole.push({ sha256: current.digest("hex") });
  }
  return lengths.map((length) => found.get(length) ?? null);
}

/** Whether each of an earlier zip's members is here under its name, whole or as the start of a longer one. */
export async function holdsMembers(
  members: readonly InputFile[],
  limits: Limits,
  earlier: readonly { readonly member?: string; readonly sha256: string; readonly size?: number }[],
): Promise<boolean> {
  const byName = new Map(members.map((file) => [file.member, file]));
  for (const { member, sha256, size = 0 } of earlier) {
    const file = byName.get(member);
    if (!file || (await hashPrefixes(file, limits, [size]))[0] !== sha256) return false;
  }
  return true;
}
