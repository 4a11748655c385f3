/** Step 7 of loading. A source is deleted only after its receipt exists and a copy of each of its files has been read back. */
import { pipeline, Readable, type Transform } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { compressionOf, isZipName } from "#contract";
import { deleteFromInput } from "#dataset";
import { type Receipt, type SourceFile, sha256Of } from "#ledger";
import { failureOf, LoadError } from "#runner";
import { isGone, type Store, StoreError } from "#store";
import type { Attempt } from "./context.ts";
import { removeFromInput, startsCompressed } from "./set-aside.ts";
import { filesWithChecksums, findSpentChecksums } from "./spent-checksums.ts";

const ZLIB_CHUNK = { chunkSize: 256 * 1024 };

/** Does nothing unless the dataset has `archive`. An erased source is deleted without being copied or set aside. */
export async function archiveSource(attempt: Attempt, receipt: Receipt, erased = false): Promise<void> {
  const { dataset } = attempt;
  if (!dataset.settings.archive) return;
  const { files } = receipt.source;
  try {
    await dataset.checkDeletes(attempt);
    const archive = erased ? null : dataset.archive;
    const deletable: SourceFile[] = [];
    const lost: string[] = [];
    for (const [index, file] of files.entries()) {
      const name = receipt.originals[index]!;
      if (!archive || (await copyAndVerify(attempt, file, archive, name, receipt))) deletable.push(file);
      // A file that seems to have gone is never deleted. If the store is wrong about that, it may be the only good copy.
      else if (!(await archive.stat(name, attempt))) lost.push(dataset.input.url(file.key));
    }
    await archiveChecksums(attempt, receipt, archive);
    if (erased) for (const file of deletable) await deleteFromInput(dataset, file, attempt);
    else await removeFromInput(dataset, receipt.source, deletable, attempt);
    if (lost.length === 0) return;
    throw new LoadError({ kind: "gone", code: "gone", message: `${lost.join(" and ")} was overwritten or deleted.` });
  } catch (error) {
    const { kind, message } = failureOf(error);
    const summary = `Its rows are loaded (${receipt.manifest.load}), but it was not archived: ${message}`;
    throw new LoadError({ kind, code: "archive_failed", message: summary });
  }
}

/** Resolves to false if the file has gone from the input. */
async function copyAndVerify(
  attempt: Attempt,
  file: SourceFile,
  archive: Store,
  name: string,
  { manifest }: Receipt,
): Promise<boolean> {
  const { input } = attempt.dataset;
  const options = { signal: attempt.signal };
  try {
    await writeVerified(archive, name, async (write) => {
      const download = await input.read(file, options);
      const isCompressed = compressionOf(file.key) !== null || /gzip/i.test(download.contentEncoding ?? "");
      try {
        await archive[write](name, isCompressed ? download : through(download, () => createGzip(ZLIB_CHUNK)), options);
      } finally {
        download.close();
      }
      const copied = await hashCopy(await archive.read(name, options), isCompressed);
      if (!isCompressed && manifest.sources.some(({ sha256 }) => sha256 === copied)) return true;
      // The manifest has no hash of a compressed file's stored bytes.
      const lacksHash = isCompressed || isZipName(file.key) || (await startsCompressed(input, file, options));
      return lacksHash && copied === (await sha256Of(await input.read(file, options)));
    });
    return true;
  } catch (error) {
    // Either the source has gone, as when another worker has archived it, or the copy has.
    if (!isGone(error) || (await input.stat(file, options))) throw error;
    return false;
  }
}

/**
 * Checksums leave the input before their files do. While a file is there its source is pending, so a crash in between is
 * repaired, whereas a checksum without its file would stay for ever. With no `archive`, they are only deleted.
 */
async function archiveChecksums(attempt: Attempt, receipt: Receipt, archive: Store | null): Promise<void> {
  const { source, originals } = receipt;
  const { dataset } = attempt;
  for (const file of archive ? filesWithChecksums(dataset, source) : []) {
    const bytes = await dataset.input.get(file.checksum!, attempt);
    // It has been archived already, or the next delivery's has overwritten it. The receipt has its digest.
    if (!bytes) continue;
    const name = `${originals[source.files.indexOf(file)]}.checksum`;
    await writeVerified(archive!, name, async (write) => {
      await archive![write](name, bytes, attempt);
      return (await archive!.get(name, attempt))?.equals(bytes) === true;
    });
  }
  for await (const version of findSpentChecksums(dataset, source, attempt))
    await deleteFromInput(dataset, version, attempt);
}

/** An existing copy that differs is damaged. It is replaced, since its original is about to be deleted. */
async function writeVerified(
  archive: Store,
  name: string,
  writeAndCompare: (write: "create" | "replace") => Promise<boolean>,
): Promise<void> {
  if ((await writeAndCompare("create")) || (await writeAndCompare("replace"))) return;
  const message = `${archive.url(name)} does not read back as it was written.`;
  throw new LoadError({ kind: "infrastructure", code: "archive_failed", message });
}

/** Hashes a copy as the source was stored. The result is empty if the copy should be gzip and is not. */
async function hashCopy(copy: AsyncIterable<Buffer>, isCompressed: boolean): Promise<string> {
  try {
    return await sha256Of(isCompressed ? copy : through(copy, () => createGunzip(ZLIB_CHUNK)));
  } catch (error) {
    if (error instanceof StoreError || !String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    return "";
  }
}

/** Pipes bytes through a transform, lazily. An error in either stream is thrown to the reader of the result. */
async function* through(bytes: AsyncIterable<Buffer>, transform: () => Transform): AsyncGenerator<Buffer> {
  yield* pipeline(Readable.from(bytes, { objectMode: false }), transform(), () => {});
}
