import { type BigIntStats, closeSync, constants, fstatSync, openSync } from "node:fs";
import { readBorrowedChunks, readChunks } from "../chunks.ts";
import { StoreError } from "../error.ts";
import type { Download, ObjectVersion, ReadOptions } from "../store.ts";
import { encodePath, fileVersion, folderError, withStoreErrors } from "./file-system.ts";

/** Checks the file for changes after each read and before yielding the chunk, so two versions are never mixed. */
export class FileDownload implements Download {
  readonly version: ObjectVersion;
  readonly contentEncoding = undefined;
  readonly #path: string;
  readonly #options: ReadOptions;
  readonly #fd: number;
  #stats: BigIntStats;
  #closed = false;
  #reading = false;

  constructor(path: string, key: string, expectedId: string | undefined, options: ReadOptions) {
    this.#path = path;
    this.#options = options;
    // Without O_NONBLOCK, opening a named pipe would block indefinitely.
    const flags = constants.O_RDONLY | constants.O_NONBLOCK;
    this.#fd = withStoreErrors("read", path, () => openSync(encodePath(path), flags));
    try {
      this.#stats = fstatSync(this.#fd, { bigint: true });
      this.version = fileVersion(key, this.#stats);
      if (!this.#stats.isFile()) throw new StoreError("gone", `${path} is not a file.`);
      if (expectedId !== undefined && expectedId !== this.version.id) throw this.#changedError();
    } catch (error) {
      this.close();
      throw folderError(error, "read", path);
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    const { start = 0, end = Infinity, signal, borrow } = this.#options;
    const chunks = (borrow ? readBorrowedChunks : readChunks)(this.#fd, start, Math.min(end, this.version.size));
    try {
      for (;;) {
        signal?.throwIfAborted();
        const chunk = await this.#readChunk(chunks);
        if (!chunk) return;
        yield chunk;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    // If a read is in flight, `#readChunk` closes the descriptor afterwards, as it could be reused for another file.
    if (!this.#closed && !this.#reading) closeSync(this.#fd);
    this.#closed = true;
  }

  async #readChunk(chunks: AsyncGenerator<Buffer>): Promise<Buffer | undefined> {
    if (this.#closed) throw new Error(`${this.#path} was read after it was closed.`);
    this.#reading = true;
    try {
      const { done, value } = await chunks.next();
      if (done) return undefined;
      this.#checkUnchanged();
      return value;
    } catch (error) {
      throw error instanceof StoreError ? this.#changedError() : folderError(error, "read", this.#path);
    } finally {
      this.#reading = false;
      if (this.#closed) closeSync(this.#fd);
    }
  }

  #checkUnchanged(): void {
    const before = this.#stats;
    const now = fstatSync(this.#fd, { bigint: true });
    // Adding or removing a hard link also updates the change time, but does not change the content.
    const touched = now.ctimeNs !== before.ctimeNs && now.nlink === before.nlink;
    if (touched || now.size !== before.size || now.mtimeNs !== before.mtimeNs) throw this.#changedError();
    this.#stats = now;
  }

  #changedError(): StoreError {
    return new StoreError("gone", `${this.#path} changed before it was read to its end.`);
  }
}
