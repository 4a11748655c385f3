/** Finds a source's files, in the input or in the archive, so that they can be converted. */
import type { Dataset } from "#dataset";
import { type Job, jobFor } from "#discover";
import {
  type KeyHistory,
  type Manifest,
  type Receipt,
  type ReceiptEntry,
  readSourceReceipts,
  type Source,
  type SourceFile,
} from "#ledger";
import { LoadError, type StoredFile } from "#runner";
import { type Abortable, type ObjectVersion, type Store, unlessGone } from "#store";
import { type Attempt, type LoadContext, startAttempt } from "./context.ts";

/** A source's files in the archive, and the receipt that says where they are. `Loader` takes both as options. */
export interface ArchivedSource {
  readonly copies: readonly StoredFile[];
  readonly earlierReceipt: Receipt;
}

function storedFile(store: Store, file: SourceFile, object: ObjectVersion = file): StoredFile {
  return { location: store.location, s3: store.s3, object, name: file.key, table: file.table };
}

export function inputFiles({ input }: Dataset, source: Source): StoredFile[] {
  return source.files.map((file) => storedFile(input, file));
}

/** Looks in the archive under each of the receipts, since any version's may be the one that archived the source. */
export async function findArchivedCopy(
  { archive, ledger }: Dataset,
  receipts: readonly ReceiptEntry[],
  options?: Abortable,
): Promise<ArchivedSource | undefined> {
  for (const entry of archive ? receipts : []) {
    const earlierReceipt = await ledger.receipts.read(entry, options);
    const { source, originals } = earlierReceipt;
    const objects = await Promise.all(originals.map((key) => archive!.stat(key, options)));
    if (objects.includes(undefined)) continue;
    const copies = source.files.map((file, index) => ({
      ...storedFile(archive!, file, objects[index]),
      archived: true,
    }));
    return { copies, earlierReceipt };
  }
  return undefined;
}

/** Finds a job's source in the archive, if an earlier version of the contract has loaded and archived it. */
export async function findArchivedSource(
  dataset: Dataset,
  job: Job,
  options?: Abortable,
): Promise<ArchivedSource | undefined> {
  if (!dataset.archive || job.version === 1) return undefined;
  const receipts = await readSourceReceipts(dataset.ledger, job.source, options);
  const earlier = receipts.filter(({ version }) => version < job.version);
  return findArchivedCopy(dataset, earlier, options);
}

/**
 * Calls `work` with each possible copy of a load's source, until one does not fail as `gone`. A copy may have been
 * deleted or changed, so `work` must compare hashes. The job gets the version and revision of `manifest`.
 */
export async function withAnyCopy<T>(
  context: LoadContext,
  deliveries: readonly ReceiptEntry[],
  manifest: Manifest,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  for await (const { source, copies } of findCopies(context, deliveries)) {
    try {
      return await work({ ...(await startAttempt(context, jobFor(manifest, source))), copies });
    } catch (error) {
      if (!(error instanceof LoadError && error.failure.kind === "gone")) throw error;
    }
  }
  const message = `Neither the input nor an archive holds ${manifest.sources[0]!.url} as it was loaded. Put it back first.`;
  throw new LoadError({ kind: "gone", code: "gone", message });
}

/** Looks in the input before the archive. Files move in that direction, so one that is being archived is not missed. */
export async function* findCopies(
  context: LoadContext,
  deliveries: readonly ReceiptEntry[],
): AsyncGenerator<{ source: Source; copies: readonly StoredFile[] }> {
  const { dataset } = context;
  const { input, archive, ledger } = dataset;
  for (const delivery of deliveries) {
    const { source } = await ledger.receipts.read(delivery, context);
    const inInput: StoredFile[] = [];
    for (const file of source.files) {
      // A file that was copied or restored from a backup is a new object version with the same bytes.
      const object = (await input.stat(file, context)) ?? (await input.stat(file.key, context));
      if (object?.size === file.size) inInput.push(storedFile(input, file, object));
    }
    if (inInput.length === source.files.length) yield { source, copies: inInput };

    const archived =
      archive && (await findArchivedCopy(dataset, await readSourceReceipts(ledger, source, context), context));
    if (archived) yield { source, copies: archived.copies };
  }
}

/**
 * When part of a batch is sent again and replayed, its other files are those of its last delivery, which may have been
 * archived since. Gives the archive's key for each such file that has left the input.
 */
async function findCarriedKeys(attempt: Attempt, history: KeyHistory): Promise<(string | undefined)[]> {
  const { input, archive, ledger } = attempt.dataset;
  const { id, files } = attempt.job.source;
  const last = history.deliveries.findLast(({ sourceId }) => sourceId !== id);
  if (!archive || !last || files[0]!.table === undefined) return [];
  const { source, originals } = await ledger.receipts.read(last, attempt);
  return Promise.all(
    files.map(async (file) => {
      const key = originals[source.files.findIndex((other) => other.key === file.key && other.id === file.id)];
      return key === undefined || (await input.stat(file, attempt)) ? undefined : key;
    }),
  );
}

/** The files of a batch, if some must be read from the archive. */
export async function findCarriedFiles(attempt: Attempt, history: KeyHistory): Promise<StoredFile[] | undefined> {
  const { dataset, job } = attempt;
  const keys = attempt.isReplay ? await findCarriedKeys(attempt, history) : [];
  if (!keys.some(Boolean)) return undefined;
  return Promise.all(
    inputFiles(dataset, job.source).map(async (file, index) => {
      const object = keys[index] === undefined ? undefined : await dataset.archive!.stat(keys[index], attempt);
      return object
        ? { ...file, location: dataset.archive!.location, s3: dataset.archive!.s3, object, archived: true }
        : file;
    }),
  );
}

/** Gives such a batch its own copy of each carried file, so that the two deliveries expire and are erased separately. */
export async function copyCarriedOriginals(attempt: Attempt, receipt: Receipt, history: KeyHistory): Promise<void> {
  const { archive } = attempt.dataset;
  const { signal } = attempt;
  for (const [index, key] of (receipt.outcome === "erased" ? [] : await findCarriedKeys(attempt, history)).entries()) {
    const download = key === undefined ? undefined : await unlessGone(() => archive!.read(key, { signal }));
    if (download)
      await archive!.create(receipt.originals[index]!, download, { signal }).finally(() => download.close());
  }
}
