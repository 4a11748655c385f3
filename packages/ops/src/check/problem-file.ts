// Opens the file that a problem names, which may be a member of a zip.
import { type Contract, readsAsZip } from "#contract";
import type { FileProblem, InputFile } from "#convert";
import { FileError, withZipMembers } from "#convert/sampling";
import { openStoredFile, type StoredFile, withScratch } from "#runner";
import type { Abortable } from "#store";
import { type Excerpt, readFileExcerpt } from "./excerpt.ts";

/** A zip is copied to scratch to be opened, which an excerpt of a larger one is not worth. */
const MAX_ZIP_BYTES = 200e6;

/** With no `name`, it takes the source's first file. Gives undefined if the file cannot be opened. */
export async function withProblemFile<T>(
  files: readonly StoredFile[],
  name: string | undefined,
  contract: Contract,
  { signal }: Abortable,
  use: (file: InputFile) => Promise<T>,
): Promise<T | undefined> {
  const first = files[0]!;
  if (!readsAsZip(contract, first.name)) {
    const file = name === undefined ? first : files.find((one) => one.name === name);
    return file && use(openStoredFile(file, { signal }));
  }
  if (first.object.size > MAX_ZIP_BYTES) return undefined;
  return withScratch((scratch) =>
    withZipMembers(openStoredFile(first, { signal }), contract, scratch, async ({ members }) => {
      const member = name === undefined ? members[0] : members.find((one) => one.name === name);
      return member && use(member);
    }),
  ).catch((error: unknown) => {
    if (error instanceof FileError) return undefined;
    throw error;
  });
}

/** Reads the line at which a whole source was refused. Null if the error has none, or it cannot be read. */
export async function readErrorExcerpt(
  files: readonly StoredFile[],
  error: FileProblem,
  contract: Contract,
  options: Abortable,
): Promise<Excerpt | null> {
  if (error.file === undefined || !error.line) return null;
  return (
    (await withProblemFile(files, error.file, contract, options, (file) => readFileExcerpt(file, error, contract))) ??
    null
  );
}
