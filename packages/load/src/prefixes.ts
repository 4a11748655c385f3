/** Reads a source's bytes to tell whether they start with those of earlier deliveries. */
import { type Contract, readsAsZip } from "#contract";
import type { InputFile } from "#convert";
import { withScratch } from "#runner";
import type { Content } from "./neighbours.ts";

/** Gives the hash that a source would have if it ended after each of these numbers of bytes, or null past its end. */
export async function hashSourcePrefixes(
  file: InputFile,
  contract: Contract,
  lengths: readonly number[],
): Promise<(string | null)[]> {
  const { hashPrefixes } = await import("#convert/sampling");
  if (!readsAsZip(contract, file.name)) return hashPrefixes([file], contract.limits, lengths);
  const hashes = await readMembers(file, contract, (members) => hashPrefixes(members, contract.limits, lengths));
  return hashes ?? lengths.map(() => null);
}

/**
 * Tells for each earlier zip whether this one has all its members, although they have moved, as `part2` does when `part10`
 * comes. A merge ranks a grown file's records by their numbers, so there such a zip is a new delivery of all its records.
 */
export async function holdsMovedMembers(
  file: InputFile,
  contract: Contract,
  earlier: readonly Content[],
): Promise<boolean[]> {
  if (contract.merge || !readsAsZip(contract, file.name) || !earlier.some(({ members }) => members)) return [];
  const { holdsMembers } = await import("#convert/sampling");
  const answers = await readMembers(file, contract, (own) =>
    Array.fromAsync(earlier, async ({ members }) => !!members && holdsMembers(own, contract.limits, members)),
  );
  return answers ?? [];
}

/** Undefined if the zip is refused. */
async function readMembers<T>(
  file: InputFile,
  contract: Contract,
  read: (members: readonly InputFile[]) => Promise<T>,
): Promise<T | undefined> {
  const { FileError, withZipMembers } = await import("#convert/sampling");
  try {
    return await withScratch((scratch) => withZipMembers(file, contract, scratch, ({ members }) => read(members)));
  } catch (error) {
    if (error instanceof FileError) return undefined;
    throw error;
  }
}
