import { closeSync, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import { StoreError } from "./error.ts";
import { folderError } from "./folder/file-system.ts";
import type { Body, FileRange, ReadOptions } from "./store.ts";

const CHUNK_BYTES = 1024 * 1024;
const BORROWED_CHUNK_BYTES = 256 * 1024;
/** Up to this size, a synchronous call costs less than handing the work to libuv's thread pool. */
export const MAX_SYNC_IO_BYTES = 128 * 1024;

const readAsync = promisify(read);

/** Reads any kind of body as a stream of chunks. With `borrow`, each chunk is valid only until the next is read. */
export async function* readBody(
  body: Body,
  { signal, borrow }: Pick<ReadOptions, "signal" | "borrow">,
): AsyncGenerator<Uint8Array> {
  signal?.throwIfAborted();
  for await (const piece of body instanceof Uint8Array ? [body] : body) {
    for await (const chunk of piece instanceof Uint8Array ? [piece] : readFileRange(piece, borrow)) {
      signal?.throwIfAborted();
      yield chunk;
    }
  }
}

async function* readFileRange({ path, start = 0, end }: FileRange, borrow = false): AsyncGenerator<Buffer> {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    yield* (borrow ? readBorrowedChunks : readChunks)(fd, start, end ?? fstatSync(fd).size);
  } catch (error) {
    // The error is always transient, or callers would mistake a missing local file for a source that is `gone`.
    const { message } = folderError(error, "read", path);
    throw new StoreError("transient", message, { cause: error });
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Reads exactly the bytes from `start` to `end` of an open file, into a new buffer for each chunk. */
export async function* readChunks(fd: number, start: number, end: number): AsyncGenerator<Buffer> {
  for (let position = start; position < end; ) {
    const chunk = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, end - position));
    const length =
      chunk.length <= MAX_SYNC_IO_BYTES
        ? readSync(fd, chunk, 0, chunk.length, position)
        : (await readAsync(fd, chunk, 0, chunk.length, position)).bytesRead;
    if (length === 0) throw truncatedError(position, end);
    position += length;
    yield chunk.subarray(0, length);
  }
}

/** Like `readChunks`, but reads synchronously and reuses one buffer for all the chunks. */
export async function* readBorrowedChunks(fd: number, start: number, end: number): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafeSlow(Math.max(0, Math.min(BORROWED_CHUNK_BYTES, end - start)));
  for (let position = start; position < end; ) {
    const length = readSync(fd, chunk, 0, Math.min(chunk.length, end - position), position);
    if (length === 0) throw truncatedError(position, end);
    position += length;
    yield chunk.subarray(0, length);
  }
}

function truncatedError(position: number, end: number): StoreError {
  return new StoreError("gone", `A file ended at byte ${position}, where ${end} were expected.`);
}

export async function readAll(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all = await Array.fromAsync(chunks);
  return all.length === 1 ? all[0]! : Buffer.concat(all);
}
