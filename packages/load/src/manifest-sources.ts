/** Describes a source's files in a manifest, and tells whether a copy of them is still what was loaded. */
import type { Conversion } from "#convert";
import type { Dataset } from "#dataset";
import type { Manifest, Source } from "#ledger";
import { LoadError } from "#runner";
import { describeChecksum } from "./verify-source.ts";

/** The conversion must have read the source to its end. */
export function describeSources(
  dataset: Dataset,
  { files }: Source,
  { hashes, sizes, zip }: Conversion,
): Pick<Manifest, "sources" | "zip"> {
  const sources = files.map((file, index) => ({
    url: dataset.input.url(file.key),
    version_id: file.versionId ?? null,
    bytes: file.size,
    modified_at: new Date(file.modifiedAt).toISOString(),
    sha256: hashes![index]!,
    size: sizes![index]!,
    ...describeChecksum(dataset, file),
  }));
  if (!zip) return { sources };
  // The checksum is that of the whole zip, so it is given once.
  const { checksum, ...whole } = sources[0]!;
  const members = zip.members.map(({ name, ...member }, index) => {
    return { ...whole, member: name, ...member, ...(index === 0 && checksum && { checksum }) };
  });
  return {
    sources: members.length > 0 ? members : sources,
    zip: { sha256: whole.sha256, size: whole.size, left_out: zip.leftOut },
  };
}

/** `hashes` are those of a source's files, or of its members if it is a zip. */
export function requireSameBytes(hashes: readonly string[], { sources, zip }: Manifest): void {
  const expected = sources.map(({ sha256 }) => sha256);
  // A duplicate may have a table's parts in another order, which would give its records other numbers.
  const hasParts = zip && new Set(sources.map(({ table }) => table)).size < sources.length;
  if (hasParts ? expected.join() === hashes.join() : expected.every((hash) => hashes.includes(hash))) return;
  throw new LoadError({ kind: "gone", code: "gone", message: `${sources[0]!.url} is no longer as it was loaded.` });
}

/**
 * A zip's hash covers the members that are read, so a reload that reads others would not be the same load. Registration
 * refuses such a revision, but a store may have one from an earlier release.
 */
export function requireSameMembers(after: Manifest, before: Manifest): void {
  const leftOutOf = ({ zip }: Manifest, { sources }: Manifest): string | undefined => {
    const leftOut = new Set<string | undefined>(zip?.left_out);
    return sources.find(({ member }) => leftOut.has(member))?.member;
  };
  const name = leftOutOf(after, before) ?? leftOutOf(before, after);
  if (name === undefined) return;
  const message = `Revision ${after.revision} differs from this load in whether it reads the zip's member ${name}, which takes a new version.`;
  throw new LoadError({ kind: "refused", code: "unmatched", message });
}
