// Converts a zip's members as the files of one source, and describes the result as that of one file.
import { REASONS_FIELD } from "#contract";
import type { Conversion, ConversionRequest, InputFile, Refused } from "../conversion.ts";
import { FileError } from "../errors.ts";
import { hashOfMembers } from "./hash.ts";
import { withZipMembers, type ZipContents } from "./members.ts";

export async function convertZip(
  { contract, files, scratch }: ConversionRequest,
  convertFiles: (members: readonly InputFile[]) => Promise<Conversion>,
): Promise<Conversion> {
  try {
    return await withZipMembers(files[0]!, contract, scratch, async (contents) => {
      const conversion = await convertFiles(contents.members);
      // Marks are looked for only in a plain file, and without them these records could count twice.
      if (conversion.isRejectsFile) {
        const summary = `The zip holds a file with the field ${REASONS_FIELD}.`;
        throw new FileError("bad_rejects", summary, { detail: "Deliver fixed rejects outside a zip." });
      }
      return asOneFile(conversion, contents);
    });
  } catch (error) {
    if (error instanceof FileError) return refusal(error.inFile(files[0]!, false));
    throw error;
  }
}

function asOneFile(conversion: Conversion, { members: files, leftOut }: ZipContents): Conversion {
  const { hashes, sizes } = conversion;
  if (!hashes || !sizes) return conversion;
  const members = files.map(({ member, table }, index) => ({
    name: member,
    ...(table !== undefined && { table }),
    sha256: hashes[index]!,
    size: sizes[index]!,
    ...(conversion.status === "accepted" && { records: conversion.records[index]! }),
  }));
  const size = sizes.reduce((sum, one) => sum + one, 0);
  return { ...conversion, hashes: [hashOfMembers(members)], sizes: [size], zip: { members, leftOut } };
}

function refusal(error: FileError): Refused {
  const unread = { hashes: null, sizes: null, counts: null, problems: [], layouts: [] };
  return { status: "refused", error: error.toProblem(), isRejectsFile: false, ...unread };
}
