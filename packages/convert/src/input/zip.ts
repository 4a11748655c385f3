/**
 * Reads the members of a zip, for a zip of data files and for a workbook. A member's name is only ever text.
 *
 * No member yields more bytes than the directory gives as its size. So the limits are applied to those sizes, and a
 * bomb is refused before any of it is decompressed.
 */
import { crc32 } from "node:zlib";
import type { Codec, Limits } from "#contract";
import type { RangeReader } from "../conversion.ts";
import { FileError } from "../errors.ts";
import { checkPayloadSize, decompress } from "./payload.ts";
import { damagedZip, readZipDirectory, type ZipEntry } from "./zip-directory.ts";

const READ_BYTES = 1024 * 1024;

/** By the number that the format gives each compression method. */
const CODECS = new Map<number, Codec | "deflate" | null>([
  [0, null],
  [8, "deflate"],
  [12, "bzip2"],
  [93, "zstd"],
]);
const UNSUPPORTED_METHODS: Readonly<Record<number, string>> = { 9: "Deflate64", 14: "LZMA", 95: "XZ", 98: "PPMd" };

/** Every method throws a `FileError` for bad content, and an error of the reader as it is. There is nothing to close. */
export class Zip {
  /** In the order of the directory, without folders. Two may have the same name. */
  readonly entries: readonly ZipEntry[];
  readonly #file: RangeReader;
  readonly #limits: Limits;
  readonly #admitted = new Set<ZipEntry>();
  #size = 0;
  #storedSize = 0;

  static async open(file: RangeReader, limits: Limits): Promise<Zip> {
    return new Zip(file, limits, await readZipDirectory(file, limits.members));
  }

  private constructor(file: RangeReader, limits: Limits, entries: ZipEntry[]) {
    this.entries = entries;
    this.#file = file;
    this.#limits = limits;
  }

  /** Counts members towards the size limits, which they share. Each counts once, here or when it is first read. */
  admit(entries: readonly ZipEntry[]): void {
    for (const entry of entries) {
      if (this.#admitted.has(entry)) continue;
      checkReadable(entry);
      this.#admitted.add(entry);
      this.#size += entry.size;
      this.#storedSize += entry.storedSize;
    }
    checkPayloadSize(this.#size, this.#storedSize, this.#limits);
  }

  /** Streams a member, any number of times. Its CRC is checked at the end, so only a full read proves it intact. */
  async *read(entry: ZipEntry): AsyncGenerator<Uint8Array> {
    this.admit([entry]);
    const codec = CODECS.get(entry.method);
    const stored = this.#readStored(entry);
    let [size, crc] = [0, 0];
    try {
      for await (const chunk of codec ? decompress(stored, codec, { stored: 0 }) : stored) {
        size += chunk.length;
        if (size > entry.size) break;
        crc = crc32(chunk, crc);
        yield chunk;
      }
    } catch (error) {
      throw error instanceof FileError ? damagedZip("a member cannot be decompressed") : error;
    }
    if (size !== entry.size) throw damagedZip("a member does not have the size that is listed for it");
    if (crc !== entry.crc) throw damagedZip("a member fails its CRC");
  }

  async *#readStored({ start, storedSize }: ZipEntry): AsyncGenerator<Uint8Array> {
    const end = start + storedSize;
    for (let at = start; at < end; at += READ_BYTES) yield await this.#file.read(at, Math.min(at + READ_BYTES, end));
  }
}

function checkReadable({ isEncrypted, method }: ZipEntry): void {
  if (isEncrypted) {
    throw new FileError("bad_compression", "The zip is encrypted.", { detail: "Ask for it without a password." });
  }
  if (CODECS.has(method)) return;
  const summary = `The zip is compressed with ${UNSUPPORTED_METHODS[method] ?? `method ${method}`}, which is not supported.`;
  throw new FileError("bad_compression", summary, { detail: "Ask for it with Deflate, the usual method." });
}
