import { createWriteStream } from "node:fs";
import { basename, join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Abortable, Store } from "#store";

const DOWNLOADS_AT_ONCE = 16;

/** Downloads S3 objects to scratch for DuckDB, which could otherwise read S3 only by downloading an extension. */
export class LocalFiles {
  readonly #scratch: string;
  readonly signal: Abortable["signal"];
  #count = 0;

  constructor(scratch: string, { signal }: Abortable) {
    this.#scratch = scratch;
    this.signal = signal;
  }

  /** A new path in scratch that ends in `name`. */
  newPath(name: string): string {
    return join(this.#scratch, `${this.#count++}-${name}`);
  }

  /** Gives a local path for each key. A folder's files are read where they are. */
  async fetch(store: Store, keys: readonly string[]): Promise<string[]> {
    if (store.kind === "folder") return keys.map((key) => store.url(key));
    const copy = async (key: string): Promise<string> => {
      const path = this.newPath(basename(key));
      await pipeline(await store.read(key, { signal: this.signal }), createWriteStream(path));
      return path;
    };
    return Readable.from(keys).map(copy, { concurrency: DOWNLOADS_AT_ONCE }).toArray();
  }
}
