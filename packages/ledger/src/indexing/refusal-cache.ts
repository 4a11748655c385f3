/**
 * One object with the quarantine records of the open dead letters, so that listing them takes one request and not one
 * for each. Their messages can quote a file's headers, so this is no part of the index, and an erasure deletes it.
 */
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Abortable, ObjectVersion } from "#store";
import { CachedObject } from "../records/cached-object.ts";
import { OutputObjects } from "../records/layout.ts";
import { Quarantine, type QuarantineEntry, type QuarantineRecord } from "../records/quarantine.ts";
import { unlessDamaged } from "../records/record.ts";
import { SCRUBBERS } from "../records/scrubbing.ts";

/** By key in the output. Null stands for a record that is damaged, or that there was no room for. */
type CachedRecords = Record<string, QuarantineRecord | null>;

export type RefusalReader = (entry: QuarantineEntry) => Promise<QuarantineRecord>;

/** Up to this many records are simply read one by one. */
const FEW = 3;
const MAX_BYTES = 16_000_000;

export class RefusalCache extends OutputObjects {
  readonly #object = new CachedObject<{ records: CachedRecords }>(
    this.store,
    `${this.layout.records("cache")}refusals`,
  );
  readonly #quarantine = new Quarantine(this.store, this.layout);
  /** What the last update found or stored, for the one reader that follows it. */
  #updated: CachedRecords | undefined;

  /** Gives a function that reads quarantine records, for a caller that is about to read `count` of them. */
  async reader(count: number, options?: Abortable): Promise<RefusalReader> {
    const cached = this.#updated ?? (count > FEW ? (await this.#object.read(options))?.records : undefined);
    this.#updated = undefined;
    return async (entry) => cached?.[entry.object] ?? this.#quarantine.read(entry, options);
  }

  /** Makes the cache hold exactly these records. */
  async update(entries: readonly QuarantineEntry[], options?: Abortable): Promise<void> {
    if (entries.length <= FEW) return;
    const cached = (this.#updated = (await this.#object.read(options))?.records ?? {});
    if (Object.keys(cached).length === entries.length && entries.every(({ object }) => object in cached)) return;
    let bytes = 0;
    const records = await pLimit(32).map(entries, async (entry) => {
      if (bytes > MAX_BYTES) return [entry.object, null];
      const record = cached[entry.object] ?? (await unlessDamaged(this.#quarantine.read(entry, options))) ?? null;
      bytes += JSON.stringify(record).length;
      return [entry.object, record];
    });
    await this.#object.write({ records: (this.#updated = Object.fromEntries(records)) }, options);
  }

  /** The versions of the cache that have any of these quarantine records as it was before it was scrubbed. */
  findUnscrubbed(keys: readonly string[], options?: Abortable): Promise<ObjectVersion[]> {
    return this.#object.findVersions(
      ({ records }) =>
        keys.some((key) => records[key] && !isDeepStrictEqual(SCRUBBERS.quarantine(records[key]), records[key])),
      options,
    );
  }
}
