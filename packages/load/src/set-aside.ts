/**
 * A file in a folder can be loaded while its writer has only paused. So a source that was written lately is not deleted
 * when it is archived, but set aside, where its writer can go on. If it then changes, it returns to the input. Every
 * step is one rename, link or delete, and may be repeated, so any number of processes may sweep, and may be killed.
 */
import { buffer } from "node:stream/consumers";
import { compressionByFirstBytes, compressionOf } from "#contract";
import { type Dataset, deleteFromInput } from "#dataset";
import { lastWrittenAt } from "#discover";
import type { Source, SourceFile } from "#ledger";
import { type Abortable, type Store, unlessGone, type VersionRef } from "#store";

/** A writer may pause for an hour, and this leaves as long again to spare. */
const WRITER_GONE_AFTER_MS = 2 * 60 * 60 * 1000;
/** In UTF-16, a zero byte may follow. */
const LINE_END = /[\r\n]\0?$/;

/** The keys of the files that had changed since they were set aside. */
export interface Sweep {
  readonly restored: string[];
  /** These stay aside, with rows that have not loaded, for as long as a newer upload has their key. */
  readonly blocked: string[];
}

/** Takes `files` of an archived source out of the input. A marker or a checksum proves that their writer has finished. */
export async function removeFromInput(
  dataset: Dataset,
  source: Source,
  files: readonly SourceFile[],
  options: Abortable,
): Promise<void> {
  const { name, input, settings } = dataset;
  const isFinished = settings.readyMarker !== null || source.files.every(({ checksum }) => checksum);
  const aside = isFinished ? null : input.aside(name);
  if (!aside || haveSettled(source.files, await input.now(options))) {
    for (const file of files) await deleteFromInput(dataset, file, options);
    return;
  }
  // If one file of a batch has changed already, it needs the others in order to load, so the next sweep returns them.
  let isChanged = false;
  for (const { key, id } of source.files) isChanged ||= ((await input.stat(key, options))?.id ?? id) !== id;
  for (const file of files) await aside.add(file, source.id, { isChanged });
}

/** Returns to the input each source that has changed since it was set aside, and deletes those that have settled. */
export async function sweepSetAside({ name, input, ledger }: Dataset, { signal }: Abortable = {}): Promise<Sweep> {
  const sweep: Sweep = { restored: [], blocked: [] };
  const aside = input.aside(name);
  if (!aside) return sweep;
  const listed = await Array.fromAsync(aside.list({ signal }));
  // Of several sources under one key, the one that was written first returns first.
  listed.sort((a, b) => a.object.modifiedAt - b.object.modifiedAt);
  for (const [sourceId, files] of Map.groupBy(listed, ({ group }) => group)) {
    const objects = files.map(({ object }) => object);
    const isChanged = files.some((file) => file.isChanged);
    if (isChanged && !(await ledger.readDecisions({ signal })).isErased(sourceId)) {
      sweep[(await aside.restore(files)) ? "restored" : "blocked"].push(...files.map(({ key }) => key));
    } else if (isChanged || haveSettled(objects, await input.now({ signal }))) {
      for (const object of objects) await aside.store.delete(object, { signal });
    }
  }
  await aside.tidy();
  return sweep;
}

/**
 * Whether a file of this key is set aside whose last line is unfinished. A new file under the key may then be its tail,
 * from a writer that opened the path again. A compressed file loads only when it is whole, so it never counts.
 */
export async function endsMidRecordAside(dataset: Dataset, key: string, { signal }: Abortable = {}): Promise<boolean> {
  const aside = dataset.input.aside(dataset.name);
  if (!aside || compressionOf(key) !== null) return false;
  for await (const { object } of aside.list({ key, signal })) {
    const start = Math.max(0, object.size - 2);
    const end = await unlessGone(async () => buffer(await aside.store.read(object, { start, signal })));
    if (!end?.length || LINE_END.test(end.toString("latin1"))) continue;
    if (!(await unlessGone(() => startsCompressed(aside.store, object, { signal })))) return true;
  }
  return false;
}

/** Whether a file's first bytes show that it is compressed, whatever its name says. */
export async function startsCompressed(store: Store, file: VersionRef, { signal }: Abortable): Promise<boolean> {
  return compressionByFirstBytes(await buffer(await store.read(file, { end: 4, signal }))) !== null;
}

function haveSettled(files: readonly SourceFile[], now: number): boolean {
  return files.every((file) => now - lastWrittenAt(file) >= WRITER_GONE_AFTER_MS);
}
