import { randomUUID } from "node:crypto";
import { readSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { RangeReader } from "../conversion.ts";

export interface SpooledFile extends RangeReader {
  /** Like `read`, for a decoder that cannot pause. */
  readonly readSync: (start: number, end: number) => Buffer;
}

/**
 * Copies a stream to a file in `folder`, and gives `use` random access to it. A zip, a workbook and a Parquet file each
 * keep their index at the end. Ranged requests would not do: the whole file must be read anyway for its hash, and it may
 * be compressed, as the archive's copies are, or be a member of a zip.
 */
export async function withSpooled<T>(
  chunks: AsyncIterable<Uint8Array>,
  folder: string,
  use: (file: SpooledFile) => Promise<T>,
): Promise<T> {
  const path = join(folder, `spool-${randomUUID()}`);
  const handle = await open(path, "wx+", 0o600);
  try {
    for await (const chunk of chunks) await handle.appendFile(chunk);
    const { size } = await handle.stat();
    return await use({
      size,
      read: (start, end) => readRange(handle, start, Math.min(end, size)),
      readSync: (start, end) => readRangeSync(handle, start, Math.min(end, size)),
    });
  } finally {
    await handle.close();
    await rm(path, { force: true });
  }
}

async function readRange(handle: FileHandle, start: number, end: number): Promise<Uint8Array> {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, end - start));
  const { bytesRead } = await handle.read(bytes, 0, bytes.length, start);
  return bytes.subarray(0, bytesRead);
}

function readRangeSync({ fd }: FileHandle, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, end - start));
  return bytes.length === 0 ? bytes : bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start));
}
