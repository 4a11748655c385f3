/**
 * Lists the objects that hold cell values, for `prune` and `retract --erase` to delete. Each is listed in every version
 * that the store has, even below a delete marker. An object whose name Headrace would not have written is never listed.
 */
import type { Abortable, ObjectVersion, Store } from "#store";
import { CLAIM_NAME } from "./claims.ts";
import { type LoadRef, OutputObjects } from "./layout.ts";
import { AUDIT_NAME } from "./loads.ts";
import { parseQuarantineName, type QuarantineEntry } from "./quarantine.ts";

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
