/**
 * Lists the objects that hold cell values, for `prune` and `retract --erase` to delete. Each is listed in every version
 * that the store has, even below a delete marker. An object whose name Headrace would not have written is never listed.
 * It also scrubs the records of erased files.
 */
import { isDeepStrictEqual } from "node:util";
import type { Abortable, ObjectVersion, Store } from "#store";
import { CLAIM_NAME } from "./claims.ts";
import { type LoadRef, OutputObjects } from "./layout.ts";
import { AUDIT_NAME } from "./loads.ts";
import { parseQuarantineName, type QuarantineEntry } from "./quarantine.ts";
import { encodeRecord, readRecord } from "./record.ts";
import { type ErasedRecord, SCRUBBERS } from "./scrubbing.ts";

const ORIGINAL_NAME = /^[^/]+\/\d{4}\/\d\d\/([0-9a-f]{32})-\d+-[^/]*$/;

/** An object version, with the fields that say whose data it holds. */
type DataObject<Owner> = Owner & { readonly object: ObjectVersion };

export class DataObjects extends OutputObjects {
  listLoadFolder(ref: LoadRef, options?: Abortable): AsyncIterable<ObjectVersion> {
    return listEveryVersion(this.store, `${this.layout.load(ref)}/`, options);
  }

  listAudits(options?: Abortable): AsyncGenerator<DataObject<LoadRef>> {
    return this.#listByLoad(this.layout.audits, AUDIT_NAME, options);
  }

  listClaims(options?: Abortable): AsyncGenerator<DataObject<LoadRef>> {
    return this.#listByLoad(this.layout.records("claims"), CLAIM_NAME, options);
  }

  /** The raw values of quarantine records. `entry` names the record, which may not exist: it is written second. */
  async *listQuarantinedValues(options?: Abortable): AsyncGenerator<DataObject<{ entry: QuarantineEntry }>> {
    const folder = this.layout.records("values");
    for await (const object of listEveryVersion(this.store, folder, options)) {
      const entry = parseQuarantineName(this.layout.records("quarantine") + object.key.slice(folder.length));
      if (entry) yield { object, entry };
    }
  }

  /** The keys under which a load's rows can be written. */
  keysOf(ref: LoadRef, tables: readonly string[]): string[] {
    const { layout } = this;
    const claim = layout.records("claims", ref.version) + ref.load;
    return [claim, layout.audit(ref), ...tables.map((table) => layout.table(ref, table))];
  }

  /** The record's newest version, unless that is scrubbed already and is the only one. */
  async findUnscrubbed(record: ErasedRecord, options?: Abortable): Promise<ObjectVersion | undefined> {
    const versions = await this.#listVersionsOf(record, options);
    return versions.length > 1 || (await this.#readScrubbed(record, options)) ? versions.at(-1) : undefined;
  }

  /** Overwrites a record, and then deletes its older versions. The newest is never deleted, so several may do this at once. */
  async scrub(record: ErasedRecord, options?: Abortable): Promise<void> {
    const scrubbed = await this.#readScrubbed(record, options);
    if (scrubbed) await this.store.replace(record.key, encodeRecord(scrubbed), options);
    const older = (await this.#listVersionsOf(record, options)).slice(0, -1);
    for (const version of older) await this.store.delete(version, options);
  }

  /** Undefined if scrubbing changes nothing. */
  async #readScrubbed({ kind, key }: ErasedRecord, options?: Abortable): Promise<object | undefined> {
    const stored = await readRecord<object>(this.store, key, options);
    const scrubbed = stored && SCRUBBERS[kind](stored as never);
    return isDeepStrictEqual(scrubbed, stored) ? undefined : scrubbed;
  }

  async #listVersionsOf({ key }: ErasedRecord, options?: Abortable): Promise<ObjectVersion[]> {
    return (await Array.fromAsync(listEveryVersion(this.store, key, options))).filter((version) => version.key === key);
  }

  async *#listByLoad(folder: string, name: RegExp, options?: Abortable): AsyncGenerator<DataObject<LoadRef>> {
    for await (const object of listEveryVersion(this.store, folder, options)) {
      const [, version, load] = name.exec(object.key) ?? [];
      if (load) yield { object, version: Number(version), load };
    }
  }
}

/** Lists a dataset's files in the archive, whose keys come from `archiveKeysOf`. */
export async function* listOriginals(
  archive: Store,
  dataset: string,
  options?: Abortable,
): AsyncGenerator<DataObject<{ sourceId: string }>> {
  for await (const object of listEveryVersion(archive, `${dataset}/`, options)) {
    const sourceId = ORIGINAL_NAME.exec(object.key)?.[1];
    if (sourceId) yield { object, sourceId };
  }
}

function listEveryVersion(store: Store, prefix: string, options?: Abortable): AsyncIterable<ObjectVersion> {
  return store.listVersions(prefix, { signal: options?.signal, includeDeleted: true });
}
