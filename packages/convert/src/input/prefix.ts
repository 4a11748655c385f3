// Tells whether a file has grown from an earlier one, by hashing the start of its payload.
import { createHash } from "node:crypto";
import type { Limits } from "#contract";
import { Byte } from "../bytes.ts";
import type { InputFile } from "../conversion.ts";
import { FileError } from "../errors.ts";
import { type HashedMember, hashOfMembers } from "../zip/hash.ts";
import { readPayload } from "./payload.ts";

/** Each try finishes a copy of the hash, so this many take about a second. */
const MAX_TRIES = 400_000;

/**
 * Returns the hash that a source would have if it ended after N bytes, for each N in `lengths`, and reads no further
 * than the greatest. It gives null for a length past the end, or past broken compression or a size limit, which a
 * conversion will report.
 *
 * `files` is one file, or a zip's members, whose payloads count one after another. So a zip has grown from another
 * if it has the same members, of which the last may be longer, and perhaps more after them.
 */
export async function hashPrefixes(
  files: readonly InputFile[],
  limits: Limits,
  lengths: readonly number[],
): Promise<(string | null)[]> {
  const found = new Map([[0, hashOfMembers([])]]);
  const wanted = [...new Set(lengths)].filter((length) => length > 0).sort((a, b) => b - a);
  const whole: HashedMember[] = [];
  let hashed = 0;
  for (const file of files) {
    const current = createHash("sha256");
    for await (let rest of wanted.length > 0 ? readIntactPayload(file, limits) : []) {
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
    if (!file || (await hashPrefixes([file], limits, [size]))[0] !== sha256) return false;
  }
  return true;
}

/**
 * Whether the payload begins with an earlier file whose length is not known. That file must end just before or after
 * the end of line `minLines` or of a later one. The search gives up after `MAX_TRIES`, which is 60,000 lines or more.
 */
export async function beginsWith(file: InputFile, limits: Limits, sha256: string, minLines: number): Promise<boolean> {
  const hash = createHash("sha256");
  // CRs and LFs are counted apart, so that a CRLF is one line in any encoding.
  let [returns, feeds, tries] = [0, 0, 0];
  /** The bytes that are not hashed yet, and how many of them have been searched for line ends. */
  let [bytes, searched] = [Buffer.alloc(0), 0];
  let hashed = 0;
  const matchesAt = (end: number): boolean => {
    if (end < hashed || end > bytes.length) return false;
    hash.update(bytes.subarray(hashed, end));
    hashed = end;
    tries++;
    return hash.copy().digest("hex") === sha256;
  };
  const search = (end: number): boolean => {
    for (; searched < end && tries < MAX_TRIES; searched++) {
      const byte = bytes[searched];
      if (byte !== Byte.Cr && byte !== Byte.Lf) continue;
      if ((byte === Byte.Cr ? ++returns : ++feeds) < minLines) continue;
      // In UTF-16 a line end has a zero byte on one side.
      const first = bytes[searched - 1] === 0 ? searched - 1 : searched;
      const last = bytes[searched + 1] === 0 ? searched + 2 : searched + 1;
      for (let at = first; at <= last; at++) if (matchesAt(at)) return true;
    }
    return false;
  };
  if (minLines === 0 && matchesAt(0)) return true;
  for await (const chunk of readIntactPayload(file, limits)) {
    // The last byte that was searched is kept, and the last of the chunk waits, as each line end needs its neighbours.
    const kept = Math.max(0, searched - 1);
    if (hashed < kept) hash.update(bytes.subarray(hashed, kept));
    [bytes, searched, hashed] = [
      Buffer.concat([bytes.subarray(kept), chunk]),
      searched - kept,
      Math.max(0, hashed - kept),
    ];
    if (search(bytes.length - 1)) return true;
    if (tries >= MAX_TRIES) return false;
  }
  return search(bytes.length) || matchesAt(bytes.length);
}

/** Ends early where bad content stops the payload from being read. */
export async function* readIntactPayload(file: InputFile, limits: Limits): AsyncGenerator<Uint8Array> {
  try {
    yield* readPayload(file, limits);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
  }
}
