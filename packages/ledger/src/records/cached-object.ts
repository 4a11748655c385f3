import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type Abortable, isLocked, type ObjectVersion, type Store, StoreError, type VersionRef } from "#store";
import { decodeRecord, encodeRecord } from "./record.ts";

const CHECKSUM = { params: { [constants.ZSTD_c_checksumFlag]: 1 } };

/**
 * A compressed record that only saves requests. Any process may overwrite it, even with an older value, so a reader must
 * check that what it holds still applies. One that is missing, damaged or not readable by this role reads as undefined.
 */
export class CachedObject<Fields extends object> {
  readonly #store: Store;
  readonly #key: string;
  /** Under Object Lock the old versions pile up, and listing them at each write would cost more and more. */
  #hasLockedVersions = false;

  constructor(store: Store, name: string) {
    this.#store = store;
    this.#key = `${name}.json.zst`;
  }

  read(options?: Abortable): Promise<Fields | undefined> {
    return this.#read(this.#key, options);
  }

  /** Also deletes the older versions that a versioned bucket would keep. */
  async write(fields: Fields, options?: Abortable): Promise<void> {
    const { versionId } = await this.#store.replace(
      this.#key,
      zstdCompressSync(encodeRecord(fields), CHECKSUM),
      options,
    );
    if (versionId === undefined || versionId === "null" || this.#hasLockedVersions) return;
    try {
      for (const older of (await this.#listVersions(options)).slice(0, -1)) await this.#store.delete(older, options);
    } catch (error) {
      if (!isLocked(error)) throw error;
      this.#hasLockedVersions = true;
    }
  }

  /** The stored versions whose value passes `test`. */
  async findVersions(test: (fields: Fields) => boolean, options?: Abortable): Promise<ObjectVersion[]> {
    const found: ObjectVersion[] = [];
    for (const version of await this.#listVersions(options)) {
      const fields = await this.#read(version, options);
      if (!fields || test(fields)) found.push(version);
    }
    return found;
  }

  #listVersions(options?: Abortable): Promise<ObjectVersion[]> {
    return Array.fromAsync(this.#store.listVersions(this.#key, { signal: options?.signal, includeDeleted: true }));
  }

  async #read(object: string | VersionRef, options?: Abortable): Promise<Fields | undefined> {
    try {
      const bytes = await this.#store.get(object, options);
      return bytes && decodeRecord<Fields>(zstdDecompressSync(bytes), this.#key);
    } catch (error) {
      options?.signal?.throwIfAborted();
      if (error instanceof StoreError && error.kind !== "denied") throw error;
      return undefined;
    }
  }
}
