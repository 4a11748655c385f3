import { type Contract, readsAsZip } from "#contract";
import type { InputFile } from "#convert";
import { withScratch } from "#runner";

/** Gives the hash that a source would have if it ended after each of these numbers of bytes, or null past its end. */
export async function hashSourcePrefixes(
  file: InputFile,
  contract: Contract,
  lengths: readonly number[],
): Promise<(string | null)[]> {
  const { FileError, hashPrefixes, hashZipPrefixes, withZipMembers } = await import("#convert/sampling");
  if (!readsAsZip(contract, file.name)) return hashPrefixes(file, contract.limits, lengths);
  return withScratch((scratch) =>
    withZipMembers(file, contract, scratch, ({ members }) => hashZipPrefixes(members, contract.limits, lengths)),
  ).catch((error: unknown) => {
    if (error instanceof FileError) return lengths.map(() => null);
    throw error;
  });
}
