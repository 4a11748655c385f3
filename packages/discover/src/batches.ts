/** Discovery for a contract whose tables each have a file. The files that share a batch name make one source. */
import { type Contract, withoutCompression } from "#contract";
import { keyHash, type Source, type SourceFile, sourceOf } from "#ledger";
import type { Abortable } from "#store";
import { isOverdue, isSuperseded, SUPERSEDED, whyMixed, whyRedeliveryWaits } from "./batch-redelivery.ts";
import type { SourceClassifier } from "./classifier.ts";
import type { DiscoveredSource } from "./job.ts";
import type { MarkerPattern } from "./markers.ts";
import { keyFilter, matchKey } from "./matching.ts";

/** The files that are listed under one batch's name. */
export class Batch {
  readonly name: string;
  marker: Source["marker"];
  readonly #newest = new Map<string, SourceFile>();
  #conflict: string | undefined;

  constructor(name: string) {
    this.name = name;
  }

  /** One key's versions must be added oldest first. `a.csv` and `a.csv.gz` count as versions of the same file. */
  add(table: string, file: SourceFile): void {
    const other = this.#newest.get(table);
    if (other && withoutCompression(other.key) !== withoutCompression(file.key)) {
      this.#conflict ??= `both ${other.key} and ${file.key} fit the file of ${table}: remove one`;
    } else if (!other || other.key === file.key || other.modifiedAt <= file.modifiedAt) {
      this.#newest.set(table, { ...file, table });
    }
  }

  get hasConflict(): boolean {
    return this.#conflict !== undefined;
  }

  drop(file: SourceFile): void {
    this.#newest.delete(file.table!);
  }

  files(contract: Contract): SourceFile[] {
    return contract.tables.flatMap((table) => this.#newest.get(table.name) ?? []);
  }

  /** Only a marker can say that an optional file will not come, so without one the batch waits for that file too. */
  whyIncomplete(contract: Contract): string | undefined {
    const missing = contract.tables
      .filter(({ name, file, optional }) => file !== null && !this.#newest.has(name) && !(optional && this.marker))
      .map(({ file }) => file!.replaceAll("{batch}", () => this.name));
    return this.#conflict ?? (missing.length > 0 ? `its batch lacks ${missing.join(" and ")}` : undefined);
  }
}

export async function* discoverBatches(
  classifier: SourceClassifier,
  listing: AsyncIterable<SourceFile>,
  marker: MarkerPattern | null,
  options?: Abortable,
): AsyncGenerator<DiscoveredSource> {
  const { name, contract, settings } = classifier.dataset;
  const isIncluded = keyFilter(settings);
  const batches = new Map<string, Batch>();
  const batchNamed = (batch: string): Batch => batches.get(batch) ?? batches.set(batch, new Batch(batch)).get(batch)!;
  async function* flush(): AsyncGenerator<DiscoveredSource> {
    for (const batch of batches.values()) yield* classifyBatch(classifier, batch, marker, options);
    batches.clear();
  }

  // A batch with its own folder is complete once the listing leaves that folder. Others are kept until the listing ends.
  const inFolders =
    contract.tables.every(({ file }) => file?.startsWith("{batch}/") ?? true) && (marker?.isInsideFolder ?? true);
  let folder = "";
  for await (const file of listing) {
    if (inFolders && folder !== (folder = file.key.split("/", 1)[0]!)) yield* flush();
    const match = matchKey(contract, file.key, settings);
    const marked = match.kind !== "unmatched" ? undefined : marker?.nameMarkedBy(file.key);
    if (marked !== undefined) batchNamed(marked).marker = { id: file.id, modifiedAt: file.modifiedAt };
    if (marked !== undefined || !isIncluded(file.key)) continue;
    const alone = sourceOf(name, file.key, [file]);
    const known = classifier.knownAlone(alone);
    if (known) yield known;
    else if (match.kind === "batch") batchNamed(match.batch).add(match.table, file);
    // A zip is a whole batch.
    else if (match.kind === "file") yield classifier.known(alone) ?? classifier.pending(alone);
    else yield classifier.skippedUnlessFix(alone, "unmatched", match.reason);
  }
  yield* flush();
}

async function* classifyBatch(
  classifier: SourceClassifier,
  batch: Batch,
  marker: MarkerPattern | null,
  options?: Abortable,
): AsyncGenerator<DiscoveredSource> {
  const { name, contract, settings, ledger } = classifier.dataset;
  const currentSource = (): Source | undefined => {
    const files = batch.files(contract);
    if (files.length === 0) return undefined;
    return { ...sourceOf(name, batch.name, files), ...(batch.marker && { marker: batch.marker }) };
  };

  const asListed = currentSource();
  if (!asListed) return;
  const known = classifier.known(asListed);
  if (known) return yield known;

  // The rest depends on the files of the batch's earlier loads, so only a batch that is sent again costs any requests.
  const { deliveries: history } = classifier.states.records.key(keyHash(batch.name));
  const deliveries: Source[] = [];
  for (const entry of settings.archive ? history : history.slice(-1)) {
    deliveries.push((await ledger.receipts.read(entry, options)).source);
  }
  // Files that an interrupted archiving left belong to their own delivery, which must be finished.
  for (const delivery of settings.archive ? deliveries : []) {
    const unarchived = batch
      .files(contract)
      .filter((file) => delivery.files.some((loaded) => isSameVersion(loaded, file)));
    for (const file of unarchived) batch.drop(file);
    if (unarchived.length > 0) yield classifier.known(delivery) ?? classifier.pending(delivery);
  }
  const last = deliveries.at(-1);
  for (const file of batch.files(contract).filter((each) => last && isSuperseded(each, last))) {
    batch.drop(file);
    yield classifier.skipped(sourceOf(name, file.key, [file]), "unmatched", SUPERSEDED);
  }

  const listed = currentSource();
  if (!listed) return;
  // Fixed rejects may have overwritten one file of a loaded batch, and then the rest is no new delivery.
  const isLeftOver = listed.files.every((file) => last?.files.some((loaded) => isSameVersion(loaded, file)));
  if (isLeftOver && listed.marker?.id === last!.marker?.id) return yield classifier.known(last!)!;
  const noMarker = marker && !batch.marker ? `its marker ${marker.keyFor(batch.name)} is missing` : undefined;
  const redelivery = last && whyRedeliveryWaits(listed, last);
  // A marker that lists the files' checksums says itself which files it covers.
  const mixed = settings.checksum === settings.readyMarker ? undefined : whyMixed(listed);
  const reason = noMarker ?? batch.whyIncomplete(contract) ?? redelivery ?? mixed;
  if (!reason) return yield classifier.known(listed) ?? classifier.pending(listed);

  const waiting = classifier.known(listed) ?? classifier.skippedUnlessFix(listed, "waiting", reason);
  const isStuck = redelivery && !noMarker && !batch.hasConflict && isOverdue(listed);
  if (!isStuck || waiting.state !== "waiting" || waiting.job.unlessFix) return yield waiting;
  // Its job makes it a dead letter. A replay then loads it with the last delivery's files, wherever it has no newer one.
  for (const file of last.files)
    if (!listed.files.some(({ table }) => table === file.table)) batch.add(file.table!, file);
  const completed = currentSource()!;
  yield classifier.known(completed) ?? classifier.pending(completed);
}

function isSameVersion(a: SourceFile, b: SourceFile): boolean {
  return a.key === b.key && a.id === b.id;
}
