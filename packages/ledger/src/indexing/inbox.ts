/** The notes by which workers tell the index of new records. A note is deleted only after the log holds its rows. */
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { type Abortable, type ObjectVersion, unlessLocked } from "#store";
import { OutputObjects } from "../records/layout.ts";
import { encodeRecord, readRecord, unlessDamaged } from "../records/record.ts";
import type { IndexRow } from "./rows.ts";

export interface Note {
  readonly object: ObjectVersion;
  /** Undefined if the note is damaged. Only a scan can then tell what it said. */
  readonly rows: readonly IndexRow[] | undefined;
}

/** A process that folds its own notes need not read them back. A worker never folds, so only this many are kept. */
const MAX_OWN_NOTES = 5000;

export class Inbox extends OutputObjects {
  readonly #folder = `${this.layout.records("index")}inbox/`;
  #known = new Map<string, readonly IndexRow[]>();

  async add(rows: readonly IndexRow[], options?: Abortable): Promise<void> {
    const key = `${this.#folder}${randomUUID()}.json`;
    if (this.#known.size < MAX_OWN_NOTES) this.#known.set(key, rows);
    await this.store.create(key, encodeRecord({ rows }), options);
  }

  list({ signal }: Abortable): Promise<ObjectVersion[]> {
    return Array.fromAsync(this.store.listVersions(this.#folder, { signal }));
  }

  /** Leaves out the notes that have been folded and deleted since they were listed. */
  async read(objects: readonly ObjectVersion[], options: Abortable): Promise<Note[]> {
    const notes = await pLimit(32).map(objects, async (object): Promise<Note[]> => {
      const known = this.#known.get(object.key);
      if (known) return [{ object, rows: known }];
      const reading = readRecord<Pick<Note, "rows">>(this.store, object.key, options);
      const note = await unlessDamaged(reading.then((record) => record ?? null));
      return note === null ? [] : [{ object, rows: note?.rows }];
    });
    this.#known = new Map(notes.flat().flatMap(({ object, rows }) => (rows ? [[object.key, rows]] : [])));
    return notes.flat();
  }

  async delete(notes: readonly Note[], options: Abortable): Promise<void> {
    await pLimit(32).map(notes, async ({ object }) => {
      await unlessLocked(this.store.delete(object, options));
      this.#known.delete(object.key);
    });
  }
}
